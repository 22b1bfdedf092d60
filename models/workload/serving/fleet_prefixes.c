/* The prefix cache: what free memory still holds of earlier prompts, least recently used first out. */
#include "models/workload/serving/fleet_state.h"

#include "sim/base/integers.h"

/* A shorter beginning is most often a system prompt, which would draw every request to one replica. */
enum { TOKENS_NOT_WORTH_ROUTING = 512 };

static bool is_kept(const Fleet *fleet, Residence residence) {
    if (!residence.replica || !fleet->setup.serving->prefix_cache)
        return false;
    const Replica *replica = &fleet->replicas[residence.replica - 1];
    return replica->up &&
           replica->taken_bytes - residence.taken_bytes < replica->room_bytes - batch_used_bytes(fleet, replica);
}

static const TraceBlocks *blocks_of(const Fleet *fleet) {
    return &fleet->setup.serving->demand.trace.blocks;
}

/* The last of the prompt's blocks that a replica has, or with NO_INDEX that any has. Only the last replica to use a
 * block is known to have it; but one that has a block has those before it too. */
static uint32_t last_block_on(const Fleet *fleet, const Query *query, uint32_t index) {
    uint32_t block = query->last_block;
    while (block != NO_BLOCK &&
           !(is_kept(fleet, fleet->blocks[block]) && (index == NO_INDEX || fleet->blocks[block].replica == index + 1)))
        block = blocks_of(fleet)->tree.items[block].parent;
    return block;
}

static uint32_t tokens_up_to(const Fleet *fleet, uint32_t block) {
    const TraceBlocks *blocks = blocks_of(fleet);
    if (block == NO_BLOCK)
        return 0;
    return smaller(blocks->tree.items[block].depth, MOST_REQUEST_TOKENS / blocks->tokens) * blocks->tokens;
}

uint32_t prefixes_holder(const Fleet *fleet, const Query *query) {
    const uint32_t block = last_block_on(fleet, query, NO_INDEX);
    if (tokens_up_to(fleet, block) > TOKENS_NOT_WORTH_ROUTING)
        return fleet->blocks[block].replica - 1;
    return is_kept(fleet, query->residence) ? query->residence.replica - 1 : NO_INDEX;
}

uint32_t prefixes_found(const Fleet *fleet, const Query *query, uint32_t index) {
    const uint32_t shared = fleet->replicas[index].has_shared_prefix ? fleet->setup.serving->demand.shared_prefix : 0;
    const uint32_t own = query->residence.replica == index + 1 && is_kept(fleet, query->residence) ? query->context : 0;
    const uint32_t traced = tokens_up_to(fleet, last_block_on(fleet, query, index));
    return smaller(query->input - 1, larger(larger(shared, own), traced));
}

void prefixes_keep(Fleet *fleet, Query *query, uint32_t index, uint32_t found) {
    Replica *replica = &fleet->replicas[index];
    const uint32_t tokens = query->input + (replica->duty == DUTY_DECODE ? query->output : 0);
    replica->taken_bytes += iteration_cache_bytes(replica->iteration, tokens) -
                            (found ? iteration_cache_bytes(replica->iteration, found) : 0);
    replica->has_shared_prefix = fleet->setup.serving->prefix_cache;
    query->residence = (Residence){.replica = index + 1, .taken_bytes = replica->taken_bytes};
    for (uint32_t block = query->last_block; block != NO_BLOCK; block = blocks_of(fleet)->tree.items[block].parent)
        fleet->blocks[block] = query->residence;
}

/* The prefix cache: what free memory still holds of earlier prompts, least recently used first out. */
#include "models/workload/serving/fleet_state.h"

#include "sim/base/integers.h"

static bool is_kept(const Fleet *fleet, Residence residence) {
    if (!residence.replica || !fleet->setup.serving->prefix_cache)
        return false;
    const Replica *replica = &fleet->replicas[residence.replica - 1];
    return replica->up &&
           replica->taken_bytes - residence.taken_bytes < replica->room_bytes - batch_used_bytes(fleet, replica);
}

static Residence *block_of(const Fleet *fleet, const Query *query, uint32_t at) {
    return &fleet->blocks[fleet->setup.serving->demand.trace.blocks.items[query->traced->first_block + at]];
}

/* Only the last replica to use a block is known to have it; but one that has a block has those before it too. */
static uint32_t blocks_on(const Fleet *fleet, const Query *query, uint32_t index) {
    uint32_t count = query->traced ? query->traced->blocks : 0;
    while (count && !(is_kept(fleet, *block_of(fleet, query, count - 1)) &&
                      (index == NO_INDEX || block_of(fleet, query, count - 1)->replica == index + 1)))
        count--;
    return count;
}

uint32_t prefixes_holder(const Fleet *fleet, const Query *query) {
    const uint32_t blocks = blocks_on(fleet, query, NO_INDEX);
    if (blocks > 1)
        return block_of(fleet, query, blocks - 1)->replica - 1;
    return is_kept(fleet, query->residence) ? query->residence.replica - 1 : NO_INDEX;
}

uint32_t prefixes_found(const Fleet *fleet, const Query *query, uint32_t index) {
    const uint32_t shared = fleet->replicas[index].has_shared_prefix ? fleet->setup.serving->demand.shared_prefix : 0;
    const uint32_t own = query->residence.replica == index + 1 && is_kept(fleet, query->residence) ? query->context : 0;
    return smaller(query->input - 1, larger(larger(shared, own), smaller(blocks_on(fleet, query, index),
                                                                         MOST_REQUEST_TOKENS / TRACE_BLOCK_TOKENS) *
                                                                     TRACE_BLOCK_TOKENS));
}

void prefixes_keep(Fleet *fleet, Query *query, uint32_t index, uint32_t found) {
    Replica *replica = &fleet->replicas[index];
    const uint32_t tokens = query->input + (replica->duty == DUTY_DECODE ? query->output : 0);
    replica->taken_bytes += iteration_cache_bytes(replica->iteration, tokens) -
                            (found ? iteration_cache_bytes(replica->iteration, found) : 0);
    replica->has_shared_prefix = fleet->setup.serving->prefix_cache;
    query->residence = (Residence){.replica = index + 1, .taken_bytes = replica->taken_bytes};
    for (uint32_t at = 0; query->traced && at < query->traced->blocks; at++)
        *block_of(fleet, query, at) = query->residence;
}

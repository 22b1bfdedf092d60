/* The prefix cache: what free memory still holds of earlier prompts, least recently used first out. */
#include "models/workload/serving/fleet_state.h"

#include "sim/base/hash.h"
#include "sim/base/integers.h"

#include <string.h>

/* A shorter beginning is most often a system prompt, which would draw every request to one replica. */
enum { TOKENS_NOT_WORTH_ROUTING = 512 };

enum { COPIES_PER_BLOCK = 8, MOST_COPIES = 1 << 20 };

/* A block on a replica that was not the last to use it. */
typedef struct {
    uint32_t block, lap;
    Residence residence;
} BlockCopy;

/* Most blocks are only ever on one replica, but a system prompt's are on all. The copies are in a hash table of bounded
 * size, where a new one takes the place of any that is in its slot. */
struct BlockPlaces {
    Residence *last; /* for each block, on the last replica to use it */
    BlockCopy *copies;
    size_t blocks, slots;
    uint32_t lap; /* copies of an earlier lap of the trace are void */
};

BlockPlaces *prefixes_create(const Serving *serving) {
    const size_t blocks = serving->demand.trace.blocks.tree.count;
    const size_t wanted = COPIES_PER_BLOCK * blocks * serving_replicas(serving);
    const size_t slots = wanted < MOST_COPIES ? wanted : MOST_COPIES;
    const BlockPlaces places = {
        .last = NEW(Residence, blocks), .copies = NEW(BlockCopy, slots), .blocks = blocks, .slots = slots};
    return memory_copy(&places, 1, sizeof places);
}

void prefixes_destroy(BlockPlaces *places) {
    free(places->last);
    free(places->copies);
    free(places);
}

void prefixes_forget(BlockPlaces *places) {
    memset(places->last, 0, places->blocks * sizeof *places->last);
    places->lap++;
}

static BlockCopy *slot_of(const BlockPlaces *places, uint32_t block, uint32_t replica) {
    return &places->copies[hash_mix(block, replica) % places->slots];
}

/* On one replica, or with NO_INDEX on the last to use it. */
static Residence residence_of(const BlockPlaces *places, uint32_t block, uint32_t index) {
    const Residence last = places->last[block];
    if (index == NO_INDEX || !last.replica || last.replica == index + 1)
        return last;
    const BlockCopy *copy = slot_of(places, block, index + 1);
    const bool is_there = copy->block == block && copy->lap == places->lap && copy->residence.replica == index + 1;
    return is_there ? copy->residence : (Residence){0};
}

static void place_block(BlockPlaces *places, uint32_t block, Residence residence) {
    const Residence last = places->last[block];
    if (last.replica && last.replica != residence.replica)
        *slot_of(places, block, last.replica) = (BlockCopy){.block = block, .lap = places->lap, .residence = last};
    places->last[block] = residence;
}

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

/* The last of the prompt's blocks that a replica has, or with NO_INDEX that any has. A replica that has a block has
 * those before it too. */
static uint32_t last_block_on(const Fleet *fleet, const Query *query, uint32_t index) {
    uint32_t block = query->last_block;
    while (block != NO_BLOCK && !is_kept(fleet, residence_of(fleet->blocks, block, index)))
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
        return fleet->blocks->last[block].replica - 1;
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
        place_block(fleet->blocks, block, query->residence);
}

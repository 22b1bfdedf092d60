#include "models/workload/traces/trace_blocks.h"

#include "sim/base/hash.h"
#include "sim/base/integers.h"

#include <string.h>

#define SEPARATORS "[], \t\"'|;"
#define ID_CHARACTERS "0123456789abcdefABCDEFx+-."

#define FITTING_SHARE 0.8 /* of the requests, for a size to be believed; assumed */

enum { MOST_BLOCKS = 30000000, FIRST_SLOTS = 1024 };

/* What a trace's ids may stand for, the commonest first. */
typedef enum {
    COVER_PROMPT,
    COVER_FULL_BLOCKS_OF_PROMPT,
    COVER_WITH_ANSWER,
    COVER_FULL_BLOCKS_WITH_ANSWER,
    COVERS
} Cover;

struct BlockReader {
    TraceBlocks *blocks;
    LIST(uint64_t) keys; /* of each block: a hash of its id and its parent */
    uint32_t *slots;     /* a hash table of blocks, by key */
    size_t slot_count;
    int64_t requests;                                 /* that have several ids */
    int64_t fit_steps[COVERS][MOST_BLOCK_TOKENS + 2]; /* how many more requests fit a size than the size below it */
    uint32_t longest_with_one_id;                     /* such prompts fit any large size, so they are no evidence */
    uint32_t largest_size;                            /* at which no request has ids to spare */
};

BlockReader *block_reader_create(TraceBlocks *blocks) {
    BlockReader *reader = NEW(BlockReader, 1);
    reader->blocks = blocks;
    reader->largest_size = MOST_BLOCK_TOKENS;
    return reader;
}

void block_reader_destroy(BlockReader *reader) {
    free(reader->keys.items);
    free(reader->slots);
    free(reader);
}

static uint32_t *slot_of(const BlockReader *reader, uint64_t key) {
    size_t at = key & (reader->slot_count - 1);
    while (reader->slots[at] != NO_BLOCK && reader->keys.items[reader->slots[at]] != key)
        at = (at + 1) & (reader->slot_count - 1);
    return &reader->slots[at];
}

static void grow_table(BlockReader *reader) {
    if (!reader->slot_count) { /* the root, which is NO_BLOCK */
        LIST_PUSH(reader->keys, 0);
        LIST_PUSH(reader->blocks->tree, (TraceBlock){.parent = NO_BLOCK, .depth = 0});
    }
    free(reader->slots);
    reader->slot_count = reader->slot_count ? 2 * reader->slot_count : FIRST_SLOTS;
    reader->slots = NEW(uint32_t, reader->slot_count);
    for (uint32_t block = 1; block < reader->keys.count; block++)
        *slot_of(reader, reader->keys.items[block]) = block;
}

static uint32_t block_after(BlockReader *reader, uint32_t parent, const char *id, size_t length) {
    TraceBlocks *blocks = reader->blocks;
    if (2 * reader->keys.count >= reader->slot_count)
        grow_table(reader);
    uint64_t key = parent;
    for (size_t at = 0; at < length; at++)
        key = hash_mix(key, (unsigned char)id[at]);
    uint32_t *slot = slot_of(reader, key);
    if (*slot == NO_BLOCK) {
        const TraceBlock block = {.parent = parent, .depth = blocks->tree.items[parent].depth + 1};
        *slot = (uint32_t)reader->keys.count;
        LIST_PUSH(reader->keys, key);
        LIST_PUSH(blocks->tree, block);
    }
    return *slot;
}

/* The largest size at which the tokens still reach into the last of several blocks. */
static uint32_t largest_for(uint32_t tokens, uint32_t ids) {
    return (tokens - 1) / (ids - 1);
}

static void note_fit(BlockReader *reader, Cover cover, uint32_t smallest, uint32_t largest) {
    largest = smaller(largest, MOST_BLOCK_TOKENS);
    if (smallest > largest)
        return;
    reader->fit_steps[cover][smallest]++;
    reader->fit_steps[cover][largest + 1]--;
}

static void note_sizes(BlockReader *reader, uint32_t ids, uint32_t input, uint32_t output) {
    if (ids == 1) {
        reader->longest_with_one_id = larger(reader->longest_with_one_id, input);
        return;
    }
    const uint32_t whole = input + output;
    note_fit(reader, COVER_PROMPT, (input + ids - 1) / ids, largest_for(input, ids));
    note_fit(reader, COVER_FULL_BLOCKS_OF_PROMPT, input / (ids + 1) + 1, input / ids);
    note_fit(reader, COVER_WITH_ANSWER, (whole + ids - 1) / ids, largest_for(whole, ids));
    note_fit(reader, COVER_FULL_BLOCKS_WITH_ANSWER, whole / (ids + 1) + 1, whole / ids);
    reader->largest_size = smaller(reader->largest_size, larger(1, largest_for(input, ids)));
    reader->requests++;
}

bool block_reader_add(BlockReader *reader, const char *ids, uint32_t input, uint32_t output, uint32_t *last_block,
                      Error *error) {
    *last_block = NO_BLOCK;
    for (const char *at = ids; *(at += strspn(at, SEPARATORS));) {
        const size_t length = strcspn(at, SEPARATORS);
        if (strspn(at, ID_CHARACTERS) < length)
            return error_set(error, "hash_ids has \"%.20s\"\nwrite a list of whole numbers", at);
        if (reader->keys.count > MOST_BLOCKS)
            return error_set(error, "the trace's hash_ids name more than %s different blocks\ngive a part of it",
                             label_count(MOST_BLOCKS).text);
        *last_block = block_after(reader, *last_block, at, length);
        at += length;
    }
    if (*last_block != NO_BLOCK)
        note_sizes(reader, reader->blocks->tree.items[*last_block].depth, input, output);
    return true;
}

static bool is_power_of_two(uint32_t size) {
    return (size & (size - 1)) == 0;
}

/* Among sizes that fit equally many requests: a power of two, then the commonest cover, then the usual size. */
static int rank_of(uint32_t size, Cover cover, uint32_t usual_tokens) {
    return 2 * (COVERS * is_power_of_two(size) - (int)cover) + (size == usual_tokens);
}

void block_reader_find_size(const BlockReader *reader, uint32_t usual_tokens) {
    TraceBlocks *blocks = reader->blocks;
    int64_t most_fits = -1;
    int best_rank = 0;
    for (Cover cover = 0; cover < COVERS; cover++) {
        int64_t fits = 0;
        for (uint32_t size = 1; size <= MOST_BLOCK_TOKENS; size++) {
            fits += reader->fit_steps[cover][size];
            const int rank = rank_of(size, cover, usual_tokens);
            if (fits < most_fits || (fits == most_fits && rank <= best_rank))
                continue;
            most_fits = fits;
            best_rank = rank;
            blocks->tokens = size;
        }
    }
    if (reader->requests && (double)most_fits >= FITTING_SHARE * (double)reader->requests)
        return;
    blocks->is_size_assumed = reader->requests || reader->longest_with_one_id >= 2 * usual_tokens;
    for (blocks->tokens = usual_tokens; blocks->tokens > reader->largest_size;)
        blocks->tokens /= 2;
}

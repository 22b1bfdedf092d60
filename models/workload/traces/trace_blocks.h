/* The blocks that a trace's `hash_ids` name, and how many tokens a block holds.
 *
 * A block's cache is only of use after the same blocks that preceded it. So the blocks form a tree, in which one id
 * after two different beginnings is two blocks, and a prompt is known by its last block.
 *
 * Checked: in tests/models/workload/traces/request_trace_test.c. */
#pragma once

#include "sim/base/text.h"

enum { NO_BLOCK = 0, MOST_BLOCK_TOKENS = 8192 };

typedef struct {
    uint32_t parent; /* the block before it in a prompt, or NO_BLOCK */
    uint32_t depth;  /* the blocks up to and including it */
} TraceBlock;

typedef struct {
    LIST(TraceBlock) tree; /* indexed by block; empty if the trace names none */
    uint32_t tokens;       /* in each */
    bool is_size_assumed;  /* the data do not show it */
} TraceBlocks;

typedef struct BlockReader BlockReader;

/* The caller owns the tree that grows in `blocks`. */
BlockReader *block_reader_create(TraceBlocks *blocks);
void block_reader_destroy(BlockReader *reader);
/* Takes one request's list of ids, and gives its last block: NO_BLOCK for an empty list. */
bool block_reader_add(BlockReader *reader, const char *ids, uint32_t input, uint32_t output, uint32_t *last_block,
                      Error *error);
/* Sets the size that fits the most requests. `usual_tokens` settles what the data leave open. */
void block_reader_find_size(const BlockReader *reader, uint32_t usual_tokens);

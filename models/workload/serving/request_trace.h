/* A trace of requests: CSV or JSON, plain or gzipped, as Azure's and Mooncake's are.
 *
 * Checked: in tests/models/workload/serving/demand_test.c. */
#pragma once

#include "sim/base/memory.h"
#include "sim/base/text.h"

enum { MOST_REQUEST_TOKENS = 1 << 24, TRACE_BLOCK_TOKENS = 512 };

typedef struct {
    double at_s; /* counted from the first request */
    uint32_t input, output;
    uint32_t first_block, blocks; /* of its prompt, in the trace's list */
    uint32_t line;
} TracedRequest;

typedef struct {
    LIST(TracedRequest) requests; /* in order of time */
    LIST(uint32_t) blocks;        /* numbered from 0; prompts that begin alike begin with the same ones */
    uint32_t distinct_blocks;
} RequestTrace;

/* The arena owns the lists. `unit_s` is that of times that are plain numbers, or 0 to take it from their heading. */
bool request_trace_read(const char *path, double unit_s, Arena *arena, RequestTrace *trace, Error *error);

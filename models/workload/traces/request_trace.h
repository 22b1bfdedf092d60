/* A trace of requests: CSV or JSON, plain or gzipped, in any order and of any length. docs/request-traces.md has the
 * formats.
 *
 * Checked: in tests/models/workload/traces/request_trace_test.c. */
#pragma once

#include "models/workload/traces/request_store.h"
#include "models/workload/traces/trace_blocks.h"

enum { MOST_REQUEST_TOKENS = 1 << 24 };

/* How a scenario wants its trace read and played. */
typedef struct {
    double unit_s;         /* of times that are plain numbers; 0 to take it from the file */
    uint32_t block_tokens; /* 0 to take it from the file */
    double speedup, skip_s;
} TraceOptions;

typedef struct {
    double at_s; /* as it is played */
    uint32_t input, output;
    uint32_t last_block; /* of its prompt, or NO_BLOCK */
} TracedRequest;

typedef struct {
    size_t count;                   /* of the requests to play, which leaves out those that are skipped */
    double length_s;                /* when the last is played */
    double mean_input, mean_output; /* over the whole file */
    uint32_t most_tokens;           /* in a prompt and its answer, over the whole file */
    TraceBlocks blocks;
    /* For request_trace_get. */
    RequestStore store;
    TraceOptions options;
    double earliest;
} RequestTrace;

/* The arena owns what the trace holds. If every request is skipped, the last stays and never comes, because the
 * replicas' capacity is measured on the trace. */
bool request_trace_read(const char *path, TraceOptions options, Arena *arena, RequestTrace *trace, Error *error);
/* Requests are numbered in order of time, from 0 to below `count`. Each reader keeps a page of its own. */
TracedRequest request_trace_get(const RequestTrace *trace, RequestPage *page, size_t index);
/* The requests that come in the first `seconds` of playing. */
size_t request_trace_count_within(const RequestTrace *trace, double seconds);

/* A trace's requests in order of time, in bounded memory however many they are.
 *
 * Method:  up to one batch stays in memory. More go to a temporary file, a sorted batch at a time, and the batches are
 *          merged if they overlap (an external merge sort).
 * Checked: against sorting in memory, in tests/models/workload/traces/request_store_test.c. */
#pragma once

#include "sim/base/text.h"

enum { STORE_BATCH_REQUESTS = 1 << 20, STORE_PAGE_REQUESTS = 512 };

typedef struct {
    double at; /* in the trace's own unit */
    uint32_t input, output;
    uint32_t last_block; /* see trace_blocks.h */
    uint32_t row;        /* set by the store, to keep the file's order among equal times */
} StoredRequest;

/* Start from one that is zero but for `batch_requests`. */
typedef struct {
    size_t batch_requests, count;
    LIST(StoredRequest) batch;
    FILE *file; /* NULL while all are in `batch` */
    double latest;
    bool is_shuffled;
} RequestStore;

/* What one reader has fetched from the file. A zeroed page is empty. */
typedef struct {
    size_t first, count;
    StoredRequest requests[STORE_PAGE_REQUESTS];
} RequestPage;

bool request_store_add(RequestStore *store, StoredRequest request, Error *error);
/* Call it after the last request, and before reading any. */
bool request_store_sort(RequestStore *store, Error *error);
/* Makes the arena the owner of its memory and its file. Call it last, even after a failure. */
void request_store_hand_over(RequestStore *store, Arena *arena);
/* Fastest in rising order. Threads may read at once, each with its own page. */
StoredRequest request_store_get(const RequestStore *store, RequestPage *page, size_t index);

#include "models/workload/traces/request_store.h"

#include "sim/base/files.h"

#include <string.h>
#include <unistd.h>

static int by_time(const void *first, const void *second) {
    const StoredRequest *a = first, *b = second;
    return a->at != b->at ? (a->at > b->at) - (a->at < b->at) : (a->row > b->row) - (a->row < b->row);
}

static void sort_batch(RequestStore *store) {
    if (store->is_shuffled && store->batch.count)
        qsort(store->batch.items, store->batch.count, sizeof(StoredRequest), by_time);
}

static bool cannot_write(Error *error) {
    return error_set(error,
                     "cannot keep the trace's requests in a temporary file in %s: %s\nset TMPDIR to a folder with "
                     "room for %zu bytes a request, or twice that if they are out of order",
                     files_scratch_folder(), files_cause(), sizeof(StoredRequest));
}

static bool write_batch(RequestStore *store, Error *error) {
    const size_t count = store->batch.count;
    sort_batch(store);
    store->batch.count = 0;
    store->file = store->file ? store->file : files_create_scratch();
    return (store->file && fwrite(store->batch.items, sizeof(StoredRequest), count, store->file) == count &&
            fflush(store->file) == 0) ||
           cannot_write(error);
}

bool request_store_add(RequestStore *store, StoredRequest request, Error *error) {
    if (store->batch.count == store->batch_requests && !write_batch(store, error))
        return false;
    store->is_shuffled = store->is_shuffled || (store->count && request.at < store->latest);
    store->latest = request.at;
    request.row = (uint32_t)store->count++;
    LIST_PUSH(store->batch, request);
    return true;
}

StoredRequest request_store_get(const RequestStore *store, RequestPage *page, size_t index) {
    REQUIRE(index < store->count);
    if (!store->file)
        return store->batch.items[index];
    if (index < page->first || index >= page->first + page->count) {
        const ssize_t bytes =
            pread(fileno(store->file), page->requests, sizeof page->requests, (off_t)(index * sizeof(StoredRequest)));
        REQUIRE(bytes >= (ssize_t)sizeof(StoredRequest));
        page->first = index;
        page->count = (size_t)bytes / sizeof(StoredRequest);
    }
    return page->requests[index - page->first];
}

/* How far the merge has come in one batch. */
typedef struct {
    StoredRequest next;
    size_t index, end;
    RequestPage *page;
} Head;

/* In a heap that has the earliest request on top. */
static void sift_down(Head *heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && by_time(&heap[child + 1].next, &heap[child].next) < 0;
        if (by_time(&heap[at].next, &heap[child].next) < 0)
            return;
        const Head parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static bool merge_batches(const RequestStore *store, FILE *merged) {
    size_t count = (store->count + store->batch_requests - 1) / store->batch_requests;
    RequestPage *pages = NEW(RequestPage, count);
    Head *heap = NEW(Head, count);
    for (size_t batch = count, end = store->count; batch-- > 0; end = batch * store->batch_requests) {
        const size_t first = batch * store->batch_requests;
        heap[batch] = (Head){
            .next = request_store_get(store, &pages[batch], first), .index = first, .end = end, .page = &pages[batch]};
        sift_down(heap, count, batch);
    }
    while (count && fwrite(&heap->next, sizeof heap->next, 1, merged) == 1) {
        if (++heap->index < heap->end)
            heap->next = request_store_get(store, heap->page, heap->index);
        else
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
    free(heap);
    free(pages);
    return !count && fflush(merged) == 0;
}

bool request_store_sort(RequestStore *store, Error *error) {
    if (!store->file) {
        sort_batch(store);
        return true;
    }
    if (!write_batch(store, error))
        return false;
    free(store->batch.items);
    memset(&store->batch, 0, sizeof store->batch);
    if (!store->is_shuffled)
        return true;
    FILE *merged = files_create_scratch();
    if (!merged)
        return cannot_write(error);
    const bool good = merge_batches(store, merged) || cannot_write(error);
    fclose(store->file);
    store->file = merged;
    return good;
}

void request_store_hand_over(RequestStore *store, Arena *arena) {
    if (store->batch.items)
        arena_adopt(arena, store->batch.items);
    if (store->file)
        arena_adopt_file(arena, store->file);
}

/* A set of indices that await work, in the order in which they were added. Clearing costs only what was added. */
#pragma once

#include "sim/base/memory.h"

typedef struct {
    LIST(uint32_t) pending;
    bool *listed;
} Worklist;

static inline Worklist worklist_create(size_t limit) {
    return (Worklist){.listed = NEW(bool, limit)};
}

static inline void worklist_destroy(Worklist *list) {
    free(list->pending.items);
    free(list->listed);
}

static inline void worklist_add(Worklist *list, uint32_t index) {
    if (!list->listed[index])
        LIST_PUSH(list->pending, index);
    list->listed[index] = true;
}

static inline void worklist_clear(Worklist *list) {
    LIST_EACH (index, list->pending)
        list->listed[*index] = false;
    list->pending.count = 0;
}

#include "sim/engine/queue.h"

#include "sim/base/memory.h"

typedef struct {
    Event event;
    uint64_t sequence; /* 0 while the slot is free */
    size_t position;   /* in the heap */
} Slot;

/* The time is repeated here, so that most comparisons need not visit the slot. */
typedef struct {
    TimeNs time;
    uint32_t slot;
} HeapEntry;

struct Queue {
    TimeNs now;
    uint64_t last_sequence;
    LIST(Slot) slots;
    LIST(uint32_t) free_slots;
    LIST(HeapEntry) heap;
};

Queue *queue_create(void) {
    return NEW(Queue, 1);
}

void queue_destroy(Queue *queue) {
    if (!queue)
        return;
    free(queue->slots.items);
    free(queue->free_slots.items);
    free(queue->heap.items);
    free(queue);
}

TimeNs queue_now(const Queue *queue) {
    return queue->now;
}

TimeNs queue_next_time(const Queue *queue) {
    return queue->heap.count ? queue->heap.items[0].time : TIME_NEVER;
}

static inline bool runs_before(const Queue *queue, HeapEntry first, HeapEntry second) {
    if (first.time != second.time)
        return first.time < second.time;
    const Slot *a = &queue->slots.items[first.slot], *b = &queue->slots.items[second.slot];
    if (a->event.priority != b->event.priority)
        return a->event.priority < b->event.priority;
    return a->sequence < b->sequence;
}

static void put(Queue *queue, size_t position, HeapEntry entry) {
    queue->heap.items[position] = entry;
    queue->slots.items[entry.slot].position = position;
}

/* Fills the hole at `position` with `entry`, moving it up or down to where it belongs. */
static void sift(Queue *queue, size_t position, HeapEntry entry) {
    const HeapEntry *heap = queue->heap.items;
    while (position > 0 && runs_before(queue, entry, heap[(position - 1) / 2])) {
        put(queue, position, heap[(position - 1) / 2]);
        position = (position - 1) / 2;
    }
    for (size_t child = 2 * position + 1; child < queue->heap.count; child = 2 * position + 1) {
        if (child + 1 < queue->heap.count && runs_before(queue, heap[child + 1], heap[child]))
            child++;
        if (!runs_before(queue, heap[child], entry))
            break;
        put(queue, position, heap[child]);
        position = child;
    }
    put(queue, position, entry);
}

EventTicket queue_schedule(Queue *queue, Event event) {
    REQUIRE(event.time >= queue->now && event.handler);
    uint32_t slot = (uint32_t)queue->slots.count;
    if (queue->free_slots.count)
        slot = queue->free_slots.items[--queue->free_slots.count];
    else
        LIST_PUSH(queue->slots, (Slot){0});
    queue->slots.items[slot] = (Slot){.event = event, .sequence = ++queue->last_sequence};
    const HeapEntry entry = {.time = event.time, .slot = slot};
    LIST_PUSH(queue->heap, entry);
    sift(queue, queue->heap.count - 1, entry);
    return (EventTicket){.sequence = queue->last_sequence, .slot = slot};
}

static void release(Queue *queue, uint32_t slot) {
    const HeapEntry last = queue->heap.items[--queue->heap.count];
    if (last.slot != slot)
        sift(queue, queue->slots.items[slot].position, last);
    queue->slots.items[slot].sequence = 0;
    LIST_PUSH(queue->free_slots, slot);
}

static bool is_pending(const Queue *queue, EventTicket ticket) {
    return ticket.sequence && queue->slots.items[ticket.slot].sequence == ticket.sequence;
}

TimeNs queue_time_of(const Queue *queue, EventTicket ticket) {
    return is_pending(queue, ticket) ? queue->slots.items[ticket.slot].event.time : TIME_NEVER;
}

bool queue_cancel(Queue *queue, EventTicket ticket) {
    if (!is_pending(queue, ticket))
        return false;
    release(queue, ticket.slot);
    return true;
}

void queue_run_until(Queue *queue, TimeNs time) {
    while (queue->heap.count && queue_next_time(queue) <= time) {
        const uint32_t slot = queue->heap.items[0].slot;
        const Event event = queue->slots.items[slot].event;
        release(queue, slot);
        queue->now = event.time;
        event.handler(event.owner, event.id);
    }
    queue_skip_to(queue, time);
}

void queue_skip_to(Queue *queue, TimeNs time) {
    REQUIRE(time >= queue->now && time <= queue_next_time(queue));
    queue->now = time;
}

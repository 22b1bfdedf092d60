/* The event queue and the clock that it drives.
 *
 * Order:   by time, then priority (lower first), then the order of scheduling. No two events tie.
 * Method:  a binary heap whose slots know their position, so cancelling takes logarithmic time.
 * Checked: against a sorted list and the M/M/1 queue, in tests/sim/engine/queue_test.c. */
#pragma once

#include "sim/engine/clock.h"

#include <stdbool.h>

typedef struct Queue Queue;

/* `owner` is the model that scheduled the event, and `id` says which of its things the event is about. */
typedef void EventHandler(void *owner, uint32_t id);

typedef struct {
    TimeNs time;
    int32_t priority;
    uint32_t id;
    EventHandler *handler;
    void *owner;
} Event;

/* Names a scheduled event, so that it can be cancelled. A zeroed ticket names none. */
typedef struct {
    uint64_t sequence;
    uint32_t slot;
} EventTicket;

Queue *queue_create(void);
void queue_destroy(Queue *queue);

TimeNs queue_now(const Queue *queue);
/* TIME_NEVER when nothing is pending. */
TimeNs queue_next_time(const Queue *queue);

EventTicket queue_schedule(Queue *queue, Event event);
/* False if the event has already run or been cancelled. */
bool queue_cancel(Queue *queue, EventTicket ticket);
/* When the event will run; TIME_NEVER if it has run or been cancelled. */
TimeNs queue_time_of(const Queue *queue, EventTicket ticket);
/* Runs every event up to and including `time`, even those that the handlers schedule, and leaves the clock at `time`.
 */
void queue_run_until(Queue *queue, TimeNs time);
/* Moves the clock without running anything; no event may be due before `time`. */
void queue_skip_to(Queue *queue, TimeNs time);

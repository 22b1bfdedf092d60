/* The event log: what happened, to what, and when. Entries go straight to a sink, so a long run holds none. */
#pragma once

#include "sim/engine/clock.h"

typedef struct {
    TimeNs time;
    const char *event;   /* a fixed word, such as "fault" */
    const char *subject; /* a part or a job */
    const char *detail;
} JournalEntry;

/* A zeroed journal discards entries. */
typedef struct {
    void (*write)(void *sink, const JournalEntry *entry);
    void *sink;
} Journal;

/* A macro, so that nobody formats an entry that would be discarded. */
#define JOURNAL(journal, ...) \
    ((journal)->write ? (journal)->write((journal)->sink, &(JournalEntry){__VA_ARGS__}) : (void)0)

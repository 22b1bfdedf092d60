/* Numbered tasks that do not depend on each other, done on worker threads. */
#pragma once

#include "analysis/evaluation/outcome.h"

/* How often a thread that waits for others reports their progress. */
#define LISTEN_EVERY_NS 2000000

typedef struct {
    size_t count;
    uint32_t workers; /* the caller's thread is one of them */
    /* Is called once for each number below `count`, on any thread. */
    void (*work)(void *context, size_t number, RunProgress progress);
    void *context;
} Tasks;

/* False if `progress` gave up. It is heard only on the caller's thread. */
bool tasks_run(Tasks tasks, RunProgress progress);

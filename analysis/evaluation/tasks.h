/* Numbered tasks that do not depend on each other, done on worker threads. */
#pragma once

#include "analysis/evaluation/outcome.h"

typedef struct {
    size_t count;
    uint32_t workers; /* the caller's thread is one of them */
    /* Is called once for each number below `count`, on any thread. */
    void (*work)(void *context, size_t number, RunProgress progress);
    void *context;
} Tasks;

/* False if `progress` gave up. It is heard only on the caller's thread. */
bool tasks_run(Tasks tasks, RunProgress progress);

/* The rest is for a caller that does task 0 itself, while the workers begin on the others. */
typedef struct TaskBoard TaskBoard;

TaskBoard *task_board_start(Tasks tasks);
/* Reports the progress of all the tasks, with `share_done` of task 0. False once `progress` has given up. */
bool task_board_report_first(TaskBoard *board, double share_done, RunProgress progress);
/* Helps with the tasks that are left, unless `abandon` is set. Then it waits for the workers, and frees the board.
 * False if the tasks were abandoned, or `progress` gave up. */
bool task_board_finish(TaskBoard *board, bool abandon, RunProgress progress);

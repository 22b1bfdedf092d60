#include "analysis/evaluation/tasks.h"

#include "analysis/evaluation/stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* How often a thread that waits for others reports their progress. */
#define LISTEN_EVERY_NS 2000000

struct TaskBoard {
    Tasks tasks;
    LIST(pthread_t) threads;
    atomic_size_t next, working;
    Headway headway;
    long long first_counted; /* of task 0, if the caller does it itself */
    atomic_bool stopping;
};

/* Only the caller's thread has a `progress` to report to. */
typedef struct {
    TaskBoard *board;
    RunProgress progress;
    long long counted; /* of its present task */
} Worker;

static bool report(TaskBoard *board, RunProgress progress) {
    if (!outcome_report_progress(progress, headway_parts(&board->headway) / (double)board->tasks.count))
        board->stopping = true;
    return !board->stopping;
}

static bool hear(void *listener, double share_done) {
    Worker *worker = listener;
    headway_count(&worker->board->headway, &worker->counted, share_done);
    return report(worker->board, worker->progress);
}

static void take_turns(Worker *worker) {
    TaskBoard *board = worker->board;
    while (!board->stopping) {
        const size_t number = board->next++;
        if (number >= board->tasks.count)
            break;
        worker->counted = 0;
        board->tasks.work(board->tasks.context, number, (RunProgress){.report = hear, .listener = worker});
        headway_count(&board->headway, &worker->counted, 1);
    }
    board->working--;
}

static void *help(void *board) {
    take_turns(&(Worker){.board = board});
    return NULL;
}

/* The helpers take the tasks from `next` on. */
static TaskBoard *start(Tasks tasks, size_t next) {
    TaskBoard *board = NEW(TaskBoard, 1);
    *board = (TaskBoard){.tasks = tasks, .next = next, .working = 1};
    for (size_t started = 1; started < tasks.workers && started < tasks.count; started++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, help, board) != 0)
            break; /* its tasks are left to the others */
        board->working++;
        LIST_PUSH(board->threads, thread);
    }
    return board;
}

TaskBoard *task_board_start(Tasks tasks) {
    return start(tasks, 1);
}

bool task_board_report_first(TaskBoard *board, double share_done, RunProgress progress) {
    headway_count(&board->headway, &board->first_counted, share_done);
    return report(board, progress);
}

bool task_board_finish(TaskBoard *board, bool abandon, RunProgress progress) {
    if (abandon)
        board->stopping = true;
    take_turns(&(Worker){.board = board, .progress = progress});
    /* The user may still give up while the others finish. */
    while (progress.report && board->working && report(board, progress))
        nanosleep(&(struct timespec){.tv_nsec = LISTEN_EVERY_NS}, NULL);
    LIST_EACH (thread, board->threads)
        pthread_join(*thread, NULL);
    const bool whole = !board->stopping;
    free(board->threads.items);
    free(board);
    return whole;
}

bool tasks_run(Tasks tasks, RunProgress progress) {
    return task_board_finish(start(tasks, 0), false, progress);
}

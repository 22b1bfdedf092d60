#include "analysis/evaluation/tasks.h"

#include "analysis/evaluation/stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

typedef struct {
    Tasks tasks;
    atomic_size_t next, working;
    Headway headway;
    atomic_bool stopping;
} Board;

/* Only the caller's thread has a `progress` to report to. */
typedef struct {
    Board *board;
    RunProgress progress;
    long long counted; /* of its present task */
} Worker;

static bool hear(void *listener, double share_done) {
    Worker *worker = listener;
    Board *board = worker->board;
    headway_count(&board->headway, &worker->counted, share_done);
    if (!outcome_report_progress(worker->progress, headway_parts(&board->headway) / (double)board->tasks.count))
        board->stopping = true;
    return !board->stopping;
}

static void take_turns(Worker *worker) {
    Board *board = worker->board;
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

bool tasks_run(Tasks tasks, RunProgress progress) {
    Board board = {.tasks = tasks, .working = 1};
    Worker caller = {.board = &board, .progress = progress};
    LIST(pthread_t) threads = {0};
    for (size_t started = 1; started < tasks.workers && started < tasks.count; started++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, help, &board) != 0)
            break; /* its tasks are left to the others */
        board.working++;
        LIST_PUSH(threads, thread);
    }
    take_turns(&caller);
    /* The user may still give up while the others finish. */
    while (board.working && hear(&caller, 0))
        nanosleep(&(struct timespec){.tv_nsec = LISTEN_EVERY_NS}, NULL);
    LIST_EACH (thread, threads)
        pthread_join(*thread, NULL);
    free(threads.items);
    return !board.stopping;
}

#include "models/jobs/job_roll.h"

#include "models/jobs/job.h"

void job_roll_destroy(JobRoll *roll) {
    LIST_EACH (job, roll->all)
        job_destroy(*job);
    free(roll->all.items);
    free(roll->present.items);
    free(roll->ranked.items);
}

static bool is_numbered_before(const Job *a, const Job *b) {
    return job_index(a) < job_index(b);
}

static bool is_placed_before(const Job *a, const Job *b) {
    if (a->spec.priority != b->spec.priority)
        return a->spec.priority > b->spec.priority;
    if (a->spec.arrival_s != b->spec.arrival_s)
        return a->spec.arrival_s < b->spec.arrival_s;
    if (a->spec.goes_first != b->spec.goes_first)
        return a->spec.goes_first;
    return is_numbered_before(a, b);
}

/* Keeps the list in order, with no job twice. */
static void insert(JobList *list, Job *job, bool (*is_before)(const Job *, const Job *)) {
    size_t at = list->count;
    while (at && is_before(job, list->items[at - 1]))
        at--;
    if (at && list->items[at - 1] == job)
        return;
    LIST_PUSH(*list, job);
    for (size_t later = list->count - 1; later > at; later--)
        list->items[later] = list->items[later - 1];
    list->items[at] = job;
}

void job_roll_attend(JobRoll *roll, Job *job) {
    insert(&roll->present, job, is_numbered_before);
    insert(&roll->ranked, job, is_placed_before);
    roll->lists_done_jobs = roll->lists_done_jobs || job->state == JOB_DONE;
}

/* True if it keeps a job that is done. */
static bool dismiss_from(JobList *list, TimeNs now) {
    size_t kept = 0;
    bool keeps_done = false;
    LIST_EACH (job, *list)
        if (job_is_present(*job) || (*job)->accrued_until == now) {
            list->items[kept++] = *job;
            keeps_done = keeps_done || !job_is_present(*job);
        }
    list->count = kept;
    return keeps_done;
}

void job_roll_dismiss(JobRoll *roll, TimeNs now) {
    if (!roll->lists_done_jobs)
        return;
    dismiss_from(&roll->ranked, now);
    roll->lists_done_jobs = dismiss_from(&roll->present, now);
}

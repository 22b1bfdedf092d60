#include "analysis/plan/backlog.h"

#include "models/jobs/job_clock.h"
#include "models/jobs/workloads.h"

/* Between the arrivals of jobs that are in the queue already. The scheduler ranks them by it, but the clock counts
 * whole nanoseconds, so they all come at time 0. */
#define QUEUE_STEP_S 1e-18

double backlog_job_value(Document *document, const cJSON *job, const char *key) {
    return job_clock_read(document, job, param_find(job_params, key));
}

static JobStanding *find(const Backlog *backlog, const char *name) {
    JobStanding *entry = backlog->items;
    while (!text_equal(entry->section->string, name))
        entry++;
    return entry;
}

Backlog backlog_create(Document *document, const cJSON *jobs, const World *whole) {
    Backlog backlog = {0};
    for (const cJSON *job = jobs ? jobs->child : NULL; job; job = job->next)
        LIST_PUSH(backlog, (JobStanding){.section = job,
                                         .arrival_s = backlog_job_value(document, job, "arrival"),
                                         .share_left = 1,
                                         .full_gpus = whole ? 0 : NO_INDEX});
    if (whole)
        for (size_t at = 0; at < whole->operations->jobs.named; at++) {
            const JobSpec *spec = &whole->operations->jobs.all.items[at]->spec;
            find(&backlog, spec->name)->full_gpus = spec->request.most_gpus;
        }
    return backlog;
}

Backlog backlog_restarted(const Backlog *backlog) {
    Backlog fresh = {0};
    LIST_EACH (entry, *backlog)
        LIST_PUSH(fresh, (JobStanding){.section = entry->section,
                                       .arrival_s = entry->arrival_s,
                                       .share_left = 1,
                                       .full_gpus = entry->full_gpus});
    return fresh;
}

void backlog_advance(Backlog *backlog, const World *world, double span_s) {
    for (size_t at = 0; at < world->operations->jobs.named; at++) {
        const Job *job = world->operations->jobs.all.items[at];
        JobStanding *entry = find(backlog, job->spec.name);
        entry->share_left *= 1 - job_share_done(job);
        entry->open_s += job_has_started(job) ? span_s - job->record.started_s : 0;
        if (job->state == JOB_DONE)
            entry->standing = STANDING_DONE;
        else
            entry->standing = job_holds_gpus(job) ? STANDING_HOLDS_GPUS : STANDING_WAITS;
    }
}

bool backlog_is_done(const Backlog *backlog) {
    LIST_EACH (entry, *backlog)
        if (entry->standing != STANDING_DONE && entry->full_gpus)
            return false;
    return true;
}

/* Jobs that hold GPUs come first, so that they keep them. The rest is in order of arrival. */
static double arrival_in_queue_s(const Backlog *backlog, const JobStanding *own) {
    const bool holds = own->standing == STANDING_HOLDS_GPUS;
    if (own->arrival_s == 0 && own->standing != STANDING_WAITS)
        return 0; /* which keeps a job that is there throughout sized beside the others */
    size_t place = 1;
    LIST_EACH (other, *backlog)
        place += (other->standing == STANDING_HOLDS_GPUS) == holds ? other->arrival_s < own->arrival_s : !holds;
    return (double)place * QUEUE_STEP_S;
}

static void scale_work(Document *document, cJSON *job, const char *key, double factor) {
    if (json_get(job, key) && factor != 1)
        job_clock_write(document, job, param_find(job_params, key), factor * backlog_job_value(document, job, key));
}

static void resume_job(Document *document, const Backlog *backlog, const JobStanding *entry, double from_s,
                       cJSON *job) {
    const double arrival_s = entry->arrival_s < from_s
                                 ? arrival_in_queue_s(backlog, entry)
                                 : fmax(entry->arrival_s - from_s, (double)(backlog->count + 1) * QUEUE_STEP_S);
    if (arrival_s > 0)
        job_clock_write(document, job, param_find(job_params, "arrival"), arrival_s);
    scale_work(document, job, "length", entry->share_left);
    scale_work(document, job, "tokens", entry->share_left);
    const WorkloadType *type = workloads_of_section(job);
    if (type->skip_time)
        type->skip_time(document, job, from_s, entry->open_s);
}

void backlog_resume(Document *document, const Backlog *backlog, double from_s, double window_s, cJSON *jobs,
                    cJSON *left_out) {
    LIST_EACH (entry, *backlog) {
        cJSON *job = json_get(jobs, entry->section->string);
        const char *reason = NULL;
        if (entry->standing == STANDING_DONE)
            reason = LEFT_OUT_DONE;
        else if (entry->arrival_s - from_s >= window_s)
            reason = "it arrives after the time for which the phase is simulated";
        if (reason) {
            cJSON_AddStringToObject(left_out, job->string, reason);
            cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
        } else if (from_s > 0) {
            resume_job(document, backlog, entry, from_s, job);
        }
    }
}

bool backlog_fit_lengths(Document *document, const Backlog *backlog, const World *world, cJSON *jobs) {
    bool changed = false;
    for (size_t at = 0; at < world->operations->jobs.named; at++) {
        const JobSpec *spec = &world->operations->jobs.all.items[at]->spec;
        const uint32_t full_gpus = find(backlog, spec->name)->full_gpus;
        if (!spec->type->lockstep || spec->length_s == 0 || !full_gpus || full_gpus == NO_INDEX ||
            full_gpus == spec->request.most_gpus)
            continue;
        scale_work(document, json_get(jobs, spec->name), "length", (double)full_gpus / spec->request.most_gpus);
        changed = true;
    }
    return changed;
}

#include "analysis/plan/stretch.h"

#define DAY_S 86400.0
#define USUAL_DAYS 90.0
#define USUAL_GPUS 16384.0 /* a larger site is simulated for as many GPU-hours as this one */

/* 0 if the job lacks the key. The world has read the job already, so the value is sound. */
static double job_value(Document *document, const cJSON *job, const char *key) {
    double value = 0;
    if (json_get(job, key))
        param_read_value(document, json_get(job, key), param_find(job_params, key), &value);
    return value;
}

/* The key that ends a job, if it has one. */
static const char *work_key(const cJSON *job) {
    return json_get(job, "tokens") ? "tokens" : "length";
}

static bool has_timeline(Document *document, const cJSON *jobs) {
    const cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        if (job_value(document, job, "arrival") > 0 || json_get(job, work_key(job)))
            return true;
    return false;
}

/* The scenario's duration or, without one, when the last job is due to end. Infinite if that cannot be told. */
static double timeline_end_s(Document *document, const Scenario *scenario) {
    if (json_get(scenario->root, "duration"))
        return scenario->duration_s;
    double end_s = 0;
    for (const cJSON *job = scenario->jobs->child; job; job = job->next) {
        const double length_s = job_value(document, job, "length");
        end_s = fmax(end_s, length_s > 0 ? job_value(document, job, "arrival") + length_s : INFINITY);
    }
    return fmin(end_s, isinf(end_s) ? INFINITY : LONGEST_TIME_S);
}

/* The next date of any phase, or `end_s` if that comes first. */
static double next_change_s(const Expansion *expansion, double after_s, double end_s) {
    LIST_EACH (growth, expansion->phases)
        if (growth->at_s > after_s)
            return fmin(growth->at_s, end_s);
    return end_s;
}

Stretch stretch_of_phase(Document *document, const World *world, size_t phase, double gpus) {
    Stretch stretch = {.window_s = DAY_S * ceil(USUAL_DAYS * fmin(1, USUAL_GPUS / gpus))};
    if (has_timeline(document, world->scenario.jobs)) {
        const double date_s = world->expansion.phases.items[phase].at_s,
                     end_s = timeline_end_s(document, &world->scenario);
        if (date_s >= end_s) /* the timeline is over by then, so all of it stands for the phase's work */
            stretch.window_s = end_s;
        else if (isinf(end_s))
            stretch.from_s = date_s;
        else
            stretch = (Stretch){.from_s = date_s,
                                .window_s = fmax(1, next_change_s(&world->expansion, date_s, end_s) - date_s)};
    }
    if (world->costs.window_s > 0)
        stretch.window_s = world->costs.window_s;
    return stretch;
}

static void set_value(Document *document, cJSON *job, const char *key, double value) {
    if (json_get(job, key))
        document_choose(document, job, key,
                        label_format(text_equal(key, "tokens") ? "%s" : "%s s", json_digits(value).text).text);
}

/* Returns why the job lies outside the stretch, or NULL. */
static const char *move_job(Document *document, Stretch stretch, cJSON *job, double work_done) {
    const char *key = work_key(job);
    const double arrival_s = job_value(document, job, "arrival") - stretch.from_s,
                 work_left = job_value(document, job, key) - work_done;
    if (arrival_s >= stretch.window_s)
        return "it arrives after the time for which the phase is simulated";
    if (stretch.from_s == 0)
        return NULL;
    if (json_get(job, key) && work_left < param_find(job_params, key)->min)
        return "it is done before the phase begins";
    set_value(document, job, "arrival", fmax(0, arrival_s));
    set_value(document, job, key, work_left);
    return NULL;
}

static double work_of(const cJSON *work_done, const cJSON *job) {
    const cJSON *work = json_get(work_done, job->string);
    return work ? work->valuedouble : 0;
}

void stretch_move_jobs(Document *document, Stretch stretch, cJSON *jobs, const cJSON *work_done, cJSON *left_out) {
    for (cJSON *job = jobs ? jobs->child : NULL, *next; job; job = next) {
        const char *reason = move_job(document, stretch, job, work_of(work_done, job));
        next = job->next;
        if (!reason)
            continue;
        cJSON_AddStringToObject(left_out, job->string, reason);
        cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
    }
}

bool stretch_continues(Document *document, const World *world, size_t phase) {
    const Growth *phases = world->expansion.phases.items;
    return phase + 1 < world->expansion.phases.count && phases[phase + 1].at_s > phases[phase].at_s &&
           stretch_of_phase(document, world, phase + 1, USUAL_GPUS).from_s > 0;
}

static double first_result(const Samples *samples, const cJSON *job, const char *key) {
    return samples_value(samples, 0, label_format("jobs.%s.%s", job->string, key).text);
}

void stretch_add_work(Document *document, const World *world, size_t phase, double window_s, const Samples *samples,
                      cJSON *work_done) {
    const Growth *growth = &world->expansion.phases.items[phase];
    for (const cJSON *job = world->scenario.jobs->child; job; job = job->next) {
        if (!json_get(job, work_key(job)))
            continue;
        const bool counts_tokens = json_get(job, "tokens") != NULL;
        const double from_s = fmax(growth->at_s, job_value(document, job, "arrival"));
        /* Goodput leaves out the GPUs that a job yielded to others, which also make it last longer. */
        double pace = fmax(0, counts_tokens ? first_result(samples, job, "tokens_per_s")
                                            : first_result(samples, job, "goodput") *
                                                  (1 - first_result(samples, job, "yielded")));
        if (!counts_tokens && window_s > 0 && from_s >= growth->at_s + window_s)
            pace = 1; /* the window was too short to see it, so it is taken to run undisturbed */
        const double work = isnan(first_result(samples, job, "finished_s"))
                                ? work_of(work_done, job) + pace * fmax(0, growth[1].at_s - from_s)
                                : job_value(document, job, work_key(job));
        cJSON_DeleteItemFromObjectCaseSensitive(work_done, job->string);
        cJSON_AddNumberToObject(work_done, job->string, work);
    }
}

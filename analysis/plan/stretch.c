#include "analysis/plan/stretch.h"

#define DAY_S 86400.0
#define USUAL_DAYS 90.0
#define USUAL_GPUS 16384.0 /* a larger site is simulated for as many GPU-hours as this one */

/* 0 if the job lacks the key. The world has read the job already, so the value is sound. */
static double job_time_s(Document *document, const cJSON *job, const char *key) {
    double time_s = 0;
    if (json_get(job, key))
        param_read_value(document, json_get(job, key), param_find(job_params, key), &time_s);
    return time_s;
}

static bool has_timeline(Document *document, const cJSON *jobs) {
    const cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        if (job_time_s(document, job, "arrival") > 0 || json_get(job, "length") || json_get(job, "tokens"))
            return true;
    return false;
}

/* The scenario's duration or, without one, when the last job is due to end. Infinite if that cannot be told. */
static double timeline_end_s(Document *document, const Scenario *scenario) {
    if (json_get(scenario->root, "duration"))
        return scenario->duration_s;
    double end_s = 0;
    for (const cJSON *job = scenario->jobs->child; job; job = job->next) {
        const double length_s = job_time_s(document, job, "length");
        end_s = fmax(end_s, length_s > 0 ? job_time_s(document, job, "arrival") + length_s : INFINITY);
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

static void set_time(Document *document, cJSON *job, const char *key, double time_s) {
    if (json_get(job, key))
        document_choose(document, job, key, label_format("%s s", json_digits(time_s).text).text);
}

/* Returns why the job lies outside the stretch, or NULL. One that arrived earlier is taken to have run since then. */
static const char *move_job(Document *document, Stretch stretch, cJSON *job) {
    const double arrival_s = job_time_s(document, job, "arrival") - stretch.from_s,
                 length_left_s = job_time_s(document, job, "length") + fmin(0, arrival_s);
    if (arrival_s >= stretch.window_s)
        return "it arrives after the time for which the phase is simulated";
    if (stretch.from_s == 0)
        return NULL;
    if (json_get(job, "length") && length_left_s < param_find(job_params, "length")->min)
        return "it is due to end before the phase begins";
    set_time(document, job, "arrival", fmax(0, arrival_s));
    set_time(document, job, "length", length_left_s);
    return NULL;
}

void stretch_move_jobs(Document *document, Stretch stretch, cJSON *jobs, cJSON *left_out) {
    for (cJSON *job = jobs ? jobs->child : NULL, *next; job; job = next) {
        const char *reason = move_job(document, stretch, job);
        next = job->next;
        if (!reason)
            continue;
        cJSON_AddStringToObject(left_out, job->string, reason);
        cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
    }
}

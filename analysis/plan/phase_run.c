#include "analysis/plan/phase_run.h"

#include "models/world/summary.h"
#include "sim/dates.h"

#define USUAL_WINDOW_S (90 * 86400.0)
#define USUAL_GPUS 16384.0

static void remove_keys(cJSON *object, const char *const *keys) {
    for (; *keys; keys++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, *keys);
}

/* The scenario of the phase alone, for the caller to delete. */
static cJSON *single_out(const Study *study, size_t phase, double window_s) {
    const World *world = study->world;
    const Scenario *scenario = &world->scenario;
    cJSON *root = memory_checked(cJSON_Duplicate(scenario->root, true)),
          *sections = memory_checked(expansion_sections(study->document, &world->expansion, phase, 0, NULL)), *job;
    remove_keys(root, (const char *const[]){"expansion", "bringup", "maintenance", "checks", NULL});
    remove_keys(json_get(root, "faults"), (const char *const[]){"events", "replay", NULL});
    remove_keys(json_find(root, "faults.random"), (const char *const[]){"batches", NULL});
    cJSON_ArrayForEach (job, json_get(root, "jobs"))
        remove_keys(job, (const char *const[]){"arrival", "length", "tokens", NULL});
    for (const cJSON *section = sections->child; section; section = section->next)
        cJSON_ReplaceItemInObjectCaseSensitive(root, section->string, cJSON_Duplicate(section, true));
    cJSON_Delete(sections);
    document_choose(study->document, root, "duration", label_format("%s s", json_digits(window_s).text).text);
    if (scenario->start)
        document_choose(study->document, root, "start",
                        dates_format(scenario->start_time + (time_t)world->expansion.phases.items[phase].at_s).text);
    return root;
}

/* A job that is wrong for a smaller phase, or too large for any, is a finding. */
static cJSON *job_to_leave_out(const Study *study, cJSON *jobs, bool is_last) {
    const Diagnostic *error = document_error(study->document);
    for (cJSON *job = jobs ? jobs->child : NULL; job; job = job->next)
        if (text_starts_with(label_format("%s.", error->key).text, label_format("jobs.%s.", job->string).text) &&
            (!is_last || text_starts_with(error->message, JOB_NEVER_PLACED)))
            return job;
    return NULL;
}

static World *build(const Study *study, size_t phase, PhaseRun *run) {
    Document *document = study->document;
    cJSON *root = single_out(study, phase, run->window_s), *jobs = json_get(root, "jobs");
    const DocumentMark mark = document_mark(document);
    WorldOptions options = study->request.options;
    World *world;
    options.tolerant = true;
    for (cJSON *job; !(world = world_create(document, document_copy(document, root), options)) &&
                     (job = job_to_leave_out(study, jobs, phase + 1 == study->world->expansion.phases.count));) {
        cJSON_AddStringToObject(run->left_out, job->string, document_error(document)->message);
        cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
        document_rewind(document, mark);
    }
    if (world)
        document_rewind(document, mark);
    cJSON_Delete(root);
    return world;
}

static void add_checkpoint_writes(const Study *study, const World *world, Limits *limits) {
    LIST_EACH (pool, world->cluster->pools) {
        double need_Bps = 0;
        LIST_EACH (entry, world->operations->jobs) {
            const Job *job = *entry;
            const double interval_s = job->spec.kind == JOB_TRAINING && job->spec.pool == pool
                                          ? job_checkpoint_interval_s(job, job->nominals.items)
                                          : 0;
            if (interval_s > 0)
                need_Bps += training_checkpoint_bytes(&job->spec.training) /
                            fmax(interval_s, job->spec.checkpoint.to_memory ? job->spec.checkpoint.persist_s : 0);
        }
        if (need_Bps > 0)
            limits_consider(limits, LIMIT_STORAGE_WRITES,
                            (Limit){.given = true,
                                    need_Bps,
                                    world->fabrics[pool->index]->wiring.spec.storage.bandwidth_Bps,
                                    study->world->cluster->pools.items[pool->index].name});
    }
}

StudyOutcome phase_run_simulate(const Study *study, size_t phase, Fitting *fitting, StudyProgress progress,
                                PhaseRun *run, Error *error) {
    const double asked_s = study->world->costs.window_s;
    *run =
        (PhaseRun){asked_s > 0 ? asked_s : 86400 * ceil(USUAL_WINDOW_S / 86400 * fmin(1, USUAL_GPUS / fitting->gpus)),
                   .left_out = memory_checked(cJSON_CreateObject())};
    Study own = {study->request, study->document, build(study, phase, run)};
    if (!own.world)
        return STUDY_REFUSED;
    add_checkpoint_writes(study, own.world, &fitting->limits);
    cJSON *outline = summary_create(own.world);
    own.samples = samples_create(outline, own.world->scenario.runs);
    run->assumptions = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    const bool done =
        study_sample(&own, progress, error) && (samples_finished(&own.samples) == own.samples.runs.count ||
                                                error_set(error, "interrupted\nno results were written or changed"));
    run->samples = own.samples;
    cJSON_Delete(own.summary);
    world_destroy(own.world);
    return done ? STUDY_DONE : STUDY_FAILED;
}

void phase_run_destroy(PhaseRun *run) {
    samples_destroy(&run->samples);
    cJSON_Delete(run->left_out);
    cJSON_Delete(run->assumptions);
}

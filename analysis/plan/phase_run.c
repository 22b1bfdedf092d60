#include "analysis/plan/phase_run.h"

#include "models/world/summary.h"
#include "sim/dates.h"

#define USUAL_WINDOW_S (90 * 86400.0)
#define USUAL_GPUS 16384.0
#define TRIAL_S 86400.0 /* a whole day, so that it has its hottest hour */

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

static bool has_empty_pool(const cJSON *root, const cJSON *job) {
    const cJSON *pool = json_get(json_find(root, "cluster.pools"), json_text(job, "pool")),
                *racks = json_get(pool, "racks"), *in_hall;
    cJSON_ArrayForEach (in_hall, racks)
        if (in_hall->valuedouble > 0)
            return false;
    return racks != NULL;
}

/* Takes the jobs that cannot run out of `root`, and into `left_out`. */
static World *build(const Study *study, size_t phase, cJSON *root, cJSON *left_out) {
    Document *document = study->document;
    cJSON *jobs = json_get(root, "jobs");
    const DocumentMark mark = document_mark(document);
    WorldOptions options = study->request.options;
    World *world;
    options.tolerant = true;
    for (cJSON *job; !(world = world_create(document, document_copy(document, root), options)) &&
                     (job = job_to_leave_out(study, jobs, phase + 1 == study->world->expansion.phases.count));) {
        cJSON_AddStringToObject(left_out, job->string,
                                has_empty_pool(root, job) ? "its pool has no racks yet"
                                                          : document_error(document)->message);
        cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
        document_rewind(document, mark);
    }
    if (world)
        document_rewind(document, mark);
    return world;
}

static bool lacks_power(const Limits *limits) {
    for (const Shortage *shortage = limits->shortages; shortage; shortage = shortage->next)
        if (shortage->kind >= LIMIT_SITE_POWER && shortage->kind <= LIMIT_BUSWAY_POWER)
            return true;
    return false;
}

static void note_first_trip(void *sink, const JournalEntry *entry) {
    Label *trip = sink;
    if (!*trip->text && text_equal(entry->event, "tripped"))
        *trip = label_format("it cannot stay powered, even with nothing broken. %s: %s", entry->subject, entry->detail);
}

/* Says so if a breaker trips with nothing broken, and is otherwise "". It would trip again after every reset, which
 * takes long to simulate and says nothing of the design. Takes the faults out of `root`. */
static Label find_trip(const Study *study, cJSON *root, WorldOptions options) {
    Label trip = {{0}};
    cJSON_DeleteItemFromObjectCaseSensitive(root, "faults");
    const DocumentMark mark = document_mark(study->document);
    World *world = world_create(study->document, document_copy(study->document, root), options);
    document_rewind(study->document, mark);
    if (!world)
        return trip;
    world->journal = (Journal){note_first_trip, &trip};
    for (bool more = true; more && !*trip.text && queue_now(world->queue) < clock_after(0, TRIAL_S);)
        more = world_step(world);
    world_destroy(world);
    return trip;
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
    cJSON *root = single_out(study, phase, run->window_s);
    Study own = {study->request, study->document, build(study, phase, root, run->left_out)};
    if (own.world && lacks_power(&fitting->limits))
        run->not_simulated = find_trip(study, root, own.world->options);
    cJSON_Delete(root);
    if (!own.world)
        return STUDY_REFUSED;
    add_checkpoint_writes(study, own.world, &fitting->limits);
    cJSON *outline = summary_create(own.world);
    own.samples = samples_create(outline, own.world->scenario.runs);
    run->assumptions = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    const bool done =
        *run->not_simulated.text ||
        (study_sample(&own, progress, error) && (samples_finished(&own.samples) == own.samples.runs.count ||
                                                 error_set(error, "interrupted\nno results were written or changed")));
    run->samples = own.samples;
    cJSON_Delete(own.summary);
    world_destroy(own.world);
    return done ? STUDY_DONE : STUDY_FAILED;
}

cJSON *phase_run_assumptions(const Study *study, size_t phase) {
    cJSON *root = single_out(study, phase, USUAL_WINDOW_S), *left_out = memory_checked(cJSON_CreateObject());
    World *world = build(study, phase, root, left_out);
    cJSON *outline = world ? summary_create(world) : NULL,
          *assumptions = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    world_destroy(world);
    cJSON_Delete(left_out);
    cJSON_Delete(root);
    return assumptions;
}

void phase_run_destroy(PhaseRun *run) {
    samples_destroy(&run->samples);
    cJSON_Delete(run->left_out);
    cJSON_Delete(run->assumptions);
}

#include "models/jobs/serving/serving_remedy.h"

#include "models/cluster/conditions.h"
#include "models/jobs/serving/assignments.h"
#include "models/jobs/serving/deployment.h"
#include "models/jobs/serving/replica_count.h"
#include "models/workload/serving/balance.h"

#include <string.h>

#define MARGIN 0.7            /* of the late requests that are allowed, since a rehearsal is not quite the run */
#define REPLAY_MARGIN 0.95    /* the same, where it has the run's very requests */
#define MOST_EFFORT 1e6       /* requests, over all rehearsals */
#define EFFORT_TO_IMPROVE 5e5 /* the same, once a remedy is in hand */
#define TOLERANCE 0.03        /* of the replicas */
#define WORTH_THE_TROUBLE 0.8 /* of the GPUs of a simpler remedy */
#define MOST_GROWTH 16.0      /* times its GPUs */

enum { MOST_CHANGE_BYTES = 240 /* so that the sentence is never cut short */ };
enum {
    LEAST_CHUNK = 128,
    SMALL_CHUNK = 512,
    MOST_CHUNK = 65536,
    MOST_BATCH = 65536,
    MOST_TP_GROWTH = 8,
    MOST_KNOBS = 4
};

typedef struct {
    const Serving *own;
    Rehearsal *rehearsal;
    double overload; /* demand at its peak over capacity, if that is above 1 */
    double most_effort;
    double most_gpus; /* that a remedy may have */
} Trials;

static bool holds(void *context, const Serving *serving) {
    Trials *trials = context;
    const double margin = rehearsal_replays_whole(trials->rehearsal, serving) ? REPLAY_MARGIN : MARGIN;
    const Standard standard = {.allowed_late = margin * USUALLY_ALLOWED_LATE, .at_peak = true};
    Speed speeds[DUTIES];
    if (rehearsal_effort(trials->rehearsal) > trials->most_effort ||
        !rehearsal_find_speeds(trials->rehearsal, serving, speeds))
        return false;
    return rehearsal_play(trials->rehearsal, serving, speeds, standard).late <= standard.allowed_late;
}

/* A knob is given a copy of the service, and turns it until the target is held. False if it never is. */
typedef bool Knob(Trials *trials, Serving *serving);

/* A smaller chunk adds no capacity, so it is not tried in an overload. */
static bool lower_chunk(Trials *trials, Serving *serving) {
    static const uint32_t chunks[] = {2048, SMALL_CHUNK, 256, 128};
    for (size_t i = 0; i < COUNT_OF(chunks) && trials->overload == 1; i++) {
        serving->chunk = chunks[i];
        if (serving->chunk < trials->own->chunk && holds(trials, serving))
            return true;
    }
    return false;
}

static bool raise_chunk(Trials *trials, Serving *serving) {
    serving->chunk = smaller(MOST_CHUNK, 4 * serving->chunk);
    return serving->chunk > trials->own->chunk && holds(trials, serving);
}

static bool raise_max_batch(Trials *trials, Serving *serving) {
    for (double slots = 0; balance_slots(serving) > slots && serving->max_batch < MOST_BATCH;) {
        slots = balance_slots(serving);
        serving->max_batch = smaller(MOST_BATCH, 2 * serving->max_batch);
        if (holds(trials, serving))
            return true;
    }
    return false;
}

/* It begins with the GPUs that would just keep up with the peak. Replicas may also move from one duty to the other. */
static bool add_replicas(Trials *trials, Serving *serving) {
    const double most_gpus = fmin(trials->most_gpus, MOST_GROWTH * trials->overload * serving_gpus(trials->own));
    for (Duty duty = 0; duty <= (Duty)serving_is_split(serving); duty++) {
        ReplicaShape *shape = &serving->shapes[duty];
        shape->replicas = (uint32_t)ceil(fmin(trials->overload * shape->replicas, most_gpus / shape_gpus(shape)));
    }
    return replica_count_find(
        (CountSearch){.passes = holds, .context = trials, .most_gpus = (uint32_t)most_gpus, .tolerance = TOLERANCE},
        serving);
}

static bool lower_chunk_and_add_replicas(Trials *trials, Serving *serving) {
    serving->chunk = smaller(serving->chunk, SMALL_CHUNK);
    return serving->chunk < trials->own->chunk && !serving_is_split(serving) && add_replicas(trials, serving);
}

/* Merges replicas in pairs, again and again, until some number of them holds the target. */
static bool raise_tp_of(Trials *trials, Serving *serving, Duty duty) {
    const Serving before = *serving;
    for (uint32_t factor = 2; factor <= MOST_TP_GROWTH; factor *= 2) {
        *serving = before;
        serving->shapes[duty].tp *= factor;
        serving->shapes[duty].replicas = divide_up(before.shapes[duty].replicas, factor);
        if (llm_divisible_heads(&serving->llm, false) % serving->shapes[duty].tp)
            return false;
        if (add_replicas(trials, serving))
            return true;
    }
    return false;
}

static bool raise_tp(Trials *trials, Serving *serving) {
    return raise_tp_of(trials, serving, DUTY_DECODE);
}

static bool raise_prefill_tp(Trials *trials, Serving *serving) {
    return raise_tp_of(trials, serving, serving_is_split(serving) ? DUTY_PREFILL : DUTY_DECODE);
}

static bool stop_splitting(Trials *trials, Serving *serving) {
    serving->shapes[DUTY_DECODE].replicas = serving_gpus(serving) / shape_gpus(&serving->shapes[DUTY_DECODE]);
    serving->shapes[DUTY_PREFILL] = (ReplicaShape){0};
    return holds(trials, serving);
}

/* The simplest first. */
static Knob *const knobs[LATE_CAUSES][MOST_KNOBS] = {
    [LATE_TOO_LONG] = {raise_tp, raise_prefill_tp},
    [LATE_AUTOSCALING] = {add_replicas},
    [LATE_SPIKE] = {add_replicas, lower_chunk_and_add_replicas, raise_tp},
    [LATE_SLOW_PASS] = {raise_tp},
    [LATE_LONG_PROMPTS] = {raise_chunk, raise_prefill_tp},
    [LATE_HAND_OVER] = {stop_splitting, add_replicas, raise_prefill_tp},
    [LATE_PREFILL_STALL] = {lower_chunk, add_replicas, lower_chunk_and_add_replicas, raise_tp},
    [LATE_LARGE_BATCHES] = {add_replicas, raise_tp, lower_chunk_and_add_replicas},
    [LATE_FULL_CACHE] = {add_replicas, raise_tp},
    [LATE_BATCH_LIMIT] = {raise_max_batch, add_replicas},
    [LATE_ENGINE_WAITS] = {add_replicas, raise_prefill_tp},
    [LATE_PREFILL_QUEUE] = {raise_chunk, add_replicas, lower_chunk_and_add_replicas, raise_prefill_tp},
};

typedef struct {
    bool is_found, has_room;
    Serving serving;
} Remedy;

/* A later knob must save many GPUs to be preferred; or any, if the pool has no room for what was found. */
static Remedy turn_knobs(Trials *trials, LateCause cause) {
    const uint32_t own_gpus = serving_gpus(trials->own);
    Remedy best = {0};
    for (size_t i = 0; i < MOST_KNOBS && knobs[cause][i]; i++) {
        Serving changed = *trials->own;
        if (!knobs[cause][i](trials, &changed))
            continue;
        const uint32_t gpus = serving_gpus(&changed);
        const bool has_room = rehearsal_has_room(trials->rehearsal, &changed);
        if (has_room || !best.has_room) {
            best = (Remedy){.is_found = true, .has_room = has_room, .serving = changed};
            trials->most_effort = has_room ? EFFORT_TO_IMPROVE : MOST_EFFORT;
            trials->most_gpus = has_room ? WORTH_THE_TROUBLE * gpus : gpus - 1;
        }
        if (has_room && gpus <= own_gpus)
            break;
    }
    return best;
}

static Label describe_change(const Job *job, const Serving *changed) {
    Arena arena = {0};
    Label arguments = {.text = {0}};
    const Assignments assignments = assignments_between(&arena, job->spec.name, serving_of(job), changed);
    LIST_EACH (assignment, assignments)
        arguments = label_format("%s --set %s", arguments.text, *assignment);
    arena_clear(&arena);
    return arguments;
}

/* The arguments that stop the engine's waits, if it then holds the target; or else none. */
static Label hurry_engine(Trials *trials) {
    const Engine *own = trials->own->engine, eager = serving_cause_eager_engine(own);
    Serving changed = *trials->own;
    changed.engine = &eager;
    const struct {
        const char *key;
        double before, after;
    } waits[] = {{.key = "poll_passes", .before = own->poll_passes, .after = eager.poll_passes},
                 {.key = "hold_passes", .before = own->hold_passes, .after = eager.hold_passes},
                 {.key = "rank_hold_passes", .before = own->rank_hold_passes, .after = eager.rank_hold_passes}};
    Label arguments = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (waits[i].before != waits[i].after)
            arguments = label_format("%s --set catalog.%s.%s=%g", arguments.text, changed.engine_name, waits[i].key,
                                     waits[i].after);
    return holds(trials, &changed) ? arguments : (Label){.text = {0}};
}

/* A rehearsal has a healthy pool, and all the power that it needs. */
static const char *subject_of(const Job *job, const cJSON *section, bool had_losses) {
    if (json_number(section, "lost_s.power") > 0)
        return "With power enough for healthy replicas it";
    bool is_damaged = job->placement.roster->down > 0;
    for (uint32_t gpu = 0; gpu < pool_gpus(job->spec.pool) && !is_damaged; gpu++)
        is_damaged = conditions_health(job->spec.pool->conditions, PART_GPU, gpu) < 1;
    return had_losses ? "On healthy replicas it" : is_damaged ? "In a healthy pool it" : "It";
}

Label serving_remedy_find(const Job *job, const cJSON *section, LateCause cause, Rehearsal *rehearsal) {
    const Serving *own = serving_of(job);
    const bool had_losses = serving_cause_describe_losses(job, section).text[0] && cause != LATE_AUTOSCALING,
               had_full_size = !had_losses && !own->autoscale.section;
    Trials trials = {.own = own,
                     .rehearsal = rehearsal,
                     .overload = had_full_size ? fmax(1, json_number(section, "peak_load")) : 1,
                     .most_effort = MOST_EFFORT,
                     .most_gpus = MOST_GPUS};
    const char *subject = subject_of(job, section, had_losses);
    const Label hurry = cause == LATE_ENGINE_WAITS ? hurry_engine(&trials) : (Label){.text = {0}};
    if (hurry.text[0])
        return label_format("%s holds the target with%s", subject, hurry.text);
    const Remedy remedy = turn_knobs(&trials, cause);
    if (remedy.has_room) {
        const Label change = describe_change(job, &remedy.serving);
        if (change.text[0] && strlen(change.text) < MOST_CHANGE_BYTES)
            return label_format("%s holds the target with%s", subject, change.text);
    } else if (remedy.is_found) {
        return label_format("%s would hold the target on %s (%s), which the pool has no room for.", subject,
                            label_plural(serving_gpus(&remedy.serving), "GPU").text,
                            serving_describe(&remedy.serving).text);
    }
    return knobs[cause][0] ? label_format("A short search found no remedy; rackcast layouts searches further.")
                           : (Label){.text = {0}};
}

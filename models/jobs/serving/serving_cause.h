/* Why the requests of a service were late.
 *
 * Method:  a suspect is blamed if the service does much better in a rehearsal without it: its faults, its spikes, the
 *          time to hand a cache over, or the other users. What is left is told apart by the run's own counts.
 * Checked: on services that are built to fail in one way each, in tests/models/jobs/serving/serving_verdict_test.c. */
#pragma once

#include "models/jobs/job.h"
#include "models/jobs/serving/rehearsal.h"

typedef enum {
    LATE_TOO_LONG,    /* requests do not fit in the cache at all */
    LATE_LOSSES,      /* replicas were slow, stalled or out */
    LATE_UNEVEN_CAPS, /* some replicas stand in a hall with a lower gpu_cap */
    LATE_AUTOSCALING,
    LATE_SPIKE,
    LATE_SLOW_PASS,     /* even one user alone gets tokens too slowly */
    LATE_LONG_PROMPTS,  /* even one user alone waits too long for the first */
    LATE_HAND_OVER,     /* of the cache, from prefill to decode */
    LATE_PREFILL_STALL, /* passes that take prompts in hold up the requests that decode */
    LATE_LARGE_BATCHES,
    LATE_FULL_CACHE,
    LATE_BATCH_LIMIT,  /* max_batch */
    LATE_ENGINE_WAITS, /* it looks for new requests seldom, or holds them back */
    LATE_PREFILL_QUEUE,
    LATE_CAUSES,
} LateCause;

typedef struct {
    LateCause cause;
    Label sentence;
} Diagnosis;

/* Whether more requests missed the target for the first token than the target between tokens. */
bool serving_cause_is_first_token(const Job *job, const cJSON *section);
/* What took capacity from it, in a sentence. Empty if its replicas were all there, and well. */
Label serving_cause_describe_losses(const Job *job, const cJSON *section);
/* The same engine, but taking each request in as soon as it can. */
Engine serving_cause_eager_engine(const Engine *engine);
/* `section` is the job's finished part of the summary. */
Diagnosis serving_cause_find(const Job *job, const cJSON *section, Rehearsal *rehearsal);

#include "models/jobs/job_bottleneck.h"

#include "models/facility/facility_result.h"

#include <string.h>

/* Faults are named as the bottleneck once they cost this share of the run. */
#define NOTABLE_LOSS 0.02
/* Slow storage is named once it is behind this share of the worst loss. */
#define NOTABLE_STORAGE_SHARE 0.1
#define OF_THE_RUN " of the run."
#define THE_WORST " The worst"

static const Metric *metric_of(const Metric *metric, const JobResult *result, const double *field) {
    while ((const char *)result + metric->offset != (const char *)field)
        metric++;
    return metric;
}

static const double *largest(const double *first, const double *end) {
    const double *best = first;
    for (const double *value = first; value < end; value++)
        best = *value > *best ? value : best;
    return best;
}

static void name_loss(const Job *job, double elapsed_s, JobResult *result) {
    const double *worst = largest(result->lost_s, result->lost_s + LOST_CAUSES);
    const Metric *metric = metric_of(job_metrics, result, worst);
    const double storage_s = job->storage.lost_s[worst - result->lost_s];
    Label advice = {.text = {0}};
    if (!job->started)
        advice = label_format(" The job was never placed: too few GPUs were up, connected and free of other jobs.");
    else if (worst == &result->lost_s[LOST_WAITING] && job->before_racks_s > *worst / 2)
        advice = label_format(" Its racks were not yet admitted.");
    else if (worst == &result->lost_s[LOST_WAITING] && job->state == JOB_WAITING &&
             job->placement.roster->retired_trays &&
             placement_capacity_unbroken(&job->placement) < job->placement.request.least_gpus)
        advice = label_format(" Too few GPUs were left for it when racks retired.");
    else if (worst == &result->lost_s[LOST_WAITING] && job->site_wait_s > *worst / 2)
        advice = label_format(" The storage or the management plane was down.");
    else if (storage_s > NOTABLE_STORAGE_SHARE * *worst)
        advice = label_format(" Slow storage caused %s of it.", storage_s > *worst / 2 ? "most" : "part");
    else if (worst == &result->lost_s[LOST_SLOW_GPU] && job->laggards.count)
        advice = label_format(
            THE_WORST " was %s.",
            pool_part_name(job->spec.pool, job->laggards.items[0].kind, job->laggards.items[0].index).text);
    else if (worst == &result->lost_s[LOST_NETWORK] && job->network.worst.kind > PART_GPU)
        advice = label_format(THE_WORST " fault was on %s.",
                              pool_part_name(job->spec.pool, job->network.worst.kind, job->network.worst.index).text);
    else if (worst == &result->lost_s[LOST_NETWORK])
        advice = label_format(" The cause is other jobs' traffic, or a scattered placement.");
    else if (worst == &result->lost_s[LOST_COLLISIONS])
        advice = label_format(" Flows that are hashed onto one cable share it; adaptive routing has none of these.");
    else if (worst == &result->lost_s[LOST_RECABLING])
        advice = label_format(" Links in service were moved when the site grew.");
    else if ((worst == &result->lost_s[LOST_SHRUNK] || worst == &result->lost_s[LOST_WAITING]) &&
             facility_result_shed_racks(job->context->facility))
        advice = label_format(" Racks were turned off for lack of power.");
    else if (worst == &result->lost_s[LOST_SHRUNK])
        advice = label_format(" Parts were out of service, and it went on without them.");
    else if (worst == &result->lost_s[LOST_REWORK])
        advice =
            label_format(result->checkpoint_interval_s > 0
                             ? (job->spec.checkpoint.interval_s > 0 ? " More frequent checkpoints would cut it." : "")
                             : " The job has no checkpoints.");
    else if (worst == &result->lost_s[LOST_POWER] && job->ledger.stopped_s[LOST_POWER] > *worst / 2)
        advice = label_format(" It was paused for the utility's curtailments.");
    else if (worst == &result->lost_s[LOST_POWER] && job->ramp_delay_s > 0 && job->step)
        advice = label_format(" The limit on ramping up adds %s to a step.",
                              units_format(job->ramp_delay_s, UNIT_TIME).text);
    else if (worst == &result->lost_s[LOST_WAITING] &&
             (job->preemptions || job->started_s > job->spec.arrival_s + *worst / 2))
        advice = label_format(job->preemptions ? " A job of higher priority had its GPUs." : " It queued for GPUs.");
    else if (worst == &result->lost_s[LOST_WAITING] && (job->step || job->deployment) &&
             !facility_result_lost_racks(job->context->facility))
        advice = label_format(
            job->deployment
                ? " Spares would cut it, if they are in the replica's own NVLink domain or enough to move all of it."
                : " More spare trays or racks would cut it.");
    result->bottleneck = label_format("%s", strchr(metric->key, '.') + 1);
    result->bottleneck_detail = label_format("%s: %s" OF_THE_RUN "%s", metric->help,
                                             units_format(*worst / elapsed_s, UNIT_SHARE).text, advice.text);
}

static void name_step_cause(JobResult *result) {
    const double *causes = result->step.cause_s, *overhead = largest(causes + STEP_TP, causes + STEP_CAUSES);
    const Metric *metric = metric_of(training_metrics, result, overhead);
    const Label share = units_format(*overhead / result->nominal_step_time_s, UNIT_SHARE);
    double compute_s = 0;
    for (StepCause cause = 0; cause < STEP_TP; cause++)
        compute_s += causes[cause];
    if (*overhead > compute_s) {
        result->bottleneck = label_format("%s", strchr(metric->key, '.') + 1);
        result->bottleneck_detail = label_format("%s: %s of a step.", metric->help, share.text);
        return;
    }
    result->bottleneck = label_format("compute");
    result->bottleneck_detail = label_format(
        "GPU compute: %s of a step.%s", units_format(compute_s / result->nominal_step_time_s, UNIT_SHARE).text,
        *overhead > 0 ? label_format(" Next: %s, %s.", metric->help, share.text).text : "");
}

/* What holds a job back by design, and so is no lost time. */
typedef struct {
    double mean_gpus, preemptions;
    double yielded;      /* the share of its size that other jobs had */
    double cap_slowdown; /* the share of its speed that power.gpu_cap takes */
} Restraints;

/* NULL unless one of them costs more than the worst loss. */
static const char *name_restraint(Restraints restraints, double worst_share, Label *detail) {
    if (fmax(restraints.yielded, restraints.cap_slowdown) <= fmax(NOTABLE_LOSS, worst_share))
        return NULL;
    if (restraints.cap_slowdown > restraints.yielded) {
        *detail = label_format("The power cap: power.gpu_cap takes %s of its speed.",
                               units_format(restraints.cap_slowdown, UNIT_SHARE).text);
        return "power";
    }
    *detail = label_format("Running on fewer GPUs: %s on average. %s had %s of its full size.",
                           label_count(restraints.mean_gpus).text,
                           restraints.preemptions > 0 ? "A job of higher priority" : "Other jobs",
                           units_format(restraints.yielded, UNIT_SHARE).text);
    return "shrunk";
}

void bottleneck_name(const Job *job, JobResult *result) {
    const double elapsed_s = result->elapsed_s;
    result->bottleneck = label_format("compute");
    result->bottleneck_detail = label_format("Little or nothing holds it back.");
    if (job->spec.kind == JOB_TRAINING)
        name_step_cause(result);
    if (elapsed_s == 0) {
        result->bottleneck_detail = label_format("It arrives after the end of the run.");
        return;
    }
    if (result->goodput < 1 - NOTABLE_LOSS)
        name_loss(job, elapsed_s, result);
    const char *restraint =
        name_restraint((Restraints){.mean_gpus = result->mean_gpus,
                                    .preemptions = result->preemptions,
                                    .yielded = result->yielded,
                                    .cap_slowdown = result->cap_slowdown},
                       *largest(result->lost_s, result->lost_s + LOST_CAUSES) / elapsed_s, &result->bottleneck_detail);
    if (restraint)
        result->bottleneck = label_format("%s", restraint);
}

static void rewrite(cJSON *section, const char *bottleneck, Label detail) {
    cJSON_SetValuestring(json_get(section, "bottleneck"), bottleneck);
    cJSON_SetValuestring(json_get(section, "bottleneck_detail"), detail.text);
}

void bottleneck_restate(cJSON *section) {
    const cJSON *losses = json_get(section, "lost_s"), *worst = losses->child;
    REQUIRE(worst);
    if (text_equal(json_text(section, "bottleneck"), "overload") ||
        text_equal(json_text(section, "bottleneck"), "latency"))
        return;
    for (const cJSON *loss = worst; loss; loss = loss->next)
        worst = loss->valuedouble > worst->valuedouble ? loss : worst;
    const double share = worst->valuedouble / json_number(section, "elapsed_s");
    const char *first = json_text(section, "bottleneck"),
               *advice = strstr(json_text(section, "bottleneck_detail"), OF_THE_RUN);
    Label detail;
    const char *restraint = name_restraint((Restraints){.mean_gpus = json_number(section, "mean_gpus"),
                                                        .preemptions = json_number(section, "preemptions"),
                                                        .yielded = json_number(section, "yielded"),
                                                        .cap_slowdown = json_number(section, "cap_slowdown")},
                                           isnan(share) ? INFINITY : share, &detail);
    const Metric *metric = job_metrics;
    while (!text_equal(metric->key, label_format("lost_s.%s", worst->string).text))
        metric++;
    if (restraint)
        rewrite(section, restraint, detail);
    else if (json_number(section, "goodput") < 1 - NOTABLE_LOSS || json_get(losses, first))
        rewrite(section, worst->string,
                label_format("%s: %s%s", metric->help, units_format(share, UNIT_SHARE).text,
                             advice && text_equal(worst->string, first) && !strstr(advice, THE_WORST) ? advice
                                                                                                      : OF_THE_RUN));
}

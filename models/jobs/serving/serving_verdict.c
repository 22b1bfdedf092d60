#include "models/jobs/serving/serving_verdict.h"

#include "models/jobs/serving/deployment.h"
#include "models/jobs/serving/serving_remedy.h"
#include "models/workload/serving/balance.h"

#define NEARLY_ALL 0.85 /* of the places in its batches */
#define NOTABLY_REFUSED 1e-3
#define MOST_REPLAYED 1e5 /* requests */

static Label share_of(double share) {
    return units_format(share, UNIT_SHARE);
}

static bool missed_target(const cJSON *section) {
    return json_number(section, "within_target") < 1 - USUALLY_ALLOWED_LATE;
}

/* Empty if there was none. */
static Label describe_overload(const Job *job, const cJSON *section, bool had_losses) {
    const Demand *demand = &serving_of(job)->demand;
    const double *sums = deployment_of(job)->tally.sums, timed_out = sums[SUM_TIMED_OUT] / fmax(1, sums[SUM_ARRIVED]),
                 peak = json_number(section, "peak_load"), waiting = json_number(section, "queue.mean");
    const Label refused = timed_out > 0 ? label_format(", and %s of the requests timed out", share_of(timed_out).text)
                                        : (Label){.text = {0}};
    if (!demand->concurrency && peak > 1 && (missed_target(section) || !had_losses))
        return label_format("Overload: demand %s %s of %s%s.",
                            peak > 1.01 * json_number(section, "load") ? "peaks at" : "is", share_of(peak).text,
                            had_losses ? "the capacity that was up" : "capacity", refused.text);
    if (demand->concurrency && waiting > demand->concurrency / 4.0 &&
        demand->concurrency > NEARLY_ALL * balance_slots(serving_of(job)))
        return label_format("Overload: %s of the %s wait for a place in a batch.", label_count(waiting).text,
                            label_plural(demand->concurrency, "user").text);
    if (timed_out <= NOTABLY_REFUSED)
        return (Label){.text = {0}};
    return label_format("Overload: %s%s.",
                        had_losses ? "too little capacity was left" : "bursts of requests outran the replicas",
                        refused.text);
}

static Label describe_lateness(const Job *job, const cJSON *section) {
    return label_format("%s of the requests missed the target, most of all %s.",
                        share_of(1 - json_number(section, "within_target")).text,
                        serving_cause_is_first_token(job, section) ? "for the first token" : "between tokens");
}

static Rehearsal *rehearse(const Job *job) {
    Rehearsal *rehearsal =
        rehearsal_create((RehearsalSetup){.job = &job->spec,
                                          .fabric = job->fabric,
                                          .seed = job->context->seed,
                                          .from_s = clock_seconds(deployment_of(job)->opened),
                                          .until_s = fmin(job->record.finished_s, clock_seconds(job_now(job))),
                                          .most_replayed = MOST_REPLAYED,
                                          .heeds_passing_jobs = true});
    LIST_EACH (other, job->context->roll->all)
        if (*other != job)
            rehearsal_leave_room(rehearsal, &(*other)->spec, job_index(*other) < job_index(job));
    return rehearsal;
}

static Label joined(Label first, Label second) {
    return label_format("%s%s%s", first.text, first.text[0] && second.text[0] ? " " : "", second.text);
}

/* The cause, and then the remedy. */
static Label explain(const Job *job, const cJSON *section) {
    Rehearsal *rehearsal = rehearse(job);
    const Diagnosis diagnosis = serving_cause_find(job, section, rehearsal);
    const Label remedy = serving_remedy_find(job, section, diagnosis.cause, rehearsal);
    rehearsal_destroy(rehearsal);
    return joined(diagnosis.sentence, remedy);
}

void serving_verdict_write(const Job *job, cJSON *section) {
    if (!job_has_started(job))
        return;
    const Label losses = serving_cause_describe_losses(job, section),
                overload = describe_overload(job, section, losses.text[0]);
    if (!overload.text[0] && !missed_target(section))
        return;
    const Label headline = overload.text[0] ? overload : describe_lateness(job, section),
                reason = missed_target(section) && !job->context->unadvised ? explain(job, section) : losses;
    cJSON_SetValuestring(json_get(section, "bottleneck"), overload.text[0] ? "overload" : "latency");
    cJSON_SetValuestring(json_get(section, "bottleneck_detail"), joined(headline, reason).text);
}

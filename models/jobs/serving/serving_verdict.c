#include "models/jobs/serving/serving_verdict.h"

#include "models/jobs/serving/deployment.h"
#include "models/workload/serving/balance.h"

#define NOTABLY_REFUSED 1e-3
#define NOTABLY_LATE 0.01
#define NOTABLE_PART 0.25 /* of the target for the first token */
#define MORE_REPLICAS "More replicas would cut it."

static Label share_of(double share) {
    return units_format(share, UNIT_SHARE);
}

/* Empty if its replicas were all there, and well. */
static Label describe_losses(const Job *job, const cJSON *section) {
    if (!text_equal(json_text(section, "bottleneck"), "compute"))
        return label_format("%s", json_text(section, "bottleneck_detail"));
    if (job->record.dropped + job->record.stalls)
        return label_format("It had %s out or stalled for a while.",
                            label_plural(fmax(job->record.dropped, job->record.stalls), "replica").text);
    return (Label){.text = {0}};
}

/* Empty if there was none. */
static Label describe_overload(const Job *job, const cJSON *section) {
    const Demand *demand = &serving_of(job)->demand;
    const double *sums = deployment_of(job)->tally.sums, timed_out = sums[SUM_TIMED_OUT] / fmax(1, sums[SUM_ARRIVED]),
                 peak = json_number(section, "peak_load"), waiting = json_number(section, "queue.mean");
    const Label losses = describe_losses(job, section),
                refused = timed_out > 0 ? label_format(", and %s of the requests timed out", share_of(timed_out).text)
                                        : (Label){.text = {0}};
    const double full_per_s = json_number(section, "capacity_per_s") * job->spec.request.most_gpus / job->pace.gpus;
    const bool suffered = json_number(section, "within_target") < 1 - NOTABLY_LATE,
               would_do = demand_peak_per_s(demand, 0, job_now(job)) < full_per_s;
    if (!demand->concurrency && peak > 1 && (suffered || !losses.text[0]))
        return label_format("Overload: demand %s %s of %s%s. %s",
                            peak > 1.01 * json_number(section, "load") ? "peaks at" : "is", share_of(peak).text,
                            losses.text[0] ? "the capacity that was up" : "capacity", refused.text,
                            losses.text[0] && would_do ? losses.text : MORE_REPLICAS);
    if (demand->concurrency && waiting > demand->concurrency / 4.0)
        return label_format("Overload: %s of the %s wait for a place in a batch. %s", label_count(waiting).text,
                            label_plural(demand->concurrency, "user").text,
                            losses.text[0] ? losses.text : MORE_REPLICAS);
    if (timed_out <= NOTABLY_REFUSED)
        return (Label){.text = {0}};
    return losses.text[0]
               ? label_format("Overload: too little capacity was left%s. %s", refused.text, losses.text)
               : label_format("Overload: bursts of requests outran the replicas%s. " MORE_REPLICAS, refused.text);
}

static Label explain_lateness(const Job *job, const cJSON *section, bool first) {
    const Serving *serving = serving_of(job);
    const Balance alone = balance_find(serving, deployment_nominal(job).speeds, 1);
    const Label losses = describe_losses(job, section);
    if (first ? alone.ttft_s > serving->target.ttft_s : alone.itl_s > serving->target.itl_s)
        return label_format(
            "Even one user alone waits %s, so more replicas would not help: raise tp, or loosen the target.",
            units_format(first ? alone.ttft_s : alone.itl_s, UNIT_TIME).text);
    if (losses.text[0])
        return losses;
    if (first && deployment_of(job)->longest_send_s > NOTABLE_PART * serving->target.ttft_s)
        return label_format("Sending a prompt's cache took up to %s.",
                            units_format(deployment_of(job)->longest_send_s, UNIT_TIME).text);
    if (first && serving_is_split(serving))
        return label_format("More replicas would cut it: for %s.",
                            json_number(section, "cache.use") > 0.8 ? "decode, whose cache is full" : "prefill");
    return label_format(first ? "Prompts queued, or the longest are too slow. " MORE_REPLICAS
                              : "The batches were too large for it. " MORE_REPLICAS);
}

/* Empty if nearly all were within the target. */
static Label describe_lateness(const Job *job, const cJSON *section) {
    const LatencyTarget target = serving_of(job)->target;
    const double late = 1 - json_number(section, "within_target"),
                 too_long = json_number(section, "requests.too_long") / json_number(section, "requests.arrived");
    const bool first =
        !(json_number(section, "itl_s.p99") / target.itl_s > json_number(section, "ttft_s.p99") / target.ttft_s);
    if (!(late > NOTABLY_LATE))
        return (Label){.text = {0}};
    if (too_long > late / 2)
        return label_format("%s of the requests were too long for a replica's cache. Raise tp or pp.",
                            share_of(too_long).text);
    return label_format("%s of the requests missed the target, most of all %s. %s", share_of(late).text,
                        first ? "for the first token" : "between tokens", explain_lateness(job, section, first).text);
}

void serving_verdict_write(const Job *job, cJSON *section) {
    if (!job_has_started(job))
        return;
    const Label overload = describe_overload(job, section),
                detail = overload.text[0] ? overload : describe_lateness(job, section);
    if (!detail.text[0])
        return;
    cJSON_SetValuestring(json_get(section, "bottleneck"), overload.text[0] ? "overload" : "latency");
    cJSON_SetValuestring(json_get(section, "bottleneck_detail"), detail.text);
}

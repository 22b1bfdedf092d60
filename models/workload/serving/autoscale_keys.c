#include "models/workload/serving/autoscale_keys.h"

#include "models/cluster/cluster.h"

/* The interval, the tolerance and the delay are those of Kubernetes' HorizontalPodAutoscaler. The window is the time
 * over which NVIDIA Dynamo's planner counts requests. */
const Param autoscale_params[] = {
    {.key = "least_replicas",
     COUNT(AutoscaleSpec, least, 1, MOST_GPUS),
     .fallback = "1",
     .help = "The fewest replicas that it asks for"},
    {.key = "most_replicas",
     COUNT(AutoscaleSpec, most, 1, MOST_GPUS),
     .word = "all",
     .absent = "the job's replicas; all that fit if that is left out too",
     .help = "The most that it asks for"},
    {.key = "load",
     QUANTITY(AutoscaleSpec, load, UNIT_SHARE, 0.01, 1),
     .fallback = "auto",
     .word = "auto",
     .help = "The share of the replicas' capacity to aim at. auto finds the highest that holds the latency target"},
    {.key = "tolerance",
     QUANTITY(AutoscaleSpec, tolerance, UNIT_SHARE, 0, 0.5),
     .fallback = "10%",
     .help = "How far the load may stray from that aim, as a share of it, before the size changes"},
    {.key = "interval",
     QUANTITY(AutoscaleSpec, interval_s, UNIT_TIME, 1, 86400),
     .fallback = "15 s",
     .help = "The time between decisions"},
    {.key = "window",
     QUANTITY(AutoscaleSpec, window_s, UNIT_TIME, 1, 3600),
     .fallback = "3 min",
     .help = "The time over which requests are counted for a decision"},
    {.key = "down_delay",
     QUANTITY(AutoscaleSpec, down_delay_s, UNIT_TIME, 0, 86400),
     .fallback = "5 min",
     .help = "How long a replica must have been needless before it is given back"},
    {0},
};

/* Leaves the spec's `section` an object, or NULL. */
static bool settle_section(Document *document, AutoscaleSpec *spec) {
    cJSON *node = spec->section;
    if (node && !cJSON_IsBool(node) && !cJSON_IsObject(node))
        return document_reject(document, node,
                               "this cannot be %s\nwrite true, or an object such as { \"least_replicas\": 2 }",
                               json_kind(node));
    if (cJSON_IsTrue(node))
        json_reset(node, cJSON_Object);
    spec->section = cJSON_IsObject(node) ? node : NULL;
    return true;
}

static bool check_job(Document *document, const cJSON *job_section, const AutoscaleSpec *spec) {
    if (json_get(job_section, "prefill"))
        return document_reject(document, spec->section,
                               "a job with prefill apart has one size, and cannot autoscale\nremove \"prefill\", so "
                               "that every replica does both; or remove \"autoscale\"");
    return !json_find(job_section, "traffic.concurrency") ||
           document_reject(document, spec->section,
                           "a concurrency is a fixed number of users, so there is no demand to follow\ngive the "
                           "traffic a \"rate\" or a \"trace\", or remove \"autoscale\"");
}

bool autoscale_read(Document *document, cJSON *job_section, AutoscaleSpec *spec, uint32_t *replicas) {
    if (!settle_section(document, spec))
        return false;
    if (!spec->section)
        return true;
    if (!check_job(document, job_section, spec) || !param_read(document, spec->section, autoscale_params, spec))
        return false;
    if (!document_was_given(document, json_get(job_section, "replicas"))) {
        document_choose(document, job_section, "replicas", "all");
        *replicas = 0;
    }
    spec->most_at_start = *replicas;
    if (json_get(spec->section, "most_replicas"))
        *replicas = spec->most;
    return true;
}

bool autoscale_fit(Document *document, AutoscaleSpec *spec, uint32_t replicas) {
    spec->most = replicas;
    spec->most_at_start = spec->most_at_start ? spec->most_at_start : replicas;
    return spec->least <= replicas ||
           document_reject(document, json_get(spec->section, "least_replicas"),
                           "the job has at most %s\nlower this, or raise \"most_replicas\" and make room for them",
                           label_plural(replicas, "replica").text);
}

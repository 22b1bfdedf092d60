#include "models/world/summary.h"

#include "models/operations/job_result.h"
#include "models/world/version.h"

#include <string.h>

typedef struct {
    double racks, gpus, domains, useful_gpu_s, goodput;
} ClusterResult;

typedef struct {
    Label platform, fabric;
    double racks, gpus;
} PoolResult;

static const Metric cluster_metrics[] = {
    {"racks", MEASURE(ClusterResult, racks, UNIT_NONE), .help = "Racks installed at the end"},
    {"gpus", MEASURE(ClusterResult, gpus, UNIT_NONE), .help = "GPUs installed at the end"},
    {"domains", MEASURE(ClusterResult, domains, UNIT_NONE), .help = "NVLink domains"},
    {"useful_gpu_s", MEASURE(ClusterResult, useful_gpu_s, UNIT_TIME), .help = "Credited time x GPUs, over all jobs"},
    {"goodput", MEASURE(ClusterResult, goodput, UNIT_SHARE),
     .help = "That as a share of the installed GPU time, spares included"},
    {0},
};

static const Metric pool_metrics[] = {
    {"platform", STATEMENT(PoolResult, platform), .help = "The pool's platform"},
    {"racks", MEASURE(PoolResult, racks, UNIT_NONE), .help = "Its racks"},
    {"gpus", MEASURE(PoolResult, gpus, UNIT_NONE), .help = "Its GPUs"},
    {"fabric", STATEMENT(PoolResult, fabric), .help = "Its fabric, in words"},
    {0},
};

const SummarySection summary_sections[] = {
    {"cluster", cluster_metrics}, {"pools.NAME", pool_metrics}, {"fabric", fabric_metrics},
    {"jobs.NAME", job_metrics},   {"faults", faults_metrics},   {0},
};

const Metric *summary_metric(const char *path) {
    for (const SummarySection *section = summary_sections; section->path; section++) {
        const size_t head = strcspn(section->path, ".");
        if (strncmp(path, section->path, head) != 0 || path[head] != '.')
            continue;
        const char *rest = path + head + 1;
        const Metric *best = NULL;
        for (const Metric *metric = section->metrics; metric->key; metric++)
            if (section->path[head] ? text_ends_with(rest, label_format(".%s", metric->key).text)
                                    : text_equal(rest, metric->key))
                best = !best || strlen(metric->key) > strlen(best->key) ? metric : best;
        return best;
    }
    return NULL;
}

static void add_pools(const World *world, cJSON *summary) {
    FabricResult fabrics = {0};
    LIST_EACH (pool, world->cluster->pools) {
        const Fabric *fabric = world->fabrics[pool->index];
        const PoolResult result = {label_format("%s", pool->platform_entry->name), fabric_describe(fabric),
                                   pool_racks(pool), pool_gpus(pool)};
        metric_write(pool_metrics, &result, json_section(json_section(summary, "pools"), pool->name));
        if (pool_racks(pool))
            fabric_count(fabric, &fabrics);
    }
    metric_write(fabric_metrics, &fabrics, json_section(summary, "fabric"));
}

/* A default counts whether it was left out or written out, so the resolved scenario gives the same list. */
static void add_assumptions(const World *world, cJSON *list) {
    catalog_list_assumptions(world->catalog, list);
    for (const Param *param = operations_params; param->key && script_outlook(world->script).stops_parts; param++) {
        if (!param->assumed || !text_equal(json_text(world->scenario.operations, param->key), param->fallback))
            continue;
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "key", label_format("operations.%s", param->key).text);
        cJSON_AddStringToObject(item, "value", param->fallback);
        cJSON_AddStringToObject(item, "source", param->help);
    }
}

cJSON *summary_create(const World *world) {
    const Scenario *scenario = &world->scenario;
    const Cluster *cluster = world->cluster;
    cJSON *summary = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(summary, "format", RESULT_FORMAT);
    cJSON_AddStringToObject(summary, "rackcast", RACKCAST_VERSION);
    cJSON_AddStringToObject(summary, "name", scenario->name);
    cJSON_AddNumberToObject(summary, "seed", (double)scenario->seed);
    cJSON_AddNumberToObject(summary, "duration_s", scenario->duration_s);
    cJSON_AddBoolToObject(summary, "projection", catalog_uses_projection(world->catalog));
    cJSON *cluster_section = json_section(summary, "cluster");
    ClusterResult total = {.racks = cluster->racks, .gpus = cluster->gpus, .domains = cluster->domains};
    add_pools(world, summary);
    cJSON *jobs = json_section(summary, "jobs");
    LIST_EACH (job, world->operations->jobs) {
        const JobResult result = job_result(*job);
        metric_write(job_metrics, &result, json_section(jobs, (*job)->spec.name));
        total.useful_gpu_s += result.useful_gpu_s;
    }
    total.goodput = total.useful_gpu_s / (total.gpus * scenario->duration_s);
    metric_write(cluster_metrics, &total, cluster_section);
    const FaultsResult faults = faults_result(world->faults);
    metric_write(faults_metrics, &faults, json_section(summary, "faults"));
    add_assumptions(world, cJSON_AddArrayToObject(summary, "assumptions"));
    return summary;
}

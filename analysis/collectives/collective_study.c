#include "analysis/collectives/collective_study.h"

#include "models/fabric/usage.h"
#include "models/world/assumptions.h"
#include "models/world/summary.h"
#include "sim/base/integers.h"

#define MOST_ROWS 10000

typedef LIST(GpuId) Gpus;

static const Pool *find_pool(const Cluster *cluster, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name ? name : ""};
    LIST_EACH (pool, cluster->pools) {
        if (name ? text_equal(pool->name, name) : pool_racks(pool) == cluster->racks)
            return pool;
        suggestion_offer(&suggestion, pool->name);
    }
    error_set(error, "%s\nadd --pool, with one of: %s",
              name ? label_format("there is no pool \"%s\"", name).text : "the site has several pools",
              suggestion.all.text);
    return NULL;
}

/* The lowest-numbered GPUs that are up. One that is cut off is taken all the same, as a real test would take it. */
static bool choose_gpus(const Pool *pool, const CollectiveRequest *request, Gpus *gpus, Error *error) {
    const uint32_t each = request->per_domain ? request->per_domain : UINT32_MAX;
    const uint32_t wanted = request->gpus ? request->gpus : UINT32_MAX;
    if (request->per_domain > pool->platform->domain_gpus)
        return error_set(error, "--per-domain %u is more than an NVLink domain of %s holds\nuse at most %u", each,
                         pool->platform_entry->name, pool->platform->domain_gpus);
    LIST_EACH (domain, pool->domains)
        for (uint32_t gpu = domain->first, taken = 0;
             gpu < domain->first + domain->count && taken < each && gpus->count < wanted; gpu++)
            if (conditions_health(pool->conditions, PART_GPU, gpu) > 0) {
                LIST_PUSH(*gpus, (GpuId){.index = gpu});
                taken++;
            }
    return gpus->count >= larger(1, request->gpus) ||
           error_set(error, "pool \"%s\" has only %s up%s\nuse a smaller --gpus, or install more racks with --set",
                     pool->name, label_plural((double)gpus->count, "GPU").text,
                     request->per_domain ? label_format(" at %u from each domain", each).text : "");
}

static bool check_sizes(const CollectiveRequest *request, Error *error) {
    if (request->min_bytes > request->max_bytes)
        return error_set(error, "the smallest size, %.0f, is above the largest, %.0f\nswap -b and -e",
                         request->min_bytes, request->max_bytes);
    return log(request->max_bytes / request->min_bytes) / log(request->factor) < MOST_ROWS ||
           error_set(error, "the table would have more than %d rows\nuse a larger -f", MOST_ROWS);
}

static Label slowest_link(const Benchmark *benchmark, const Candidate *candidate) {
    if (!candidate->has_links)
        return (Label){.text = {0}};
    return label_format("%s %s", links_name(benchmark->fabric->links, candidate->slowest_link).text,
                        link_direction_names[candidate->slowest_link.index % 2]);
}

static void add_site(cJSON *row, const char *key, BenchmarkRow result) {
    cJSON *site = json_section(row, key);
    cJSON_AddNumberToObject(site, "time_s", result.time_s);
    cJSON_AddNumberToObject(site, "busbw_Bps", result.busbw_Bps);
}

static bool add_rows(const Benchmark *benchmark, const CollectiveRequest *request, cJSON *summary, Error *error) {
    cJSON *rows = cJSON_AddArrayToObject(summary, "rows");
    for (uint64_t size = (uint64_t)request->min_bytes; (double)size <= request->max_bytes;
         size = (uint64_t)fmax((double)size + 1, (double)size * request->factor)) {
        const BenchmarkRow result = benchmark_row(benchmark, (double)size);
        const Label link = slowest_link(benchmark, result.candidate);
        if (isinf(result.time_s))
            return error_set(error,
                             "the collective would hang: faults at 0 s leave some of its GPUs with no path between "
                             "them%s%s\nrepair the fault, or use fewer GPUs",
                             result.candidate->has_links &&
                                     links_capacity_Bps(benchmark->fabric->links, result.candidate->slowest_link) == 0
                                 ? "; nothing passes "
                                 : "; their busiest link is ",
                             link.text);
        cJSON *row = json_append_object(rows);
        cJSON_AddNumberToObject(row, "size_bytes", (double)size);
        cJSON_AddNumberToObject(row, "time_s", result.time_s);
        cJSON_AddNumberToObject(row, "algbw_Bps", result.algbw_Bps);
        cJSON_AddNumberToObject(row, "busbw_Bps", result.busbw_Bps);
        cJSON_AddStringToObject(row, "algorithm", result.algorithm);
        cJSON_AddStringToObject(row, "slowest_link", link.text);
        add_site(row, "slow_site", benchmark_row_at(benchmark, (double)size, SITE_SLOW));
        add_site(row, "fast_site", benchmark_row_at(benchmark, (double)size, SITE_FAST));
    }
    return true;
}

static RunOutcome tabulate(Study *study, const Benchmark *benchmark, const CollectiveRequest *request, Error *error) {
    cJSON *summary = study->summary = summary_begin(study->world);
    cJSON_AddStringToObject(summary, "op", collective_op_names[request->op]);
    cJSON_AddNumberToObject(summary, "gpus", benchmark->ranks);
    cJSON_AddNumberToObject(summary, "domains", benchmark->candidates[0].per_byte.spread.islands);
    if (!add_rows(benchmark, request, summary, error))
        return RUN_FAILED;
    assumptions_add(study->world, summary);
    study->checks = checks_create(study->document, study->world->scenario.checks, summary);
    if (!study->checks)
        return RUN_REFUSED;
    return checks_apply(study->checks, summary) ? RUN_DONE : RUN_CHECK_FAILED;
}

RunOutcome collective_study_run(Study *study, const CollectiveRequest *request, Error *error) {
    World *world = study->world;
    const Pool *pool = find_pool(world->cluster, request->pool, error);
    if (!pool || !check_sizes(request, error))
        return RUN_REFUSED;
    world_step(world);
    Fabric *fabric = world->fabrics[pool->index];
    fabric->links->scope = request->scope;
    Gpus gpus = {0};
    Benchmark benchmark;
    const bool ready =
        choose_gpus(pool, request, &gpus, error) &&
        benchmark_prepare(&benchmark, fabric, request->op, request->algorithm, gpus.items, (uint32_t)gpus.count, error);
    free(gpus.items);
    const RunOutcome outcome = ready ? evaluation_solver_outcome(world, error) : RUN_REFUSED;
    return outcome == RUN_DONE ? tabulate(study, &benchmark, request, error) : outcome;
}

/* Puts the ranks of an nccl-tests run on a pool's GPUs: each host on a tray of its own, in the order of their ranks.
 *
 * A log does not say which hosts share an NVLink domain, so they fill one domain after another, up to --per-domain. */
#include "analysis/calibration/nccl_run.h"

typedef struct {
    const char *name;
    uint32_t ranks, placed;
    uint64_t devices; /* a bit for each that a rank names */
    uint32_t first_gpu;
} Host;

typedef LIST(Host) Hosts;

static int by_rank(const void *first, const void *second) {
    const NcclRank *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : (a->line > b->line) - (a->line < b->line);
}

static int by_group(const void *first, const void *second) {
    const NcclRank *a = first, *b = second;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group) : by_rank(a, b);
}

/* The latest hosts are tried first, since most launchers number ranks host by host. */
static Host *host_of(Hosts *hosts, const NcclRank *rank) {
    for (size_t i = hosts->count; i > 0; i--)
        if (text_equal(hosts->items[i - 1].name, rank->host))
            return &hosts->items[i - 1];
    LIST_PUSH(*hosts, (Host){.name = rank->host});
    return &hosts->items[hosts->count - 1];
}

static bool count_ranks(const NcclFile *file, const NcclRun *run, const Pool *pool, Hosts *hosts) {
    const uint32_t tray_gpus = pool->platform->gpus_per_tray;
    LIST_EACH (rank, run->ranks) {
        Host *host = host_of(hosts, rank);
        host->devices |= rank->device < tray_gpus ? UINT64_C(1) << rank->device : 0;
        if (++host->ranks <= tray_gpus)
            continue;
        *file->line = rank->line;
        return error_set(file->error,
                         "the host \"%s\" has more ranks than the %u GPUs of a host of %s\ncheck the scenario's "
                         "platform; if several hosts share this name, add --gpus and --per-domain",
                         text_tidy(host->name).text, tray_gpus, pool->platform_entry->name);
    }
    return true;
}

static bool choose_trays(const NcclFile *file, const Pool *pool, Hosts *hosts) {
    const uint32_t per_domain = file->set->options.per_domain ? file->set->options.per_domain : UINT32_MAX;
    size_t next = 0;
    LIST_EACH (domain, pool->domains)
        for (uint32_t offset = 0, taken = 0; offset < domain->count && taken < per_domain && next < hosts->count;
             offset += pool->platform->gpus_per_tray) {
            hosts->items[next].first_gpu = domain->first + offset;
            taken += hosts->items[next++].ranks;
        }
    return next == hosts->count ||
           error_set(file->error, "it ran on %s, and the cluster offers %zu\ngive a --scenario with enough racks",
                     label_plural((double)hosts->count, "host").text, next);
}

/* The run's ranks must be in order of group. */
static bool count_groups(const NcclFile *file, const NcclRun *run, Ranks *ranks) {
    const NcclRank *all = run->ranks.items;
    const uint32_t count = (uint32_t)run->ranks.count;
    uint32_t size = 1;
    while (size < count && all[size].group == all[0].group)
        size++;
    bool even = count % size == 0;
    for (uint32_t i = 1; i < count; i++)
        even = even && (all[i].group != all[i - 1].group) == (i % size == 0);
    *ranks = (Ranks){.communicators = count / size, .size = size};
    return even || error_set(file->error, "this test's groups differ in size, and its times are their mean\ngive a log "
                                          "of equal groups");
}

/* A launcher that shows each rank only its own GPU makes every device 0. The ranks then take the GPUs in turn. */
static GpuId gpu_of(Host *host, const NcclRank *rank) {
    const bool distinct = (uint32_t)__builtin_popcountll(host->devices) == host->ranks;
    return (GpuId){.index = host->first_gpu + (distinct ? rank->device : host->placed++)};
}

static GpuId *place_by_host(const NcclFile *file, NcclRun *run, const Pool *pool, Ranks *ranks) {
    Hosts hosts = {0};
    GpuId *gpus = NULL;
    const bool fits = count_ranks(file, run, pool, &hosts) && choose_trays(file, pool, &hosts);
    qsort(run->ranks.items, run->ranks.count, sizeof(NcclRank), by_group);
    if (fits && count_groups(file, run, ranks)) {
        gpus = NEW(GpuId, run->ranks.count);
        for (size_t i = 0; i < run->ranks.count; i++)
            gpus[i] = gpu_of(host_of(&hosts, &run->ranks.items[i]), &run->ranks.items[i]);
    }
    free(hosts.items);
    return gpus;
}

/* The run's ranks must be in order. */
static bool check_distinct(const NcclFile *file, const NcclRun *run) {
    for (size_t i = 1; i < run->ranks.count; i++)
        if (run->ranks.items[i].rank == run->ranks.items[i - 1].rank) {
            *file->line = run->ranks.items[i].line;
            return error_set(file->error,
                             "rank %u is listed twice, so several tests ran apart and their lines are mixed\nbuild "
                             "nccl-tests with MPI=1, or give each test a file of its own",
                             run->ranks.items[i].rank);
        }
    return true;
}

static bool is_split(const NcclRun *run) {
    LIST_EACH (rank, run->ranks)
        if (rank->group != run->ranks.items[0].group)
            return true;
    return false;
}

/* Where the list of ranks is cut, its first host shows how full the hosts are. 0 for whole domains. */
static uint32_t shown_per_domain(const NcclRun *run, const Pool *pool) {
    const NcclRank *all = run->ranks.items;
    if (pool->platform->domain_gpus > pool->platform->gpus_per_tray)
        return 0;
    for (uint32_t i = 1; i < run->ranks.count && all[i].rank == i; i++)
        if (!text_equal(all[i].host, all[0].host))
            return i;
    return 0;
}

static GpuId *place_by_count(const NcclFile *file, const NcclRun *run, const Pool *pool, uint32_t count) {
    const uint32_t per_domain = file->set->options.per_domain;
    if (!count)
        error_set(file->error, "the log does not list its ranks\nadd --gpus");
    else if (is_split(run))
        error_set(file->error, "the test is split into groups, which only its full list of ranks describes\ngive the "
                               "whole log, without --gpus");
    else
        return measurements_first_gpus(pool, count, per_domain ? per_domain : shown_per_domain(run, pool), file->error);
    return NULL;
}

GpuId *nccl_place(const NcclFile *file, NcclRun *run, const Pool *pool, Ranks *ranks) {
    const uint32_t given = file->set->options.gpus, per_domain = file->set->options.per_domain;
    if (run->ranks.count)
        qsort(run->ranks.items, run->ranks.count, sizeof(NcclRank), by_rank);
    if (!check_distinct(file, run))
        return NULL;
    const uint32_t listed = run->ranks.count ? run->ranks.items[run->ranks.count - 1].rank + 1 : 0;
    const bool hosts_are_domains = pool->platform->domain_gpus == pool->platform->gpus_per_tray;
    const bool overruled =
        (given && (given != listed || per_domain)) || (per_domain && hosts_are_domains && !is_split(run));
    *ranks = (Ranks){.communicators = 1, .size = given ? given : listed};
    GpuId *gpus = listed && listed == run->ranks.count && !overruled ? place_by_host(file, run, pool, ranks)
                                                                     : place_by_count(file, run, pool, ranks->size);
    ranks->gpus = gpus;
    return gpus;
}

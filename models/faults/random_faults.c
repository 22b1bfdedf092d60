/* The keys of faults.random, and the clocks of its processes. */
#include "models/cluster/conditions.h"
#include "models/cluster/part_tree.h"
#include "models/cluster/target.h"
#include "models/faults/random_state.h"
#include "sim/base/integers.h"

#include <gsl/gsl_randist.h>

#define MOST_FAULTS 2e7
#define RATES "field"

typedef struct {
    cJSON *target;
    double factor;
} Batch;

static const Param infant_params[] = {
    {.key = "factor",
     QUANTITY(RandomFaults, infant_factor, UNIT_NONE, 1, 1000),
     .help = "The rates of the trays' hardware at the start, over the lasting ones"},
    {.key = "fades",
     QUANTITY(RandomFaults, infant_fade_s, UNIT_TIME, 1, LONGEST_TIME_S),
     .help = "The time in which the excess falls to 1/e"},
    {0},
};

static const Param batch_params[] = {
    {.key = "target", TARGET(Batch, target), .help = "The trays, or racks of them, that share a flaw"},
    {.key = "factor", QUANTITY(Batch, factor, UNIT_NONE, 0, 1e6), .help = "The factor on the rates of their hardware"},
    {0},
};

const Param random_params[] = {
    {.key = "catalog",
     FLAG(RandomFaults, catalog),
     .fallback = "false",
     .help = "Whether the catalog gives what is not listed here"},
    {.key = "open_repairs",
     FLAG(RandomFaults, open_repairs),
     .absent = "true in a scenario with an sla, unless the site is new: it has infant, or brings all its racks up",
     .help = "Whether the run starts with the repairs that a site in service has open, or with nothing broken"},
    {.key = "infant",
     NESTED(PARAM_SECTION, RandomFaults, infant, infant_params),
     .absent = "none: the fleet is mature",
     .help = "Infant mortality"},
    {.key = "batches",
     NESTED(PARAM_NAMED, RandomFaults, batches, batch_params),
     .absent = "none",
     .help = "Bad batches, and other common causes"},
    CONTINUE_WITH(reliability_params),
};

static bool is_tray_hardware(const Process *process) {
    return cause_traits[process->cause].is_tray_hardware;
}

/* By thinning, from the rate that the process has now. */
static TimeNs next_time(const RandomFaults *random, Process *process, TimeNs now) {
    const TimeNs end = clock_after(0, random->setup.duration_s);
    const double excess = random->infant && is_tray_hardware(process) ? random->infant_factor - 1 : 0;
    for (;;) {
        const double before = excess > 0 ? 1 + excess * exp(-clock_seconds(now) / random->infant_fade_s) : 1;
        now = clock_after(now + 1, -log1p(-random_uniform(&process->stream)) / (process->rate_per_s * before));
        if (now >= end)
            return TIME_NEVER;
        if (excess == 0 ||
            random_uniform(&process->stream) * before < 1 + excess * exp(-clock_seconds(now) / random->infant_fade_s))
            return now;
    }
}

/* Equipment comes into service with the racks that it serves. */
static bool is_withheld(const RandomFaults *random, Part part) {
    const Cluster *cluster = random->setup.cluster;
    if (part.kind == PART_SHELF || part.kind == PART_CDU || part.kind == PART_PUMP)
        part = cluster_numbered_part(cluster, PART_RACK, cluster->equipment.items[part.index].rack);
    const Pool *pool = cluster_pool(cluster, part.pool);
    if (!pool->withheld.count || (part.kind != PART_LEAF && part.kind != PART_UPLINK))
        return pool_withholds(pool, part.kind, part.index);
    const Wiring *wiring = &random->setup.fabrics[part.pool]->wiring;
    const uint32_t leaf = part_tree_ancestor(cluster, part, PART_LEAF).index % pool->parts[PART_LEAF].per_parent;
    const GpuId gpu = {
        .index = leaf < wiring->leaves && wiring_leaf_gpus(wiring, leaf) ? wiring_leaf_gpu(wiring, leaf, 0) : NO_INDEX};
    return gpu.index != NO_INDEX && pool_withholds(pool, PART_RACK, pool_rack_of(pool, gpu));
}

/* Whether its rate, and the parts that it can strike, follow from its pool's wiring. */
static bool follows_wiring(const Process *process) {
    const PartKind kind = process->owner.kind;
    return !part_is_facility(kind) &&
           (part_is_in_plane(kind) || process->cause == CAUSE_OPTIC || process->cause == CAUSE_FLAP);
}

/* The failure domains go by the wiring's own numbers. A run of links is cut short where the pool's indices break step.
 */
static Action draw_in_wiring(const RandomFaults *random, Process *process) {
    const Part owner = process->owner;
    const Pool *pool = cluster_pool(random->setup.cluster, owner.pool);
    const Wiring *wiring = &random->setup.fabrics[owner.pool]->wiring;
    process->owner.index = parts_number_of(pool, wiring, owner.kind, owner.index);
    const Action drawn = domain_draw(random, process);
    process->owner = owner;
    Action action = drawn;
    if (drawn.part.index == NO_INDEX)
        return action;
    action.part.index = parts_index_of(pool, wiring, drawn.part.kind, drawn.part.index);
    if (part_is_switch(drawn.holder.kind))
        action.holder.index = parts_index_of(pool, wiring, drawn.holder.kind, drawn.holder.index);
    for (action.others = 0; action.others < drawn.others; action.others++) {
        const uint32_t step = action.others + 1;
        const uint32_t next = parts_index_of(pool, wiring, drawn.part.kind, drawn.part.index + step * drawn.stride);
        action.stride = step == 1 ? next - action.part.index : action.stride;
        if (next == NO_INDEX || next != action.part.index + step * action.stride)
            break;
    }
    return action;
}

bool random_faults_draw(const RandomFaults *random, Process *process, Action *action) {
    *action = follows_wiring(process) ? draw_in_wiring(random, process) : domain_draw(random, process);
    return action->part.index != NO_INDEX && !cluster_is_down(random->setup.cluster, action->part) &&
           !is_withheld(random, action->part);
}

static void on_fault(void *owner, uint32_t index) {
    RandomFaults *random = owner;
    Process *process = &random->processes.items[index];
    if (follows_wiring(process) && process->wiring != random->wirings[process->owner.pool])
        return;
    Action action;
    if (random_faults_draw(random, process, &action))
        faults_submit(random->setup.faults, action);
    const TimeNs next = next_time(random, process, queue_now(random->setup.queue));
    if (next != TIME_NEVER)
        queue_schedule(
            random->setup.queue,
            (Event){.time = next, .priority = PRIORITY_FAULT, .id = index, .handler = on_fault, .owner = random});
}

static double tray_factor(const RandomFaults *random, Part tray, RandomStream stream) {
    const double lemons = random->spec.lemons;
    const double variance = lemons * lemons;
    const gsl_rng generator = random_generator(&stream);
    return (lemons > 0 ? gsl_ran_gamma(&generator, 1 / variance, variance) : 1) *
           (random->tray_factors
                ? random->tray_factors[random->setup.cluster->pools.items[tray.pool].parts[PART_TRAY].first_number +
                                       tray.index]
                : 1);
}

static void count_stops(RandomFaults *random, const Process *process) {
    StopRates *stops = &random->stops[process->owner.pool];
    double *rate = &stops->lasting;
    if (process->cause == CAUSE_SWITCH_TRAY)
        rate = &stops->switch_trays;
    else if (process->cause == CAUSE_OPTIC && process->owner.kind == PART_RACK)
        rate = &stops->engines;
    *rate += process->rate_per_s;
    if (random->infant && is_tray_hardware(process))
        stops->infant += (random->infant_factor - 1) * process->rate_per_s;
}

static double expected_faults(const RandomFaults *random, const Process *process) {
    const double duration_s = random->setup.duration_s, fade_s = random->infant_fade_s;
    const double mean_per_s =
        process->rate_per_s * (random->infant && is_tray_hardware(process)
                                   ? 1 - (random->infant_factor - 1) * expm1(-duration_s / fade_s) * fade_s / duration_s
                                   : 1);
    return mean_per_s * duration_s;
}

static void start_process(RandomFaults *random, Process process, uint64_t key) {
    const TimeNs now = queue_now(random->setup.queue);
    process.rate_per_s *= cause_traits[process.cause].may_relapse ? 1 - random->spec.relapse : 1;
    process.stream = random_stream(now ? hash_mix(key, (uint64_t)now) : key, process.far_end ? "far" : "near",
                                   cause_names[process.cause]);
    const TimeNs first = process.rate_per_s > 0 ? next_time(random, &process, now) : TIME_NEVER;
    if (first == TIME_NEVER)
        return;
    queue_schedule(random->setup.queue, (Event){.time = first,
                                                .priority = PRIORITY_FAULT,
                                                .id = (uint32_t)random->processes.count,
                                                .handler = on_fault,
                                                .owner = random});
    LIST_PUSH(random->processes, process);
}

static bool is_wired(const RandomFaults *random, Part owner) {
    return part_is_facility(owner.kind) ||
           parts_wired(cluster_pool(random->setup.cluster, owner.pool), &random->setup.fabrics[owner.pool]->wiring,
                       owner.kind, owner.index);
}

/* Once a pool has been wired anew, the processes that do not follow the wiring are running already. */
static void add_process(void *listener, Process process, uint64_t key) {
    RandomFaults *random = listener;
    process.wiring = part_is_facility(process.owner.kind) ? 0 : random->wirings[process.owner.pool];
    random->rated[process.cause] = true;
    if (is_wired(random, process.owner) && domain_stops_jobs(random, &process))
        count_stops(random, &process);
    if (!process.wiring)
        random->expected += expected_faults(random, &process);
    if (!process.wiring || follows_wiring(&process))
        start_process(random, process, key);
}

static void visit_part(RandomFaults *random, Part part, ProcessVisitor *visit, void *listener) {
    RandomStream key = {0};
    double factor = 1;
    for (Cause cause = 0; cause < CAUSES; cause++)
        for (int end = 0; end < 2 && random->spec.mtbf_s[cause] != 0 && cause_is_random(cause); end++) {
            Process process = {.owner = part, .cause = cause, .far_end = end};
            process.rate_per_s = domain_rate_per_s(random, &process);
            if (!(process.rate_per_s > 0) || (follows_wiring(&process) && !is_wired(random, part)))
                continue;
            if (!key.state) {
                key = random_stream(random->setup.seed, "faults", cluster_own_name(random->setup.cluster, part).text);
                factor = part.kind == PART_TRAY ? tray_factor(random, part, key) : 1;
            }
            process.rate_per_s *= is_tray_hardware(&process) ? factor : 1;
            visit(listener, process, key.state);
        }
}

static void visit_pool(RandomFaults *random, const Pool *pool, ProcessVisitor *visit, void *listener) {
    static const PartKind owners[] = {PART_TRAY, PART_RACK, PART_LEAF, PART_SPINE, PART_CORE, PART_FIBRE};
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        for (uint32_t index = 0; index < pool->parts[owners[i]].count; index++)
            visit_part(random, (Part){.pool = pool->index, .kind = owners[i], .index = index}, visit, listener);
}

void random_faults_follow_fabric(RandomFaults *random, const Pool *pool) {
    random->wirings[pool->index]++;
    if (random->expected == 0)
        return;
    random->stops[pool->index] = (StopRates){0};
    visit_pool(random, pool, add_process, random);
}

void random_faults_visit(RandomFaults *random, ProcessVisitor *visit, void *listener) {
    const Cluster *cluster = random->setup.cluster;
    LIST_EACH (pool, cluster->pools)
        visit_pool(random, pool, visit, listener);
    for (uint32_t index = 0; index < cluster->equipment.count; index++)
        visit_part(random,
                   (Part){.pool = cluster->site.index, .kind = cluster->equipment.items[index].kind, .index = index},
                   visit, listener);
}

static bool read_batch(RandomFaults *random, Document *document, cJSON *section) {
    const Cluster *cluster = random->setup.cluster;
    Batch batch = {0};
    PartList parts = {0};
    bool good = param_read(document, section, batch_params, &batch) &&
                target_read(document, cluster, batch.target, random->setup.seed,
                            label_format("batch %s", section->string).text, &parts);
    LIST_EACH (part, parts) {
        good = good && (part_is_made_of_trays(part->kind) ||
                        document_reject(document, batch.target, "%s is not made of trays\nname trays, racks or domains",
                                        cluster_part_name(cluster, *part).text));
        const Pool *pool = cluster_pool(cluster, part->pool);
        const GpuRange gpus = good ? pool_gpus_in(pool, part->kind, part->index) : (GpuRange){0};
        for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu += pool->platform->gpus_per_tray)
            random->tray_factors[pool->parts[PART_TRAY].first_number + pool_tray_of(pool, (GpuId){.index = gpu})] *=
                batch.factor;
    }
    free(parts.items);
    return good;
}

static bool read_batches(RandomFaults *random, Document *document) {
    random->tray_factors = NEW(double, random->setup.cluster->trays);
    for (uint32_t tray = 0; tray < random->setup.cluster->trays; tray++)
        random->tray_factors[tray] = 1;
    for (cJSON *section = random->batches->child; section; section = section->next)
        if (!read_batch(random, document, section))
            return false;
    return true;
}

static void start_from_catalog(RandomFaults *random, const cJSON *node) {
    CatalogEntry *entry = catalog_use(random->setup.catalog, &reliability_kind, RATES, NULL);
    Reliability *spec = &random->spec;
    *spec = *(const Reliability *)entry->spec;
    random->catalog = cJSON_IsTrue(node) || cJSON_IsTrue(json_get(node, "catalog"));
    for (Cause cause = 0; cause < CAUSES; cause++) {
        if (!cause_is_random(cause))
            continue;
        const bool with_optics = (cause == CAUSE_OPTIC || cause == CAUSE_FLAP) &&
                                 !catalog_figure(entry, label_format("%s_mtbf", cause_names[cause]).text);
        if (!random->catalog)
            spec->mtbf_s[cause] = 0;
        else if (with_optics)
            spec->mtbf_s[cause] = NAN;
    }
    spec->lemons *= random->catalog;
    spec->relapse *= random->catalog;
}

/* Of the catalog's rates, the run rests on those that were read for some part of this site. */
static void note_reliance(const RandomFaults *random, const cJSON *node) {
    CatalogEntry *entry = catalog_find(random->setup.catalog, &reliability_kind, RATES, NULL);
    for (const Param *param = reliability_params; param->key && random->catalog; param++) {
        bool was_read = !text_ends_with(param->key, "_mtbf");
        for (Cause cause = 0; cause < CAUSES && !was_read; cause++)
            was_read = (random->rated[cause] || cause == CAUSE_SOFTWARE || cause == CAUSE_HANG) &&
                       text_equal(param->key, label_format("%s_mtbf", cause_names[cause]).text);
        if (was_read && !json_get(node, param->key))
            catalog_rely_on(entry, param->key);
    }
    size_t count;
    CatalogEntry *const *entries = catalog_entries(random->setup.catalog, &count);
    for (size_t i = 0; i < count; i++) {
        if (entries[i]->kind == &optics_kind && isnan(random->spec.mtbf_s[CAUSE_OPTIC]))
            catalog_rely_on(entries[i], "mtbf");
        if (entries[i]->kind == &optics_kind && isnan(random->spec.mtbf_s[CAUSE_FLAP]) &&
            !text_equal(entries[i]->name, NVLINK_OPTICS))
            catalog_rely_on(entries[i], "flap_mtbf");
    }
}

static bool read(RandomFaults *random, Document *document, cJSON *node) {
    if (!cJSON_IsTrue(node) && !cJSON_IsObject(node))
        return document_reject(document, node,
                               "this cannot be %s\nwrite true for the catalog's faults, or an object such as { "
                               "\"gpu_mtbf\": \"50000 h\" }",
                               json_kind(node));
    start_from_catalog(random, node);
    if (cJSON_IsObject(node) && (!param_read(document, node, random_params, random) ||
                                 (random->infant && !param_read(document, random->infant, infant_params, random)) ||
                                 (random->batches && !read_batches(random, document))))
        return false;
    random->has_open_repairs_key = json_get(node, "open_repairs");
    random_faults_visit(random, add_process, random);
    note_reliance(random, node);
    if (random->expected == 0)
        document_warn(document, node,
                      "no part of this site has a rate of failure\nadd one such as \"gpu_mtbf\", or \"catalog\": true");
    return random->expected <= MOST_FAULTS ||
           document_reject(document, node,
                           "the run would have %s random faults, and the limit is %s\nan mtbf is for each part; raise "
                           "it, or shorten the run",
                           label_count(random->expected).text, label_count(MOST_FAULTS).text);
}

RandomFaults *random_faults_create(Document *document, cJSON *node, ScriptSetup setup) {
    RandomFaults *random = NEW(RandomFaults, 1);
    *random = (RandomFaults){.setup = setup,
                             .stops = NEW(StopRates, setup.cluster->pools.count),
                             .wirings = NEW(uint32_t, setup.cluster->pools.count)};
    if (!node || cJSON_IsFalse(node) || read(random, document, node))
        return random;
    random_faults_destroy(random);
    return NULL;
}

void random_faults_destroy(RandomFaults *random) {
    if (!random)
        return;
    free(random->processes.items);
    free(random->tray_factors);
    free(random->stops);
    free(random->wirings);
    free(random);
}

double random_faults_expected(const RandomFaults *random) {
    return random->expected;
}

static double field_stops_per_gpu_s(Catalog *catalog) {
    static const Cause causes[] = {CAUSE_GPU,        CAUSE_HBM,      CAUSE_HOST, CAUSE_NIC,
                                   CAUSE_CORRUPTION, CAUSE_SOFTWARE, CAUSE_HANG};
    const Reliability *field = catalog_find(catalog, &reliability_kind, RATES, NULL)->spec;
    double rate = 0;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        rate += field->mtbf_s[causes[i]] > 0 ? 1 / field->mtbf_s[causes[i]] : 0;
    return rate;
}

StopRates random_faults_stop_rates(const RandomFaults *random, const Pool *pool) {
    const StopRates all = random->stops[pool->index];
    const double gpus = random->setup.fabrics[pool->index]->wiring.racks * platform_rack_gpus(pool->platform);
    if (all.lasting + all.switch_trays + all.engines == 0)
        return (StopRates){.lasting = field_stops_per_gpu_s(random->setup.catalog), .is_field = true};
    return (StopRates){.lasting = all.lasting / gpus,
                       .switch_trays = all.switch_trays / gpus,
                       .engines = all.engines / gpus,
                       .infant = all.infant / gpus,
                       .infant_fade_s = random->infant_fade_s};
}

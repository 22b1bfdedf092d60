#include "models/expansion/phasing.h"

#include "models/bringup/bringup_result.h"
#include "models/expansion/phase_fabric.h"
#include "models/facility/refit.h"
#include "models/operations/retirement.h"
#include "models/queue/queue_period.h"
#include "sim/base/integers.h"
#include "sim/input/assumed.h"

typedef struct {
    double date_s, racks, gpus, ready_s, job_gpus, mean_w, peak_w, capacity_w, retired_racks, recabled_links,
        recabling_s;
} PhaseResult;

const Metric phasing_metrics[] = {
    {.key = "date_s", MEASURE(PhaseResult, date_s, UNIT_TIME), .help = "When the phase begins"},
    {.key = "racks",
     MEASURE(PhaseResult, racks, UNIT_NONE),
     .help = "Racks of the site with those that it adds, and without those that retire"},
    {.key = "gpus", MEASURE(PhaseResult, gpus, UNIT_NONE), .help = "Their GPUs"},
    {.key = "retired_racks", MEASURE(PhaseResult, retired_racks, UNIT_NONE), .help = "Racks that it retires"},
    {.key = "recabled_links",
     MEASURE(PhaseResult, recabled_links, UNIT_NONE),
     .help = "Links in service that it moves"},
    {.key = "recabling_s", MEASURE(PhaseResult, recabling_s, UNIT_TIME), .help = "The time that moving them takes"},
    {.key = "ready_s", MEASURE(PhaseResult, ready_s, UNIT_TIME), .help = "When the last of its racks was admitted"},
    {.key = "job_gpus",
     MEASURE(PhaseResult, job_gpus, UNIT_NONE),
     .help = "The most GPUs that jobs held before the next phase"},
    {.key = "mean_w", MEASURE(PhaseResult, mean_w, UNIT_POWER), .help = "The site's mean power until then"},
    {.key = "peak_w", MEASURE(PhaseResult, peak_w, UNIT_POWER), .help = "Its peak at the meter"},
    {.key = "capacity_w", MEASURE(PhaseResult, capacity_w, UNIT_POWER), .help = "The capacity there"},
    {0},
};

typedef struct {
    Refit refit;
    bool *stands;         /* for each rack of the site: whether the phase has it */
    PhaseFabric *fabrics; /* for each pool */
    PhaseResult result;
    double energy_before_j;
    QueueMark queue_before; /* zeroed until the phase begins, and on a site with no queue */
} Period;

struct Phasing {
    const Expansion *expansion;
    const Site *site;
    Operations *operations;
    Bringup *bringup;
    LIST(Period) periods;
    size_t present;
    bool refit_is_due; /* the facility is not that of the present phase yet */
};

/* Within a pool racks are numbered hall by hall, and within a hall from the oldest. */
static void find_racks(const Cluster *cluster, const uint32_t *standing, const uint32_t *ever, uint32_t phase,
                       BringupPlan *plan, Period *period) {
    LIST_EACH (pool, cluster->pools)
        for (uint32_t rack = 0, in_hall = 0; rack < pool_racks(pool); rack++, in_hall++) {
            const uint32_t hall = pool->rack_halls.items[rack];
            const uint32_t number = pool->parts[PART_RACK].first_number + rack;
            const size_t place = pool->index * cluster->halls.count + hall;
            in_hall = rack && hall == pool->rack_halls.items[rack - 1] ? in_hall : 0;
            if (in_hall >= ever[place])
                plan->rack_waves[number] = phase + 1;
            period->stands[number] = in_hall < ever[place] && in_hall >= ever[place] - standing[place];
            period->result.racks += period->stands[number];
            period->result.gpus += period->stands[number] * platform_rack_gpus(pool->platform);
        }
}

/* Builds the phase alone, for its facility and its fabrics. One without racks has no plant yet. */
static bool design_alone(Document *document, cJSON *sections, SiteSetup setup, const Site *whole, const Period *before,
                         Period *period) {
    Site site = {0};
    setup.is_excerpt = true;
    const bool good = period->result.racks == 0 || site_create(document, sections, setup, &site);
    if (good) {
        period->refit = refit_create(site.design, whole->design, before ? &before->refit : NULL, period->stands);
        period->result.capacity_w = period->refit.power.hall.capacity_w;
        LIST_EACH (pool, whole->cluster->pools)
            period->fabrics[pool->index] =
                phase_fabric_create(document_arena(document), (site.design ? &site : whole)->fabrics[pool->index],
                                    before ? &before->fabrics[pool->index] : NULL, whole->cluster, pool,
                                    period->stands + pool->parts[PART_RACK].first_number);
    }
    site_destroy(&site);
    return good;
}

/* Only the last phase's warnings are kept. */
static bool add_period(Phasing *phasing, Document *document, SiteSetup setup, bool is_last, BringupPlan *plan) {
    const Expansion *expansion = phasing->expansion;
    const Cluster *cluster = phasing->site->cluster;
    const uint32_t phase = (uint32_t)phasing->periods.count;
    const Growth *growth = &expansion->phases.items[phase];
    const Period *before = phase ? &phasing->periods.items[phase - 1] : NULL;
    const size_t places = expansion->pools * expansion->halls;
    const DocumentMark mark = document_mark(document);
    uint32_t *standing = NEW(uint32_t, 2 * places);
    uint32_t *ever = standing + places;
    Period period = {.stands = NEW(bool, cluster->racks),
                     .fabrics = NEW(PhaseFabric, cluster->pools.count),
                     .result = {.date_s = growth->at_s, .retired_racks = growth->retire_racks}};
    cJSON_Delete(expansion_sections_with_retired(document, expansion, phase, ever));
    cJSON *sections = expansion_sections(document, expansion, phase, 0, standing);
    find_racks(cluster, standing, ever, phase, plan, &period);
    const bool good =
        sections && design_alone(document, document_copy(document, sections), setup, phasing->site, before, &period);
    if (good && !is_last)
        document_rewind(document, mark);
    phasing->periods.items[phasing->periods.count++] = period;
    cJSON_Delete(sections);
    free(standing);
    return good;
}

static bool plan_recabling(const Phasing *phasing, Document *document, size_t phase) {
    const Growth *growth = &phasing->expansion->phases.items[phase];
    Period *period = &phasing->periods.items[phase];
    for (size_t pool = 0; pool < phasing->expansion->pools; pool++) {
        if (!phase_fabric_plan_recabling(document, growth, &period[-1].fabrics[pool], &period->fabrics[pool]))
            return false;
        period->result.recabled_links += period->fabrics[pool].recabling.links;
        period->result.recabling_s = fmax(period->result.recabling_s, period->fabrics[pool].recabling.duration_s);
    }
    return true;
}

/* Each pool gets the parts of all its wirings, and stands as in the last phase. */
static void declare_fabrics(const Phasing *phasing) {
    const Period *last = &phasing->periods.items[phasing->periods.count - 1];
    LIST_EACH (pool, phasing->site->cluster->pools) {
        LIST_EACH (period, phasing->periods)
            parts_declare(pool, &period->fabrics[pool->index].design.wiring);
        fabric_rewire(phasing->site->fabrics[pool->index], &last->fabrics[pool->index].design);
    }
}

static RackWave wave_of(const Growth *growth) {
    return (RackWave){.name = growth->name,
                      .at_s = growth->at_s,
                      .pool = growth->pool,
                      .racks = growth->add_racks,
                      .section = growth->section,
                      .delivery = growth->delivery,
                      .crews = growth->crews,
                      .equipment = growth->equipment};
}

Phasing *phasing_create(Document *document, const Expansion *expansion, size_t count, SiteSetup setup, const Site *site,
                        bool instant_recabling, BringupPlan *plan) {
    Phasing *phasing = memory_copy(&(Phasing){.expansion = expansion, .site = site}, 1, sizeof(Phasing));
    phasing->periods.items = NEW(Period, count);
    phasing->periods.capacity = count;
    plan->rack_waves = NEW(uint32_t, site->cluster->racks);
    LIST_EACH (growth, expansion->phases)
        LIST_PUSH(plan->waves, wave_of(growth));
    for (size_t phase = 0; phase < count; phase++)
        if (!add_period(phasing, document, setup, phase + 1 == count, plan) ||
            (phase && !instant_recabling && !plan_recabling(phasing, document, phase))) {
            phasing_destroy(phasing);
            return NULL;
        }
    declare_fabrics(phasing);
    return phasing;
}

void phasing_destroy(Phasing *phasing) {
    if (!phasing)
        return;
    LIST_EACH (period, phasing->periods) {
        for (size_t pool = 0; pool < phasing->expansion->pools; pool++)
            phase_fabric_destroy(&period->fabrics[pool]);
        free(period->fabrics);
        free(period->stands);
        queue_tally_destroy(&period->queue_before.tally);
        refit_destroy(&period->refit);
    }
    free(phasing->periods.items);
    free(phasing);
}

static bool changes_pool(const Growth *growth, const Pool *pool) {
    return (growth->pool == pool->index && (growth->add_racks || growth->fabric)) ||
           (growth->retire_pool == pool->index && growth->retire_racks);
}

static void rewire_pools(const Phasing *phasing, uint32_t phase) {
    Operations *operations = phasing->operations;
    LIST_EACH (pool, phasing->site->cluster->pools) {
        const PhaseFabric *fabric = &phasing->periods.items[phase].fabrics[pool->index];
        if (phase && !changes_pool(&phasing->expansion->phases.items[phase], pool))
            continue;
        operations_rewire(operations, pool, &fabric->design);
        recabling_order(&operations->recablings[pool->index], &operations->context, fabric->recabling);
        if (phasing->bringup)
            bringup_follow_fabric(phasing->bringup, pool);
    }
}

static void retire_racks(const Phasing *phasing, const Period *period) {
    for (uint32_t rack = 0; rack < phasing->site->cluster->racks; rack++)
        if (period[-1].stands[rack] && !period->stands[rack])
            retirement_order(phasing->operations->retirement, rack);
}

static Label describe(const Growth *growth, const PhaseResult *result) {
    const Label racks = label_plural(result->racks, "rack");
    if (!growth->retire_racks)
        return label_format("the site %s %s", growth->add_racks ? "grows to" : "stays at", racks.text);
    return label_format("the site retires %s and adds %u, which makes %s",
                        label_plural(growth->retire_racks, "rack").text, growth->add_racks, racks.text);
}

/* A phase's plant is not sized for the racks that it retires, so it waits until they are off. */
void phasing_act(Phasing *phasing) {
    if (!phasing->refit_is_due || retirement_is_under_way(phasing->operations->retirement))
        return;
    phasing->refit_is_due = false;
    const Operations *operations = phasing->operations;
    if (facility_refit(operations->setup.facility, phasing->site->design,
                       &phasing->periods.items[phasing->present].refit))
        operations_follow_caps(operations);
}

static void on_phase(void *owner, uint32_t phase) {
    Phasing *phasing = owner;
    const OperationsSetup *setup = &phasing->operations->setup;
    const Growth *growth = &phasing->expansion->phases.items[phase];
    Period *period = &phasing->periods.items[phase];
    phasing->present = phase;
    period->energy_before_j = facility_use(setup->facility).energy_j;
    JobQueue *queue = phasing->operations->job_queue;
    if (job_queue_is_used(queue)) {
        job_queue_catch_up(queue);
        period->queue_before = queue_period_mark(queue, false);
    }
    if (phase)
        JOURNAL(setup->journal, queue_now(setup->queue), "phase", growth->name, describe(growth, &period->result).text);
    if (!setup->idle)
        rewire_pools(phasing, phase);
    if (!setup->idle && phase)
        retire_racks(phasing, period);
    phasing->refit_is_due = true;
    phasing_act(phasing);
}

/* A phase comes before all else in its instant, so that faults and jobs meet the fabric that it brings. */
const bool *phasing_standing_racks(const Phasing *phasing, size_t phase) {
    return phasing->periods.items[phase].stands;
}

const Wiring *phasing_first_wiring(const Phasing *phasing, const Pool *pool) {
    size_t phase = 0;
    while (phase + 1 < phasing->periods.count && phasing->periods.items[phase + 1].result.date_s == 0)
        phase++;
    return &phasing->periods.items[phase].fabrics[pool->index].design.wiring;
}

PoolOpening phasing_opening(const Phasing *phasing, const Pool *pool) {
    LIST_EACH (period, phasing->periods) {
        uint32_t racks = 0;
        for (uint32_t rack = 0; rack < pool_racks(pool); rack++)
            racks += period->stands[pool->parts[PART_RACK].first_number + rack];
        if (racks)
            return (PoolOpening){.date_s = period->result.date_s, .gpus = racks * platform_rack_gpus(pool->platform)};
    }
    return (PoolOpening){0};
}

void phasing_begin(Phasing *phasing, Operations *operations, Bringup *bringup) {
    phasing->operations = operations;
    phasing->bringup = bringup;
    for (uint32_t phase = 0; phase < phasing->periods.count; phase++)
        queue_schedule(operations->setup.queue,
                       (Event){.time = clock_after(0, phasing->periods.items[phase].result.date_s),
                               .priority = PRIORITY_JOB - 2,
                               .id = phase,
                               .handler = on_phase,
                               .owner = phasing});
}

void phasing_settle(Phasing *phasing) {
    PhaseResult *result = &phasing->periods.items[phasing->present].result;
    double held = job_queue_plain_gpus(phasing->operations->job_queue);
    LIST_EACH (job, phasing->operations->jobs.present)
        held += (*job)->placement.ranks.count ? (*job)->pace.gpus : 0;
    if (phasing->refit_is_due) /* the racks that retire are still at work */
        return;
    result->job_gpus = fmax(result->job_gpus, held);
    result->peak_w = fmax(result->peak_w, facility_use(phasing->operations->setup.facility).peak_w);
}

static double queue_gpus(const Phasing *phasing, const Period *period) {
    double gpus = 0;
    LIST_EACH (pool, phasing->site->cluster->pools) {
        const uint32_t racks = job_queue_uses_pool(phasing->operations->job_queue, pool) ? pool_racks(pool) : 0;
        for (uint32_t rack = 0; rack < racks; rack++)
            gpus += period->stands[pool->parts[PART_RACK].first_number + rack] * platform_rack_gpus(pool->platform);
    }
    return gpus;
}

/* A phase that has not begun has a period of no length. */
static void write_queues(const Phasing *phasing, cJSON *section) {
    const JobQueue *queue = phasing->operations->job_queue;
    QueueMark now = queue_period_mark(queue, true);
    for (size_t phase = 0; phase < phasing->periods.count; phase++) {
        const Period *period = &phasing->periods.items[phase];
        queue_period_write(queue,
                           (QueuePeriod){.from = period->queue_before.tally.tenants ? &period->queue_before : &now,
                                         .to = phase < phasing->present ? &period[1].queue_before : &now,
                                         .latest = &now,
                                         .gpus = queue_gpus(phasing, period)},
                           json_get(section, phasing->expansion->phases.items[phase].name));
    }
    queue_tally_destroy(&now.tally);
}

void phasing_write(const Phasing *phasing, const Bringup *bringup, cJSON *section) {
    const OperationsSetup *setup = &phasing->operations->setup;
    for (uint32_t phase = 0; phase < phasing->periods.count; phase++) {
        const Period *period = &phasing->periods.items[phase];
        const Period *next = phase < phasing->present ? period + 1 : NULL;
        PhaseResult result = period->result;
        result.ready_s = result.date_s + (bringup ? bringup_wave_delay_s(bringup, phase) : 0);
        result.mean_w =
            ((next ? next->energy_before_j : facility_use(setup->facility).energy_j) - period->energy_before_j) /
            ((next ? next->result.date_s : setup->duration_s) - result.date_s);
        metric_write(phasing_metrics, &result, json_section(section, phasing->expansion->phases.items[phase].name));
    }
    if (job_queue_is_used(phasing->operations->job_queue))
        write_queues(phasing, section);
}

void phasing_add_assumptions(const Phasing *phasing, cJSON *list) {
    for (size_t phase = 1; phase < phasing->periods.count; phase++) {
        const Growth *growth = &phasing->expansion->phases.items[phase];
        const Period *period = &phasing->periods.items[phase];
        const Label path = expansion_key(phasing->expansion, phase, "recabling");
        const cJSON *crews = NULL;
        for (size_t pool = 0; pool < phasing->expansion->pools; pool++)
            crews = crews ? crews : period->fabrics[pool].sized_crews;
        if (period->result.recabling_s == 0)
            continue;
        assumed_add_defaults(list, path.text, json_get(growth->section, "recabling"), recabling_params);
        if (crews)
            assumed_add(list, path.text, "crews", json_display(crews).text, "Sized for the number of links");
    }
}

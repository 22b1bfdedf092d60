#include "models/world/phasing.h"

#include "models/operations/bringup/bringup_result.h"
#include "sim/integers.h"

typedef struct {
    double date_s, racks, gpus, ready_s, job_gpus, mean_w, peak_w, capacity_w;
} PhaseResult;

const Metric phasing_metrics[] = {
    {"date_s", MEASURE(PhaseResult, date_s, UNIT_TIME), .help = "When the phase begins"},
    {"racks", MEASURE(PhaseResult, racks, UNIT_NONE), .help = "Racks of the site with those that it adds"},
    {"gpus", MEASURE(PhaseResult, gpus, UNIT_NONE), .help = "Their GPUs"},
    {"ready_s", MEASURE(PhaseResult, ready_s, UNIT_TIME), .help = "When the last of its racks was admitted"},
    {"job_gpus", MEASURE(PhaseResult, job_gpus, UNIT_NONE),
     .help = "The most GPUs that jobs held before the next phase"},
    {"mean_w", MEASURE(PhaseResult, mean_w, UNIT_POWER), .help = "The site's mean power until then"},
    {"peak_w", MEASURE(PhaseResult, peak_w, UNIT_POWER), .help = "Its peak at the meter"},
    {"capacity_w", MEASURE(PhaseResult, capacity_w, UNIT_POWER), .help = "The capacity there"},
    {0},
};

typedef struct {
    Ratings ratings;
    PhaseResult result;
    double energy_before_j;
} Period;

struct Phasing {
    const Expansion *expansion;
    Design *design;
    const Operations *operations;
    LIST(Period) periods;
    size_t present;
};

static bool is_rating(const char *key) {
    return text_equal(key, "capacity") || text_ends_with(key, "_rating") || text_equal(key, "positions") ||
           text_equal(key, "floor_load");
}

static void warn_of_other_changes(Document *document, const cJSON *changes) {
    for (const cJSON *member = changes ? changes->child : NULL; member; member = member->next)
        if (cJSON_IsObject(member))
            warn_of_other_changes(document, member);
        else if (!is_rating(member->string) || text_equal(member->string, "busway_rating"))
            document_warn(document, member,
                          "a run has this from its start, because only capacities and ratings change during "
                          "it\n\"rackcast plan\" gives each phase its own");
}

/* A phase without racks has no plant yet. */
static bool rate(Document *document, const cJSON *sections, SiteSetup setup, const Site *last, Period *period) {
    cJSON *own = memory_checked(cJSON_Duplicate(sections, true));
    const DocumentMark mark = document_mark(document);
    Site site = {0};
    setup.tolerant = true;
    const bool good = period->result.racks == 0 || site_create(document, own, setup, &site);
    if (good) {
        period->ratings = design_ratings(site.design, last->design);
        period->result.capacity_w = period->ratings.capacity_w;
        document_rewind(document, mark);
    }
    site_destroy(&site);
    cJSON_Delete(own);
    return good;
}

/* Within a pool racks are numbered hall by hall, and within a hall phase by phase. */
static void assign_racks(const Cluster *cluster, const uint32_t *counts, uint32_t phase, Plan *plan,
                         PhaseResult *result) {
    LIST_EACH (pool, cluster->pools)
        for (uint32_t rack = 0, in_hall = 0; rack < pool_racks(pool); rack++, in_hall++) {
            const uint32_t hall = pool->rack_halls.items[rack];
            in_hall = rack && hall == pool->rack_halls.items[rack - 1] ? in_hall : 0;
            if (in_hall >= counts[pool->index * cluster->halls.count + hall]) {
                plan->rack_waves[pool->parts[PART_RACK].first_number + rack] = phase + 1;
                continue;
            }
            result->racks++;
            result->gpus += platform_rack_gpus(pool->platform);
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
                        Plan *plan) {
    Phasing *phasing = memory_copy(&(Phasing){expansion, site->design}, 1, sizeof(Phasing));
    uint32_t *counts = NEW(uint32_t, expansion->pools * expansion->halls);
    bool good = true;
    plan->rack_waves = NEW(uint32_t, site->cluster->racks);
    LIST_EACH (growth, expansion->phases)
        LIST_PUSH(plan->waves, wave_of(growth));
    for (uint32_t phase = 0; good && phase < count; phase++) {
        const Growth *growth = &expansion->phases.items[phase];
        cJSON *sections = expansion_sections(document, expansion, phase, 0, counts);
        Period period = {.result = {growth->at_s}};
        assign_racks(site->cluster, counts, phase, plan, &period.result);
        good = sections && rate(document, sections, setup, site, &period);
        LIST_PUSH(phasing->periods, period);
        const cJSON *const changes[] = {growth->power, growth->cooling, growth->halls};
        for (size_t i = 0; i < COUNT_OF(changes) && !setup.tolerant; i++)
            warn_of_other_changes(document, changes[i]);
        cJSON_Delete(sections);
    }
    free(counts);
    if (good)
        return phasing;
    phasing_destroy(phasing);
    return NULL;
}

void phasing_destroy(Phasing *phasing) {
    if (!phasing)
        return;
    LIST_EACH (period, phasing->periods)
        free(period->ratings.halls);
    free(phasing->periods.items);
    free(phasing);
}

static void on_phase(void *owner, uint32_t phase) {
    Phasing *phasing = owner;
    const OperationsSetup *setup = &phasing->operations->setup;
    Period *period = &phasing->periods.items[phase];
    phasing->present = phase;
    period->energy_before_j = facility_use(setup->facility).energy_j;
    facility_refit(setup->facility, phasing->design, &period->ratings);
    if (phase)
        JOURNAL(setup->journal, queue_now(setup->queue), "phase", phasing->expansion->phases.items[phase].name,
                label_format("the site grows to %s", label_plural(period->result.racks, "rack").text).text);
}

void phasing_begin(Phasing *phasing, const Operations *operations) {
    phasing->operations = operations;
    for (uint32_t phase = 0; phase < phasing->periods.count; phase++)
        queue_schedule(operations->setup.queue, (Event){clock_after(0, phasing->periods.items[phase].result.date_s),
                                                        PRIORITY_JOB, phase, on_phase, phasing});
}

void phasing_settle(Phasing *phasing) {
    PhaseResult *result = &phasing->periods.items[phasing->present].result;
    double held = 0;
    LIST_EACH (job, phasing->operations->jobs)
        held += (*job)->placement.ranks.count ? (*job)->pace.gpus : 0;
    result->job_gpus = fmax(result->job_gpus, held);
    result->peak_w = fmax(result->peak_w, facility_use(phasing->operations->setup.facility).peak_w);
}

void phasing_write(const Phasing *phasing, const Bringup *bringup, cJSON *section) {
    const OperationsSetup *setup = &phasing->operations->setup;
    for (uint32_t phase = 0; phase < phasing->periods.count; phase++) {
        const Period *period = &phasing->periods.items[phase], *next = phase < phasing->present ? period + 1 : NULL;
        PhaseResult result = period->result;
        result.ready_s = result.date_s + (bringup ? bringup_wave_delay_s(bringup, phase) : 0);
        result.mean_w =
            ((next ? next->energy_before_j : facility_use(setup->facility).energy_j) - period->energy_before_j) /
            ((next ? next->result.date_s : setup->duration_s) - result.date_s);
        metric_write(phasing_metrics, &result, json_section(section, phasing->expansion->phases.items[phase].name));
    }
}

double phasing_mean_share(const Phasing *phasing, double duration_s) {
    double gpu_s = 0, gpus = 0;
    if (!phasing)
        return 1;
    LIST_EACH (period, phasing->periods) {
        gpu_s += (period->result.gpus - gpus) * (duration_s - period->result.date_s);
        gpus = period->result.gpus;
    }
    return gpu_s / gpus / duration_s;
}

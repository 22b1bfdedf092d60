/* What temperature does to GPUs.
 *
 * A GPU that reaches its throttle temperature drops to the level at which its job's work would hold it there. That
 * level stands while it stays within half the hysteresis, either way. One that reaches its shutdown temperature turns
 * off, until it has cooled and could run. */
#include "models/facility/facility_state.h"
#include "models/facility/rack_list.h"

#define OVERSHOOT_K 0.005 /* that a step aims past a threshold */
#define DRIFT_K 0.03      /* of a throttled GPU's inlet, between two looks */
#define LONGEST_TREND_S 3600.0

typedef struct {
    const Facility *facility;
    const LoopClass *class;
    const Cohort *cohort;
} Subject;

static double resting_c(Subject subject, double power_w) {
    return heat_inlet_c(&subject.facility->heat, subject.class) + power_w / subject.cohort->plate_w_k;
}

static bool stays_below(Subject subject, uint32_t level, double limit_c) {
    const JobLoad *job = &subject.facility->jobs.items[subject.cohort->key.holder];
    const GpuPower *gpu = &subject.class->zone->gpu;
    const double mean_w =
        gpu_power_unhindered_w(gpu, (PowerLevel)level, job_load_activity(job, subject.cohort->key.role, &job->work));
    return resting_c(subject, mean_w + (job->waveform.ramp_share + job->waveform.storage_share) *
                                           (gpu_power_busy_w(gpu, (PowerLevel)level) - mean_w)) < limit_c;
}

/* Rounded up, so that no cap which would keep it cool leaves it faster. */
static PowerLevel holding_level(Subject subject) {
    const GpuPower *gpu = &subject.class->zone->gpu;
    uint32_t below = gpu->least_level - 1U;
    uint32_t holding = FULL_LEVEL;
    while (holding - below > 1) {
        const uint32_t middle = (below + holding) / 2;
        *(stays_below(subject, middle, gpu->envelope->throttle_c) ? &below : &holding) = middle;
    }
    return gpu_power_level(gpu, gpu_power_busy_w(gpu, (PowerLevel)holding));
}

/* At which it slows down, or slows down further. */
static double threshold_c(const Cohort *cohort, const Envelope *envelope) {
    return envelope->throttle_c + (cohort->throttle < FULL_LEVEL ? envelope->hysteresis_k / 2 : 0);
}

static PowerLevel next_level(Subject subject) {
    const Cohort *cohort = subject.cohort;
    const Envelope *envelope = subject.class->zone->gpu.envelope;
    if (cohort->junction_c >= threshold_c(cohort, envelope))
        return (PowerLevel)smaller(cohort->throttle, holding_level(subject));
    return cohort->throttle < FULL_LEVEL &&
                   stays_below(subject, cohort->throttle, envelope->throttle_c - envelope->hysteresis_k / 2)
               ? holding_level(subject)
               : cohort->throttle;
}

/* What one round did, to be told once. */
typedef struct {
    uint32_t gpus;
    RackList racks;
    double clock; /* the lowest */
} Tally;

enum { SLOWED, EASED, RELEASED, SHUT_DOWN, RESTARTED, OUTCOMES };

/* Counts the cohort's GPUs and racks, and turns the GPUs off or on if asked to. */
static void visit(Facility *facility, Subject subject, const bool *dark, double clock, Tally *tally) {
    const Zone *zone = subject.class->zone;
    const uint32_t wanted = (uint32_t)(subject.cohort - subject.class->cohorts.items);
    tally->clock = tally->gpus ? fmin(tally->clock, clock) : clock;
    tally->gpus += subject.cohort->count;
    for (uint32_t rack = zone_site_rack(zone); rack < zone_site_rack(zone) + zone->racks; rack++) {
        if (facility->loops[facility->racks[rack].loop].class != subject.class)
            continue;
        const Slot *slots = rack_slots(facility, rack);
        bool holds_some = false;
        for (uint32_t gpu = 0; gpu < zone_rack_gpus(zone); gpu++) {
            holds_some = holds_some || slots[gpu].cohort == wanted;
            if (dark && slots[gpu].cohort == wanted)
                facility_turn_off(facility, rack, (GpuRange){.first = gpu, .count = 1}, OFF_FOR_HEAT, *dark);
        }
        if (holds_some) {
            worklist_add(&facility->dirty_racks, rack);
            LIST_PUSH(tally->racks, rack);
        }
    }
}

static void govern(Facility *facility, const LoopClass *class, Cohort *cohort, Tally *tallies) {
    const GpuPower *gpu = &class->zone->gpu;
    const Envelope *envelope = gpu->envelope;
    const Subject subject = {.facility = facility, .class = class, .cohort = cohort};
    if (cohort->key.state == GPU_OVERHEATED) {
        if (cohort->junction_c <= envelope->restart_c &&
            resting_c(subject, gpu_power_busy_w(gpu, 0)) < envelope->throttle_c)
            visit(facility, subject, &(bool){false}, 1, &tallies[RESTARTED]);
    } else if (cohort->key.state == GPU_ON && cohort->junction_c >= envelope->shutdown_c) {
        visit(facility, subject, &(bool){true}, 0, &tallies[SHUT_DOWN]);
    } else if (cohort->key.holder != NO_INDEX) {
        const PowerLevel level = next_level(subject);
        const size_t relief = level < FULL_LEVEL ? EASED : RELEASED;
        if (level != cohort->throttle)
            visit(facility, subject, NULL, gpu_power_clock(gpu, level),
                  &tallies[level < cohort->throttle ? SLOWED : relief]);
        cohort->throttle = level;
    }
}

static void tell(Facility *facility, size_t outcome, Tally *tally) {
    const Label racks = rack_list_name(facility->design->cluster, &tally->racks),
                gpus = label_plural(tally->gpus, "GPU");
    if (outcome == SLOWED)
        facility_note(facility, FINDING_THROTTLE, 1 - tally->clock, racks.text,
                      label_format("heat throttles %s to %s of full clock", gpus.text,
                                   units_format(tally->clock, UNIT_SHARE).text)
                          .text);
    else if (outcome == SHUT_DOWN)
        facility_note(facility, FINDING_SHUTDOWN, tally->gpus, racks.text,
                      label_format("heat shuts down %s", gpus.text).text);
    else if (outcome != EASED)
        JOURNAL(facility->journal, facility->now, "cooled", racks.text,
                label_format("%s %s", gpus.text, outcome == RELEASED ? "at full clock again" : "turned on again").text);
}

static double air_threshold_c(const HallState *hall) {
    const CoolingSpec *spec = &hall->design->cooling;
    return hall->too_warm ? (spec->air_limit_c + spec->air_supply_c) / 2 : spec->air_limit_c;
}

static bool guard_air(Facility *facility, uint32_t index) {
    HallState *hall = &facility->halls[index];
    const double air_c = facility->heat.plants[index].nodes_c[NODE_AIR];
    if ((air_c >= air_threshold_c(hall)) == hall->too_warm)
        return false;
    hall->too_warm = !hall->too_warm;
    LIST_EACH (zone, facility->design->zones)
        for (uint32_t rack = 0; zone->hall == index && rack < zone->racks; rack++)
            facility_turn_off(facility, zone_site_rack(zone) + rack,
                              (GpuRange){.first = 0, .count = zone_rack_gpus(zone)}, OFF_FOR_AIR, hall->too_warm);
    if (hall->too_warm)
        facility_note(facility, FINDING_AIR, 0, hall->design->name,
                      label_format("the hall's air reaches %.0f C, and its racks turn off", air_c).text);
    else
        JOURNAL(facility->journal, facility->now, "cooled", hall->design->name, "its racks are turned on again");
    return true;
}

static void note_highest(Facility *facility) {
    LIST_EACH (lump, facility->heat.system.lumps) {
        HallState *hall = &facility->halls[lump->zone->hall];
        hall->gpu_max_c = greatest_of(hall->gpu_max_c, lump->hottest_c);
    }
    LIST_EACH (coolant, facility->heat.system.coolants)
        if (!(coolant->class->supply_c <= facility->totals.supply_max_c))
            facility->totals.supply_max_c = coolant->class->supply_c;
}

/* True if no GPU is held back, and none would reach its throttle temperature within `seconds` at its present rate. */
static bool all_stay_cool(const HeatSystem *system, double seconds) {
    LIST_EACH (lump, system->lumps)
        if (lump->hottest_c + seconds * lump->rise_k_s >= lump->zone->gpu.envelope->throttle_c)
            return false;
    return !system->is_restrained;
}

static bool govern_all(Facility *facility) {
    Tally tallies[OUTCOMES] = {{0}};
    bool acted = false;
    LIST_EACH (class, facility->heat.classes)
        LIST_EACH (cohort, (*class)->cohorts)
            if (cohort->count && (cohort->junction_c >= (*class)->zone->gpu.envelope->throttle_c ||
                                  cohort->throttle < FULL_LEVEL || cohort->key.state == GPU_OVERHEATED))
                govern(facility, *class, cohort, tallies);
    for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
        if (tallies[outcome].gpus) {
            tell(facility, outcome, &tallies[outcome]);
            free(tallies[outcome].racks.items);
            acted = true;
        }
    return acted;
}

bool throttle_act(Facility *facility) {
    note_highest(facility);
    bool acted = !all_stay_cool(&facility->heat.system, 0) && govern_all(facility);
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        acted = guard_air(facility, hall) || acted;
    return acted;
}

/* The earlier of `wait_s` and the time at which a straight line passes the threshold. */
static double sooner_s(double wait_s, double from_c, double rate_k_s, double threshold_c) {
    const double gap_k = fabs(threshold_c - from_c) + OVERSHOOT_K;
    return (threshold_c - from_c) * rate_k_s > 0 && gap_k < wait_s * fabs(rate_k_s) ? gap_k / fabs(rate_k_s) : wait_s;
}

double throttle_class_wait_s(const Heat *heat, const LoopClass *class, double wait_s) {
    const Envelope *envelope = class->zone->gpu.envelope;
    LIST_EACH (cohort, class->cohorts) {
        const double junction_c = cohort->junction_c;
        if (cohort->key.state == GPU_OVERHEATED)
            wait_s = sooner_s(wait_s, junction_c, cohort->rate_k_s, envelope->restart_c);
        else if (cohort->key.state == GPU_ON)
            wait_s = sooner_s(wait_s, junction_c, cohort->rate_k_s,
                              junction_c < threshold_c(cohort, envelope) ? threshold_c(cohort, envelope)
                                                                         : envelope->shutdown_c);
        if (cohort->count && cohort->throttle < FULL_LEVEL)
            wait_s = fmin(wait_s, DRIFT_K / fabs(heat_inlet_rate_k_s(heat, class)));
    }
    return wait_s;
}

double throttle_wait_s(const Facility *facility, double wait_s) {
    const Heat *heat = &facility->heat;
    if (!all_stay_cool(&heat->system, wait_s))
        LIST_EACH (class, heat->classes)
            wait_s = throttle_class_wait_s(heat, *class, wait_s);
    for (size_t hall = 0; hall < heat->halls; hall++)
        wait_s = sooner_s(wait_s, heat->plants[hall].nodes_c[NODE_AIR], heat->outputs[hall].air_rate_k_s,
                          air_threshold_c(&facility->halls[hall]));
    return wait_s;
}

/* A junction follows its inlet, one time constant behind. */
static double cohort_trend_s(Subject subject) {
    const Cohort *cohort = subject.cohort;
    const Zone *zone = subject.class->zone;
    const double limit_c = zone->gpu.envelope->throttle_c;
    const double heading_c = resting_c(subject, cohort->gpu_w);
    const double rise_k_s = heat_inlet_rate_k_s(&subject.facility->heat, subject.class);
    if (cohort->throttle < FULL_LEVEL || cohort->junction_c >= limit_c)
        return 0;
    if (heading_c > limit_c)
        return (limit_c - cohort->junction_c) / cohort->rate_k_s;
    return rise_k_s > 0 ? (limit_c - heading_c) / rise_k_s + zone->gpu_j_k / cohort->plate_w_k : INFINITY;
}

double facility_throttle_in_s(const Facility *facility) {
    double least_s = INFINITY;
    LIST_EACH (class, facility->heat.classes)
        LIST_EACH (cohort, (*class)->cohorts)
            if (cohort->count && cohort->key.holder != NO_INDEX)
                least_s =
                    fmin(least_s, cohort_trend_s((Subject){.facility = facility, .class = *class, .cohort = cohort}));
    return least_s <= LONGEST_TREND_S ? least_s : NAN;
}

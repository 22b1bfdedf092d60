/* Racks that are turned off because even the lowest cap would not keep a hall or the site within its limit.
 *
 * Racks with no job at work go first, until the others could run at full power; they also go once a job is paused.
 * Racks at work go only as far as the lowest cap needs. Within each kind the last go first. They come back when a limit
 * moves, and not merely because the job that they carried has died: that would only turn them off again. */
#include "models/facility/facility_state.h"

#define MARGIN 1.002 /* so that the caps' own, finer budget holds too */

typedef enum { CAP_LOWEST, CAP_NONE, CAPS } Cap;

/* The load of the racks that are on in one hall. */
typedef struct {
    RackLoad loads[CAPS];
    double racks;
} Tally;

typedef struct {
    const Facility *facility;
    const bool *paused; /* for each job; NULL for as they are */
    Tally *halls;
    uint32_t *working; /* for each rack, its GPUs that are */
    bool *off;         /* for each rack */
} Survey;

static bool is_paused(const Survey *survey, uint32_t job) {
    return survey->paused ? survey->paused[job] : survey->facility->jobs.items[job].paused;
}

/* `sign` is 1 to add the rack, and -1 to take it off. The GPUs of a shed rack are taken to be sound. */
static void count_rack(Survey *survey, uint32_t index, double sign) {
    const Rack *rack = &survey->facility->racks[index];
    const Zone *zone = rack->zone;
    const Slot *slots = rack_slots(survey->facility, index);
    Tally *tally = &survey->halls[zone->hall];
    uint32_t working = 0, idle = 0;
    for (uint32_t gpu = 0; !rack->unpowered && gpu < zone_rack_gpus(zone); gpu++)
        if (rack->shed || conditions_health(zone->pool->conditions, PART_GPU, rack_first_gpu(zone, index) + gpu) > 0)
            ++*(slots[gpu].holder == NO_INDEX || is_paused(survey, slots[gpu].holder) ? &idle : &working);
    for (Cap cap = 0; cap < CAPS; cap++) {
        const double busy_w = gpu_power_busy_w(&zone->gpu, cap == CAP_LOWEST ? 0 : rack->limit);
        caps_add(&tally->loads[cap], zone, sign * working, (Draw){.mean_w = busy_w}, true);
        caps_add(&tally->loads[cap], zone, sign * idle, (Draw){.mean_w = zone->gpu.idle_w}, false);
    }
    tally->racks += sign;
    survey->working[index] = working;
    survey->off[index] = sign < 0;
}

/* With `keeps_shed`, the racks that are shed stay off. */
static Survey survey_create(const Facility *facility, const bool *paused, bool keeps_shed) {
    const uint32_t racks = facility->design->cluster->racks;
    Survey survey = {.facility = facility,
                     .paused = paused,
                     .halls = NEW(Tally, facility->heat.halls),
                     .working = NEW(uint32_t, racks),
                     .off = NEW(bool, racks)};
    for (uint32_t rack = 0; rack < racks; rack++) {
        survey.off[rack] = keeps_shed && facility->racks[rack].shed;
        if (!facility->racks[rack].dormant && !survey.off[rack])
            count_rack(&survey, rack, 1);
    }
    return survey;
}

static void survey_destroy(Survey *survey) {
    free(survey->halls);
    free(survey->working);
    free(survey->off);
}

/* Pumps and switches draw in proportion to the racks that are on. */
static double hall_need_w(const Survey *survey, uint32_t index, Cap cap) {
    const HallState *hall = &survey->facility->halls[index];
    const HallDesign *design = hall->design;
    const double share = fmin(1, survey->halls[index].racks / larger(1, hall->rated_racks));
    RackLoad load = survey->halls[index].loads[cap];
    load.pumps = share * (design->critical_w - design->it_w + design->fabric_w) - hall->fabric_w;
    return caps_need(survey->facility, index, load).meter_w;
}

static bool counts_towards(const Facility *facility, uint32_t hall, uint32_t scope) {
    return scope == NO_INDEX ? facility->halls[hall].source != SOURCE_GENERATOR : hall == scope;
}

/* Of one hall, or with NO_INDEX of the site. */
static double need_w(const Survey *survey, uint32_t scope, Cap cap) {
    double sum_w = 0;
    for (uint32_t hall = 0; hall < survey->facility->heat.halls; hall++)
        sum_w += counts_towards(survey->facility, hall, scope) ? hall_need_w(survey, hall, cap) : 0;
    return sum_w;
}

/* Returns how many racks it turned off. */
static uint32_t turn_off(Survey *survey, uint32_t scope, double limit_w, bool working) {
    const Facility *facility = survey->facility;
    uint32_t count = 0;
    for (uint32_t rack = facility->design->cluster->racks; rack-- > 0;) {
        if (survey->off[rack] || facility->racks[rack].dormant || (survey->working[rack] > 0) != working ||
            !counts_towards(facility, facility->racks[rack].zone->hall, scope))
            continue;
        if (MARGIN * need_w(survey, scope, working ? CAP_LOWEST : CAP_NONE) <= limit_w)
            break;
        count_rack(survey, rack, -1);
        count++;
    }
    return count;
}

/* Returns how many racks it turned off. `scope` gets the last limit that called for some. */
static uint32_t meet_limits(Survey *survey, uint32_t *scope) {
    const Facility *facility = survey->facility;
    uint32_t count = 0;
    for (uint32_t each = 0; each <= facility->heat.halls; each++) {
        const uint32_t hall = each < facility->heat.halls ? each : NO_INDEX;
        const double limit_w = hall == NO_INDEX ? caps_site_limit_w(facility) : caps_hall_limit_w(facility, hall);
        if (need_w(survey, hall, hall == NO_INDEX && facility->grid.paused ? CAP_NONE : CAP_LOWEST) <= limit_w)
            continue;
        count += turn_off(survey, hall, limit_w, false);
        count += turn_off(survey, hall, limit_w, true);
        *scope = hall;
    }
    return count;
}

bool shedding_is_due(const Facility *facility) {
    Survey survey = survey_create(facility, NULL, true);
    const bool due = meet_limits(&survey, &(uint32_t){0}) > 0;
    survey_destroy(&survey);
    return due;
}

bool facility_could_run(const Facility *facility, double limit_w, const bool *paused, bool at_least) {
    Survey survey = survey_create(facility, paused, false);
    const double budget_w = grid_battery_will_last(facility) ? grid_budget_w(facility, limit_w)
                                                             : fmin(limit_w, facility->design->power.hall.capacity_w);
    if (at_least)
        turn_off(&survey, NO_INDEX, budget_w, false);
    const bool fits = MARGIN * need_w(&survey, NO_INDEX, at_least ? CAP_LOWEST : CAP_NONE) <= budget_w;
    survey_destroy(&survey);
    return fits;
}

size_t facility_jobs(const Facility *facility) {
    return facility->jobs.count;
}

void facility_pause_job(Facility *facility, uint32_t job, const char *name, bool paused) {
    if (facility->jobs.items[job].paused == paused)
        return;
    facility->jobs.items[job].paused = paused;
    facility->grid.paused = paused ? facility->grid.paused + 1 : facility->grid.paused - 1;
    facility->budget_changed = facility->grid.reconsiders = true;
    if (paused)
        facility_note(facility, FINDING_PAUSED, 0, name, "the job is paused for the utility's curtailment");
    else
        JOURNAL(facility->journal, facility->now, "unpaused", name, "the job may run again");
}

/* "rack[4-7], rack9". */
static Label name_shed_racks(const Facility *facility) {
    enum { MOST_RUNS = 4 };
    const uint32_t racks = facility->design->cluster->racks;
    Label names = {{0}};
    for (uint32_t first = 0, runs = 0; first < racks && runs <= MOST_RUNS; first++) {
        if (!facility->racks[first].shed)
            continue;
        uint32_t last = first;
        while (last + 1 < racks && facility->racks[last + 1].shed)
            last++;
        label_list(&names, runs++ == MOST_RUNS ? "and more"
                           : last > first      ? label_format("rack[%u-%u]", first, last).text
                                               : label_format("rack%u", first).text);
        first = last;
    }
    return names;
}

static void tell(Facility *facility, const Survey *survey, uint32_t scope, uint32_t shed) {
    const double limit_w = scope == NO_INDEX ? caps_site_limit_w(facility) : caps_hall_limit_w(facility, scope);
    const double left_w = need_w(survey, scope, CAP_LOWEST);
    facility_note(
        facility, FINDING_SHED, shed, name_shed_racks(facility).text,
        label_format("to keep within %s, %s turned off%s", caps_name_limit(facility, scope).text,
                     shed == 1 ? "this rack is" : label_format("these %s racks are", label_count(shed).text).text,
                     left_w > limit_w
                         ? label_format("; the plant still draws %s", units_format(left_w, UNIT_POWER).text).text
                         : "")
            .text);
}

void shedding_settle(Facility *facility) {
    Grid *grid = &facility->grid;
    if (!grid->sheds_more && !(grid->reconsiders && (grid->shed || !isinf(grid->limit_w)))) {
        grid->reconsiders = false;
        return;
    }
    Survey survey = survey_create(facility, NULL, !grid->reconsiders);
    uint32_t scope = NO_INDEX, shed = 0;
    bool changed = false;
    meet_limits(&survey, &scope);
    for (uint32_t index = 0; index < facility->design->cluster->racks; index++) {
        const Rack *rack = &facility->racks[index];
        shed += survey.off[index];
        if (survey.off[index] == rack->shed)
            continue;
        facility_darken(facility, index, (GpuRange){0, zone_rack_gpus(rack->zone)}, DARK_SHED, survey.off[index]);
        room_switch_rack(facility, index, rack->dormant, survey.off[index]);
        changed = facility->budget_changed = true;
    }
    if (changed && shed)
        tell(facility, &survey, scope, shed);
    else if (changed)
        JOURNAL(facility->journal, facility->now, "powered", part_kind_names[PART_UTILITY],
                "the racks that were shed are turned on again");
    grid->shed = shed;
    grid->most_shed = larger(grid->most_shed, shed);
    grid->sheds_more = grid->reconsiders = false;
    survey_destroy(&survey);
}

#include "models/bringup/sizing.h"

#include "sim/base/integers.h"
#include "sim/engine/random.h"

#define WEEK_S (7 * 86400.0)
/* Racks a week, over the root of their number. With it 1,792 racks take about as long as xAI's 100,000 GPUs did, which
 * was 122 days. */
#define PACE_FACTOR 2.5
/* A site that is sent racks faster than usual hires for up to this many times the usual pace. */
#define MOST_HASTE 2.0
/* Racks come in lots and durations vary, so queues grow quickly if people are planned to be busier than this. */
#define PLANNED_UTILISATION 0.7
/* GPUs for each failed test. The default defects and gates give about this on racks of 72. */
#define GPUS_PER_FAILURE 40.0

enum {
    LOT_MULTIPLE = 8,     /* the racks of the largest NVLink domain, which go into service together */
    MOST_COUNT = 1000000, /* that the keys accept */
};

void sizing_destroy(Sizing *sizing) {
    free(sizing->inflows.items);
    free(sizing->counts);
    free(sizing->assumed.items);
}

static double usual_racks_per_week(double racks) {
    return LOT_MULTIPLE * ceil(PACE_FACTOR * sqrt(racks) / LOT_MULTIPLE);
}

static void note_if_usual(Sizing *sizing, Document *document, const cJSON *section, const char *key, uint32_t usual,
                          const char *reason) {
    const cJSON *node = json_get(section, key);
    if (cJSON_IsNumber(node) && node->valuedouble == usual)
        LIST_PUSH(
            sizing->assumed,
            (SizedFigure){.node = node, .path = label_format("%s", document_key(document, section)), .reason = reason});
}

uint32_t sizing_lot(Sizing *sizing, Document *document, const BringupPlan *plan, Shipment shipment) {
    const uint32_t usual =
        (uint32_t)fmin(shipment.racks, fmax(1, ceil(usual_racks_per_week(shipment.racks) * shipment.every_s / WEEK_S)));
    param_choose_count(document, shipment.section, "racks", usual);
    if (plan_wave_at_s(plan, shipment.wave) < sizing->duration_s)
        note_if_usual(sizing, document, shipment.section, "racks", usual,
                      "Racks in each delivery, sized for their number; xAI's 100,000 GPUs took 122 days");
    return shipment.lot == NO_INDEX ? usual : shipment.lot;
}

/* A lot is to be dealt with before the next comes, and within a week at the latest. */
void sizing_add_inflow(Sizing *sizing, Shipment shipment, const Platform *platform, uint32_t racks) {
    const double lot = shipment.lot ? shipment.lot : shipment.racks;
    const double lots_per_week = shipment.every_s > 0 ? fmax(1, WEEK_S / shipment.every_s) : INFINITY;
    const double per_week =
        fmin(fmin(lot * lots_per_week, shipment.racks), MOST_HASTE * usual_racks_per_week(shipment.racks));
    LIST_PUSH(sizing->inflows, (Inflow){.platform = platform,
                                        .wave = shipment.wave,
                                        .racks = racks,
                                        .first_s = shipment.first_s,
                                        .racks_per_s = per_week / WEEK_S * racks / shipment.racks});
}

/* The share of the week in which work with a crew goes on. */
static double open_share(const BringupPlan *plan, uint32_t crew) {
    const Calendar *shift = crew == NO_INDEX ? NULL : &plan->resources.items[crew].shift;
    return shift && shift->length_s > 0 ? shift->days * shift->length_s / WEEK_S : 1;
}

static double tasks_of(const Stage *stage, const Inflow *inflow) {
    const Platform *platform = inflow->platform;
    if (!stage_suits(stage, platform))
        return 0;
    switch (stage->scope) {
    case SCOPE_TRAY:
        return (double)inflow->racks * platform->trays_per_rack;
    case SCOPE_DOMAIN:
        return ceil((double)inflow->racks * platform_rack_gpus(platform) / platform->domain_gpus);
    case SCOPE_GROUP:
        return divide_up(inflow->racks, stage->racks);
    case SCOPE_FABRIC:
    case SCOPE_CLUSTER:
        return 1;
    default:
        return inflow->racks;
    }
}

/* Little's law, with slack: how many it takes to do some tasks within a time. More than one for each is of no use. */
static double needed_for(double tasks, double each_s, double within_s) {
    return tasks > 0 ? tasks * fmin(1, each_s / within_s / PLANNED_UTILISATION) : 0;
}

/* Equipment is held for the whole of a task, so also while its crew is off shift. */
static double needed_by(const BringupPlan *plan, uint32_t resource, const Inflow *inflow, double racks_per_s) {
    const double within_s = inflow->racks / racks_per_s;
    double needed = 0;
    bool has_gates = false;
    LIST_EACH (stage, plan->stages) {
        has_gates = has_gates || stage->gate != GATE_NONE;
        if (stage->crew == resource || stage->equipment == resource)
            needed += needed_for(tasks_of(stage, inflow), random_mean(&stage->duration),
                                 within_s * open_share(plan, stage->crew));
    }
    const double failures =
                     has_gates ? (double)inflow->racks * platform_rack_gpus(inflow->platform) / GPUS_PER_FAILURE : 0,
                 rework_s = (resource == plan->diagnose_crew ? random_mean(&plan->diagnose) : 0) +
                            (resource == plan->repair_crew ? random_mean(&plan->remedies[REMEDY_SWAP]) : 0);
    return needed + needed_for(failures, rework_s, within_s * open_share(plan, resource));
}

/* A wave's crews also have the racks of earlier waves that are still coming on its date. */
static bool bears_on(const BringupPlan *plan, const Inflow *inflow, uint32_t wave) {
    const double at_s = plan_wave_at_s(plan, wave);
    return inflow->wave == wave || (inflow->wave < wave && inflow->first_s <= at_s &&
                                    at_s < inflow->first_s + inflow->racks / inflow->racks_per_s);
}

static double needed_in_wave(const Sizing *sizing, const BringupPlan *plan, uint32_t resource, uint32_t wave) {
    double racks = 0, racks_per_s = 0, needed = 0;
    LIST_EACH (inflow, sizing->inflows)
        if (bears_on(plan, inflow, wave)) {
            racks += inflow->racks;
            racks_per_s += inflow->racks_per_s;
        }
    const double kept_up_with = fmin(1, MOST_HASTE * usual_racks_per_week(racks) / WEEK_S / racks_per_s);
    LIST_EACH (inflow, sizing->inflows)
        if (bears_on(plan, inflow, wave))
            needed += needed_by(plan, resource, inflow, kept_up_with * inflow->racks_per_s);
    return needed;
}

static bool has_racks(const Sizing *sizing, uint32_t wave) {
    LIST_EACH (inflow, sizing->inflows)
        if (inflow->wave == wave)
            return true;
    return false;
}

/* No crew stands idle for want of its equipment. Trades come first among the resources, so their counts are known. */
static uint32_t crews_that_use(const BringupPlan *plan, uint32_t equipment, const uint32_t *counts) {
    uint32_t most = 0;
    LIST_EACH (stage, plan->stages)
        if (stage->equipment == equipment && stage->crew != NO_INDEX)
            most = larger(most, counts[stage->crew]);
    return most;
}

/* The first wave's counts stand in "bringup", and each other's in its phase. */
static void size_resource(Sizing *sizing, Document *document, const BringupPlan *plan, uint32_t wave, uint32_t index) {
    const Resource *resource = &plan->resources.items[index];
    const char *group = resource->is_crew ? "crews" : "equipment";
    const double needed = needed_in_wave(sizing, plan, index, wave);
    const uint32_t usual = needed > 0 ? larger((uint32_t)fmin(MOST_COUNT, ceil(needed)),
                                               crews_that_use(plan, index, sizing_counts(sizing, plan, wave)))
                                      : 1;
    uint32_t *count = &sizing->counts[wave * plan->resources.count + index];
    cJSON *owner = wave ? plan->waves.items[wave].section : plan->section;
    if (*count == NO_INDEX && !json_get(owner, group))
        document_choose(document, owner, group, "{}");
    cJSON *counts = json_get(owner, group);
    cJSON *entry = json_get(counts, resource->name);
    cJSON *section = cJSON_IsObject(entry) ? entry : counts;
    const char *key = section == entry ? "count" : resource->name;
    if (*count == NO_INDEX) {
        *count = usual;
        param_choose_count(document, section, key, usual);
    }
    if (needed > 0 && plan_wave_at_s(plan, wave) < sizing->duration_s)
        note_if_usual(sizing, document, section, key, usual, "Sized to keep up with the deliveries");
}

bool sizing_count_resources(Sizing *sizing, Document *document, const BringupPlan *plan) {
    sizing->counts = NEW(uint32_t, plan_wave_count(plan) * plan->resources.count);
    for (uint32_t wave = 0; wave < plan_wave_count(plan); wave++) {
        uint32_t *counts = &sizing->counts[wave * plan->resources.count];
        for (uint32_t index = 0; index < plan->resources.count; index++)
            counts[index] = plan->resources.items[index].count;
        if (wave && !plan_read_wave_counts(document, plan, &plan->waves.items[wave], counts))
            return false;
        for (uint32_t index = 0; has_racks(sizing, wave) && index < plan->resources.count; index++)
            size_resource(sizing, document, plan, wave, index);
    }
    return true;
}

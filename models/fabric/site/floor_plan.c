#include "models/fabric/site/floor_plan.h"

#include <math.h>

#define FASTEST_MULTIMODE_BPS 50e9 /* 400 Gb/s. Faster ports have lanes of 200 Gb/s, which are sold as single-mode */
#define ROUNDING_M 1e-6

/* The sum of some places on the floor; it stands for their mean. */
typedef struct {
    double along_m, across_m, count;
} Spot;

struct FloorPlan {
    const Pool *pool;
    const FabricSpec *spec;
    Spot *spots[PART_KINDS]; /* of racks, switches and NVLink domains; NULL for other kinds */
};

static Spot mean_of(Spot sum) {
    const double count = fmax(1, sum.count);
    return (Spot){.along_m = sum.along_m / count, .across_m = sum.across_m / count, .count = 1};
}

/* Of the rack or switch that holds the cable. */
static Spot near_spot(const FloorPlan *plan, const Cable *cable) {
    const Part near = inventory_near_part(plan->pool, cable);
    return near.kind == PART_TRAY ? plan->spots[PART_RACK][near.index / plan->pool->parts[PART_TRAY].per_parent]
                                  : mean_of(plan->spots[near.kind][near.index]);
}

/* Cables come tier by tier, so the near end has found its place by now. */
static void pull_far_end(void *visitor, const Cable *cable) {
    FloorPlan *plan = visitor;
    if (cable->part_kind == PART_LONG_LINK)
        return;
    const Spot near = near_spot(plan, cable);
    Spot *far = &plan->spots[cable->far_kind][cable->far_part];
    far->along_m += near.along_m;
    far->across_m += near.across_m;
    far->count++;
}

static void place_racks(FloorPlan *plan, const Cluster *cluster) {
    const FloorPlanSpec *spec = &plan->spec->floor_plan;
    const double hall_pitch_m = spec->row_racks * spec->rack_pitch_m + spec->hall_gap_m;
    uint32_t *placed = NEW(uint32_t, cluster->halls.count), *columns = NEW(uint32_t, cluster->halls.count);
    for (size_t hall = 0; hall < cluster->halls.count; hall++)
        for (size_t earlier = 0; earlier < hall; earlier++)
            columns[hall] += text_equal(cluster->halls.items[earlier].building, cluster->halls.items[hall].building);
    for (uint32_t rack = 0; rack < pool_racks(plan->pool); rack++) {
        const uint32_t hall = plan->pool->rack_halls.items[rack];
        const uint32_t row = placed[hall] / spec->row_racks, in_row = placed[hall] % spec->row_racks;
        placed[hall]++;
        plan->spots[PART_RACK][rack] = (Spot){.along_m = columns[hall] * hall_pitch_m + in_row * spec->rack_pitch_m,
                                              .across_m = row * spec->row_pitch_m,
                                              .count = 1};
    }
    free(placed);
    free(columns);
}

FloorPlan *floor_plan_create(const Cluster *cluster, const Fabric *fabric) {
    static const PartKind placed[] = {PART_RACK, PART_LEAF, PART_SPINE, PART_CORE, PART_DOMAIN};
    FloorPlan *plan = NEW(FloorPlan, 1);
    *plan = (FloorPlan){.pool = fabric->links->pool, .spec = &fabric->wiring.spec};
    for (size_t at = 0; at < COUNT_OF(placed); at++)
        plan->spots[placed[at]] = NEW(Spot, plan->pool->parts[placed[at]].count);
    place_racks(plan, cluster);
    inventory_visit_cables(fabric, pull_far_end, plan);
    return plan;
}

void floor_plan_destroy(FloorPlan *plan) {
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        free(plan->spots[kind]);
    free(plan);
}

static double run_m(const FloorPlan *plan, const Cable *cable) {
    if (cable->part_kind == PART_LONG_LINK)
        return plan->spec->campus.distance_m;
    const Spot near = near_spot(plan, cable), far = mean_of(plan->spots[cable->far_kind][cable->far_part]);
    /* The way from one pod to another goes up to a core and down again. */
    const double further_m = cable->part_kind == PART_SPINE_UPLINK ? plan->spec->pod_distance_m / 2 : 0;
    return fabs(far.along_m - near.along_m) + fabs(far.across_m - near.across_m) + further_m;
}

double floor_plan_length_m(const FloorPlan *plan, const Cable *cable) {
    return fmax(1, ceil(run_m(plan, cable) + 2 * plan->spec->floor_plan.drop_m - ROUNDING_M));
}

const char *floor_plan_medium(const FloorPlan *plan, const Cable *cable) {
    const double port_Bps = plan->spec->gpu_bandwidth_Bps / plan->spec->planes;
    const bool can_be_multimode = text_equal(cable->far_optics, optics_names[OPTICS_PLUGGABLE]) &&
                                  port_Bps <= FASTEST_MULTIMODE_BPS &&
                                  floor_plan_length_m(plan, cable) <= plan->spec->floor_plan.multimode_reach_m;
    return can_be_multimode ? "multimode" : "single-mode";
}

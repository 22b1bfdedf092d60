#include "models/jobs/training/healthy_copy.h"

/* What varies from step to step is sampled again once the size has changed by this share. */
#define NOTABLE_CHANGE 0.02

/* The job's step on a fabric of its own. */
typedef struct {
    Fabric *fabric;
    TenantId tenant;
    Step *step;
} Alone;

struct HealthyCopy {
    const JobSpec *spec;
    Roster roster;
    Placement placement;
    Alone whole, narrowed; /* `narrowed` has the bandwidth that a recabling leaves; it has no fabric if there is none */
    Variation variation;
    uint32_t sampled_gpus; /* the size that `variation` was sampled at */
};

static Alone alone_on(Fabric *fabric) {
    return (Alone){.fabric = fabric, .tenant = traffic_add_tenant(fabric->traffic)};
}

static void alone_destroy(Alone alone) {
    if (!alone.fabric)
        return;
    traffic_abandon(alone.fabric->traffic);
    step_destroy(alone.step);
    fabric_destroy(alone.fabric);
}

HealthyCopy *healthy_copy_create(const JobSpec *spec, const Fabric *design) {
    HealthyCopy *copy = NEW(HealthyCopy, 1);
    *copy = (HealthyCopy){
        .spec = spec, .roster = roster_create_served(design), .whole = alone_on(fabric_create_collision_free(design))};
    copy->placement = placement_create(spec->request, 0, &copy->roster);
    copy->placement.request.resizes = true;
    if (design->recabling_share > 0 && design->recabling_share < 1)
        copy->narrowed = alone_on(fabric_create_recabling(design));
    return copy;
}

void healthy_copy_destroy(HealthyCopy *copy) {
    if (!copy)
        return;
    alone_destroy(copy->whole);
    alone_destroy(copy->narrowed);
    placement_destroy(&copy->placement);
    roster_destroy(&copy->roster);
    free(copy);
}

static void follow(const HealthyCopy *copy, Alone *alone, PlacementOutcome outcome) {
    nominal_follow_placement(&alone->step, copy->spec, &copy->placement, outcome, alone->fabric, alone->tenant, false);
    traffic_settle(alone->fabric->traffic);
}

static void sample_variation(HealthyCopy *copy, uint32_t gpus) {
    if (fabs((double)gpus - copy->sampled_gpus) <= NOTABLE_CHANGE * gpus)
        return;
    step_set_variation(copy->whole.step, (Variation){.sequences = 1, .jitter = 1});
    step_price(copy->whole.step);
    copy->variation = step_sample_variation(
        copy->whole.step, random_stream(copy->whole.fabric->links->seed, "variation", copy->spec->name));
    copy->sampled_gpus = gpus;
}

bool healthy_copy_price(HealthyCopy *copy, uint32_t gpus, Nominal *nominal) {
    Placement *placement = &copy->placement;
    placement->request.least_gpus = placement->request.most_gpus = gpus;
    const PlacementOutcome outcome = placement_complete(placement);
    if (outcome == PLACEMENT_FAILED)
        return false;
    follow(copy, &copy->whole, outcome);
    sample_variation(copy, gpus);
    *nominal = nominal_of_step(copy->whole.step, copy->spec->pool, &placement->ranks, copy->variation);
    if (copy->narrowed.fabric) {
        follow(copy, &copy->narrowed, outcome);
        step_set_variation(copy->narrowed.step, copy->variation);
        nominal->recabling_s = step_price(copy->narrowed.step).actual_s;
    }
    return true;
}

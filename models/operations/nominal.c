#include "models/operations/nominal.h"

Step *nominal_create_step(const JobSpec *spec, const Placement *placement, Fabric *fabric, TenantId tenant,
                          bool exact) {
    const uint32_t replicas = (uint32_t)placement->ranks.count / training_replica_gpus(&spec->training);
    return step_create(
        (PlacedJob){&spec->training, replicas, placement->ranks.items, fabric, tenant, spec->checkpoint.priced},
        fabric->links->conditions, exact);
}

Nominal nominal_price(const JobSpec *spec, const Fabric *design, uint32_t gpus, bool exact) {
    Request request = spec->request;
    request.least_gpus = request.most_gpus = gpus;
    Roster roster = roster_create(spec->pool);
    Placement placement = placement_create(request, 0, &roster);
    REQUIRE(placement_complete(&placement) == PLACEMENT_NEW);
    Fabric *fabric = fabric_create_ideal(design);
    Step *step = nominal_create_step(spec, &placement, fabric, traffic_add_tenant(fabric->traffic), exact);
    traffic_settle(fabric->traffic);
    const StepTime time = step_price(step);
    const Variation variation =
        step_sample_variation(step, random_stream(design->links->seed, "variation", spec->name));
    step_set_variation(step, variation);
    const Nominal nominal = {gpus,      step_price(step).actual_s, time.checkpoint_s, step_compute_s(step),
                             variation, step_split(step)};
    traffic_abandon(fabric->traffic);
    step_destroy(step);
    fabric_destroy(fabric);
    placement_destroy(&placement);
    roster_destroy(&roster);
    return nominal;
}

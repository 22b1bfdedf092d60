#include "models/jobs/training/nominal.h"

#include "models/jobs/job_size.h"

#include <string.h>

#define WORTH_SPREADING 1.01 /* which leaves fewer whole domains to other jobs */

static PlacedJob placed_on(const JobSpec *spec, const GpuList *ranks, Fabric *fabric, TenantId tenant) {
    return (PlacedJob){.training = spec->work,
                       .replicas = training_replicas(spec->work, (uint32_t)ranks->count),
                       .ranks = ranks->items,
                       .fabric = fabric,
                       .tenant = tenant,
                       .stores = spec->checkpoint.priced};
}

Step *nominal_create_step(const JobSpec *spec, const GpuList *ranks, Fabric *fabric, TenantId tenant, bool exact) {
    return step_create(placed_on(spec, ranks, fabric, tenant), fabric->links->conditions, exact);
}

/* New segments lie wherever there is room, so its rings cross more spines and pods than they would in a new layout. */
bool nominal_resizes(const JobSpec *spec, const Fabric *design) {
    const FabricSpec *fabric = &design->wiring.spec;
    return spec->segment && spec->request.most_gpus >= FEWEST_RESIZED_GPUS && fabric->routing == ROUTING_ADAPTIVE &&
           fabric->oversubscription <= 1 && fabric->pod_oversubscription <= 1 && fabric->pod_distance_m == 0 &&
           design->wiring.buildings <= 1;
}

void nominal_follow_placement(Step **step, const JobSpec *spec, const Placement *placement, PlacementOutcome outcome,
                              Fabric *fabric, TenantId tenant, bool exact) {
    PlacedJob job = placed_on(spec, &placement->ranks, fabric, tenant);
    const uint32_t kept_replicas = placement->kept / training_cell_gpus(spec->work);
    if (*step && (outcome == PLACEMENT_MENDED ||
                  (outcome == PLACEMENT_RESIZED && step_resize(*step, job.ranks, job.replicas, kept_replicas)))) {
        step_move_ranks(*step, placement->moved_ranks.items, placement->moved_ranks.count);
        return;
    }
    step_destroy(*step);
    job.most_replicas = placement->request.resizes ? training_replicas(spec->work, spec->request.most_gpus) : 0;
    *step = step_create(job, fabric->links->conditions, exact);
}

/* A step that has a fabric to itself. */
typedef struct {
    Fabric *fabric;
    Step *step;
} Alone;

/* Takes over `fabric`. */
static Alone alone_create(const JobSpec *spec, const GpuList *ranks, Fabric *fabric, bool exact) {
    Step *step = nominal_create_step(spec, ranks, fabric, traffic_add_tenant(fabric->traffic), exact);
    traffic_settle(fabric->traffic);
    return (Alone){.fabric = fabric, .step = step};
}

static void alone_destroy(Alone alone) {
    traffic_abandon(alone.fabric->traffic);
    step_destroy(alone.step);
    fabric_destroy(alone.fabric);
}

static double price_uncapped_s(Step *step, const Pool *pool, const GpuList *ranks) {
    for (uint32_t rank = 0; rank < ranks->count; rank++) {
        const double clock = pool->clocks.gpus[ranks->items[rank].index].configured;
        if (clock < 1)
            step_set_speed(step, rank, 1 / clock);
    }
    return step_price(step).uncapped_s;
}

static double price_slow_site_s(Alone alone) {
    alone.fabric->tuning.site = SITE_SLOW;
    step_retune(alone.step);
    const double step_s = step_price(alone.step).actual_s;
    alone.fabric->tuning.site = SITE_USUAL;
    step_retune(alone.step);
    return step_s;
}

Nominal nominal_of_step(Step *step, const Pool *pool, const GpuList *ranks, Variation variation) {
    step_set_variation(step, variation);
    const StepTime time = step_price(step);
    Nominal nominal = {.gpus = (uint32_t)ranks->count,
                       .step_s = time.actual_s,
                       .routed_s = time.actual_s,
                       .recabling_s = time.actual_s,
                       .slow_site_s = NAN,
                       .write_s = time.checkpoint_s,
                       .compute_s = step_compute_s(step),
                       .variation = variation,
                       .split = step_split(step)};
    nominal.uncapped_s = price_uncapped_s(step, pool, ranks);
    return nominal;
}

static Nominal price_on(const JobSpec *spec, const Fabric *design, const GpuList *ranks, bool exact) {
    const Alone sprayed = alone_create(spec, ranks, fabric_create_collision_free(design), exact);
    step_price(sprayed.step);
    const Variation variation =
        step_sample_variation(sprayed.step, random_stream(design->links->seed, "variation", spec->name));
    Nominal nominal = nominal_of_step(sprayed.step, spec->pool, ranks, variation);
    if (nominal.gpus == spec->gpus)
        nominal.slow_site_s = price_slow_site_s(sprayed);
    alone_destroy(sprayed);
    if (design->wiring.spec.routing == ROUTING_ECMP) {
        const Alone routed = alone_create(spec, ranks, fabric_create_ideal(design), exact);
        step_set_variation(routed.step, nominal.variation);
        const StepTime time = step_price(routed.step);
        nominal.routed_s = time.actual_s;
        nominal.write_s = time.checkpoint_s;
        alone_destroy(routed);
    }
    nominal.recabling_s = nominal.routed_s;
    if (design->recabling_share > 0 && design->recabling_share < 1) {
        const Alone narrowed = alone_create(spec, ranks, fabric_create_recabling(design), exact);
        step_set_variation(narrowed.step, nominal.variation);
        nominal.recabling_s = step_price(narrowed.step).actual_s;
        alone_destroy(narrowed);
    }
    return nominal;
}

static bool are_same(const GpuList *a, const GpuList *b) {
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

size_t nominal_placements(const JobSpec *spec, const Fabric *design, uint32_t gpus,
                          GpuList placements[MOST_NOMINAL_PLACEMENTS]) {
    static const Gathering ways[] = {GATHER_EVENLY, GATHER_BY_STAGE};
    Request request = spec->request;
    request.least_gpus = request.most_gpus = gpus;
    Roster roster = job_size_healthy_roster(design, request);
    Placement filled = placement_create(request, 0, &roster);
    REQUIRE(placement_complete(&filled) == PLACEMENT_NEW);
    size_t count = 1;
    placements[0] = (GpuList){
        .items = memory_copy(filled.ranks.items, gpus, sizeof *filled.ranks.items), .count = gpus, .capacity = gpus};
    for (size_t i = 0; i < COUNT_OF(ways) && !spec->segment; i++) {
        const GpuList ranks = placement_gathered(&filled, ways[i]);
        if (ranks.count != gpus || are_same(&ranks, &placements[0]) || are_same(&ranks, &placements[count - 1]))
            free(ranks.items);
        else
            placements[count++] = ranks;
    }
    placement_destroy(&filled);
    roster_destroy(&roster);
    return count;
}

/* A job without a segment fills the domains in order, unless spreading out is notably faster. */
Nominal nominal_price(const JobSpec *spec, const Fabric *design, uint32_t gpus, bool exact) {
    GpuList placements[MOST_NOMINAL_PLACEMENTS];
    const size_t count = nominal_placements(spec, design, gpus, placements);
    Nominal best = price_on(spec, design, &placements[0], exact);
    for (size_t i = 1; i < count; i++)
        if (nominal_tokens_per_s_on(spec, design, best.variation, &placements[i]) >
            WORTH_SPREADING * nominal_tokens_per_s(spec, &best))
            best = price_on(spec, design, &placements[i], exact);
    for (size_t i = 0; i < count; i++)
        free(placements[i].items);
    return best;
}

StepRoutes *nominal_routes(const JobSpec *spec, const Fabric *design, const GpuList *ranks) {
    const Alone alone = alone_create(spec, ranks, fabric_create_ideal(design), false);
    step_price(alone.step);
    StepRoutes *routes = step_routes_take(alone.step);
    alone_destroy(alone);
    return routes;
}

static double step_tokens(const JobSpec *spec, size_t gpus) {
    return training_step_tokens(spec->work, training_replicas(spec->work, (uint32_t)gpus));
}

double nominal_tokens_per_s(const JobSpec *spec, const Nominal *nominal) {
    return step_tokens(spec, nominal->gpus) / nominal->step_s;
}

double nominal_tokens_per_s_on(const JobSpec *spec, const Fabric *design, Variation variation, const GpuList *ranks) {
    const Alone alone = alone_create(spec, ranks, fabric_create_collision_free(design), false);
    step_set_variation(alone.step, variation);
    const double step_s = step_price(alone.step).actual_s;
    alone_destroy(alone);
    return step_tokens(spec, ranks->count) / step_s;
}

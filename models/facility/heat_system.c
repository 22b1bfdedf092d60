/* The equations of heat: their constants, from the classes as they are now, and the rates that they give. */
#include "models/facility/heat_system.h"

#include "sim/base/extremes.h"

#include <string.h>

/* Half of the racks' coolant is on each side, and that of the CDUs on the supply side. */
static double return_j_k(const LoopClass *class) {
    const Zone *zone = class->zone;
    return zone->loop.heat_j_m3_k * class->racks * zone->pool->platform->coolant_m3 / 2;
}

static double supply_j_k(const LoopClass *class) {
    const Zone *zone = class->zone;
    return return_j_k(class) + zone->loop.heat_j_m3_k * zone->loop.setup.cdu->volume_m3 * class->cdus;
}

double heat_loop_j_k(const LoopClass *class) {
    return supply_j_k(class) + return_j_k(class) + class->racks * zone_rack_gpus(class->zone) * class->zone->gpu_j_k;
}

double heat_plate_w_k(const Zone *zone, double flow_share) {
    return zone->liquid ? cdu_plate_w_k(&zone->loop, flow_share)
                        : flow_share * zone->gpu.limit_w / zone->gpu.envelope->air_rise_k;
}

double heat_stored_j(const Heat *heat) {
    double stored_j = 0;
    for (const Plant *plant = heat->plants; plant < heat->plants + heat->halls; plant++)
        for (size_t node = 0; node < PLANT_NODES; node++)
            stored_j += plant->nodes_c[node] * plant->design->node_j_k[node];
    LIST_EACH (entry, heat->classes) {
        const LoopClass *class = *entry;
        if (class->zone->liquid)
            stored_j += class->loops * (class->supply_c * supply_j_k(class) + class->return_c * return_j_k(class));
        LIST_EACH (cohort, class->cohorts)
            stored_j += cohort->count * cohort->junction_c * class->zone->gpu_j_k;
    }
    return stored_j;
}

double heat_storing_w(const Heat *heat, const double *rates) {
    double storing_w = 0;
    for (size_t hall = 0; hall < heat->halls; hall++, rates += HALL_SIZE)
        for (size_t node = 0; node < PLANT_NODES; node++)
            storing_w += rates[node] * heat->plants[hall].design->node_j_k[node];
    LIST_EACH (coolant, heat->system.coolants) {
        const LoopClass *class = coolant->class;
        storing_w += class->loops * (rates[LOOP_SUPPLY] * supply_j_k(class) + rates[LOOP_RETURN] * return_j_k(class));
        rates += LOOP_SIZE;
    }
    LIST_EACH (class, heat->classes)
        LIST_EACH (cohort, (*class)->cohorts)
            storing_w += cohort->count * cohort->rate_k_s * (*class)->zone->gpu_j_k;
    return storing_w;
}

/* The lump that a cohort joins: the last one, if that is like it, and otherwise a new one. */
static Lump *lump_for(Heat *heat, const Zone *zone, size_t inlet, const Cohort *cohort) {
    HeatSystem *system = &heat->system;
    Lump *last = system->lumps.count ? &system->lumps.items[system->lumps.count - 1] : NULL;
    if (last && last->inlet == inlet && last->zone == zone && last->plate_w_k == cohort->plate_w_k && !heat->exact)
        return last;
    LIST_PUSH(system->lumps, (Lump){.zone = zone,
                                    .first = system->members.count,
                                    .inlet = inlet,
                                    .sink = zone->liquid ? inlet - LOOP_SUPPLY + LOOP_RETURN : inlet,
                                    .plate_w_k = cohort->plate_w_k,
                                    .per_j = 1 / zone->gpu_j_k});
    return &system->lumps.items[system->lumps.count - 1];
}

/* `plate_w_k` is that of its best cold plate. */
static void add_coolant(HeatSystem *system, LoopClass *class, double plate_w_k) {
    const double gpus_w_k = plate_w_k * class->racks * zone_rack_gpus(class->zone);
    LIST_PUSH(system->coolants, (CoolantLoop){.class = class,
                                              .hall = class->zone->hall,
                                              .loops = class->loops,
                                              .supply_per_j = 1 / supply_j_k(class),
                                              .return_per_j = 1 / (return_j_k(class) * class->loops)});
    system->quickness = greatest_of(system->quickness, (2 * class->hydraulics.flow_w_k + gpus_w_k) / return_j_k(class));
}

static void add_class(Heat *heat, LoopClass *class) {
    HeatSystem *system = &heat->system;
    const Zone *zone = class->zone;
    const size_t inlet = zone->liquid ? heat_first_coolant(heat) + system->coolants.count * LOOP_SIZE + LOOP_SUPPLY
                                      : (size_t)zone->hall * HALL_SIZE + NODE_AIR;
    double plate_w_k = 0;
    LIST_EACH (cohort, class->cohorts) {
        plate_w_k = greatest_of(plate_w_k, cohort->plate_w_k);
        if (!cohort->count) {
            cohort->rate_k_s = 0;
            continue;
        }
        lump_for(heat, zone, inlet, cohort)->end = system->members.count + 1;
        LIST_PUSH(system->members, (LumpMember){.cohort = cohort});
        system->is_restrained |= cohort->throttle < FULL_LEVEL || cohort->key.state == GPU_OVERHEATED;
    }
    system->quickness = greatest_of(system->quickness, plate_w_k / zone->gpu_j_k);
    if (zone->liquid)
        add_coolant(system, class, plate_w_k);
}

/* Sums up the lump's members. Returns their mean junction. */
static double weigh_lump(const HeatSystem *system, Lump *lump) {
    double gpus = 0, power_w = 0, sum_c = 0, hottest_c = -INFINITY;
    for (size_t at = lump->first; at < lump->end; at++) {
        const Cohort *cohort = system->members.items[at].cohort;
        gpus += cohort->count;
        power_w += cohort->count * cohort->gpu_w;
        sum_c += cohort->count * cohort->junction_c;
        hottest_c = greatest_of(hottest_c, cohort->junction_c);
    }
    lump->gpus = gpus;
    lump->gpu_w = power_w / gpus;
    lump->hottest_c = hottest_c;
    return sum_c / gpus;
}

static void gather_state(Heat *heat) {
    HeatSystem *system = &heat->system;
    system->size = heat_first_coolant(heat) + system->coolants.count * LOOP_SIZE + system->lumps.count;
    if (system->size > system->capacity || !system->work) {
        free(system->work);
        system->capacity = 2 * system->size;
        system->work = NEW(double, VECTORS * system->capacity);
    }
    double *state = heat_vector(heat, STATE);
    for (size_t hall = 0; hall < heat->halls; hall++, state += HALL_SIZE)
        memcpy(state, heat->plants[hall].nodes_c, sizeof heat->plants[hall].nodes_c);
    LIST_EACH (coolant, system->coolants) {
        *state++ = coolant->class->supply_c;
        *state++ = coolant->class->return_c;
    }
    LIST_EACH (lump, system->lumps)
        *state++ = weigh_lump(system, lump);
}

/* Air-cooled GPUs pull on their hall's air. That is the quickest of its modes where most of them have retired. */
static double hall_quickness(const Heat *heat, size_t hall) {
    const PlantDesign *design = heat->plants[hall].design;
    double gpus_w_k = 0;
    LIST_EACH (lump, heat->system.lumps)
        gpus_w_k += lump->inlet == hall * HALL_SIZE + NODE_AIR ? lump->gpus * lump->plate_w_k : 0;
    return greatest_of(design->quickness, gpus_w_k / design->node_j_k[NODE_AIR]);
}

void heat_arrange(Heat *heat) {
    HeatSystem *system = &heat->system;
    system->coolants.count = system->lumps.count = system->members.count = 0;
    system->is_restrained = false;
    system->quickness = 0;
    LIST_EACH (class, heat->classes)
        add_class(heat, *class);
    gather_state(heat);
    for (size_t hall = 0; hall < heat->halls; hall++)
        system->quickness = greatest_of(system->quickness, hall_quickness(heat, hall));
}

void heat_system_destroy(HeatSystem *system) {
    free(system->coolants.items);
    free(system->lumps.items);
    free(system->members.items);
    free(system->work);
}

/* The valve passes what holds the supply at its set temperature, as far as it opens. */
static double exchanged_w(const LoopClass *class, const Plant *plant, double return_c, double water_c) {
    const Hydraulics *hydraulics = &class->hydraulics;
    const double most_w = plant->powered ? hydraulics->exchanger_w_k * (return_c - water_c) : 0;
    const double wanted_w = hydraulics->flow_w_k * (return_c - plant_supply_c(plant));
    const double passed_w = wanted_w < most_w ? wanted_w : most_w;
    if (hydraulics->stuck)
        return most_w;
    return passed_w > 0 ? passed_w : 0;
}

/* `own_rates` comes with the watts that enter the return. `water_w` gains what the loops pass on. */
static void derive_coolant(const Heat *heat, const CoolantLoop *coolant, const double *own_c, double water_c,
                           double *own_rates, double *water_w) {
    const LoopClass *class = coolant->class;
    const double carried_w = class->hydraulics.flow_w_k * (own_c[LOOP_RETURN] - own_c[LOOP_SUPPLY]);
    const double passed_w = exchanged_w(class, &heat->plants[coolant->hall], own_c[LOOP_RETURN], water_c);
    own_rates[LOOP_RETURN] = (own_rates[LOOP_RETURN] - carried_w * coolant->loops) * coolant->return_per_j;
    own_rates[LOOP_SUPPLY] = (carried_w - passed_w) * coolant->supply_per_j;
    *water_w += passed_w * coolant->loops;
}

static void derive_hall(const Plant *plant, double outside_c, const double *nodes_c, double *rates) {
    const PlantDesign *design = plant->design;
    const double air_heat_w = rates[NODE_AIR];
    const double flow_w_k = plant->powered ? design->flow_w_k : 0;
    const PlantDuty duty = plant_duty(plant, nodes_c, outside_c, air_heat_w);
    rates[NODE_RETURN] = flow_w_k * (nodes_c[NODE_SUPPLY] - nodes_c[NODE_RETURN]) + rates[SUM_WATER];
    rates[NODE_COOLED] = flow_w_k * (nodes_c[NODE_RETURN] - nodes_c[NODE_COOLED]) - duty.cooled_w;
    rates[NODE_SUPPLY] = flow_w_k * (nodes_c[NODE_COOLED] - nodes_c[NODE_SUPPLY]) - duty.chilled_w;
    rates[NODE_AIR] = air_heat_w - duty.air_w - duty.leaked_w;
    for (size_t node = 0; node < PLANT_NODES; node++)
        rates[node] /= design->node_j_k[node];
    rates[SUM_DRAW] = duty.draw_w;
    rates[SUM_CHILLER] = duty.chiller_draw_w;
    rates[SUM_REJECTED] = duty.cooled_w + duty.chilled_w + duty.air_w + duty.leaked_w + duty.draw_w;
}

/* Heat flows from the junctions outwards. Until a node's turn comes, its rate holds the watts that enter it. */
void heat_derive(const Heat *heat, const double *restrict state, double *restrict rates) {
    const HeatSystem *system = &heat->system;
    const CoolantLoop *coolants = system->coolants.items;
    const size_t first_coolant = heat_first_coolant(heat), first_lump = heat_first_lump(heat);
    for (size_t hall = 0; hall < heat->halls; hall++) {
        rates[hall * HALL_SIZE + SUM_WATER] = heat->plants[hall].water_load_w;
        rates[hall * HALL_SIZE + NODE_AIR] = heat->plants[hall].air_load_w;
    }
    for (size_t i = 0; i < system->coolants.count; i++)
        rates[first_coolant + i * LOOP_SIZE + LOOP_RETURN] = coolants[i].class->host_heat_w;
    for (size_t i = 0; i < system->lumps.count; i++) {
        const Lump *lump = &system->lumps.items[i];
        const double shed_w = lump->plate_w_k * (state[first_lump + i] - state[lump->inlet]);
        rates[first_lump + i] = (lump->gpu_w - shed_w) * lump->per_j;
        rates[lump->sink] += shed_w * lump->gpus;
    }
    for (size_t i = 0; i < system->coolants.count; i++) {
        const size_t own = first_coolant + i * LOOP_SIZE, hall = coolants[i].hall * HALL_SIZE;
        derive_coolant(heat, &coolants[i], &state[own], state[hall + NODE_SUPPLY], &rates[own],
                       &rates[hall + SUM_WATER]);
    }
    for (size_t hall = 0; hall < heat->halls; hall++)
        derive_hall(&heat->plants[hall], heat->outside_c, state + hall * HALL_SIZE, rates + hall * HALL_SIZE);
}

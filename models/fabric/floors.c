#include "models/fabric/floors.h"

#include <math.h>

#define ROUNDING 1e-9

static uint32_t hall_of_slot(const Pool *pool, const Wiring *wiring, uint32_t slot) {
    if (!wiring->racks)
        return 0;
    slot = smaller(slot, wiring->racks - 1);
    return pool->rack_halls.items[wiring->rack_in_slot ? wiring->rack_in_slot[slot] : slot];
}

/* NULL if the hall has none yet. */
static Floor *floor_in(const Floors *floors, uint32_t hall) {
    for (size_t index = floors->all.count; index-- > 0;)
        if (floors->all.items[index].hall == hall)
            return &floors->all.items[index];
    return NULL;
}

static Floor *add_floor(Floors *floors, const Cluster *cluster, uint32_t hall) {
    Floor floor = {.hall = hall, .building = floors->buildings};
    LIST_EACH (other, floors->all)
        if (text_equal(cluster->halls.items[other->hall].building, cluster->halls.items[hall].building))
            floor.building = other->building;
    floors->buildings += floor.building == floors->buildings;
    LIST_PUSH(floors->all, floor);
    return &floors->all.items[floors->all.count - 1];
}

/* A fabric that ignores the walls takes all of a building for its first hall. */
static uint32_t floor_hall(const Cluster *cluster, const Wiring *wiring, uint32_t hall) {
    uint32_t first = 0;
    while (wiring->spec.crosses_walls &&
           !text_equal(cluster->halls.items[first].building, cluster->halls.items[hall].building))
        first++;
    return wiring->spec.crosses_walls ? first : hall;
}

Floors floors_find(const Cluster *cluster, const Pool *pool, const Wiring *wiring, uint32_t racks) {
    Floors floors = {0};
    for (uint32_t slot = 0; slot < smaller(racks, larger(1, wiring->racks)); slot++) {
        const uint32_t hall = floor_hall(cluster, wiring, hall_of_slot(pool, wiring, slot));
        Floor *floor = floor_in(&floors, hall);
        floor = floor ? floor : add_floor(&floors, cluster, hall);
        floor->racks += slot + 1 < wiring->racks ? 1 : racks - slot;
    }
    return floors;
}

/* The leaves that serve the same trays, one for each rail, make a row. */
typedef struct {
    uint32_t floor, place; /* its place among the rows of that floor */
} Row;

/* A floor's rows are numbered as its racks come, so a row keeps its number when the site grows. */
static Row *attach_gpus(const Cluster *cluster, const Pool *pool, const Floors *floors, Wiring *wiring) {
    Topology *topology = &wiring->topology;
    Row *rows = NEW(Row, wiring->leaves / wiring->rails);
    struct {
        uint32_t trays, row;
    } *filled = memory_new(floors->all.count, sizeof *filled);
    uint32_t row_count = 0;
    for (uint32_t tray = 0; tray < topology->positions / wiring->rails; tray++) {
        const uint32_t hall = floor_hall(cluster, wiring, hall_of_slot(pool, wiring, tray / wiring->rack_trays));
        const uint32_t floor = (uint32_t)(floor_in(floors, hall) - floors->all.items);
        const uint32_t port = filled[floor].trays % wiring->trays_per_leaf;
        if (port == 0) {
            rows[row_count] = (Row){.floor = floor, .place = filled[floor].trays / wiring->trays_per_leaf};
            filled[floor].row = row_count++;
        }
        filled[floor].trays++;
        for (uint32_t rail = 0; rail < wiring->rails; rail++) {
            topology->leaf_of_gpu[tray * wiring->rails + rail] = filled[floor].row * wiring->rails + rail;
            topology->port_of_gpu[tray * wiring->rails + rail] = port;
        }
    }
    free(filled);
    return rows;
}

/* Pods are filled rail by rail, so that a rail's traffic stays below the cores where it can. Pods with few uplinks are
 * filled rack by rack, so that a job can keep most of its traffic in one. */
static uint32_t leaf_order(const Wiring *wiring, uint32_t rows, uint32_t place, uint32_t rail) {
    return wiring->spec.pod_oversubscription > 1 ? place * wiring->rails + rail : rail * rows + place;
}

static void form_pods(const Floors *floors, const Row *rows, Wiring *wiring) {
    Topology *topology = &wiring->topology;
    const uint32_t each = wiring->spec.pod_leaves, rails = wiring->rails;
    REQUIRE(floors->all.items);
    uint32_t *first_pods = NEW(uint32_t, floors->all.count + 1);
    for (size_t floor = 0; floor < floors->all.count; floor++)
        first_pods[floor + 1] = first_pods[floor] + divide_up(floor_leaves(&floors->all.items[floor], wiring), each);
    for (uint32_t leaf = 0; leaf < wiring->leaves; leaf++) {
        const Row row = rows[leaf / rails];
        const Floor *floor = &floors->all.items[row.floor];
        const bool one_pod = wiring->spec.tiers == 2;
        const uint32_t order = one_pod
                                   ? leaf_order(wiring, wiring->leaves / rails, leaf / rails, leaf % rails)
                                   : leaf_order(wiring, floor_leaves(floor, wiring) / rails, row.place, leaf % rails);
        topology->pod_of_leaf[leaf] = one_pod ? 0 : first_pods[row.floor] + order / each;
        topology->place_in_pod[leaf] = order % each;
        topology->building_of_pod[topology->pod_of_leaf[leaf]] = floor->building;
    }
    free(first_pods);
}

/* What a building can send to all the others, if they can take it. */
static double outward_Bps(const Floors *floors, const Wiring *wiring, uint32_t building) {
    const FabricSpec *spec = &wiring->spec;
    double gpus = 0;
    LIST_EACH (floor, floors->all)
        gpus += floor->building == building ? (double)floor->racks * wiring->rack_trays * wiring->rails : 0;
    if (spec->campus.bandwidth_Bps > 0)
        return spec->campus.bandwidth_Bps;
    return gpus * spec->gpu_bandwidth_Bps /
           (spec->oversubscription * spec->pod_oversubscription * spec->campus.oversubscription);
}

/* A building shares that evenly between the others, and a pair gets what the smaller of the two has for it. */
static void join_buildings(Arena *arena, const Floors *floors, Wiring *wiring) {
    const uint32_t buildings = wiring->buildings, routes = wiring->spec.campus.routes, planes = wiring->spec.planes;
    Fibre *fibre = wiring->topology.fibres =
        arena_adopt(arena, NEW(Fibre, (size_t)routes * buildings * (buildings - 1) / 2));
    wiring->fibres = wiring->fibre_links = 0;
    for (uint32_t second = 1; second < buildings; second++)
        for (uint32_t first = 0; first < second; first++) {
            const double route_Bps = fmin(outward_Bps(floors, wiring, first), outward_Bps(floors, wiring, second)) /
                                     (buildings - 1) / routes;
            const uint32_t links = planes * (uint32_t)ceil(route_Bps / wiring->port_Bps / planes * (1 - ROUNDING));
            for (uint32_t route = 0; route < routes; route++)
                *fibre++ = (Fibre){.buildings = {first, second}, .links = links, .link_Bps = route_Bps / links};
            wiring->fibres += routes;
            wiring->fibre_links = larger(wiring->fibre_links, links);
        }
}

void floors_lay_out(Arena *arena, const Cluster *cluster, const Pool *pool, Wiring *wiring) {
    const Floors floors = floors_find(cluster, pool, wiring, wiring->spec.built_for_racks);
    const uint32_t positions = wiring->spec.built_for_racks * wiring->rack_trays * wiring->rails;
    wiring->topology = (Topology){.positions = positions,
                                  .leaf_of_gpu = arena_adopt(arena, NEW(uint32_t, positions)),
                                  .port_of_gpu = arena_adopt(arena, NEW(uint32_t, positions)),
                                  .pod_of_leaf = arena_adopt(arena, NEW(uint32_t, wiring->leaves)),
                                  .place_in_pod = arena_adopt(arena, NEW(uint32_t, wiring->leaves)),
                                  .building_of_pod = arena_adopt(arena, NEW(uint32_t, wiring->pods))};
    Row *rows = attach_gpus(cluster, pool, &floors, wiring);
    topology_list_gpus(arena, &wiring->topology, wiring->leaves);
    form_pods(&floors, rows, wiring);
    join_buildings(arena, &floors, wiring);
    free(rows);
    free(floors.all.items);
}

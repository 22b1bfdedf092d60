/* From the conditions of parts to the capacities of links. A change recomputes only the links that it touches. */
#include "models/fabric/links.h"
#include "sim/base/extremes.h"
#include "sim/base/integers.h"

static double health(const Links *links, PartKind kind, uint32_t index) {
    return conditions_carried_share(links->conditions, kind, index);
}

static double switch_health(const Links *links, PartKind kind, uint32_t plane, uint32_t number) {
    return least_of(health(links, PART_PLANE, plane),
                    health(links, kind, parts_child(links->pool, kind, plane, number)));
}

double links_port_health(const Links *links, GpuId gpu, uint32_t plane) {
    const Wiring *wiring = links->wiring;
    const double built =
        wiring->topology.port_shares
            ? wiring->topology.port_shares[plane * wiring->topology.positions + wiring_gpu_position(wiring, gpu)]
            : 1;
    return built * least_of(health(links, PART_PORT, parts_child(links->pool, PART_PORT, gpu.index, plane)),
                            switch_health(links, PART_LEAF, plane, wiring_leaf_of(links->wiring, gpu)));
}

double links_uplink_health(const Links *links, uint32_t plane, uint32_t leaf, uint32_t uplink) {
    const Wiring *wiring = links->wiring;
    return topology_share(wiring->topology.uplink_shares, wiring_uplink_number(wiring, plane, leaf, uplink)) *
           least_of(health(links, PART_UPLINK, parts_uplink(links->pool, plane, leaf, uplink)),
                    least_of(switch_health(links, PART_LEAF, plane, leaf),
                             switch_health(links, PART_SPINE, plane, wiring_spine_of(wiring, leaf, uplink))));
}

double links_spine_uplink_health(const Links *links, uint32_t plane, uint32_t spine, uint32_t uplink) {
    const Wiring *wiring = links->wiring;
    const uint32_t number = (plane * wiring->pods * wiring->pod_spines + spine) * wiring->spine_uplinks + uplink;
    return topology_share(wiring->topology.spine_uplink_shares, number) *
           least_of(health(links, PART_SPINE_UPLINK, parts_spine_uplink(links->pool, plane, spine, uplink)),
                    least_of(switch_health(links, PART_SPINE, plane, spine),
                             switch_health(links, PART_CORE, plane, wiring_core_of(wiring, spine, uplink))));
}

static void find_port_healths(const Links *links, GpuId gpu, double *healths) {
    const Wiring *wiring = links->wiring;
    const uint32_t planes = wiring->spec.planes, position = wiring_gpu_position(wiring, gpu);
    const double *leaves = links->leaf_health + wiring_leaf_of(wiring, gpu) * planes;
    conditions_carried_shares(links->conditions, PART_PORT, parts_child(links->pool, PART_PORT, gpu.index, 0), planes,
                              healths);
    for (uint32_t plane = 0; plane < planes; plane++)
        healths[plane] = topology_share(wiring->topology.port_shares, plane * wiring->topology.positions + position) *
                         least_of(healths[plane], leaves[plane]);
}

void links_port_healths(const Links *links, GpuId gpu, double *healths) {
    if (links_is_damaged(links, LINK_NIC, gpu.index)) {
        find_port_healths(links, gpu, healths);
        return;
    }
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        healths[plane] = 1;
}

void links_uplink_healths(const Links *links, uint32_t plane, uint32_t leaf, double *healths) {
    const Wiring *wiring = links->wiring;
    const uint32_t spines = wiring->pod_spines, first = wiring_uplink_number(wiring, plane, leaf, 0);
    const double own = switch_health(links, PART_LEAF, plane, leaf);
    if (!wiring->leaf_uplinks)
        return;
    double *above = NEW(double, spines);
    conditions_carried_shares(links->conditions, PART_SPINE,
                              parts_child(links->pool, PART_SPINE, plane, wiring_spine_of(wiring, leaf, 0)), spines,
                              above);
    conditions_carried_shares(links->conditions, PART_UPLINK, parts_uplink(links->pool, plane, leaf, 0),
                              wiring->leaf_uplinks, healths);
    for (uint32_t uplink = 0, spine = 0; uplink < wiring->leaf_uplinks; uplink++) {
        healths[uplink] = topology_share(wiring->topology.uplink_shares, first + uplink) *
                          least_of(healths[uplink], least_of(own, above[spine]));
        spine = spine + 1 < spines ? spine + 1 : 0;
    }
    free(above);
}

static double sum_of(const double *values, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Two leaves that have each lost less than this still share some paths in every plane. */
#define OF_A_PLANE 0.32

static bool counts_as_damaged(const Wiring *wiring, LinkKind kind, double capacity_Bps) {
    const double planes = wiring->spec.planes;
    if (kind != LINK_LEAF && kind != LINK_POD)
        return kind == LINK_NIC && capacity_Bps != wiring->port_Bps * planes;
    const double uplinks = kind == LINK_LEAF ? wiring->leaf_uplinks : wiring->pod_spines * wiring->spine_uplinks;
    return capacity_Bps < (planes - least_of(LINKS_SLIGHT_LOSS * planes, OF_A_PLANE)) * wiring->port_Bps * uplinks;
}

static void set_capacity(Links *links, LinkKind kind, uint32_t index, double capacity_Bps, Worklist *touched) {
    const LinkId link = links_id(links, kind, index, LINK_UP);
    links->pooled_Bps[link.index / 2] = capacity_Bps;
    links->is_damaged[link.index / 2] = counts_as_damaged(links->wiring, kind, capacity_Bps);
    worklist_add(touched, link.index);
}

/* A GPU's NVLinks go to the switches in turn. */
static void refresh_nvlinks(Links *links, GpuRange gpus, Worklist *touched) {
    const Pool *pool = links->pool;
    const uint32_t count = pool->platform->nvlinks_per_gpu, switches = pool->platform->nvswitches;
    for (GpuId gpu = {.index = gpus.first}; gpu.index < gpus.first + gpus.count; gpu.index++) {
        const uint32_t owner =
            pool->parts[PART_NVSWITCH].parent == PART_TRAY ? pool_tray_of(pool, gpu) : pool_rack_of(pool, gpu);
        double cables = 0;
        for (uint32_t link = 0; link < count; link++)
            cables += least_of(health(links, PART_NVLINK, gpu.index * count + link),
                               health(links, PART_NVSWITCH, owner * switches + link % switches));
        set_capacity(links, LINK_NVLINK, gpu.index, pool->platform->nvlink_Bps * (cables / count), touched);
    }
}

static void refresh_rack(Links *links, uint32_t rack, Worklist *touched) {
    const uint32_t each = links->wiring->nvswitch_uplinks;
    const uint32_t switches = links->pool->platform->nvswitches;
    const uint32_t count = each * switches;
    double cables = 0;
    for (uint32_t uplink = 0; uplink < count; uplink++) {
        const uint32_t tray = rack * switches + uplink / each;
        const uint32_t part = parts_child(links->pool, PART_NVSWITCH_UPLINK, tray, uplink % each);
        cables += least_of(health(links, PART_NVSWITCH_UPLINK, part), health(links, PART_NVSWITCH, tray));
    }
    if (count)
        set_capacity(links, LINK_RACK, rack, links->wiring->rack_nvlink_Bps * (cables / count), touched);
}

static void refresh_nic(Links *links, GpuId gpu, Worklist *touched) {
    double healths[MOST_PLANES];
    find_port_healths(links, gpu, healths);
    set_capacity(links, LINK_NIC, gpu.index, links->wiring->port_Bps * sum_of(healths, links->wiring->spec.planes),
                 touched);
}

static double over_planes_Bps(const Links *links, const double *cables, uint32_t stride) {
    double sum = 0;
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        sum += cables[plane * stride];
    return links->wiring->port_Bps * sum;
}

static bool is_whole(const Links *links, uint32_t plane, uint32_t leaf) {
    const Wiring *wiring = links->wiring;
    return !wiring->topology.uplink_shares && switch_health(links, PART_LEAF, plane, leaf) == 1 &&
           conditions_all_whole(links->conditions, PART_UPLINK, parts_uplink(links->pool, plane, leaf, 0),
                                wiring->leaf_uplinks);
}

static double count_cables(const Links *links, uint32_t plane, uint32_t leaf) {
    double *healths = NEW(double, links->wiring->leaf_uplinks);
    links_uplink_healths(links, plane, leaf, healths);
    const double cables = sum_of(healths, links->wiring->leaf_uplinks);
    free(healths);
    return cables;
}

/* Its GPUs are touched too if the leaf itself changed, or if it has just lost or regained its last uplink. */
static void refresh_leaf(Links *links, uint32_t plane, uint32_t leaf, double count, bool itself, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    double *cables = &links->leaf_cables[plane * wiring->leaves + leaf];
    const bool was_isolated = *cables == 0;
    *cables = count;
    if (itself)
        links->leaf_health[leaf * wiring->spec.planes + plane] = switch_health(links, PART_LEAF, plane, leaf);
    set_capacity(links, LINK_LEAF, leaf, over_planes_Bps(links, links->leaf_cables + leaf, wiring->leaves), touched);
    for (uint32_t port = 0; port < wiring_leaf_gpus(wiring, leaf) && (itself || was_isolated != (*cables == 0)); port++)
        if (wiring_leaf_gpu(wiring, leaf, port) != NO_INDEX)
            refresh_nic(links, (GpuId){.index = wiring_leaf_gpu(wiring, leaf, port)}, touched);
}

/* The health of each core that a pod reaches in one plane. The caller frees it. */
static double *list_core_health(const Links *links, uint32_t plane, uint32_t pod) {
    const uint32_t cores = links->wiring->building_cores;
    double *shares = NEW(double, cores);
    for (uint32_t core = 0; core < cores; core++)
        shares[core] =
            switch_health(links, PART_CORE, plane, links->wiring->topology.building_of_pod[pod] * cores + core);
    return shares;
}

/* Most spines have all their uplinks, and then only the cores matter, which is quicker to see. */
static double count_spine_cables(const Links *links, uint32_t plane, uint32_t spine, const double *core_health) {
    const Wiring *wiring = links->wiring;
    const bool whole = !wiring->topology.spine_uplink_shares && switch_health(links, PART_SPINE, plane, spine) == 1 &&
                       conditions_all_whole(links->conditions, PART_SPINE_UPLINK,
                                            parts_spine_uplink(links->pool, plane, spine, 0), wiring->spine_uplinks);
    uint32_t core = wiring_core_of(wiring, spine, 0) % wiring->building_cores;
    double cables = 0;
    for (uint32_t uplink = 0; uplink < wiring->spine_uplinks; uplink++) {
        cables += whole ? core_health[core] : links_spine_uplink_health(links, plane, spine, uplink);
        core = core + 1 < wiring->building_cores ? core + 1 : 0;
    }
    return cables;
}

/* Counts the uplinks of `count` spines of one pod again. */
static void refresh_spines(Links *links, uint32_t plane, uint32_t first, uint32_t count, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    const uint32_t pod = first / wiring->pod_spines;
    double *spines = links->spine_cables + plane * wiring->pods * wiring->pod_spines;
    if (wiring->spine_uplinks) {
        double *core_health = list_core_health(links, plane, pod);
        for (uint32_t spine = first; spine < first + count; spine++)
            spines[spine] = count_spine_cables(links, plane, spine, core_health);
        free(core_health);
    }
    links->pod_cables[plane * wiring->pods + pod] = sum_of(spines + pod * wiring->pod_spines, wiring->pod_spines);
    set_capacity(links, LINK_POD, pod, over_planes_Bps(links, links->pod_cables + pod, wiring->pods), touched);
}

static void refresh_long_link(const Links *links, uint32_t fibre, uint32_t link) {
    const Wiring *wiring = links->wiring;
    double share = least_of(health(links, PART_FIBRE, fibre),
                            health(links, PART_LONG_LINK, parts_child(links->pool, PART_LONG_LINK, fibre, link)));
    for (uint32_t end = 0; end < COUNT_OF(wiring->topology.fibres[fibre].buildings); end++)
        share = least_of(share, switch_health(links, PART_CORE, link % wiring->spec.planes,
                                              wiring_long_core_of(wiring, fibre, link, end)));
    links->fibres[fibre].link_health[link] = share;
}

/* Adds up the long links of one fibre, and then the fibres of the buildings at its ends. */
static void sum_fibre(Links *links, uint32_t index, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    const Fibre *fibres = wiring->topology.fibres;
    links->fibres[index].rate_Bps =
        sum_of(links->fibres[index].link_health, fibres[index].links) * fibres[index].link_Bps;
    for (uint32_t end = 0; end < COUNT_OF(fibres->buildings); end++) {
        const uint32_t building = fibres[index].buildings[end];
        double sum_Bps = 0;
        for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++)
            if (fibres[fibre].buildings[0] == building || fibres[fibre].buildings[1] == building)
                sum_Bps += links->fibres[fibre].rate_Bps;
        if (sum_Bps != links_capacity_Bps(links, links_id(links, LINK_BUILDING, building, LINK_UP)))
            set_capacity(links, LINK_BUILDING, building, sum_Bps, touched);
    }
}

/* The long links of one plane that end at a core, or at any core for NO_INDEX. */
static void refresh_long_links_at(Links *links, uint32_t plane, uint32_t core, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    for (uint32_t fibre = 0; links->conditions && fibre < wiring->fibres; fibre++) {
        bool changed = false;
        for (uint32_t link = plane; link < wiring->topology.fibres[fibre].links; link += wiring->spec.planes)
            if (core == NO_INDEX || wiring_long_core_of(wiring, fibre, link, 0) == core ||
                wiring_long_core_of(wiring, fibre, link, 1) == core) {
                refresh_long_link(links, fibre, link);
                changed = true;
            }
        if (changed)
            sum_fibre(links, fibre, touched);
    }
}

/* Plane, spine or core: whatever hangs from it in that plane. */
static void follow_switch(Links *links, PartKind kind, uint32_t plane, uint32_t number, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    if (kind == PART_SPINE)
        refresh_spines(links, plane, number, 1, touched);
    else
        refresh_long_links_at(links, plane, kind == PART_CORE ? number : NO_INDEX, touched);
    for (uint32_t pod = 0; pod < wiring->pods && kind != PART_SPINE; pod++)
        if (kind == PART_PLANE || wiring->topology.building_of_pod[pod] == number / wiring->building_cores)
            refresh_spines(links, plane, pod * wiring->pod_spines, wiring->pod_spines, touched);
    uint32_t model = NO_INDEX; /* whole leaves of one pod are alike */
    for (uint32_t leaf = 0; leaf < wiring->leaves && kind != PART_CORE; leaf++) {
        if (kind == PART_SPINE && wiring_pod_of(wiring, leaf) != number / wiring->pod_spines)
            continue;
        const bool whole = is_whole(links, plane, leaf);
        const bool alike = whole && model != NO_INDEX && wiring_pod_of(wiring, model) == wiring_pod_of(wiring, leaf);
        refresh_leaf(links, plane, leaf,
                     alike ? links->leaf_cables[plane * wiring->leaves + model] : count_cables(links, plane, leaf),
                     kind == PART_PLANE, touched);
        model = whole ? leaf : model;
    }
}

/* A switch or an uplink that the present wiring lacks carries nothing. */
static void follow_part(Links *links, PartKind kind, uint32_t index, Worklist *touched) {
    const PartFamily *parts = links->pool->parts, *family = &parts[kind];
    const uint32_t parent = index / family->per_parent;
    const uint32_t number = index % family->per_parent;
    if (part_is_in_plane(kind) && !parts_wired(links->pool, links->wiring, kind, index))
        return;
    switch (kind) {
    case PART_NVLINK:
        refresh_nvlinks(links, (GpuRange){.first = parent, .count = 1}, touched);
        break;
    case PART_NVSWITCH:
        refresh_nvlinks(links, pool_gpus_in(links->pool, family->parent, parent), touched);
        refresh_rack(links, parent, touched);
        break;
    case PART_NVSWITCH_UPLINK:
        refresh_rack(links, parent / parts[PART_NVSWITCH].per_parent, touched);
        break;
    case PART_PORT:
        refresh_nic(links, (GpuId){.index = parent}, touched);
        break;
    case PART_LEAF:
        refresh_leaf(links, parent, number, count_cables(links, parent, number), true, touched);
        break;
    case PART_UPLINK: {
        const uint32_t plane = parent / parts[PART_LEAF].per_parent;
        const uint32_t leaf = parent % parts[PART_LEAF].per_parent;
        refresh_leaf(links, plane, leaf, count_cables(links, plane, leaf), false, touched);
        break;
    }
    case PART_SPINE_UPLINK:
        refresh_spines(links, parent / parts[PART_SPINE].per_parent, parent % parts[PART_SPINE].per_parent, 1, touched);
        break;
    case PART_FIBRE:
        for (uint32_t link = 0; link < links->wiring->topology.fibres[index].links; link++)
            refresh_long_link(links, index, link);
        sum_fibre(links, index, touched);
        break;
    case PART_LONG_LINK:
        refresh_long_link(links, parent, number);
        sum_fibre(links, parent, touched);
        break;
    case PART_PLANE:
        follow_switch(links, PART_PLANE, number, 0, touched);
        break;
    case PART_SPINE:
    case PART_CORE:
        follow_switch(links, kind, parent, number, touched);
        break;
    default:
        break;
    }
}

void links_follow(Links *links, const HealthChange *change, Worklist *touched) {
    if (part_is_scale_out(change->kind))
        links->damaged = links->damaged + (change->before == 1) - (change->after == 1);
    follow_part(links, change->kind, change->index, touched);
}

void links_follow_topology(Links *links) {
    const bool irregular = !topology_is_regular(&links->wiring->topology);
    links->damaged = links->damaged + irregular - links->irregular;
    links->irregular = irregular;
    const Conditions *conditions = links->conditions;
    Worklist touched = worklist_create(links->first[LINK_PORT]);
    links->conditions = NULL; /* the pool may not have its parts yet, and the conditions are followed afterwards */
    for (uint32_t fibre = 0; fibre < links->wiring->fibres; fibre++)
        sum_fibre(links, fibre, &touched);
    for (uint32_t plane = 0; irregular && plane < links->wiring->spec.planes; plane++)
        follow_switch(links, PART_PLANE, plane, 0, &touched);
    links->conditions = conditions;
    worklist_destroy(&touched);
}

void links_follow_all(Links *links) {
    Worklist touched = worklist_create(links->first[LINK_PORT]);
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        const uint32_t count = links->pool->parts[kind].count;
        if (!part_is_fabric(kind) || conditions_all_whole(links->conditions, kind, 0, count))
            continue;
        for (uint32_t index = 0; index < count; index++)
            if (health(links, kind, index) < 1)
                follow_part(links, kind, index, &touched);
    }
    worklist_destroy(&touched);
}

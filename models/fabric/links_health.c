/* From the conditions of parts to the capacities of links. A change recomputes only the links that it touches. */
#include "models/fabric/links.h"
#include "sim/base/integers.h"

#include <math.h>

static double health(const Links *links, PartKind kind, uint32_t index) {
    return conditions_carried_share(links->conditions, kind, index);
}

static double switch_health(const Links *links, PartKind kind, uint32_t plane, uint32_t number) {
    return fmin(health(links, PART_PLANE, plane), health(links, kind, parts_child(links->pool, kind, plane, number)));
}

double links_port_health(const Links *links, GpuId gpu, uint32_t plane) {
    const Wiring *wiring = links->wiring;
    const double built =
        wiring->topology.port_shares
            ? wiring->topology.port_shares[plane * wiring->topology.positions + wiring_gpu_position(wiring, gpu)]
            : 1;
    return built * fmin(health(links, PART_PORT, parts_child(links->pool, PART_PORT, gpu.index, plane)),
                        switch_health(links, PART_LEAF, plane, wiring_leaf_of(links->wiring, gpu)));
}

double links_uplink_health(const Links *links, uint32_t plane, uint32_t leaf, uint32_t uplink) {
    const Wiring *wiring = links->wiring;
    return topology_share(wiring->topology.uplink_shares, wiring_uplink_number(wiring, plane, leaf, uplink)) *
           fmin(health(links, PART_UPLINK, parts_uplink(links->pool, plane, leaf, uplink)),
                fmin(switch_health(links, PART_LEAF, plane, leaf),
                     switch_health(links, PART_SPINE, plane, wiring_spine_of(wiring, leaf, uplink))));
}

double links_spine_uplink_health(const Links *links, uint32_t plane, uint32_t spine, uint32_t uplink) {
    const Wiring *wiring = links->wiring;
    const uint32_t number = (plane * wiring->pods * wiring->pod_spines + spine) * wiring->spine_uplinks + uplink;
    return topology_share(wiring->topology.spine_uplink_shares, number) *
           fmin(health(links, PART_SPINE_UPLINK, parts_spine_uplink(links->pool, plane, spine, uplink)),
                fmin(switch_health(links, PART_SPINE, plane, spine),
                     switch_health(links, PART_CORE, plane, wiring_core_of(wiring, spine, uplink))));
}

static void set_capacity(Links *links, LinkKind kind, uint32_t index, double capacity_Bps, Worklist *touched) {
    const LinkId link = links_id(links, kind, index, LINK_UP);
    links->pooled_Bps[link.index / 2] = capacity_Bps;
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
            cables += fmin(health(links, PART_NVLINK, gpu.index * count + link),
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
        cables += fmin(health(links, PART_NVSWITCH_UPLINK, part), health(links, PART_NVSWITCH, tray));
    }
    if (count)
        set_capacity(links, LINK_RACK, rack, links->wiring->rack_nvlink_Bps * (cables / count), touched);
}

static void refresh_nic(Links *links, GpuId gpu, Worklist *touched) {
    double cables = 0;
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        cables += links_port_health(links, gpu, plane);
    set_capacity(links, LINK_NIC, gpu.index, links->wiring->port_Bps * cables, touched);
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
    double cables = 0;
    for (uint32_t uplink = 0; uplink < links->wiring->leaf_uplinks; uplink++)
        cables += links_uplink_health(links, plane, leaf, uplink);
    return cables;
}

/* Its GPUs are touched too if the leaf itself changed, or if it has just lost or regained its last uplink. */
static void refresh_leaf(Links *links, uint32_t plane, uint32_t leaf, double count, bool itself, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    double *cables = &links->leaf_cables[plane * wiring->leaves + leaf];
    const bool was_isolated = *cables == 0;
    *cables = count;
    set_capacity(links, LINK_LEAF, leaf, over_planes_Bps(links, links->leaf_cables + leaf, wiring->leaves), touched);
    for (uint32_t port = 0; port < wiring_leaf_gpus(wiring, leaf) && (itself || was_isolated != (*cables == 0)); port++)
        if (wiring_leaf_gpu(wiring, leaf, port) != NO_INDEX)
            refresh_nic(links, (GpuId){.index = wiring_leaf_gpu(wiring, leaf, port)}, touched);
}

/* Most spines have all their uplinks and cores, which is quicker to see than each uplink's health. */
double *links_pod_uplinks_health(const Links *links, uint32_t plane, uint32_t pod) {
    const Wiring *wiring = links->wiring;
    const uint32_t each = wiring->spine_uplinks, first = pod * wiring->pod_spines;
    const uint32_t first_core = wiring->topology.building_of_pod[pod] * wiring->building_cores;
    double *shares = NEW(double, (size_t)wiring->pod_spines *each);
    const bool has_cores =
        each && !wiring->topology.spine_uplink_shares &&
        conditions_all_whole(links->conditions, PART_CORE, parts_child(links->pool, PART_CORE, plane, first_core),
                             wiring->building_cores);
    for (uint32_t spine = first; spine < first + wiring->pod_spines; spine++) {
        const bool whole = has_cores && switch_health(links, PART_SPINE, plane, spine) == 1 &&
                           conditions_all_whole(links->conditions, PART_SPINE_UPLINK,
                                                parts_spine_uplink(links->pool, plane, spine, 0), each);
        for (uint32_t uplink = 0; uplink < each; uplink++)
            shares[(spine - first) * each + uplink] =
                whole ? 1 : links_spine_uplink_health(links, plane, spine, uplink);
    }
    return shares;
}

static void refresh_pod(Links *links, uint32_t plane, uint32_t pod, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    double *cables = &links->pod_cables[plane * wiring->pods + pod];
    double *shares = links_pod_uplinks_health(links, plane, pod), sum = 0;
    for (uint32_t uplink = 0; uplink < wiring->pod_spines * wiring->spine_uplinks; uplink++)
        sum += shares[uplink];
    free(shares);
    *cables = sum;
    set_capacity(links, LINK_POD, pod, over_planes_Bps(links, links->pod_cables + pod, wiring->pods), touched);
}

static double fibre_Bps(const Links *links, uint32_t index) {
    const Wiring *wiring = links->wiring;
    const Fibre *fibre = &wiring->topology.fibres[index];
    if (!links->conditions)
        return fibre->links * fibre->link_Bps;
    double cables = 0;
    for (uint32_t link = 0; link < fibre->links; link++) {
        double share = fmin(health(links, PART_FIBRE, index),
                            health(links, PART_LONG_LINK, parts_child(links->pool, PART_LONG_LINK, index, link)));
        for (uint32_t end = 0; end < COUNT_OF(fibre->buildings); end++)
            share = fmin(share, switch_health(links, PART_CORE, link % wiring->spec.planes,
                                              wiring_long_core_of(wiring, index, link, end)));
        cables += share;
    }
    return cables * fibre->link_Bps;
}

/* Only the fibres that have changed are counted again: `changed` is one of them, or NO_INDEX for all. */
static void refresh_buildings(Links *links, uint32_t changed, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++)
        if (changed == NO_INDEX || changed == fibre)
            links->fibres_Bps[fibre] = fibre_Bps(links, fibre);
    for (uint32_t building = 0; wiring->fibres && building < wiring->buildings; building++) {
        double sum_Bps = 0;
        for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++) {
            const uint32_t *ends = wiring->topology.fibres[fibre].buildings;
            sum_Bps += ends[0] == building || ends[1] == building ? links->fibres_Bps[fibre] : 0;
        }
        if (sum_Bps != links_capacity_Bps(links, links_id(links, LINK_BUILDING, building, LINK_UP)))
            set_capacity(links, LINK_BUILDING, building, sum_Bps, touched);
    }
}

/* Plane, spine or core: whatever hangs below it in that plane. */
static void follow_switch(Links *links, PartKind kind, uint32_t plane, uint32_t number, Worklist *touched) {
    const Wiring *wiring = links->wiring;
    for (uint32_t pod = 0; pod < wiring->pods; pod++)
        if (kind != PART_SPINE || pod == number / wiring->pod_spines)
            refresh_pod(links, plane, pod, touched);
    if (kind != PART_SPINE)
        refresh_buildings(links, NO_INDEX, touched);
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
        refresh_pod(links, parent / parts[PART_SPINE].per_parent,
                    parent % parts[PART_SPINE].per_parent / links->wiring->pod_spines, touched);
        break;
    case PART_FIBRE:
    case PART_LONG_LINK:
        refresh_buildings(links, kind == PART_FIBRE ? index : parent, touched);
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
    refresh_buildings(links, NO_INDEX, &touched);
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

#include "models/cluster/part_tree.h"
#include "models/facility/facility_state.h"

static const PartKind tiers[] = {PART_LEAF, PART_SPINE, PART_CORE};

/* Where a switch is plugged in. */
typedef struct {
    uint32_t hall;
    uint32_t rack;     /* in whose row it stands; NO_INDEX if it is fed straight from the feeds */
    uint32_t feeds[2]; /* the same twice, if it has one cord */
} Cords;

static uint32_t per_plane(const Wiring *wiring, PartKind tier) {
    if (tier == PART_LEAF)
        return wiring->leaves;
    return tier == PART_SPINE ? wiring->pods * wiring->pod_spines : wiring->cores;
}

/* The pool's rack in a slot of the wiring, or in the last that has one. */
static uint32_t rack_at(const Pool *pool, const Wiring *wiring, uint64_t slot) {
    return parts_index_of(pool, wiring, PART_RACK, smaller(wiring->racks - 1, (uint32_t)slot));
}

static Cords plug_in(const Design *design, uint32_t hall, uint32_t rack, uint32_t plane, uint32_t position) {
    const PowerSpec *spec = &design->halls[hall].power;
    const uint32_t feed = (spec->switch_cords == CORDS_IN_TURN ? position : plane) % spec->feeds;
    return (Cords){.hall = hall,
                   .rack = rack,
                   .feeds = {feed, spec->switch_cords == CORDS_DUAL ? (feed + 1) % spec->feeds : feed}};
}

/* The rack in whose hall a spine or a core stands. Where pods end at walls, that is one of its pod's, or for a core one
 * of its building's. Otherwise the switches of a tier are spread evenly over the racks. */
static uint32_t rack_below(const Pool *pool, const Wiring *wiring, PartKind tier, uint32_t position) {
    const Topology *topology = &wiring->topology;
    const bool in_its_pod = tier == PART_SPINE && wiring->pods > 1,
               in_its_building = tier == PART_CORE && wiring->buildings > 1;
    for (uint32_t leaf = 0; (in_its_pod || in_its_building) && leaf < wiring->leaves; leaf++) {
        const uint32_t pod = wiring_pod_of(wiring, leaf);
        if (wiring_leaf_gpus(wiring, leaf) &&
            (in_its_pod ? pod == position / wiring->pod_spines
                        : topology->building_of_pod[pod] == position / wiring->building_cores))
            return rack_at(pool, wiring,
                           topology->leaf_gpus[topology->leaf_starts[leaf]] / platform_rack_gpus(pool->platform));
    }
    return rack_at(pool, wiring,
                   (uint64_t)(2 * position + 1) * wiring->racks / (2 * (uint64_t)per_plane(wiring, tier)));
}

/* Returns how many places there are: a leaf that serves racks of two halls is taken to stand in both. */
static size_t places_of(const Design *design, Part part, Cords places[2]) {
    const Pool *pool = &design->cluster->pools.items[part.pool];
    const Wiring *wiring = &design->fabrics[part.pool]->wiring;
    const uint32_t each = pool->parts[part.kind].per_parent;
    const uint32_t plane = part.index / each;
    const uint32_t position = part.index % each;
    const uint32_t *halls = pool->rack_halls.items;
    if (part.kind != PART_LEAF) {
        const uint32_t own = halls[rack_below(pool, wiring, part.kind, position)];
        const bool is_given =
            wiring->buildings == 1 && design->spine_hall != NO_INDEX && design->halls[design->spine_hall].racks;
        places[0] = plug_in(design, is_given ? design->spine_hall : own, NO_INDEX, plane, position);
        return 1;
    }
    const uint32_t *cabled = wiring->topology.leaf_gpus + wiring->topology.leaf_starts[position];
    const uint32_t count = wiring_leaf_gpus(wiring, position), rack_gpus = platform_rack_gpus(pool->platform);
    const uint32_t ends[] = {rack_at(pool, wiring, count ? cabled[0] / rack_gpus : 0),
                             rack_at(pool, wiring, count ? cabled[count - 1] / rack_gpus : 0)};
    for (size_t end = 0; end < COUNT_OF(ends); end++)
        places[end] =
            plug_in(design, halls[ends[end]], pool->parts[PART_RACK].first_number + ends[end], plane, position);
    return places[0].hall == places[1].hall ? 1 : 2;
}

static bool has_power(const Facility *facility, Part part) {
    const Design *design = facility->design;
    if (!parts_wired(cluster_pool(design->cluster, part.pool), &design->fabrics[part.pool]->wiring, part.kind,
                     part.index))
        return true; /* it belongs to another phase, and lacks nothing */
    Cords places[2];
    const size_t count = places_of(design, part, places);
    for (const Cords *place = places; place < places + count; place++)
        for (const uint32_t *feed = place->feeds; feed < place->feeds + COUNT_OF(place->feeds); feed++)
            if (place->rack == NO_INDEX ? facility->halls[place->hall].feeds[*feed].live
                                        : circuits_busway_is_live(facility, place->rack, *feed))
                return true;
    return false;
}

static void tell(Facility *facility, size_t lost, size_t before) {
    const SwitchPower *switches = &facility->switches;
    if (lost)
        facility_note(facility, FINDING_SWITCHES, (double)switches->dark.count,
                      cluster_part_name(facility->design->cluster, switches->dark.items[0].part).text,
                      switches->dark.count == 1 ? "the switch has no power"
                                                : label_format("it is one of %s switches without power",
                                                               label_count((double)switches->dark.count).text)
                                                      .text);
    else if (before && !switches->dark.count)
        JOURNAL(facility->journal, facility->now, "powered", "fabric", "its switches have power again");
}

void switch_power_settle(Facility *facility) {
    SwitchPower *switches = &facility->switches;
    if (!switches->needs_wiring)
        return;
    SwitchPower before = *switches;
    *switches = (SwitchPower){0};
    size_t next = 0, lost = 0;
    LIST_EACH (pool, facility->design->cluster->pools)
        for (const PartKind *tier = tiers; tier < tiers + COUNT_OF(tiers); tier++)
            for (Part part = {.pool = pool->index, .kind = *tier, .index = 0}; part.index < pool->parts[*tier].count;
                 part.index++) {
                const bool was_dark = next < before.dark.count && part_equal(before.dark.items[next].part, part);
                ConditionId condition = was_dark ? before.dark.items[next++].condition : (ConditionId){0};
                if (has_power(facility, part)) {
                    if (was_dark)
                        conditions_remove(pool, condition);
                    continue;
                }
                condition = was_dark ? condition : conditions_add(pool, *tier, part.index, 0);
                lost += !was_dark;
                LIST_PUSH(switches->dark, (DarkSwitch){.part = part, .condition = condition});
            }
    tell(facility, lost, before.dark.count);
    switch_power_destroy(&before);
}

void switch_power_destroy(SwitchPower *switches) {
    free(switches->dark.items);
}

/* One feed of one hall, or one busway of it, against one pool. */
typedef struct {
    const Design *design;
    const Pool *pool;
    uint32_t hall, feed;
    const Equipment *busway; /* NULL if the whole feed is lost */
} FeedLoss;

static bool is_lost(const FeedLoss *loss, PartKind tier, uint32_t index) {
    Cords places[2];
    if (places_of(loss->design, (Part){.pool = loss->pool->index, .kind = tier, .index = index}, places) > 1 ||
        places[0].hall != loss->hall || places[0].feeds[0] != loss->feed || places[0].feeds[1] != loss->feed)
        return false;
    const uint32_t row_racks = loss->design->halls[loss->hall].power.racks_per_busway;
    return !loss->busway || (loss->busway->pool == loss->pool->index && places[0].rack != NO_INDEX &&
                             places[0].rack - loss->busway->rack < row_racks);
}

static uint32_t count_lost(const FeedLoss *loss, PartKind tier, uint32_t first, uint32_t count) {
    uint32_t lost = 0;
    for (uint32_t index = first; index < first + count; index++)
        lost += is_lost(loss, tier, index);
    return lost;
}

/* A leaf is of no use in a plane if it is lost, or all the spines of its pod are. */
static bool leaf_is_cut_off(const FeedLoss *loss, uint32_t leaf) {
    const Wiring *wiring = &loss->design->fabrics[loss->pool->index]->wiring;
    for (uint32_t plane = 0; plane < wiring->spec.planes; plane++) {
        const uint32_t first_spine =
            parts_child(loss->pool, PART_SPINE, plane, wiring_pod_of(wiring, leaf) * wiring->pod_spines);
        if (!is_lost(loss, PART_LEAF, parts_child(loss->pool, PART_LEAF, plane, leaf)) &&
            (!wiring->pod_spines || count_lost(loss, PART_SPINE, first_spine, wiring->pod_spines) < wiring->pod_spines))
            return false;
    }
    return true;
}

static void add_pool(const FeedLoss *loss, PlaneExposure *exposure) {
    const Wiring *wiring = &loss->design->fabrics[loss->pool->index]->wiring;
    double planes_hit = 0;
    for (uint32_t plane = 0; wiring->racks && plane < wiring->spec.planes; plane++) {
        uint32_t lost = 0;
        for (const PartKind *tier = tiers; tier < tiers + COUNT_OF(tiers); tier++)
            lost += count_lost(loss, *tier, parts_child(loss->pool, *tier, plane, 0), per_plane(wiring, *tier));
        exposure->switches += lost;
        planes_hit += lost > 0;
    }
    exposure->planes_hit = fmax(exposure->planes_hit, planes_hit);
    for (uint32_t leaf = 0; planes_hit > 0 && leaf < wiring->leaves; leaf++) {
        const uint32_t ports = leaf_is_cut_off(loss, leaf) ? wiring_leaf_gpus(wiring, leaf) : 0;
        for (uint32_t port = 0; port < ports; port++)
            exposure->gpus_cut_off += wiring_leaf_gpu(wiring, leaf, port) != NO_INDEX;
    }
}

void switch_power_mark_cut_off(const Design *design, const Equipment *circuit, bool *racks) {
    const PowerSpec *spec = &design->halls[circuit->hall].power;
    const bool is_busway = circuit->kind == PART_BUSWAY;
    if (spec->switch_cords == CORDS_DUAL && spec->feeds > 1)
        return;
    LIST_EACH (pool, design->cluster->pools) {
        const Wiring *wiring = &design->fabrics[pool->index]->wiring;
        const FeedLoss loss = {.design = design,
                               .pool = pool,
                               .hall = circuit->hall,
                               .feed = is_busway ? circuit->parent_number : circuit->number,
                               .busway = is_busway ? circuit : NULL};
        for (uint32_t leaf = 0; wiring->racks && leaf < wiring->leaves; leaf++) {
            const uint32_t ports = leaf_is_cut_off(&loss, leaf) ? wiring_leaf_gpus(wiring, leaf) : 0;
            for (uint32_t port = 0; port < ports; port++) {
                const GpuId gpu = {.index = wiring_leaf_gpu(wiring, leaf, port)};
                if (gpu.index != NO_INDEX)
                    racks[pool->parts[PART_RACK].first_number + pool_rack_of(pool, gpu)] = true;
            }
        }
    }
}

static bool is_worse(const PlaneExposure *a, const PlaneExposure *b) {
    if (a->gpus_cut_off != b->gpus_cut_off)
        return a->gpus_cut_off > b->gpus_cut_off;
    return a->planes_hit != b->planes_hit ? a->planes_hit > b->planes_hit : a->switches > b->switches;
}

static Label judge(const PlaneExposure *worst) {
    if (worst->switches == 0)
        return label_format("The loss of any one feed turns no switch off.");
    const Label loss =
        label_format("the loss of %s turns off %s switch%s in %s", worst->feed.text, label_count(worst->switches).text,
                     worst->switches == 1 ? "" : "es", label_plural(worst->planes_hit, "plane").text);
    if (worst->gpus_cut_off > 0)
        return label_format("%s: %s, and cuts %s off from the network.",
                            worst->planes_hit > 1 ? "The planes are not independent" : "The fabric rests on one feed",
                            loss.text, label_plural(worst->gpus_cut_off, "GPU").text);
    return label_format("The planes are %sindependent: %s, %s every GPU keeps a plane.",
                        worst->independent > 0 ? "" : "not ", loss.text, worst->independent > 0 ? "and" : "though");
}

PlaneExposure switch_power_exposure(const Design *design) {
    const Cluster *cluster = design->cluster;
    PlaneExposure worst = {0};
    for (uint32_t hall = 0; hall < design->hall_count; hall++)
        for (uint32_t feed = 0; feed < design->halls[hall].power.feeds; feed++) {
            PlaneExposure exposure = {.feed = cluster_equipment_name(
                                          cluster, &cluster->equipment.items[design->halls[hall].first_feed + feed])};
            LIST_EACH (pool, cluster->pools)
                add_pool(&(FeedLoss){.design = design, .pool = pool, .hall = hall, .feed = feed}, &exposure);
            if (is_worse(&exposure, &worst))
                worst = exposure;
        }
    worst.independent = worst.planes_hit <= 1 && worst.gpus_cut_off == 0;
    worst.verdict = judge(&worst);
    return worst;
}

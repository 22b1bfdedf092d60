/* Which switches are leaves, spines and cores, and which plane each is in. Only the cables say so, never the names. */
#include "models/fabric/site/survey/layout.h"

/* A switch that shares this much of its neighbours with another has nothing to add to that one's group. */
#define ALIKE_SHARE 0.75

static uint32_t *separate_sets(size_t count) {
    uint32_t *sets = NEW(uint32_t, count);
    for (uint32_t member = 0; member < count; member++)
        sets[member] = member;
    return sets;
}

static uint32_t set_of(uint32_t *sets, uint32_t member) {
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

static void join_sets(uint32_t *sets, uint32_t first, uint32_t second) {
    const uint32_t kept = set_of(sets, first);
    sets[set_of(sets, second)] = kept;
}

static uint32_t *flatten_sets(uint32_t *sets, size_t count) {
    for (uint32_t member = 0; member < count; member++)
        sets[member] = set_of(sets, member);
    return sets;
}

uint32_t *tiers_find_pieces(const CableMap *map) {
    uint32_t *sets = separate_sets(map->devices.count);
    LIST_EACH (cable, map->cables)
        if (map->devices.items[cable->ends[0].device].kind == DEVICE_SWITCH)
            join_sets(sets, cable->ends[0].device, cable->ends[1].device);
    return flatten_sets(sets, map->devices.count);
}

/* The state of `tiers_group`. */
typedef struct {
    const Layout *layout;
    Tier tier, through;
    uint32_t *neighbours; /* how many each switch has */
    uint32_t *shared;     /* with the switch that is being looked at */
    uint32_t *marks;      /* the visit in which each device was last met */
    uint32_t visit;
    LIST(uint32_t) met;
} Grouping;

/* Whether this is the first time in a visit that it is met. An adapter without a name joins nothing. */
static bool meet(Grouping *grouping, uint32_t device, Tier tier, uint32_t visit) {
    if (grouping->layout->places[device].tier != tier || layout_is_unnamed(grouping->layout, device) ||
        grouping->marks[device] == visit)
        return false;
    grouping->marks[device] = visit;
    return true;
}

static void count_neighbours(Grouping *grouping, uint32_t device) {
    const uint32_t visit = ++grouping->visit;
    EACH_CABLE (cable, grouping->layout, device)
        grouping->neighbours[device] +=
            meet(grouping, layout_far_device(grouping->layout, *cable, device), grouping->through, visit);
}

static void count_shared(Grouping *grouping, uint32_t device) {
    const Layout *layout = grouping->layout;
    const uint32_t outer_visit = ++grouping->visit;
    EACH_CABLE (cable, layout, device) {
        const uint32_t neighbour = layout_far_device(layout, *cable, device), visit = ++grouping->visit;
        if (!meet(grouping, neighbour, grouping->through, outer_visit))
            continue;
        EACH_CABLE (onward, layout, neighbour) {
            const uint32_t other = layout_far_device(layout, *onward, neighbour);
            if (meet(grouping, other, grouping->tier, visit) && grouping->shared[other]++ == 0)
                LIST_PUSH(grouping->met, other);
        }
    }
}

uint32_t *tiers_group(Layout *layout, Tier tier, Tier through) {
    uint32_t *sets = arena_adopt(&layout->arena, separate_sets(layout->devices));
    bool *is_settled = LAYOUT_NEW(layout, bool, layout->devices);
    Grouping grouping = {.layout = layout,
                         .tier = tier,
                         .through = through,
                         .neighbours = LAYOUT_NEW(layout, uint32_t, layout->devices),
                         .shared = LAYOUT_NEW(layout, uint32_t, layout->devices),
                         .marks = LAYOUT_NEW(layout, uint32_t, layout->devices)};
    EACH_OF_TIER (device, layout, tier)
        count_neighbours(&grouping, *device);
    /* Each joins the one with which it shares the most, and all that it shares most of both their neighbours with. */
    EACH_OF_TIER (device, layout, tier) {
        const uint32_t own = grouping.neighbours[*device];
        uint32_t closest = *device, most = own / 2;
        if (is_settled[*device])
            continue;
        count_shared(&grouping, *device);
        LIST_EACH (other, grouping.met) {
            const uint32_t shared = *other == *device ? 0 : grouping.shared[*other];
            if (2 * shared > larger(own, grouping.neighbours[*other]))
                join_sets(sets, *device, *other);
            is_settled[*other] |= shared > ALIKE_SHARE * larger(own, grouping.neighbours[*other]);
            closest = shared > most ? *other : closest;
            most = larger(most, shared);
            grouping.shared[*other] = 0;
        }
        join_sets(sets, *device, closest);
        grouping.met.count = 0;
    }
    free(grouping.met.items);
    return flatten_sets(sets, layout->devices);
}

/* A switch with hosts is a leaf, unless most of its neighbours have far more: a spine may hold a manager or two. */
static void find_leaves(Layout *layout) {
    uint32_t *hosts = LAYOUT_NEW(layout, uint32_t, layout->devices);
    EACH_OF_TIER (device, layout, TIER_NONE)
        hosts[*device] = layout_count_cables(layout, *device, TIER_HOST);
    EACH_OF_TIER (device, layout, TIER_NONE) {
        uint32_t neighbours = 0, fuller = 0;
        EACH_CABLE (cable, layout, *device) {
            neighbours += layout_far_place(layout, *cable, *device)->tier != TIER_HOST;
            fuller += hosts[layout_far_device(layout, *cable, *device)] > 2 * hosts[*device];
        }
        if (hosts[*device] && 2 * fuller <= neighbours)
            layout->places[*device].tier = TIER_LEAF;
    }
}

static void find_spines(Layout *layout) {
    EACH_OF_TIER (device, layout, TIER_NONE)
        if (layout_count_cables(layout, *device, TIER_LEAF)) {
            layout->places[*device].tier = TIER_SPINE;
            layout->has_uplinks = true;
        }
    const uint32_t *pods = tiers_group(layout, TIER_LEAF, TIER_SPINE);
    EACH_OF_TIER (leaf, layout, TIER_LEAF)
        layout->places[*leaf].pod = layout_count_cables(layout, *leaf, TIER_SPINE) ? pods[*leaf] : NO_INDEX;
    EACH_OF_TIER (spine, layout, TIER_SPINE) {
        Vote pod = {0};
        EACH_CABLE (cable, layout, *spine)
            if (layout_far_place(layout, *cable, *spine)->tier == TIER_LEAF)
                vote_for(&pod, layout_far_place(layout, *cable, *spine)->pod);
        layout->places[*spine].pod = vote_winner(pod);
    }
}

/* What else hangs on the spines is a core if it joins pods, and otherwise a leaf whose hosts are all down. Where the
 * design puts cores over a single pod, the two look alike, and it is taken for a core. */
static void find_cores(Layout *layout) {
    const bool cores_over_one_pod = layout->design->cores && layout->design->pods == layout->design->buildings;
    EACH_OF_TIER (device, layout, TIER_NONE) {
        Vote pod = {0};
        const uint32_t spines = layout_count_cables(layout, *device, TIER_SPINE);
        EACH_CABLE (cable, layout, *device)
            if (layout_far_place(layout, *cable, *device)->tier == TIER_SPINE)
                vote_for(&pod, layout_far_place(layout, *cable, *device)->pod);
        const bool in_one_pod =
            4 * pod.lead > 3 * spines && spines == layout->starts[*device + 1] - layout->starts[*device];
        if (spines && in_one_pod && !cores_over_one_pod)
            layout->places[*device] =
                (Place){.tier = TIER_LEAF, .plane = NO_INDEX, .pod = pod.value, .number = NO_INDEX};
        else if (spines)
            layout->places[*device].tier = TIER_CORE;
    }
}

/* The planes are the largest pieces, in the order of their leaves' names. If there are too few, the adapters will tell.
 */
static void find_planes(Layout *layout) {
    const uint32_t planes = layout->design->spec.planes;
    const uint32_t *pieces = arena_adopt(&layout->arena, tiers_find_pieces(layout->map));
    uint32_t *sizes = LAYOUT_NEW(layout, uint32_t, layout->devices), *plane_of = layout_blanks(layout, layout->devices);
    bool *is_plane = LAYOUT_NEW(layout, bool, layout->devices);
    for (uint32_t device = 0; device < layout->devices; device++)
        sizes[pieces[device]]++;
    uint32_t found = 0, numbered = 0;
    for (; found < planes; found++) {
        uint32_t largest = NO_INDEX;
        EACH_OF_TIER (spine, layout, TIER_SPINE)
            if (!is_plane[pieces[*spine]] && (largest == NO_INDEX || sizes[pieces[*spine]] > sizes[largest]))
                largest = pieces[*spine];
        if (largest == NO_INDEX)
            break;
        is_plane[largest] = true;
    }
    EACH_OF_TIER (leaf, layout, TIER_LEAF)
        if (found == planes && is_plane[pieces[*leaf]] && plane_of[pieces[*leaf]] == NO_INDEX)
            plane_of[pieces[*leaf]] = numbered++;
    for (uint32_t device = 0; device < layout->devices; device++)
        layout->places[device].plane = planes == 1 ? 0 : plane_of[pieces[device]];
}

void tiers_find(Layout *layout) {
    find_leaves(layout);
    find_spines(layout);
    find_cores(layout);
    find_planes(layout);
}

/* Sets up the bundles that some crossings use, and fits their weights. */
#include "models/fabric/spray_state.h"
#include "sim/base/integers.h"

#include <math.h>

/* A round aims this far below its fullest bundle. The aim narrows from the first share to the last. */
#define FIRST_AIM 0.1
#define LAST_AIM 0.015
#define MOMENTUM 0.85      /* the share of a weight's last change that is repeated */
#define LEAST_WEIGHT 1e-24 /* of the full one, so that no product underflows */
#define CLOSE_ENOUGH 1.005 /* times a bound that no routing can beat */

enum { ROUNDS = 96, LARGE_POD_CABLES = 4096 };

bool spray_pods_are_large(const Wiring *wiring) {
    return wiring->spec.planes * wiring->pod_spines * wiring->spine_uplinks > LARGE_POD_CABLES;
}

/* Whether a leaf or a pod has, in each plane, either none of its uplinks or nearly all. */
static bool is_even(const Links *links, const double *cables, uint32_t stride, double uplinks) {
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        if (cables[plane * stride] > 0 && cables[plane * stride] < (1 - LINKS_SLIGHT_LOSS) * uplinks)
            return false;
    return true;
}

/* Between such leaves and pods it matters only how traffic is shared among the planes, and not among the spines. */
static bool can_pool_spines(const Links *links, const Crossings *crossings) {
    const Wiring *wiring = links->wiring;
    LIST_EACH (crossing, *crossings) {
        const uint32_t leaves[] = {crossing->from, crossing->to};
        const bool leaves_pod = wiring_pod_of(wiring, crossing->from) != wiring_pod_of(wiring, crossing->to);
        for (size_t end = 0; end < COUNT_OF(leaves); end++)
            if (!is_even(links, links->leaf_cables + leaves[end], wiring->leaves, wiring->leaf_uplinks) ||
                (leaves_pod && !is_even(links, links->pod_cables + wiring_pod_of(wiring, leaves[end]), wiring->pods,
                                        wiring->pod_spines * wiring->spine_uplinks)))
                return false;
    }
    return true;
}

static int compare_numbers(uint32_t a, uint32_t b) {
    return (a > b) - (a < b);
}

static int compare_crossings(const void *first, const void *second) {
    const Crossing *a = first, *b = second;
    if (a->from != b->from)
        return compare_numbers(a->from, b->from);
    return a->to != b->to ? compare_numbers(a->to, b->to) : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

void crossings_merge(Crossings *crossings) {
    if (crossings->count < 2)
        return;
    qsort(crossings->items, crossings->count, sizeof(Crossing), compare_crossings);
    Crossing *last = crossings->items;
    for (const Crossing *next = last + 1; next < crossings->items + crossings->count; next++) {
        if (next->from != last->from || next->to != last->to) {
            *++last = *next;
            continue;
        }
        last->bytes += next->bytes;
        last->flows += next->flows;
    }
    crossings->count = (size_t)(last - crossings->items) + 1;
}

/* A spine's uplinks go to consecutive cores, and the next spine's go on from there. */
static void find_core_sets(Spray *spray) {
    const Wiring *wiring = spray->links->wiring;
    if (!spray->cores)
        return;
    const uint32_t uplinks = spray->pools_cores ? 1 : wiring->spine_uplinks;
    spray->set_cores = (uint32_t)greatest_common_divisor(spray->cores, uplinks);
    spray->sets = spray->cores / spray->set_cores;
    spray->spine_sets = uplinks / spray->set_cores;
    const uint32_t each = spray->spines * spray->spine_sets;
    spray->set_of = arena_adopt(&spray->arena, NEW(uint32_t, (size_t)spray->planes * each));
    for (uint32_t at = 0; at < spray->planes * each; at++)
        spray->set_of[at] = at / each * spray->sets + at % each % spray->sets;
    spray->between = arena_adopt(&spray->arena, NEW(double, (size_t)spray->planes * spray->sets));
    spray->between_bytes = arena_adopt(&spray->arena, NEW(double, (size_t)spray->planes * spray->sets));
}

static Side create_side(Spray *spray, LinkId link, uint32_t upper, uint32_t further) {
    return (Side){.link = link,
                  .bundles = arena_adopt(&spray->arena, NEW(Bundle, (size_t)upper + further)),
                  .count = upper + further,
                  .upper = upper,
                  .pod = NO_INDEX};
}

/* The place in `spray->leaves` of a leaf's side. The leaf after the last stands for other buildings. `places` has one
 * more than the place of each side that exists. */
static uint32_t leaf_side(Spray *spray, uint32_t *places, uint32_t leaf, LinkDirection direction) {
    if (!places[2 * leaf + direction]) {
        const LinkId link = leaf < spray->links->wiring->leaves ? links_id(spray->links, LINK_LEAF, leaf, direction)
                                                                : (LinkId){.index = NO_INDEX};
        Side side = create_side(spray, link, spray->planes * spray->spines, spray->planes);
        side.lanes = arena_adopt(&spray->arena, NEW(double, 2 * (size_t)side.upper));
        side.lane_bytes = side.lanes + side.upper;
        LIST_PUSH(spray->leaves, side);
        places[2 * leaf + direction] = (uint32_t)spray->leaves.count;
    }
    return places[2 * leaf + direction] - 1;
}

/* Like `leaf_side`, for the pod above the side of a leaf. */
static uint32_t pod_side(Spray *spray, uint32_t *places, Side *leaf, uint32_t pod, LinkDirection direction) {
    if (!places[2 * pod + direction]) {
        const LinkId link = pod < spray->links->wiring->pods ? links_id(spray->links, LINK_POD, pod, direction)
                                                             : (LinkId){.index = NO_INDEX};
        LIST_PUSH(spray->pods, create_side(spray, link, leaf->upper * spray->spine_sets, spray->planes * spray->cores));
        places[2 * pod + direction] = (uint32_t)spray->pods.count;
    }
    if (leaf->pod == NO_INDEX) {
        leaf->reaches = arena_adopt(&spray->arena, NEW(double, 2 * (size_t)spray->planes * spray->sets));
        leaf->set_bytes = leaf->reaches + (size_t)spray->planes * spray->sets;
    }
    return leaf->pod = places[2 * pod + direction] - 1;
}

typedef struct {
    uint32_t *leaves, *pods;
} Places;

static void add_demand(Spray *spray, Places places, Crossing crossing) {
    const Wiring *wiring = spray->links->wiring;
    const uint32_t from_pod = crossing.from < wiring->leaves ? wiring_pod_of(wiring, crossing.from) : wiring->pods;
    const uint32_t to_pod = crossing.to < wiring->leaves ? wiring_pod_of(wiring, crossing.to) : wiring->pods;
    Demand demand = {.from_pod = NO_INDEX, .to_pod = NO_INDEX, .bytes = crossing.bytes};
    demand.from = leaf_side(spray, places.leaves, crossing.from, LINK_UP);
    demand.to = leaf_side(spray, places.leaves, crossing.to, LINK_DOWN);
    Side *from = &spray->leaves.items[demand.from], *to = &spray->leaves.items[demand.to];
    from->flows += crossing.flows;
    to->flows += crossing.flows;
    if (from_pod != to_pod) {
        demand.from_pod = pod_side(spray, places.pods, from, from_pod, LINK_UP);
        demand.to_pod = pod_side(spray, places.pods, to, to_pod, LINK_DOWN);
    }
    LIST_PUSH(spray->demands, demand);
}

static int compare_demands(const void *first, const void *second) {
    const Demand *a = first, *b = second;
    if (a->from_pod != b->from_pod)
        return compare_numbers(a->from_pod, b->from_pod);
    if (a->to_pod != b->to_pod)
        return compare_numbers(a->to_pod, b->to_pod);
    return a->from != b->from ? compare_numbers(a->from, b->from) : compare_numbers(a->to, b->to);
}

/* Traffic between two buildings is one demand up to the cores of the first, and another down from those of the second.
 */
static void add_demands(Spray *spray, const Crossings *crossings) {
    const Wiring *wiring = spray->links->wiring;
    const uint32_t *buildings = wiring->topology.building_of_pod;
    const Places places = {.leaves = arena_adopt(&spray->arena, NEW(uint32_t, 2 * ((size_t)wiring->leaves + 1))),
                           .pods = arena_adopt(&spray->arena, NEW(uint32_t, 2 * ((size_t)wiring->pods + 1)))};
    LIST_EACH (crossing, *crossings) {
        Crossing first = *crossing, second = *crossing;
        if (wiring->buildings > 1 &&
            buildings[wiring_pod_of(wiring, crossing->from)] != buildings[wiring_pod_of(wiring, crossing->to)]) {
            first.to = second.from = wiring->leaves;
            add_demand(spray, places, second);
        }
        add_demand(spray, places, first);
    }
    if (spray->demands.count)
        qsort(spray->demands.items, spray->demands.count, sizeof(Demand), compare_demands);
}

/* The weights have been set to counts of healthy cables, and stay so. A side for other buildings has no limit. */
static void set_rates(const Side *side, const Wiring *wiring) {
    for (Bundle *bundle = side->bundles; bundle < side->bundles + side->count; bundle++) {
        bundle->per_byte_s = bundle->weight > 0 ? 1 / (bundle->weight * wiring->port_Bps * wiring->congested_share) : 0;
        bundle->copies = 1;
        bundle->full_weight = bundle->weight = side->link.index == NO_INDEX ? 1 : bundle->weight;
    }
}

static void count_uplinks(const Spray *spray, uint32_t plane, uint32_t leaf, Bundle *to_spines) {
    const uint32_t uplinks = spray->links->wiring->leaf_uplinks;
    double *healths = NEW(double, uplinks);
    links_uplink_healths(spray->links, plane, leaf, healths);
    for (uint32_t uplink = 0, spine = 0; uplink < uplinks; uplink++) {
        to_spines[spine].weight += healths[uplink];
        spine = spine + 1 < spray->spines ? spine + 1 : 0;
    }
    free(healths);
}

static void count_leaf_cables(const Spray *spray, const Side *side) {
    const Wiring *wiring = spray->links->wiring;
    const uint32_t leaf = links_number(spray->links, side->link);
    /* Ports lose nothing to congestion control, so each counts for more than a cable between switches. */
    const double ports = smaller(side->flows, wiring_leaf_gpus(wiring, leaf)) / wiring->congested_share;
    for (uint32_t plane = 0; plane < spray->planes; plane++) {
        const double cables = spray->links->leaf_cables[plane * wiring->leaves + leaf];
        if (spray->pools_spines)
            side->bundles[plane].weight = cables;
        else if (cables > 0)
            count_uplinks(spray, plane, leaf, side->bundles + plane * spray->spines);
        side->bundles[side->upper + plane].weight = cables > 0 ? ports : 0;
    }
}

static void count_pod_cables(const Spray *spray, const Side *side) {
    const Links *links = spray->links;
    const Wiring *wiring = links->wiring;
    const uint32_t pod = links_number(links, side->link), uplinks = wiring->spine_uplinks;
    for (uint32_t plane = 0; plane < spray->planes; plane++) {
        Bundle *to_sets = side->bundles + plane * spray->spines * spray->spine_sets;
        Bundle *to_cores = side->bundles + side->upper + plane * spray->cores;
        const double *spines = links->spine_cables + (plane * wiring->pods + pod) * wiring->pod_spines;
        for (uint32_t spine = 0; spray->pools_cores && spine < wiring->pod_spines; spine++) {
            to_sets[spray->pools_spines ? 0 : spine].weight += spines[spine];
            to_cores->weight += spines[spine];
        }
        for (uint32_t cable = 0; !spray->pools_cores && cable < wiring->pod_spines * uplinks; cable++) {
            const uint32_t spine = cable / uplinks;
            const double health =
                spines[spine] == uplinks && !wiring->topology.spine_uplink_shares
                    ? 1
                    : links_spine_uplink_health(links, plane, pod * wiring->pod_spines + spine, cable % uplinks);
            to_sets[cable / spray->set_cores].weight += health;
            to_cores[cable % spray->cores].weight += health;
        }
    }
}

static void count_cables(const Spray *spray) {
    LIST_EACH (leaf, spray->leaves) {
        if (leaf->link.index != NO_INDEX)
            count_leaf_cables(spray, leaf);
        set_rates(leaf, spray->links->wiring);
    }
    LIST_EACH (pod, spray->pods) {
        if (pod->link.index != NO_INDEX)
            count_pod_cables(spray, pod);
        set_rates(pod, spray->links->wiring);
    }
}

static double fullest_s(const Bundle *bundles, uint32_t count) {
    double most_s = 0;
    for (const Bundle *bundle = bundles; bundle < bundles + count; bundle++)
        most_s = bundle->bytes * bundle->per_byte_s > most_s ? bundle->bytes * bundle->per_byte_s : most_s;
    return most_s;
}

/* What some bundles would take as one. */
static double pooled_s(const Bundle *bundles, uint32_t count) {
    double bytes = 0, rate_Bps = 0;
    for (const Bundle *bundle = bundles; bundle < bundles + count; bundle++) {
        bytes += bundle->copies * bundle->bytes;
        rate_Bps += bundle->per_byte_s > 0 ? bundle->copies / bundle->per_byte_s : 0;
    }
    return rate_Bps > 0 ? bytes / rate_Bps : 0;
}

static size_t count_sides(const Spray *spray) {
    return spray->leaves.count + spray->pods.count;
}

static Side *side_at(const Spray *spray, size_t at) {
    return at < spray->leaves.count ? &spray->leaves.items[at] : &spray->pods.items[at - spray->leaves.count];
}

static double worst_s(const Spray *spray, double (*measure)(const Bundle *bundles, uint32_t count)) {
    double most_s = 0;
    for (size_t at = 0; at < count_sides(spray); at++) {
        const Side *side = side_at(spray, at);
        most_s = fmax(most_s, fmax(measure(side->bundles, side->upper),
                                   measure(side->bundles + side->upper, side->count - side->upper)));
    }
    return most_s;
}

static double narrower(const Bundle *a, const Bundle *b) {
    return a->full_weight < b->full_weight ? a->full_weight : b->full_weight;
}

/* The cables' worth that two leaves of one pod can carry between them. */
static double count_shared_cables(const Spray *spray, const Side *from, const Side *to) {
    double cables = 0;
    for (uint32_t plane = 0; plane < spray->planes; plane++) {
        double in_plane = 0;
        for (uint32_t lane = plane * spray->spines; lane < (plane + 1) * spray->spines; lane++)
            in_plane += from->bundles[lane].copies * narrower(&from->bundles[lane], &to->bundles[lane]);
        cables += fmin(in_plane, narrower(&from->bundles[from->upper + plane], &to->bundles[to->upper + plane]));
    }
    return cables;
}

/* The longest that a demand within a pod would take, if it had its two leaves to itself. */
static double slowest_alone_s(const Spray *spray) {
    const Wiring *wiring = spray->links->wiring;
    double most_s = 0;
    LIST_EACH (demand, spray->demands) {
        if (demand->from_pod != NO_INDEX)
            continue;
        const double cables =
            count_shared_cables(spray, &spray->leaves.items[demand->from], &spray->leaves.items[demand->to]);
        if (cables > 0)
            most_s = fmax(most_s, demand->bytes / (cables * wiring->port_Bps * wiring->congested_share));
    }
    return most_s;
}

/* A leaf's ports steer its traffic, but their own time is that of their own links. */
static void keep_times(const Spray *spray, double most_s) {
    LIST_EACH (leaf, spray->leaves)
        leaf->best_s = fmin(most_s, fullest_s(leaf->bundles, leaf->upper));
    LIST_EACH (pod, spray->pods)
        pod->best_s = fmin(most_s, fullest_s(pod->bundles, pod->count));
}

/* Several bundles of one path may be corrected at once, so each takes only the root of its correction. */
static void reweigh(const Side *side, double aim_s) {
    for (Bundle *bundle = side->bundles; bundle < side->bundles + side->count; bundle++) {
        const double seconds = bundle->bytes * bundle->per_byte_s;
        if (seconds == 0 || (seconds <= aim_s && bundle->weight == bundle->full_weight))
            continue;
        const double before = bundle->weight;
        const double wanted = before * sqrt(aim_s / seconds) * (1 + MOMENTUM * bundle->trend);
        bundle->weight = fmin(bundle->full_weight, fmax(LEAST_WEIGHT * bundle->full_weight, wanted));
        bundle->trend = fmin(1, bundle->weight / before - 1);
    }
}

static void fit(const Spray *spray) {
    double best_s = INFINITY, least_s = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        spray_round(spray);
        const double now_s = worst_s(spray, fullest_s);
        least_s = round ? least_s : fmax(worst_s(spray, pooled_s), slowest_alone_s(spray));
        if (now_s <= CLOSE_ENOUGH * least_s) {
            keep_times(spray, least_s);
            return;
        }
        if (now_s < best_s) {
            best_s = now_s;
            keep_times(spray, best_s);
        }
        const double aim = FIRST_AIM * pow(LAST_AIM / FIRST_AIM, round / (ROUNDS - 1.0));
        for (size_t at = 0; at < count_sides(spray); at++)
            reweigh(side_at(spray, at), fmax(least_s, (1 - aim) * best_s));
    }
}

static int compare_times(const void *first, const void *second) {
    return compare_numbers(((const CableTime *)first)->link.index, ((const CableTime *)second)->link.index);
}

void spray_balance(const Links *links, const Crossings *crossings, CableTimes *times) {
    const Wiring *wiring = links->wiring;
    const bool pools_spines = can_pool_spines(links, crossings);
    /* Where every spine of a large pod reaches every core, it does not matter which core a flow takes. */
    const bool pools_cores =
        wiring->building_cores &&
        (pools_spines || (spray_pods_are_large(wiring) && wiring->spine_uplinks >= wiring->building_cores));
    Spray spray = {.links = links,
                   .pools_spines = pools_spines,
                   .pools_cores = pools_cores,
                   .planes = wiring->spec.planes,
                   .spines = pools_spines ? 1 : wiring->pod_spines,
                   .cores = pools_cores ? 1 : wiring->building_cores};
    find_core_sets(&spray);
    add_demands(&spray, crossings);
    count_cables(&spray);
    if (!spray.pods.count && spray.spines > 1)
        spray_merge_spines(&spray);
    fit(&spray);
    for (size_t at = 0; at < count_sides(&spray); at++)
        if (side_at(&spray, at)->link.index != NO_INDEX)
            LIST_PUSH(*times, (CableTime){.link = side_at(&spray, at)->link, .seconds = side_at(&spray, at)->best_s});
    free(spray.leaves.items);
    free(spray.pods.items);
    free(spray.demands.items);
    arena_clear(&spray.arena);
}

void cable_times_sort(CableTimes *times) {
    if (times->count)
        qsort(times->items, times->count, sizeof(CableTime), compare_times);
}

double cable_times_find_s(const CableTimes *times, LinkId link) {
    const CableTime *found =
        times->count ? bsearch(&(CableTime){.link = link}, times->items, times->count, sizeof *found, compare_times)
                     : NULL;
    return found ? found->seconds : NAN;
}

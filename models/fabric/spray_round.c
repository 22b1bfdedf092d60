/* One round of spray.h's method: from the bundles' weights to their bytes. */
#include "models/fabric/spray_state.h"

#include <string.h>

static void weigh_leaf(const Spray *spray, const Side *leaf) {
    for (uint32_t plane = 0, lane = 0; plane < spray->planes; plane++)
        for (uint32_t spine = 0; spine < spray->spines; spine++, lane++) {
            leaf->lanes[lane] = leaf->bundles[lane].weight * leaf->bundles[leaf->upper + plane].weight;
            leaf->lane_bytes[lane] = 0;
        }
    if (leaf->pod == NO_INDEX)
        return;
    const Bundle *above = spray->pods.items[leaf->pod].bundles;
    memset(leaf->reaches, 0, sizeof(double) * spray->planes * spray->sets);
    memset(leaf->set_bytes, 0, sizeof(double) * spray->planes * spray->sets);
    for (uint32_t lane = 0, at = 0; lane < leaf->upper; lane++)
        for (uint32_t i = 0; i < spray->spine_sets; i++, at++)
            leaf->reaches[spray->set_of[at]] += leaf->lanes[lane] * above[at].weight;
}

static void split_within_pod(const Spray *spray, const Demand *demand) {
    const Side *from = &spray->leaves.items[demand->from], *to = &spray->leaves.items[demand->to];
    double paths = 0;
    for (uint32_t lane = 0; lane < from->upper; lane++)
        paths += from->bundles[lane].copies * from->lanes[lane] * to->lanes[lane];
    const double per_weight = paths > 0 ? demand->bytes / paths : 0;
    for (uint32_t lane = 0; lane < from->upper; lane++) {
        const double bytes = per_weight * from->lanes[lane] * to->lanes[lane];
        from->lane_bytes[lane] += bytes;
        to->lane_bytes[lane] += bytes;
    }
}

static void split_over_cores(const Spray *spray, const Demand *demand) {
    const Side *from = &spray->leaves.items[demand->from], *to = &spray->leaves.items[demand->to];
    const uint32_t sets = spray->planes * spray->sets;
    double paths = 0;
    for (uint32_t set = 0; set < sets; set++)
        paths += from->reaches[set] * spray->between[set] * to->reaches[set];
    const double per_weight = paths > 0 ? demand->bytes / paths : 0;
    for (uint32_t set = 0; set < sets; set++) {
        const double bytes = per_weight * from->reaches[set] * spray->between[set] * to->reaches[set];
        from->set_bytes[set] += bytes;
        to->set_bytes[set] += bytes;
        spray->between_bytes[set] += bytes;
    }
}

/* The demands from `first` to `end` are those between one pair of pods. */
static void split_between_pods(const Spray *spray, const Demand *first, const Demand *end) {
    const Side *from = &spray->pods.items[first->from_pod], *to = &spray->pods.items[first->to_pod];
    Bundle *up = from->bundles + from->upper, *down = to->bundles + to->upper;
    for (uint32_t set = 0; set < spray->planes * spray->sets; set++) {
        double weight = 0;
        for (uint32_t core = set * spray->set_cores; core < (set + 1) * spray->set_cores; core++)
            weight += up[core].weight * down[core].weight;
        spray->between[set] = weight;
        spray->between_bytes[set] = 0;
    }
    for (const Demand *demand = first; demand < end; demand++)
        split_over_cores(spray, demand);
    for (uint32_t set = 0; set < spray->planes * spray->sets; set++) {
        const double per_weight = spray->between[set] > 0 ? spray->between_bytes[set] / spray->between[set] : 0;
        for (uint32_t core = set * spray->set_cores; core < (set + 1) * spray->set_cores; core++) {
            const double bytes = per_weight * up[core].weight * down[core].weight;
            up[core].bytes += bytes;
            down[core].bytes += bytes;
        }
    }
}

/* What a leaf sends to a core set is divided among the spines that lead there. */
static void load_spines(const Spray *spray, const Side *leaf) {
    Bundle *above = spray->pods.items[leaf->pod].bundles;
    for (uint32_t lane = 0, at = 0; lane < leaf->upper; lane++)
        for (uint32_t i = 0; i < spray->spine_sets; i++, at++) {
            const uint32_t set = spray->set_of[at];
            if (leaf->set_bytes[set] == 0)
                continue;
            const double bytes = leaf->set_bytes[set] * leaf->lanes[lane] * above[at].weight / leaf->reaches[set];
            above[at].bytes += bytes;
            leaf->lane_bytes[lane] += bytes;
        }
}

static void load_leaf(const Spray *spray, const Side *leaf) {
    if (leaf->pod != NO_INDEX)
        load_spines(spray, leaf);
    for (uint32_t plane = 0, lane = 0; plane < spray->planes; plane++) {
        double bytes = 0;
        for (uint32_t spine = 0; spine < spray->spines; spine++, lane++) {
            leaf->bundles[lane].bytes = leaf->lane_bytes[lane];
            bytes += leaf->bundles[lane].copies * leaf->lane_bytes[lane];
        }
        leaf->bundles[leaf->upper + plane].bytes = bytes;
    }
}

void spray_round(const Spray *spray) {
    LIST_EACH (leaf, spray->leaves)
        weigh_leaf(spray, leaf);
    LIST_EACH (pod, spray->pods)
        for (uint32_t at = 0; at < pod->count; at++)
            pod->bundles[at].bytes = 0;
    const Demand *demands = spray->demands.items;
    for (size_t first = 0, end = 0; first < spray->demands.count; first = end) {
        while (end < spray->demands.count && demands[end].from_pod == demands[first].from_pod &&
               demands[end].to_pod == demands[first].to_pod)
            end++;
        if (demands[first].from_pod != NO_INDEX)
            split_between_pods(spray, demands + first, demands + end);
        for (size_t at = first; at < end && demands[first].from_pod == NO_INDEX; at++)
            split_within_pod(spray, demands + at);
    }
    LIST_EACH (leaf, spray->leaves)
        load_leaf(spray, leaf);
}

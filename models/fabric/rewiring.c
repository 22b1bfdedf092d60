#include "models/fabric/rewiring.h"

#include "sim/base/worklist.h"

#include <math.h>

bool rewiring_keeps_switches(const Wiring *before, const Wiring *now) {
    return text_equal(before->spec.switch_name, now->spec.switch_name) && before->spec.optics == now->spec.optics;
}

/* The new pods in which the old leaves stand. */
static double pods_touched(const Wiring *before, const Wiring *now) {
    Worklist pods = worklist_create(now->pods);
    for (uint32_t leaf = 0; leaf < smaller(before->leaves, now->leaves); leaf++)
        worklist_add(&pods, wiring_pod_of(now, leaf));
    const size_t count = pods.pending.count;
    worklist_destroy(&pods);
    return (double)count;
}

/* A link stays if its far switch still serves its near one, up to the new number of links between the two. Nobody moves
 * links to make a fabric smaller. */
double rewiring_moved_links(const Wiring *before, const Wiring *now) {
    const double planes = before->spec.planes;
    const double host_links = planes * smaller(before->racks, now->racks) * before->rack_trays * before->rails;
    const double leaf_links = planes * before->leaves * before->leaf_uplinks;
    const double spine_links = planes * before->pods * before->pod_spines * before->spine_uplinks;
    if (!before->racks || !now->racks)
        return 0;
    if (!rewiring_keeps_switches(before, now) || before->spec.planes != now->spec.planes ||
        before->trays_per_leaf != now->trays_per_leaf || before->leaf_uplinks != now->leaf_uplinks)
        return host_links + leaf_links + spine_links;
    if (now->leaves < before->leaves && now->spec.tiers <= before->spec.tiers)
        return 0;
    const double old_spines = before->pod_spines;
    const double new_spines = now->pod_spines;
    const double shared_spines = fmin(new_spines, old_spines * fmin(1, before->pods / pods_touched(before, now)));
    const double kept_cores =
        before->cores ? (double)smaller(before->cores, now->cores) / larger(before->cores, now->cores) : 1;
    return round(leaf_links * (1 - shared_spines / fmax(old_spines, new_spines)) + spine_links * (1 - kept_cores));
}

uint32_t rewiring_turns(const Wiring *before, const Wiring *now) {
    return smaller(before->spec.planes, now->spec.planes);
}

#include "analysis/plan/recabling.h"

#include "models/fabric/rewiring.h"

#define LOPSIDED 0.5

bool recabling_keeps_switches(const Wiring *before, const Wiring *now) {
    return rewiring_keeps_switches(before, now);
}

bool recabling_adds_tier(const PoolBill *now, const PoolBill *before) {
    return before->racks > 0 && now->wiring.spec.tiers > before->wiring.spec.tiers;
}

static double fullness(double count, double size) {
    return count > size ? (count - (ceil(count / size) - 1) * size) / size : 1;
}

void recabling_add(const PoolBill *now, const PoolBill *before, Disturbance *total) {
    const Wiring *wiring = &now->wiring;
    total->emptiest_leaf =
        fmin(total->emptiest_leaf,
             fullness(now->inventory.host_links / wiring->spec.planes / wiring->rails, wiring->trays_per_leaf));
    total->emptiest_pod = fmin(total->emptiest_pod, fullness(wiring->leaves, wiring->spec.pod_leaves));
    if (before->racks == 0)
        return;
    const double moved = rewiring_moved_links(&before->wiring, wiring);
    total->recabled_links += moved;
    total->adds_tier = total->adds_tier || recabling_adds_tier(now, before);
    if (!recabling_keeps_switches(&before->wiring, wiring))
        total->replaced_switches += before->inventory.leaves + before->inventory.spines + before->inventory.cores;
    if (moved > 0)
        total->bandwidth_left = fmin(total->bandwidth_left, 1 - 1.0 / rewiring_turns(&before->wiring, wiring));
}

/* The pool's fabric as the scenario gives it, for the caller to delete. */
static cJSON *asked_fabric(const cJSON *asked, const Pool *pool) {
    const cJSON *own = json_get(json_get(json_find(asked, "cluster.pools"), pool->name), "fabric");
    cJSON *section = memory_checked(cJSON_Duplicate(json_get(asked, "fabric"), true));
    if (own)
        document_merge(section, own);
    return section;
}

void recabling_try_two_tiers(Document *document, Catalog *catalog, const Cluster *cluster, const Pool *pool,
                             const cJSON *asked, Disturbance *total) {
    cJSON *section = asked_fabric(asked, pool);
    const DocumentMark mark = document_mark(document);
    const RejectionSet waived = document_waive(document, REJECTION_BIT(REJECTION_NO_ROOM));
    Wiring wiring;
    if (!json_get(section, "tiers") && document_choose(document, section, "tiers", "2") &&
        wiring_read(document, catalog, cluster, pool, section, &wiring) && wiring.spec.tiers == 2 &&
        !(total->two_tier_racks < wiring.most_racks)) {
        total->two_tier_racks = wiring.most_racks;
        total->two_tier_switch = wiring.spec.switch_name;
    }
    document_waive(document, waived);
    document_rewind(document, mark);
    cJSON_Delete(section);
}

static Label describe_tier(const Disturbance *disturbance) {
    if (!disturbance->two_tier_switch)
        return label_format("the fabric gains a third tier");
    return label_format("the fabric is sized with a third tier, to keep its model of switch; with fabric.tiers set to "
                        "2, %s switches would serve up to %s",
                        disturbance->two_tier_switch, label_plural(disturbance->two_tier_racks, "rack").text);
}

static void note(cJSON *notes, bool applies, Label text) {
    if (applies)
        cJSON_AddItemToArray(notes, cJSON_CreateString(text.text));
}

void recabling_describe(const Disturbance *disturbance, cJSON *notes) {
    note(notes, disturbance->recabled_links > 0,
         label_format("%s in service must be moved; %s", label_plural(disturbance->recabled_links, "link").text,
                      disturbance->bandwidth_left > 0
                          ? label_format("a plane at a time leaves the planes lopsided, at %s of the bandwidth",
                                         units_format(disturbance->bandwidth_left, UNIT_SHARE).text)
                                .text
                          : "with one plane, jobs must stop for it"));
    note(notes, disturbance->replaced_switches > 0,
         label_format("%s switches are replaced by another model", label_count(disturbance->replaced_switches).text));
    note(notes, disturbance->adds_tier, describe_tier(disturbance));
    note(notes, disturbance->emptiest_pod < LOPSIDED,
         label_format("each plane is lopsided: its last pod is only %s full",
                      units_format(disturbance->emptiest_pod, UNIT_SHARE).text));
    note(notes, disturbance->emptiest_leaf < LOPSIDED,
         label_format("the last leaf of each rail is only %s full",
                      units_format(disturbance->emptiest_leaf, UNIT_SHARE).text));
}

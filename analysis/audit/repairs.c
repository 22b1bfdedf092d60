#include "analysis/audit/repairs.h"

#include "sim/base/word_index.h"

#define SWITCH_SEVERITY 2.0 /* above that of any cable */

typedef struct {
    const AsBuilt *as_built;
    uint32_t pool;
    CableRepairs *repairs;
    uint32_t *repair_of_flaw;
    WordIndex keys; /* of the trays and ports by which flaws belong together */
    LIST(uint32_t) repair_of_key;
    Arena arena;
} Grouper;

double cable_repairs_lost_Bps(const Survey *survey, const Flaw *flaw) {
    if (flaw->number == NO_INDEX || flaw->kind == FLAW_MISSING_SWITCH)
        return 0;
    return survey->wiring.port_Bps *
           (flaw->kind == FLAW_CROSSED && flaw->lands_on != NO_INDEX ? 1 - CROSSED_SHARE : 1 - flaw->share);
}

static uint32_t key_of(Grouper *grouper, Label text) {
    const uint32_t key = word_index_add(&grouper->keys, arena_format(&grouper->arena, "%s", text.text));
    if (key == grouper->repair_of_key.count)
        LIST_PUSH(grouper->repair_of_key, NO_INDEX);
    return key;
}

/* The repair that a flaw joins; it is new if its index is the number of repairs. */
static uint32_t find_repair(Grouper *grouper, const Flaw *flaw) {
    const Wiring *wiring = &grouper->as_built->survey->wiring;
    uint32_t keys[3], count = 0, repair = (uint32_t)grouper->repairs->count;
    if (flaw->within != NO_INDEX)
        return grouper->repair_of_flaw[flaw->within];
    if (flaw->part_kind == PART_PORT && flaw->number != NO_INDEX && flaw->share < 1)
        keys[count++] = key_of(grouper, label_format("%s\n%u", flaw_traits[flaw->kind].name,
                                                     flaw->number / wiring->spec.planes / wiring->rails));
    const Plug plugs[] = {flaw->wanted[1], flaw->found[1]};
    for (size_t i = 0; flaw->kind == FLAW_CROSSED && i < COUNT_OF(plugs); i++)
        if (*plugs[i].device && *plugs[i].port)
            keys[count++] = key_of(grouper, label_format("%s\t%s", plugs[i].device, plugs[i].port));
    for (uint32_t i = 0; i < count; i++)
        repair = smaller(repair, grouper->repair_of_key.items[keys[i]]);
    for (uint32_t i = 0; i < count; i++)
        grouper->repair_of_key.items[keys[i]] = repair;
    return repair;
}

static void add_flaw(Grouper *grouper, uint32_t index) {
    const Survey *survey = grouper->as_built->survey;
    const Flaw *flaw = &survey->flaws.items[index];
    if (flaw->is_intended || grouper->as_built->mended[index] ||
        (flaw->within != NO_INDEX && grouper->as_built->mended[flaw->within]))
        return;
    const uint32_t position = grouper->repair_of_flaw[index] = find_repair(grouper, flaw);
    if (position == grouper->repairs->count)
        LIST_PUSH(*grouper->repairs, (CableRepair){.pool = grouper->pool, .kind = flaw->kind});
    CableRepair *repair = &grouper->repairs->items[position];
    LIST_PUSH(repair->flaws, index);
    repair->findings += flaw->within == NO_INDEX;
    repair->lost_Bps += cable_repairs_lost_Bps(survey, flaw);
}

/* The pooled link of an uplink: a leaf, or after those a pod. */
static uint32_t pooled_link(const Wiring *wiring, const Flaw *flaw) {
    if (flaw->part_kind == PART_UPLINK)
        return flaw->number / wiring->leaf_uplinks % wiring->leaves;
    return wiring->leaves + flaw->number / wiring->spine_uplinks / wiring->pod_spines % wiring->pods;
}

/* The first uplink to be mended on a leaf counts for all that the leaf lacks, and the last only for itself. So the
 * worst leaves are brought level with the others first. */
static void judge_severity(const Survey *survey, CableRepair *repairs, size_t count) {
    const Wiring *wiring = &survey->wiring;
    double *lacking_Bps = NEW(double, wiring->leaves + wiring->pods);
    for (size_t position = count; position-- > 0;) {
        CableRepair *repair = &repairs[position];
        const Flaw *flaw = &survey->flaws.items[repair->flaws.items[0]];
        const double gpu_Bps = wiring->port_Bps * wiring->spec.planes;
        if (repair->lost_Bps == 0)
            repair->severity = flaw_traits[repair->kind].is_harmless ? -1 : 0;
        else if (repair->kind == FLAW_MISSING_SWITCH)
            repair->severity = SWITCH_SEVERITY;
        else if (flaw->part_kind == PART_LONG_LINK)
            repair->severity = 1.0 / wiring->fibre_links;
        else if (flaw->part_kind == PART_PORT || flaw->number == NO_INDEX)
            repair->severity = repair->lost_Bps / repair->findings / gpu_Bps;
        else
            repair->severity =
                (lacking_Bps[pooled_link(wiring, flaw)] += repair->lost_Bps) / gpu_Bps /
                (flaw->part_kind == PART_UPLINK ? wiring->leaf_uplinks : wiring->pod_spines * wiring->spine_uplinks);
    }
    free(lacking_Bps);
}

static int compare_severity(const void *first, const void *second) {
    const CableRepair *a = first, *b = second;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    if (a->findings != b->findings)
        return a->findings < b->findings ? -1 : 1;
    return a->pool != b->pool ? (a->pool < b->pool ? -1 : 1)
                              : (a->flaws.items[0] > b->flaws.items[0]) - (a->flaws.items[0] < b->flaws.items[0]);
}

CableRepairs cable_repairs_list(const World *world) {
    CableRepairs repairs = {0};
    LIST_EACH (pool, world->cluster->pools) {
        const AsBuilt *as_built = &world->site.as_built[pool->index];
        if (!as_built->survey)
            continue;
        const size_t first = repairs.count;
        Grouper grouper = {.as_built = as_built, .pool = pool->index, .repairs = &repairs};
        grouper.repair_of_flaw = arena_adopt(&grouper.arena, NEW(uint32_t, as_built->survey->flaws.count));
        for (uint32_t index = 0; index < as_built->survey->flaws.count; index++)
            add_flaw(&grouper, index);
        if (repairs.count > first)
            judge_severity(as_built->survey, repairs.items + first, repairs.count - first);
        word_index_destroy(&grouper.keys);
        free(grouper.repair_of_key.items);
        arena_clear(&grouper.arena);
    }
    if (repairs.count)
        qsort(repairs.items, repairs.count, sizeof *repairs.items, compare_severity);
    return repairs;
}

void cable_repairs_destroy(CableRepairs *repairs) {
    LIST_EACH (repair, *repairs)
        free(repair->flaws.items);
    free(repairs->items);
}

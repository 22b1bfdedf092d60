#include "models/faults/surveyed_faults.h"

static bool is_for_tests(const SurveyedFaults *surveyed, const Impairment *impairment) {
    return surveyed->defects && impairment->part.kind == PART_PORT && !impairment->is_intended;
}

static GpuId gpu_of(const Pool *pool, Part port) {
    return (GpuId){.index = port.index / pool->parts[PART_PORT].per_parent};
}

/* Bring-up forgets the defects of racks that are past its tests. A flaw that was surveyed is still there. */
static bool awaits_tests(const SurveyedFaults *surveyed, const Impairment *impairment) {
    const Pool *pool = cluster_pool(surveyed->cluster, impairment->part.pool);
    if (!is_for_tests(surveyed, impairment))
        return false;
    EACH_DEFECT (defect, surveyed->defects,
                 pool->parts[PART_TRAY].first_number + pool_tray_of(pool, gpu_of(pool, impairment->part)))
        if (defect->part.kind == PART_PORT && defect->part.index == impairment->part.index && defect->fate != FATE_GONE)
            return true;
    return false;
}

/* A part that is down gets a repair unless its fault has a duration. A slow one gets none in any case. */
static double duration_s(const SurveyedFaults *surveyed, const AsBuilt *as_built, const Impairment *impairment) {
    if (!impairment->is_intended && (as_built->mend_after_s > 0 || surveyed->defects))
        return as_built->mend_after_s;
    return impairment->share > 0 ? 0 : LONGEST_TIME_S;
}

static void on_start(void *owner, uint32_t pool) {
    const SurveyedFaults *surveyed = owner;
    const AsBuilt *as_built = &surveyed->as_built[pool];
    LIST_EACH (impairment, as_built->impairments)
        if (!awaits_tests(surveyed, impairment))
            faults_submit(surveyed->faults, (Action){.kind = impairment->share > 0 ? FAULT_LINK_DEGRADED : FAULT_DOWN,
                                                     .part = impairment->part,
                                                     .share = impairment->share,
                                                     .cause = CAUSE_CABLING,
                                                     .duration_s = duration_s(surveyed, as_built, impairment)});
}

void surveyed_faults_schedule(SurveyedFaults *surveyed, Queue *queue) {
    LIST(Defect) known = {0};
    LIST_EACH (pool, surveyed->cluster->pools) {
        const AsBuilt *as_built = &surveyed->as_built[pool->index];
        LIST_EACH (impairment, as_built->impairments)
            if (is_for_tests(surveyed, impairment))
                LIST_PUSH(known, (Defect){.kind = impairment->is_crossed ? DEFECT_SWAPPED_CABLE : DEFECT_MARGINAL_LINK,
                                          .part = impairment->part,
                                          .gpu = gpu_of(pool, impairment->part),
                                          .leaves = impairment->share});
        if (as_built->impairments.count)
            queue_schedule(
                queue,
                (Event){
                    .time = 0, .priority = PRIORITY_FAULT, .id = pool->index, .handler = on_start, .owner = surveyed});
    }
    if (known.count)
        defects_add(surveyed->defects, known.items, known.count);
    free(known.items);
}

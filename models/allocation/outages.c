#include "models/allocation/outages.h"

_Static_assert(CAUSES < UINT8_MAX, "a cause fits in a byte");

Outages outages_create(const Pool *pool) {
    return (Outages){.causes = NEW(uint8_t, pool_gpus(pool)), .shares = {[CAUSE_PLANNED] = 1}};
}

void outages_destroy(Outages *outages) {
    free(outages->causes);
    free(outages->flappers.items);
}

static void add_flapper(Outages *outages, GpuId gpu, FaultId flap) {
    LIST_EACH (known, outages->flappers)
        if (known->gpu.index == gpu.index)
            return;
    LIST_PUSH(outages->flappers, (Flapper){.gpu = gpu, .flap = flap});
}

void outages_note(Outages *outages, const Faults *faults, GpuId gpu, bool out, Cause cause) {
    uint8_t *known = &outages->causes[gpu.index];
    FaultId flap;
    if (out && !*known) {
        *known = (uint8_t)(cause + 1);
        outages->by_cause[cause]++;
        outages->gpus++;
        if (faults_flapped_now(faults, &flap))
            add_flapper(outages, gpu, flap);
    } else if (!out && *known) {
        outages->by_cause[*known - 1]--;
        outages->gpus--;
        *known = 0;
    }
}

bool outages_settle(Outages *outages, const Faults *faults) {
    for (Cause cause = 0; outages->gpus && cause < CAUSES; cause++)
        outages->shares[cause] = (double)outages->by_cause[cause] / outages->gpus;
    const size_t before = outages->flappers.count;
    size_t kept = 0;
    LIST_EACH (flapper, outages->flappers)
        if (faults_is_active(faults, flapper->flap))
            outages->flappers.items[kept++] = *flapper;
    outages->flappers.count = kept;
    return kept < before;
}

Cause outages_main_cause(const Outages *outages) {
    Cause main_cause = 0;
    for (Cause cause = 0; cause < CAUSES; cause++)
        main_cause = outages->shares[cause] > outages->shares[main_cause] ? cause : main_cause;
    return main_cause;
}

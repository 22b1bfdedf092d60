/* A leaf may have hundreds of spines in each plane, and damage tells only a few of them apart. Spines to which every
 * leaf has the same cables get the same weights in every round, so one of each class is fitted for all. */
#include "models/fabric/spray_state.h"
#include "sim/base/hash.h"
#include "sim/base/integers.h"

#include <string.h>

typedef struct {
    uint64_t signature;
    uint32_t lane, copies;
} SpineClass;

/* For each plane and spine, a hash of the cables that every leaf has to it. The caller frees them. */
static uint64_t *sign_lanes(const Spray *spray) {
    uint64_t *signatures = NEW(uint64_t, (size_t)spray->planes * spray->spines);
    LIST_EACH (leaf, spray->leaves)
        for (uint32_t lane = 0; lane < leaf->upper; lane++) {
            uint64_t bits;
            memcpy(&bits, &leaf->bundles[lane].full_weight, sizeof bits);
            signatures[lane] = hash_mix(signatures[lane], bits);
        }
    return signatures;
}

/* Returns how many classes the plane has. */
static uint32_t classify(const Spray *spray, const uint64_t *signatures, uint32_t plane, SpineClass *classes) {
    uint32_t count = 0;
    for (uint32_t lane = plane * spray->spines; lane < (plane + 1) * spray->spines; lane++) {
        uint32_t at = 0;
        while (at < count && classes[at].signature != signatures[lane])
            at++;
        if (at == count)
            classes[count++] = (SpineClass){.signature = signatures[lane], .lane = lane};
        classes[at].copies++;
    }
    return count;
}

void spray_merge_spines(Spray *spray) {
    uint64_t *signatures = sign_lanes(spray);
    SpineClass *classes = NEW(SpineClass, (size_t)spray->planes * spray->spines);
    uint32_t most = 0;
    for (uint32_t plane = 0; plane < spray->planes; plane++)
        most = larger(most, classify(spray, signatures, plane, classes + plane * spray->spines));
    /* A bundle only moves toward the front, so none is overwritten before it has moved. */
    LIST_EACH (leaf, spray->leaves) {
        Bundle *to = leaf->bundles;
        for (uint32_t plane = 0; plane < spray->planes; plane++)
            for (uint32_t at = 0; at < most; at++, to++) {
                const SpineClass *class = &classes[plane * spray->spines + at];
                *to = class->copies ? leaf->bundles[class->lane] : (Bundle){0};
                to->copies = class->copies;
            }
        memmove(to, leaf->bundles + leaf->upper, spray->planes * sizeof *to);
        leaf->upper = spray->planes * most;
        leaf->count = leaf->upper + spray->planes;
    }
    spray->spines = most;
    free(signatures);
    free(classes);
}

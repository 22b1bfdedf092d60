/* Finding the GPUs that make a measurement read low, by repeating it on halves of them.
 *
 * Both halves are probed, because each may hold a culprit, and each that reads low is halved again. Where a
 * measurement needs two GPUs, the last one is paired with a GPU that has passed. One culprit among n takes about
 * 2 log2(n) probes. Every probe has noise of its own, so a search can lose the trail or name a sound GPU. */
#include "models/bringup/gate_state.h"
#include "sim/base/integers.h"

/* The GPUs of the largest tray. With this many suspects, the crew mends them and tests again before it looks for more.
 */
enum { MOST_CULPRITS = 8 };

typedef struct {
    const Search *search;
    const GpuId *sound; /* one that has passed a probe; NULL until then */
    uint32_t probes, culprits;
} Trail;

bool bisection_reads_low(const Search *search, Specimen gpus) {
    const Test *test = search->test;
    const Observation probe = {.from = test->now - clock_after(0, test->gates->probe_s),
                               .noise = test->gates->noise,
                               .repeat = ++test->verdict->readings};
    const Part first = {.pool = gpus.pool->index, .kind = PART_GPU, .index = gpus.gpus[0].index};
    return telemetry_measure(test->gates->telemetry, probe, search->share(search, gpus), first) <
           suspect_below(search->threshold);
}

/* A GPU that needs a partner and has none stays under suspicion. */
static bool is_suspect(Trail *trail, Specimen half) {
    GpuId pair[2];
    Specimen probed = half;
    if (half.count == 1 && trail->search->needs_pair) {
        if (!trail->sound)
            return true;
        const bool is_first = half.gpus->index < trail->sound->index;
        pair[0] = is_first ? *half.gpus : *trail->sound;
        pair[1] = is_first ? *trail->sound : *half.gpus;
        probed = (Specimen){.pool = half.pool, .gpus = pair, .count = COUNT_OF(pair)};
    }
    trail->probes++;
    const bool low = bisection_reads_low(trail->search, probed);
    trail->sound = low ? trail->sound : half.gpus;
    return low;
}

static void narrow(Trail *trail, Specimen gpus) {
    if (trail->culprits == MOST_CULPRITS)
        return;
    if (gpus.count == 1) {
        test_accuse_gpu(trail->search->test, gpus.gpus[0], trail->search->symptom);
        trail->culprits++;
        return;
    }
    const uint32_t middle = divide_up(gpus.count, 2);
    const Specimen left = specimen_slice(gpus, 0, middle), right = specimen_slice(gpus, middle, gpus.count);
    const bool in_left = is_suspect(trail, left), in_right = is_suspect(trail, right);
    if (in_left)
        narrow(trail, left);
    if (in_right)
        narrow(trail, right);
}

uint32_t bisection_run(const Search *search, Specimen gpus) {
    Verdict *verdict = search->test->verdict;
    const size_t before = verdict->suspects.count;
    Trail trail = {.search = search};
    narrow(&trail, gpus);
    if (trail.probes && !trail.sound) {
        /* Every probe read low, so the cause may be shared. The GPUs are inspected, but messages do not blame them. */
        const Suspect first = verdict->suspects.items[before];
        LIST_PUSH(verdict->suspects, first);
        verdict->suspects.items[before].symptom = SYMPTOM_UNTRACED;
    }
    return trail.probes;
}

void bisection_conclude(const Test *test, GpuId first, size_t suspects_before, uint32_t probes) {
    test->verdict->probes = larger(test->verdict->probes, probes);
    if (test->verdict->suspects.count == suspects_before)
        test_accuse_gpu(test, first, SYMPTOM_UNTRACED);
}

#include "analysis/audit/ranking.h"

#include <math.h>

#define LEAST_GAIN 1e-7 /* as a share of all the tokens; less is rounding */

enum { TRIALS_PER_BUNDLE = 3, BUNDLE_GROWTH = 4 };

/* Repairs that are tried as one. */
typedef struct {
    LIST(uint32_t) repairs;
    double findings;
    double alone; /* what it won by itself when it was last tried */
} Bundle;

typedef struct {
    double gain, findings;
    size_t end; /* of its repairs in `order` */
} Step;

typedef struct {
    const CableRepairs *repairs;
    RepairTrials *trials;
    LIST(Bundle) left; /* by severity */
    LIST(uint32_t) order;
    LIST(Step) steps;
    double tokens, best, least_gain; /* with the steps so far, and with every repair */
} Ranker;

static void mend(const Ranker *ranker, const Bundle *bundle, bool is_mended) {
    LIST_EACH (repair, bundle->repairs)
        repair_trials_mend(ranker->trials, &ranker->repairs->items[*repair], is_mended);
}

/* The first bundle of each kind has `first_size` repairs, and each next one is larger by `growth`. */
static void make_bundles(Ranker *ranker, uint32_t first_size, uint32_t growth) {
    struct {
        size_t bundle;
        double size;
    } open[FLAW_KINDS] = {{0}};
    LIST_EACH (bundle, ranker->left)
        free(bundle->repairs.items);
    ranker->left.count = 0;
    for (uint32_t index = 0; index < ranker->repairs->count && ranker->repairs->items[index].lost_Bps > 0; index++) {
        const CableRepair *repair = &ranker->repairs->items[index];
        if (!ranker->left.items || open[repair->kind].size == 0 ||
            (double)ranker->left.items[open[repair->kind].bundle].repairs.count >= open[repair->kind].size) {
            open[repair->kind].bundle = ranker->left.count;
            open[repair->kind].size = fmax(first_size, open[repair->kind].size * growth);
            LIST_PUSH(ranker->left, (Bundle){.findings = 0});
        }
        Bundle *bundle = &ranker->left.items[open[repair->kind].bundle];
        LIST_PUSH(bundle->repairs, index);
        bundle->findings += repair->findings;
    }
}

/* As finely as the trials allow, and most finely among the most severe. Returns whether any has several repairs. */
static bool bundle_repairs(Ranker *ranker) {
    const size_t most = repair_trials_left(ranker->trials) / TRIALS_PER_BUNDLE;
    make_bundles(ranker, 1, 1);
    const size_t singles = ranker->left.count;
    for (uint32_t size = 2; ranker->left.count > most && size <= BUNDLE_GROWTH; size *= 2)
        make_bundles(ranker, size, 1);
    for (uint32_t size = 1; ranker->left.count > most && size < BUNDLE_GROWTH * singles; size *= BUNDLE_GROWTH)
        make_bundles(ranker, size, size == 1 ? 2 : BUNDLE_GROWTH);
    return ranker->left.count < singles;
}

/* Makes a step of the bundles that are chosen, which must be mended already. They are emptied, but stay in the list. */
static void take_step(Ranker *ranker, const bool *chosen, double tokens) {
    Step step = {.gain = tokens - ranker->tokens};
    for (size_t index = 0; index < ranker->left.count; index++) {
        Bundle *bundle = &ranker->left.items[index];
        if (!chosen[index])
            continue;
        LIST_EACH (repair, bundle->repairs)
            LIST_PUSH(ranker->order, *repair);
        step.findings += bundle->findings;
        free(bundle->repairs.items);
        *bundle = (Bundle){.findings = 0};
    }
    step.end = ranker->order.count;
    ranker->tokens = tokens;
    LIST_PUSH(ranker->steps, step);
}

static void drop_taken(Ranker *ranker) {
    size_t kept = 0;
    LIST_EACH (bundle, ranker->left)
        if (bundle->repairs.count)
            ranker->left.items[kept++] = *bundle;
    ranker->left.count = kept;
}

static bool wins(const Ranker *ranker, double tokens) {
    return tokens > ranker->tokens + ranker->least_gain;
}

static void try_alone(const Ranker *ranker, Bundle *bundle) {
    mend(ranker, bundle, true);
    bundle->alone = repair_trials_run(ranker->trials) - ranker->tokens;
    mend(ranker, bundle, false);
}

/* NULL if none won anything. */
static Bundle *best_alone(const Ranker *ranker) {
    Bundle *best = NULL;
    LIST_EACH (bundle, ranker->left)
        if (bundle->alone > ranker->least_gain &&
            (!best || bundle->alone / bundle->findings > best->alone / best->findings))
            best = bundle;
    return best;
}

/* Tries each bundle alone, and takes those that win. After a step the others' gains are stale, so the best is tried
 * again before it is taken. Returns whether any was. */
static bool take_singles(Ranker *ranker) {
    const size_t steps = ranker->steps.count, count = ranker->left.count;
    size_t *tried_at = NEW(size_t, count);
    bool *chosen = NEW(bool, count);
    LIST_EACH (bundle, ranker->left)
        try_alone(ranker, bundle);
    for (Bundle *best; (best = best_alone(ranker));) {
        const size_t index = (size_t)(best - ranker->left.items);
        if (tried_at[index] == ranker->steps.count - steps) {
            chosen[index] = true;
            mend(ranker, best, true);
            take_step(ranker, chosen, ranker->tokens + best->alone);
            chosen[index] = false;
        } else if (repair_trials_left(ranker->trials)) {
            try_alone(ranker, best);
            tried_at[index] = ranker->steps.count - steps;
        } else {
            break;
        }
    }
    free(tried_at);
    free(chosen);
    return ranker->steps.count > steps;
}

static void mend_first(const Ranker *ranker, size_t count) {
    for (size_t index = 0; index < ranker->left.count; index++)
        mend(ranker, &ranker->left.items[index], index < count);
}

/* Finds the fewest of the most severe that win something together, and then leaves out those that it can do without. */
static void take_several(Ranker *ranker) {
    size_t too_few = 0, enough = ranker->left.count;
    double tokens = ranker->best;
    while (enough - too_few > 1 && repair_trials_left(ranker->trials)) {
        const size_t count = (too_few + enough) / 2;
        mend_first(ranker, count);
        const double found = repair_trials_run(ranker->trials);
        tokens = wins(ranker, found) ? found : tokens;
        *(wins(ranker, found) ? &enough : &too_few) = count;
    }
    mend_first(ranker, enough);
    bool *chosen = NEW(bool, ranker->left.count);
    for (size_t index = 0; index < enough; index++) {
        chosen[index] = true;
        if ((index + 1 == enough && too_few == index) || !repair_trials_left(ranker->trials))
            continue;
        mend(ranker, &ranker->left.items[index], false);
        const double found = repair_trials_run(ranker->trials);
        chosen[index] = !wins(ranker, found) || found < tokens - ranker->least_gain;
        tokens = chosen[index] ? tokens : found;
        mend(ranker, &ranker->left.items[index], chosen[index]);
    }
    take_step(ranker, chosen, tokens);
    free(chosen);
}

/* Pools adjacent steps until each wins no more for a finding than the one before. */
static void merge_steps(Ranker *ranker) {
    Step *steps = ranker->steps.items;
    size_t kept = 0;
    LIST_EACH (step, ranker->steps) {
        steps[kept++] = *step;
        for (; kept > 1 &&
               steps[kept - 1].gain / steps[kept - 1].findings > steps[kept - 2].gain / steps[kept - 2].findings;
             kept--)
            steps[kept - 2] = (Step){.gain = steps[kept - 2].gain + steps[kept - 1].gain,
                                     .findings = steps[kept - 2].findings + steps[kept - 1].findings,
                                     .end = steps[kept - 1].end};
    }
    ranker->steps.count = kept;
}

/* The repairs of the steps come first, and the others keep their order. */
static void reorder(const Ranker *ranker, CableRepairs *repairs) {
    CableRepair *before = memory_copy(repairs->items, repairs->count, sizeof *before);
    size_t count = 0;
    LIST_EACH (step, ranker->steps)
        for (; count < step->end; count++) {
            CableRepair *repair = &before[ranker->order.items[count]];
            repair->step = (uint32_t)(step - ranker->steps.items) + 1;
            repair->gain = step->gain / step->findings;
            repairs->items[count] = *repair;
        }
    for (size_t index = 0; index < repairs->count; index++)
        if (!before[index].step)
            repairs->items[count++] = before[index];
    free(before);
}

Ranking ranking_by_tokens(CableRepairs *repairs, RepairTrials *trials) {
    Ranker ranker = {.repairs = repairs, .trials = trials};
    make_bundles(&ranker, 1, 1);
    mend_first(&ranker, ranker.left.count);
    Ranking ranking = {.mended = repair_trials_run(trials)};
    mend_first(&ranker, 0);
    ranking.as_built = ranker.left.count && ranking.mended > 0 ? repair_trials_run(trials) : ranking.mended;
    ranker.tokens = ranking.as_built;
    ranker.best = ranking.mended;
    ranker.least_gain = LEAST_GAIN * ranking.mended;
    ranking.is_bundled = bundle_repairs(&ranker) && wins(&ranker, ranker.best);
    while (ranker.left.count && wins(&ranker, ranker.best)) {
        if (repair_trials_left(trials) < ranker.left.count || !take_singles(&ranker))
            take_several(&ranker);
        ranking.is_bundled |= !repair_trials_left(trials);
        drop_taken(&ranker);
    }
    merge_steps(&ranker);
    if (trials->outcome != RUN_DONE)
        ranking.mended = 0;
    else if (ranker.steps.count)
        reorder(&ranker, repairs);
    LIST_EACH (bundle, ranker.left)
        free(bundle->repairs.items);
    free(ranker.left.items);
    free(ranker.order.items);
    free(ranker.steps.items);
    return ranking;
}

static int compare_gain(const void *first, const void *second) {
    const CableRepair *a = first, *b = second;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain) : (a->step > b->step) - (a->step < b->step);
}

void ranking_by_bandwidth(CableRepairs *repairs) {
    LIST_EACH (repair, *repairs) {
        repair->gain = repair->lost_Bps / repair->findings;
        repair->step = (uint32_t)(repair - repairs->items); /* so that equal ones stay in the order of their severity */
    }
    if (repairs->count)
        qsort(repairs->items, repairs->count, sizeof *repairs->items, compare_gain);
    LIST_EACH (repair, *repairs)
        repair->step = repair->gain > 0 ? (uint32_t)(repair - repairs->items) + 1 : 0;
}

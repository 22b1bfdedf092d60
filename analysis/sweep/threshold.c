#include "analysis/sweep/threshold.h"

size_t threshold_find(size_t count, bool least, Judge *judge, void *context) {
    size_t best = THRESHOLD_NONE;
    /* Places count from the end that is sought. Those from `low` up to `high` may still hold a better value. */
    for (size_t low = 0, high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        size_t place = middle, index = 0;
        SearchVerdict verdict = VERDICT_SKIP;
        for (; verdict == VERDICT_SKIP && place < high; place++) {
            index = least ? place : count - 1 - place;
            verdict = judge(context, index);
        }
        if (verdict == VERDICT_STOP)
            return THRESHOLD_NONE;
        if (verdict == VERDICT_PASSES)
            best = index;
        if (verdict == VERDICT_FAILS)
            low = place;
        else
            high = middle;
    }
    return best;
}

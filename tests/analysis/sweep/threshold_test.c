#include "analysis/sweep/threshold.h"
#include "tests/support/expect.h"

enum { VALUES = 9 };

typedef struct {
    unsigned invalid, passing, judged; /* a bit for each value */
    size_t runs;
} Ladder;

static SearchVerdict judge(void *context, size_t index) {
    Ladder *ladder = context;
    const unsigned bit = 1U << index;
    EXPECT(index < VALUES && !(ladder->judged & bit));
    ladder->judged |= bit;
    ladder->runs += !(ladder->invalid & bit);
    return ladder->invalid & bit ? VERDICT_SKIP : ladder->passing & bit ? VERDICT_PASSES : VERDICT_FAILS;
}

TEST(bisection_finds_what_a_scan_finds_whichever_values_are_invalid) {
    for (unsigned invalid = 0; invalid < 1U << VALUES; invalid++)
        for (unsigned edge = 0; edge <= VALUES; edge++)
            for (int least = 0; least <= 1; least++) {
                Ladder ladder = {.invalid = invalid, .passing = least ? ~0U << edge : (1U << edge) - 1};
                size_t scanned = THRESHOLD_NONE;
                for (size_t index = 0; index < VALUES; index++)
                    if (ladder.passing & ~invalid & 1U << index && (!least || scanned == THRESHOLD_NONE))
                        scanned = index;
                EXPECT(threshold_find(VALUES, least, judge, &ladder) == scanned && ladder.runs <= 4);
            }
}

#include "analysis/sweep/pareto.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

TEST(the_front_is_what_comparing_every_pair_leaves) {
    enum { POINTS = 60, MOST_GOALS = 3 };
    RandomStream stream = random_stream(1, "front", "");
    for (size_t trial = 0; trial < 90; trial++) {
        const size_t goals = 1 + trial % MOST_GOALS;
        double costs[POINTS * MOST_GOALS];
        for (size_t i = 0; i < COUNT_OF(costs); i++)
            costs[i] = trial_pick(&stream, 20) ? (double)trial_pick(&stream, 8) : NAN; /* few values, so many ties */
        bool *front = pareto_front(costs, POINTS, goals);
        for (size_t point = 0; point < POINTS; point++) {
            bool out = false;
            for (size_t other = 0; other < POINTS; other++) {
                size_t matched = 0, beaten = 0;
                for (size_t goal = 0; goal < goals; goal++) {
                    out = out || isnan(costs[point * goals + goal]);
                    matched += costs[other * goals + goal] <= costs[point * goals + goal];
                    beaten += costs[other * goals + goal] < costs[point * goals + goal];
                }
                out = out || (matched == goals && beaten);
            }
            EXPECT(front[point] == !out);
        }
        free(front);
    }
}

#include "sim/base/max_tree.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <gsl/gsl_statistics.h>

TEST(the_tree_agrees_with_a_scan_after_every_change) {
    RandomStream stream = random_stream(1, "test", "tree");
    double values[37] = {0};
    MaxTree tree = max_tree_create(COUNT_OF(values));
    for (int i = 0; i < 3000; i++) {
        const uint32_t index = trial_pick(&stream, COUNT_OF(values));
        values[index] = trial_pick(&stream, 60);
        max_tree_set(&tree, index, values[index]);
        EXPECT_EQUAL(max_tree_value(&tree), gsl_stats_max(values, 1, COUNT_OF(values)));
        EXPECT_EQUAL(max_tree_index(&tree), gsl_stats_max_index(values, 1, COUNT_OF(values)));
    }
    max_tree_destroy(&tree);
}

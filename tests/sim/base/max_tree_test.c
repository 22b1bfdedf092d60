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

TEST(the_tree_agrees_with_a_scan_after_few_or_many_changes_at_once) {
    enum { COUNT = 37 };
    RandomStream stream = random_stream(1, "test", "tree");
    double values[COUNT] = {0}, changes[COUNT];
    uint32_t indices[COUNT];
    MaxTree tree = max_tree_create(COUNT);
    for (uint32_t i = 0; i < 1000; i++) {
        const uint32_t count = i % COUNT;
        for (uint32_t change = 0; change < count; change++) {
            indices[change] = trial_pick(&stream, COUNT);
            values[indices[change]] = changes[change] = trial_pick(&stream, 60);
        }
        max_tree_set_many(&tree, indices, changes, count);
        EXPECT_EQUAL(max_tree_value(&tree), gsl_stats_max(values, 1, COUNT));
        EXPECT_EQUAL(max_tree_index(&tree), gsl_stats_max_index(values, 1, COUNT));
    }
    max_tree_destroy(&tree);
}

#include "sim/base/max_rows.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <gsl/gsl_statistics.h>

enum { MOST_ROWS = 37, COLUMNS = 6 };

static void change_at_random(uint32_t rows) {
    RandomStream stream = random_stream(rows, "test", "rows");
    double values[MOST_ROWS * COLUMNS] = {0};
    MaxRows table = max_rows_create(rows, COLUMNS);
    for (int round = 0; round < 500; round++) {
        for (uint32_t changes = trial_pick(&stream, round % 2 ? 3 : 60); changes > 0; changes--) {
            const size_t row = trial_pick(&stream, rows), column = trial_pick(&stream, COLUMNS);
            max_rows_edit(&table, row)[column] = values[row * COLUMNS + column] = trial_pick(&stream, 60);
        }
        max_rows_settle(&table);
        for (size_t column = 0; column < COLUMNS; column++) {
            EXPECT_EQUAL(max_rows_largest(&table)[column], gsl_stats_max(values + column, COLUMNS, rows));
            EXPECT_EQUAL(max_rows_index(&table, column), gsl_stats_max_index(values + column, COLUMNS, rows));
        }
    }
    max_rows_destroy(&table);
}

TEST(the_table_agrees_with_a_scan_of_each_column_after_few_or_many_changes) {
    change_at_random(1);
    change_at_random(2);
    change_at_random(MOST_ROWS);
}

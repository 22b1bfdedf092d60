/* A file of a saved folder that has grown past any that rackcast writes is refused, and not read into memory. */
#include "tests/support/study_site.h"

#define COPY_SAMPLE(name) "cp -r \"$ROOT\"/tests/compatibility/format-1/" name " r && "

TEST(a_table_with_an_endless_row_is_refused) {
    Shell shell = shell_create();
    const Outcome outcome =
        shell_run(&shell, COPY_SAMPLE("results") "truncate -s 20M r/events.csv && rackcast report r");
    EXPECT(outcome.status != 0);
    EXPECT_CONTAINS(outcome.err, "events.csv: it is damaged, with a row of over 16 MB");
    shell_destroy(&shell);
}

LONG_TEST(a_shard_with_an_endless_line_is_refused_and_one_with_a_torn_line_is_not) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", "{'cluster': {'platform': 'hgx-h100', 'racks': 1}}");
    const Outcome torn = shell_run(&shell, "rackcast sweep s.json --vary seed=1,2 --out r && "
                                           "truncate -s 1M r/shards/1-of-1.jsonl && rackcast merge r");
    EXPECT_EQUAL(torn.status, 0);
    const Outcome endless = shell_run(&shell, "truncate -s 130M r/shards/1-of-1.jsonl && rackcast merge r");
    EXPECT_EQUAL(endless.status, 2);
    EXPECT_CONTAINS(endless.err, "1-of-1.jsonl is damaged: it has a line of over 128 MB");
    shell_destroy(&shell);
}

TEST(a_saved_drill_with_too_many_moves_is_refused_at_the_first_that_is_over) {
    Shell shell = shell_create();
    const Outcome outcome =
        shell_run(&shell, COPY_SAMPLE("drill") "yes '{\"kind\":\"clock\",\"at_s\":4000}' | head -n 20000 "
                                               ">>r/actions.jsonl; rackcast drill r --replay");
    EXPECT_EQUAL(outcome.status, 2);
    EXPECT_CONTAINS(outcome.err, "has more than 20,000 moves");
    EXPECT_CONTAINS(outcome.err, "remove line 20002 and those after it"); /* the first line is no move */
    shell_destroy(&shell);
}

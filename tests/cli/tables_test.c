/* The tables as an analyst meets them. */
#include "tests/support/study_site.h"

TOOL_TEST(every_table_opens_in_pandas_and_matches_its_schema) {
    Shell shell = study_shell();
    shell_write(&shell, "history.csv", "id,submit,duration,gpus\n1,0,600,4\n2,60,900,4\n");
    shell_write(
        &shell, "all.json",
        "{'extends': 's.json', 'start': '2027-01-04', 'duration': '20 d', 'demand': {'history': 'history.csv'}, "
        "'bringup': {'defects': false}, 'output': {'resolution': '1 d'}, 'faults': {'events': [{'at': '19 d', "
        "'kind': 'down', 'target': 'rack0/tray0'}]}, 'operations': {'repair': '5 d'}}");
    shell_write(&shell, "grow.json",
                "{'extends': 's.json', 'start': '2027-01-04', 'revenue': {'gpu_hour': 4}, 'expansion': {'later': "
                "{'date': '1 y', 'add_racks': 1}}}");
    shell_write(&shell, "d.json",
                "{'extends': 's.json', 'duration': '2 h', 'drill': {'briefing': 'A tray', 'paged': '70 min', 'faults': "
                "{'tray': {}}, 'hints': ['Look'], 'solution': ['restart', 'diagnose {tray} down']}}");
    const Outcome opened = shell_run(
        &shell, "PYTHONPATH=\"$ROOT\"/tests/cli/drill /usr/bin/python3 -B \"$ROOT\"/tests/cli/open_tables.py");
    EXPECT_THAT(opened.status == 0, "%s", opened.err);
    shell_destroy(&shell);
}

TEST(explain_lists_the_columns_of_every_table_of_that_name) {
    Shell shell = shell_create();
    const char *said = shell_run(&shell, "rackcast explain table.csv").out;
    EXPECT_CONTAINS(said, "table.csv: sweep");
    EXPECT_CONTAINS(said, "found_from_port");
    EXPECT(!strstr(said, "links.csv"));
    shell_destroy(&shell);
}

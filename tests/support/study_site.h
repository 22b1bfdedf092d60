/* A small scenario for the tests of sweep, compare and merge, with answers that can be worked out by hand. */
#pragma once

#include "sim/input/json.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

/* Shell text that prints the page in folder r as Chromium leaves it, without its scripts and styles. */
#define STUDY_RENDER                                                                                           \
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "         \
    "--disable-component-update --disable-sync --enable-logging=stderr $([ $EUID = 0 ] && echo --no-sandbox) " \
    "--user-data-dir=profile --dump-dom \"file://$PWD/r/report.html\" | "                                      \
    "awk '/<main/ { open = 1 } open && !done { print; done = /<.main>/ }'"

/* In s.json one tray fails just after a checkpoint of a ten-hour run, so the job loses 60 s of work, the time to
 * detect it and the time to restart. r.json has random faults instead. */
static inline Shell study_shell(void) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '10 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'jobs': {'j': {'model': "
                "'llama3-8b', 'gpus': 16, 'tp': 2, 'global_batch': 64, 'sequence': 4096, 'checkpoint': {'interval': "
                "'1 h', 'stall': '0 s'}}}, 'faults': {'events': [{'at': '61 min', 'kind': 'down', 'target': "
                "'rack0/tray0'}]}, 'operations': {'detect': '2 min', 'restart': '10 min', 'repair': '1 h'}}");
    shell_write(&shell, "r.json", "{'extends': 's.json', 'faults': {'events': null, 'random': {'gpu_mtbf': '50 h'}}}");
    return shell;
}

/* What a command printed, for the caller to delete. */
static inline cJSON *study_json(Outcome outcome) {
    cJSON *root = cJSON_Parse(outcome.out);
    EXPECT_THAT(outcome.status == 0 && root, "status %d: %s", outcome.status, outcome.err);
    return root;
}

/* No user's text has become an image, and no figure is missing. */
static inline void study_expect_sound(Outcome page, const char *expected) {
    EXPECT_CONTAINS(page.out, expected);
    EXPECT(!strstr(page.out, "<img") && !strstr(page.out, "NaN") && !strstr(page.out, "undefined") &&
           !strstr(page.err, "CONSOLE"));
}

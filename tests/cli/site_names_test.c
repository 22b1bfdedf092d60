/* The site's own names, from the scenario to everything that a user reads. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#define NAMES "{'racks': 'row-[1-8]', 'hosts': 'node[001-144]', 'leaves': 'ib9-[1-8]-rail[1-4]', 'spines': 'top[1-9]'}"

static Shell named_site(void) {
    Shell shell = shell_create();
    shell_write(&shell, "site.json",
                "{'duration': '10 h', 'start': '2027-03-14', 'cluster': {'platform': 'gb200-nvl72', 'racks': 8, "
                "'names': " NAMES "}}");
    return shell;
}

TEST(names_change_no_figure_and_no_event_of_a_run_with_chance_in_it) {
    Shell shell = shell_create();
    shell_write(
        &shell, "plain.json",
        "{'duration': '30 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 8}, 'stragglers': {'spread': '1%'},"
        "'jobs': {'j': {'model': 'llama3-70b', 'gpus': 512, 'tp': 4, 'pp': 4, 'global_batch': 512, 'sequence': "
        "8192}},"
        "'faults': {'random': true, 'events': [{'at': '1 h', 'kind': 'link_flap', 'every': '1 h', "
        "'outage': '2 s', 'target': {'pick': 'rack*/tray*/gpu*/port0', 'count': 2}}]}}");
    /* These names are rackcast's in disguise, so that sed can turn them back. */
    shell_write(&shell, "named.json",
                "{'extends': 'plain.json', 'cluster': {'names': {'racks': 'Qrack[0-7]', 'hosts': "
                "'Qrack[0-7]Ztray[0-17]', 'leaves': 'Qplane0Zleaf[0-31]', 'spines': 'Qplane0Zspine[0-8]'}}}");
    const Outcome outcome = shell_run(
        &shell, "rackcast run plain.json --quiet --out a && rackcast run named.json --quiet --out b && "
                "for f in events gpus; do sed -E 's/Q(rack|plane)/\\1/g; s/Z(tray|leaf|spine)/\\/\\1/g' b/$f.csv | "
                "cmp - a/$f.csv || exit; done; grep -c Ztray b/events.csv");
    EXPECT_EQUAL(outcome.status, 0);
    EXPECT(strtol(outcome.out, NULL, 10) > 20);
    EXPECT_CONTAINS(shell_run(&shell, "cat b/links.csv").out, ",Qplane0Zleaf3/uplink*,up,");
    EXPECT_EQUAL(shell_run(&shell, "grep -E 'rack[0-9]+/tray|[^Q]rack[0-9]' b/summary.json b/*.csv").status, 1);
    EXPECT_EQUAL(shell_run(&shell, "rackcast run b/scenario.json --quiet --out c && diff -r b c && rackcast report c "
                                   "&& cmp b/report.html c/report.html")
                     .status,
                 0);
    shell_destroy(&shell);
}

static Outcome replay(Shell *shell, const char *first, const char *second, const char *hosts) {
    shell_write(shell, "log.csv", label_format("host,start_h,end_h\n%s,1,2\n%s,3,4\n", first, second).text);
    return shell_run(shell,
                     "rackcast run site.json --quiet --out r --set faults.replay.file=log.csv %s && "
                     "grep ',fault,' r/events.csv | cut -d, -f4 | xargs",
                     hosts);
}

TEST(a_logged_host_goes_to_the_tray_of_its_name) {
    Shell shell = named_site();
    EXPECT_CONTAINS(replay(&shell, "NODE100", "node007.example.org", "").out, "node100 node007");
    EXPECT_CONTAINS(replay(&shell, "node100", "rack1/tray0", "").out, "node100 node019");
    EXPECT_CONTAINS(replay(&shell, "row-2/tray1", "node100", "").out, "node020 node100");
    EXPECT_CONTAINS(replay(&shell, "node100", "login1", "").err, "log.csv:3: no tray is called login1");
    EXPECT_CONTAINS(replay(&shell, "node100", "old7", "--set faults.replay.hosts.old7=node050").out, "node100 node050");
    const Outcome foreign = replay(&shell, "x9", "x2", "");
    EXPECT_CONTAINS(foreign.out, "node001 node002");
    EXPECT_CONTAINS(foreign.err, "no host of this log has the name");
    shell_destroy(&shell);
}

static Outcome track(Shell *shell, const char *first, const char *second, const char *out) {
    shell_write(shell, "tracker.csv",
                label_format("rack,delivered\n%s,2027-03-20\n%s,2027-03-25\n", first, second).text);
    return shell_run(
        shell, "rackcast run site.json --quiet --runs 1 --set duration=60d --set bringup.progress=tracker.csv --out %s",
        out);
}

TEST(a_tracker_may_name_racks_as_the_site_does) {
    Shell shell = named_site();
    EXPECT_EQUAL(track(&shell, "rack2", "rack7", "own").status, 0);
    EXPECT_EQUAL(track(&shell, "ROW-3", "Rack row-8", "site").status, 0);
    EXPECT_CONTAINS(
        shell_run(&shell, "cmp own/bringup.csv site/bringup.csv && grep 2027-03-25.00:00 site/bringup.csv").out,
        "row-8,(delivered)");
    EXPECT_CONTAINS(track(&shell, "row-3", "rack2", "twice").err, "row-3 has a row already");
    EXPECT_CONTAINS(track(&shell, "row-3", "node001", "host").err, "one of row-1 to row-8");
    shell_destroy(&shell);
}

TEST(names_reach_the_racks_of_later_phases) {
    Shell shell = named_site();
    shell_write(
        &shell, "grows.json",
        "{'extends': 'site.json', 'duration': '40 d', 'planning': {'window': '1 h'}, 'cluster': {'racks': 2, "
        "'names': {'hosts': {'row-8/tray*': 'last[1-18]'}}}, 'expansion': {'p': {'date': '5 d', 'add_racks': 6}},"
        "'faults': {'events': [{'at': '39 d', 'kind': 'down', 'target': 'last18'}]}}");
    const Outcome outcome = shell_run(&shell, "rackcast run grows.json --quiet --runs 1 --out r && cat r/events.csv");
    EXPECT_CONTAINS(outcome.out, ",admitted,row-8,");
    EXPECT_CONTAINS(outcome.out, ",fault,last18,");
    EXPECT(!*outcome.err);
    EXPECT_EQUAL(shell_run(&shell, "rackcast plan grows.json --quiet").status, 0);
    shell_destroy(&shell);
}

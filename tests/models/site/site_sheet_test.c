/* What a site's own sheet holds besides the fabric's cables: racks, other networks, domains and mistakes. */
#include "tests/support/built_site.h"
#include "tests/support/expect.h"

#define SITE \
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 4}, 'duration': '1 h', 'fabric': {'as_built': 'built.csv'}}"

/* Writes plan.csv, and built.csv after the `sed -E` script `edits`. Host "n0-3" stands in "rack01". */
static Shell build(const char *edits) {
    Shell shell = shell_create();
    built_site_export(&shell, "{'cluster': {'platform': 'gb200-nvl72', 'racks': 4}}");
    built_site_rename(&shell, "", "bare.csv");
    shell_write(&shell, "racks.awk",
                "{ print $0 ',' (NR == 1 ? 'from_rack' : /^n/ ? 'rack0' (substr($0, 2, 1) + 1) : '') }");
    shell_run(&shell, "awk -f racks.awk bare.csv > plan.csv; sed -E '%s' plan.csv > built.csv", edits);
    shell_write(&shell, "site.json", SITE);
    return shell;
}

static double count_of(Shell *shell, const char *options, const char *key) {
    cJSON *summary = built_site_json(shell, label_format("audit site.json %s", options).text);
    const cJSON *value = json_find(json_get(summary, "audit"), key);
    const double count = cJSON_IsArray(value) ? cJSON_GetArraySize(value) : cJSON_GetNumberValue(value);
    cJSON_Delete(summary);
    return count;
}

static const char *actions(Shell *shell, const char *options) {
    return shell_run(shell, "rackcast audit site.json %s --json | grep action", options).out;
}

static Outcome take_down(Shell *shell, const char *target) {
    return shell_run(
        shell,
        "rackcast run site.json --set 'faults.events=[{\"at\": \"1 min\", \"kind\": \"down\", \"target\": \"%s\"}]' "
        "--out run > answer.txt && cat run/events.csv",
        target);
}

TEST(the_sheets_racks_and_adapters_work_as_targets) {
    Shell shell = build("");
    EXPECT_CONTAINS(take_down(&shell, "rack01/tray3").out, "n0-3");
    EXPECT_CONTAINS(take_down(&shell, "rack04/tray3").out, "n3-3");
    EXPECT_CONTAINS(take_down(&shell, "rack1").err, "could be the site's rack01");
    EXPECT_CONTAINS(take_down(&shell, "n1-4/mlx5_20").out, "n1-4/gpu2/port0");
    EXPECT_CONTAINS(take_down(&shell, "rack0,n1-[4-5] mlx5_30").out, "n1-5/gpu3/port0");
    EXPECT_CONTAINS(take_down(&shell, "n1-4/mlx5_21").err, "no part or adapter");
    shell_destroy(&shell);
}

TEST(a_tracker_uses_the_sheets_racks) {
    static const char tracked[] = "rackcast check site.json --set start=2027-03-10 --set bringup.progress=racks.csv";
    Shell shell = build("");
    shell_write(&shell, "racks.csv", "rack,delivered\nrack01,2027-03-01\nRack 02,2027-03-01\nrack04,2027-03-01\n");
    EXPECT_CONTAINS(shell_run(&shell, tracked).err, "rack03 has no delivery date");
    shell_write(&shell, "racks.csv", "rack,delivered\n1,2027-03-01\n");
    EXPECT_CONTAINS(shell_run(&shell, tracked).err, "could be the site's rack01");
    shell_destroy(&shell);
}

TEST(a_fault_log_reaches_its_hosts_however_the_racks_are_numbered) {
    static const char *const spellings[] = {"", "s/rack0/rack/"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Shell shell = build(spellings[i]);
        shell_write(&shell, "log.csv", "host,start_min,end_min\nn1-3,1,2\nn3-17,3,4\n");
        shell_run(&shell, "rackcast run site.json --set faults.replay=log.csv --out first; "
                          "rackcast run first/scenario.json --out again");
        EXPECT(text_equal(shell_run(&shell, "grep -h ,fault, first/events.csv again/events.csv | cut -d, -f4").out,
                          "n1-3\nn3-17\nn1-3\nn3-17\n"));
        shell_destroy(&shell);
    }
}

TEST(a_name_that_cannot_be_a_target_is_reported) {
    Shell shell = build("s/^n2-7,/storage,/");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast check site.json").err, "cannot be called \"storage\"");
    shell_destroy(&shell);
}

TEST(the_scenarios_names_place_hosts_and_racks) {
    Shell shell = build("/^n1-/d; /p0-l[4-7],/d");
    const char *found = actions(&shell, "--set 'cluster.names.hosts=n[0-3]-[0-17]'");
    EXPECT_CONTAINS(found, "plane0/leaf4");
    EXPECT(!strstr(found, "plane0/leaf12"));
    EXPECT_CONTAINS(actions(&shell, "--set 'cluster.names.racks=rack[01,03,02,04]'"), "plane0/leaf8");
    shell_destroy(&shell);
}

TEST(hosts_in_each_others_leaves_are_crossed_and_stay_in_their_racks) {
    Shell shell = build("/^n0-0,/{s/l0,/l4,/; s/l1,/l5,/; s/l2,/l6,/; s/l3,/l7,/}; "
                        "/^n1-0,/{s/l4,/l0,/; s/l5,/l1,/; s/l6,/l2,/; s/l7,/l3,/}");
    EXPECT_EQUAL(count_of(&shell, "", "crossed_cables"), 8);
    EXPECT_EQUAL(count_of(&shell, "", "findings"), 8);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast cables site.json --format slurm-block").out,
                    "domain0 Nodes=n0-[0-17]\n");
    shell_destroy(&shell);
}

TEST(management_and_storage_networks_are_left_out) {
    static const char *const others[] = {
        "s/^(n(.)-([0-9]+)),mlx5_00,.*/&\\n\\1,eth0,mgmt\\2,\\3,1,/",
        "s/^(n(.)-([0-9]+)),mlx5_00,.*/&\\n\\1,eth0,mgmt\\2,\\3,,/",
        "s/^(n(.)-([0-9]+)),mlx5_00,.*/&\\n\\1,ib0,store\\2,\\3,400,/; /^n2-3,mlx5_10/d"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Shell shell = build(others[i]);
        EXPECT_EQUAL(count_of(&shell, "", "findings"), i == 2);
        EXPECT_EQUAL(count_of(&shell, "", "missing_host_cables"), i == 2);
        EXPECT_CONTAINS(shell_run(&shell, "rackcast check site.json").err, "72 cables, such as");
        shell_destroy(&shell);
    }
}

TEST(a_port_with_two_cables_is_a_finding_with_its_lines) {
    Shell shell = build("/^n0-1,mlx5_00/s/,1,400/,0,400/; 3s/$/\\nn0-0,mlx5_10,p0-l5,19,400,/");
    EXPECT_EQUAL(count_of(&shell, "", "shared_ports"), 2);
    EXPECT_EQUAL(count_of(&shell, "", "harmless"), 0);
    EXPECT_CONTAINS(actions(&shell, ""), "file, on lines 3 and 4: n0-0 mlx5_10");
    EXPECT_CONTAINS(actions(&shell, ""), "file, on lines 2 and 7: p0-l0 port 0");
    EXPECT_CONTAINS(actions(&shell, "--set fabric.as_built=plan.csv --set fabric.as_planned=built.csv"),
                    "Correct the plan");
    shell_destroy(&shell);
}

TEST(the_crew_is_sent_to_a_free_port) {
    Shell shell = build("/^n0-3,mlx5_00/d; /^n0-4,mlx5_00/s/,4,400/,3,400/; /^n0-5,mlx5_00/s/,5,400/,4,400/; "
                        "/^p0-l1,u0,/d; s/^p0-l1,u1,/p0-l1,u0,/");
    for (int has_plan = 0; has_plan < 2; has_plan++) {
        const char *found = actions(&shell, has_plan ? "--set fabric.as_planned=plan.csv" : "");
        EXPECT_CONTAINS(found, "Connect n0-3 mlx5_00 to p0-l0 port 5");
        EXPECT_CONTAINS(found, "Connect p0-l1 u1 to p0-s0");
    }
    EXPECT_CONTAINS(actions(&shell, "--set cluster.racks=7"), "rack6/tray0 mlx5_00 to a new leaf");
    shell_destroy(&shell);
}

TEST(a_host_is_the_same_with_and_without_its_domain) {
    Shell shell = build("s/^(n[^,]*)/\\1.dc1.example.com/");
    EXPECT_EQUAL(count_of(&shell, "--set fabric.as_planned=plan.csv", "findings"), 0);
    EXPECT_EQUAL(count_of(&shell, "--set fabric.as_built=plan.csv --set fabric.as_planned=built.csv", "findings"), 0);
    shell_run(&shell, "sed s/dc1/dc2/ built.csv > other.csv");
    EXPECT_EQUAL(count_of(&shell, "--set fabric.as_planned=other.csv", "harmless"), 288);
    shell_destroy(&shell);
}

TEST(lldp_fails_the_cables_that_are_crossed_until_they_are_mended) {
    static const char drill[] = "rackcast drill drill.json --script moves.txt %s | grep -c 'p0-l. swp.* fail'";
    Shell shell = build("/^n0-2,mlx5_00/s/l0,/l1,/; /^n0-2,mlx5_10/s/l1,/l0,/");
    shell_write(
        &shell, "drill.json",
        "{'extends': 'site.json', 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 64, 'global_batch': 64, 'sequence': "
        "2048}}, "
        "'faults': {'events': [{'at': '5 min', 'kind': 'down', 'target': 'n3-0'}]}, 'drill': {'briefing': 'Look.', "
        "'solution': ['lldp'], 'faults': {'tray': {'explanation': 'Dead.'}}}}");
    shell_write(&shell, "moves.txt", "wait 20 min\nlldp rack01\n");
    EXPECT(text_equal(shell_run(&shell, drill, "").out, "2\n"));
    EXPECT(text_equal(shell_run(&shell, drill, "--set 'fabric.mend_after=50 min'").out, "2\n"));
    EXPECT(text_equal(shell_run(&shell, drill, "--set 'fabric.mend_after=1 min'").out, "0\n"));

    /* The console counts ports from 1, whether the sheet does or not. */
    shell_run(&shell, "awk -F, -v OFS=, '/^n/ { $4++ } 1' built.csv > from_one.csv");
    for (int from_one = 0; from_one < 2; from_one++)
        EXPECT_CONTAINS(shell_run(&shell, "rackcast drill drill.json --script moves.txt %s | tr -s ' '",
                                  from_one ? "--set fabric.as_built=from_one.csv" : "")
                            .out,
                        "n0-2/gpu0/port0 p0-l1 swp3 p0-l0 swp3 fail");
    shell_destroy(&shell);
}

TEST(an_endless_sheet_is_refused_at_the_limit_for_its_site) {
    static const char endless[] =
        "(head -1 built.csv; yes %s) | rackcast check site.json --set fabric.as_built=/dev/stdin";
    Shell shell = build("");
    EXPECT_CONTAINS(shell_run(&shell, endless, "n1,a,leaf,1").err, "line 1048578: there are more than 1,048,576");
    EXPECT_CONTAINS(shell_run(&shell, endless, ",").err, "past the limit of 8,388,608 lines");
    shell_destroy(&shell);
}

TEST(keys_for_links_between_buildings_warn_in_one_building) {
    Shell shell = build("");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast check site.json --set 'fabric.between_buildings.distance=1 km'").err,
                    "stand in one building");
    shell_destroy(&shell);
}

#include "tests/support/built_site.h"
#include "tests/support/expect.h"

/* Its experts are spread over all its GPUs, so it loads every cable. */
#define JOB "'jobs': {'j': {'model': 'gpt-oss-120b', 'gpus': 128, 'ep': 128, 'global_batch': 128, 'sequence': 2048}}"
#define FOUR_RACKS "'cluster': {'platform': 'gb200-nvl72', 'racks': 4}, 'duration': '3 d', "
#define ONE_PLANE "{" FOUR_RACKS "'fabric': {'kind': 'infiniband', 'planes': 1}, " JOB "}"
#define NODES(fabric) "{'cluster': {'platform': 'hgx-h100', 'racks': 4}, 'fabric': {" fabric "}, " JOB "}"
#define BUILT "run site.json --set fabric.as_built=built.csv"

static const char *const designs[] = {
    ONE_PLANE,
    "{" FOUR_RACKS "'fabric': {'planes': 2, 'leaf_downlinks': 18, 'routing': 'ecmp'}, " JOB "}",
    "{" FOUR_RACKS "'fabric': {'planes': 2, 'leaf_downlinks': 18, 'pod_leaves': 4, 'spine_downlinks': 24}, " JOB "}",
};

/* The two commands give the same jobs, cluster and count of faults, bit for bit but for the names of parts. */
static void expect_same_results(Shell *shell, const char *first, const char *second) {
    static const char *const paths[] = {"jobs.j.tokens",         "jobs.j.step_time_s", "jobs.j.nominal_step_time_s",
                                        "jobs.j.lost_s.network", "cluster.goodput",    "faults.count",
                                        "fabric.spines",         "fabric.leaves"};
    cJSON *a = built_site_json(shell, first), *b = built_site_json(shell, second);
    EXPECT(json_number(a, "jobs.j.tokens") > 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        EXPECT_THAT(json_number(a, paths[i]) == json_number(b, paths[i]), "%s: %s is %.17g, not %.17g", first, paths[i],
                    json_number(a, paths[i]), json_number(b, paths[i]));
    cJSON_Delete(a);
    cJSON_Delete(b);
}

TEST(an_exported_fabric_gives_the_results_of_its_design_under_any_names) {
    for (size_t i = 0; i < COUNT_OF(designs); i++) {
        Shell shell = shell_create();
        built_site_export(&shell, designs[i]);
        built_site_rename(&shell, "", "built.csv");
        expect_same_results(&shell, "run site.json --set fabric.as_built=design.csv", "run site.json");
        expect_same_results(&shell, BUILT, "run site.json");
        EXPECT(!*shell_run(&shell, "rackcast " BUILT).err);
        shell_destroy(&shell);
    }
}

#define DAMAGE                                                                           \
    "/,plane0.leaf0.uplink[1-4],/d; /,rack3.tray4.gpu1.port0,/d; /plane0.leaf14[,/]/d; " \
    "/,plane0.leaf4.uplink3,/s/,(200|400),/,100,/"
#define SAME_FAULTS                                                                                                \
    "run site.json --set 'faults.events=[{\"at\": \"0 s\", \"kind\": \"down\", \"for\": \"9 d\", \"target\": "     \
    "[\"plane0/leaf0/uplink[1-4]\", \"rack3/tray4/gpu1/port0\", \"plane0/leaf14\"]}, {\"at\": \"0 s\", \"kind\": " \
    "\"link_degraded\", \"target\": \"plane0/leaf4/uplink3\", \"bandwidth\": \"100 Gb/s\"}]'"

TEST(what_is_missing_or_slow_gives_the_results_of_the_same_faults_and_is_never_repaired) {
    for (size_t i = 0; i < COUNT_OF(designs); i++) {
        Shell shell = shell_create();
        built_site_export(&shell, designs[i]);
        shell_run(&shell, "sed -E '" DAMAGE "' design.csv > own.csv");
        built_site_rename(&shell, DAMAGE, "built.csv");
        built_site_rename(&shell, "", "plan.csv");
        expect_same_results(&shell, "run site.json --set fabric.as_built=own.csv", SAME_FAULTS);
        expect_same_results(&shell, BUILT, SAME_FAULTS);
        expect_same_results(&shell, BUILT " --set fabric.as_planned=plan.csv", SAME_FAULTS);
        expect_same_results(&shell, BUILT " --set fabric.mended=all", "run site.json");
        shell_destroy(&shell);
    }
}

TEST(a_flaw_is_put_down_to_the_cabling_and_not_to_a_script) {
    Shell shell = shell_create();
    built_site_export(&shell, NODES(""));
    shell_run(&shell, "grep -v ,rack1/tray2/gpu3/port0, design.csv > built.csv");
    cJSON *summary = built_site_json(&shell, BUILT);
    EXPECT_EQUAL(json_number(summary, "causes.cabling.lost_gpu_s"), 128 * 3600); /* the job never starts */
    EXPECT_EQUAL(json_number(summary, "causes.scripted.count"), 0);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(links_between_buildings_that_are_missing_are_down) {
    Shell shell = shell_create();
    built_site_export(
        &shell,
        "{'halls': {'a': {'building': 'north'}, 'b': {'building': 'south'}}, 'cluster': {'platform': 'gb200-nvl72', "
        "'racks': {'a': 1, 'b': 1}}, 'fabric': {'between_buildings': {'distance': '2 km', 'oversubscription': 4}}, " JOB
        "}");
    shell_run(&shell, "grep -vE 'fibre0/link[0-3],' design.csv > built.csv");
    expect_same_results(&shell, "run site.json --set fabric.as_built=design.csv", "run site.json");
    expect_same_results(&shell, BUILT,
                        "run site.json --set 'faults.events=[{\"at\": \"0 s\", \"kind\": \"down\", \"for\": \"9 d\", "
                        "\"target\": \"fibre0/link[0-3]\"}]'");
    shell_destroy(&shell);
}

TEST(flaws_end_when_the_scenario_says) {
    Shell shell = shell_create();
    built_site_export(&shell, ONE_PLANE);
    built_site_rename(&shell, "/,plane0.leaf0.uplink[0-9],/d", "built.csv");
    const double lost_s = built_site_value(&shell, BUILT, "jobs.j.lost_s.network");
    EXPECT(lost_s > 0);
    EXPECT_NEAR(built_site_value(&shell, BUILT " --set 'fabric.mend_after=1 d'", "jobs.j.lost_s.network"), lost_s / 3,
                1e-3);
    shell_destroy(&shell);
}

/* Each file is exported from the first design, and read under a scenario that has the second. */
TEST(a_fabric_of_another_shape_gives_the_results_of_the_design_that_has_that_shape) {
    static const char *const shapes[] = {NODES("'leaf_downlinks': 8, 'oversubscription': 4"),
                                         NODES("'leaf_downlinks': 4, 'pod_leaves': 8")};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Shell shell = shell_create();
        built_site_export(&shell, shapes[i]);
        built_site_rename(&shell, "", "built.csv");
        shell_write(&shell, "usual.json", NODES(""));
        expect_same_results(&shell, "run usual.json --set fabric.as_built=built.csv", "run site.json");
        EXPECT_CONTAINS(shell_run(&shell, "rackcast check usual.json --set fabric.as_built=built.csv").err,
                        "design's shape");
        shell_destroy(&shell);
    }
}

/* One leaf for each rail: a ring on a rail needs no uplink, unless a GPU of it hangs on another rail's leaf. */
TEST(crossed_cables_send_their_rail_through_the_spines) {
    Shell shell = shell_create();
    built_site_export(&shell, NODES("'oversubscription': 32"));
    built_site_rename(&shell,
                      "/,rack[01].tray..gpu0/s/leaf0/leafX/; /,rack0.tray..gpu1/s/leaf1/leaf0/; "
                      "s/(rack0.*)leafX/\\1leaf1/; s/leafX/leaf0/",
                      "built.csv");
    EXPECT_EQUAL(built_site_value(&shell, "audit site.json --set fabric.as_built=built.csv", "audit.crossed_cables"),
                 8);
    EXPECT_EQUAL(built_site_value(&shell, BUILT, "faults.count"), 0);
    EXPECT(built_site_value(&shell, "collective site.json --op alltoall -b 1G -e 1G --set fabric.as_built=built.csv",
                            "rows.0.time_s") > 0);
    EXPECT(!strstr(shell_run(&shell, "rackcast cables site.json --set fabric.as_built=built.csv | grep n0-0/gpu0").out,
                   "p0-l0"));
    shell_destroy(&shell);
}

TEST(the_sites_names_work_as_targets) {
    Shell shell = shell_create();
    built_site_export(&shell, ONE_PLANE);
    built_site_rename(&shell, "", "built.csv");
    expect_same_results(&shell,
                        BUILT " --set 'faults.events=[{\"at\": \"0 s\", \"kind\": \"down\", \"target\": [\"n0-3\", "
                              "\"p0-s2\"], \"for\": \"1 h\"}]'",
                        "run site.json --set 'faults.events=[{\"at\": \"0 s\", \"kind\": \"down\", \"target\": "
                        "[\"rack0/tray3\", \"plane0/spine2\"], \"for\": \"1 h\"}]'");
    shell_destroy(&shell);
}

TEST(a_bring_up_finds_and_mends_the_hosts_cables) {
    Shell shell = shell_create();
    built_site_export(&shell, "{'cluster': {'platform': 'gb200-nvl72', 'racks': 2}, 'duration': '60 d', 'fabric': "
                              "{'kind': 'infiniband', 'planes': 1}, 'bringup': {'defects': false}}");
    built_site_rename(&shell,
                      "/,rack1.tray[45].gpu1.port0,/d; /plane0.leaf2[,/]/d; /,rack0.tray0.gpu0/s/leaf0/leaf1/; "
                      "/,rack0.tray0.gpu1/s/leaf1/leaf0/",
                      "built.csv");
    cJSON *summary = built_site_json(&shell, BUILT);
    EXPECT_EQUAL(json_number(summary, "bringup.defects.marginal_link.found"), 2);
    EXPECT_EQUAL(json_number(summary, "bringup.defects.swapped_cable.found"), 2);
    EXPECT(json_number(summary, "bringup.ready_s") > built_site_value(&shell, "run site.json", "bringup.ready_s"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(slurms_files_seat_the_hosts) {
    Shell shell = shell_create();
    built_site_export(&shell, ONE_PLANE);
    shell_write(&shell, "blocks.conf",
                "BlockName=b1 Nodes=h[01-18]\nBlockName=b2 Nodes=h[19-35]\nBlockName=b3 Nodes=h[37-54]\nBlockName=b4 "
                "Nodes=h[55-72]\n");
    cJSON *audit = built_site_json(&shell, "audit site.json --set fabric.as_built=blocks.conf");
    EXPECT_EQUAL(json_number(audit, "audit.missing_host_cables"), 4);
    EXPECT_CONTAINS(json_text(audit, "audit.findings.0.part"), "b2/tray17");
    cJSON_Delete(audit);
    shell_write(&shell, "tree.conf",
                "SwitchName=s0 Nodes=h[01-36]\nSwitchName=s1 Nodes=h[37-72]\nSwitchName=top Switches=s[0-1]\n");
    EXPECT_EQUAL(built_site_value(&shell, "run site.json --set fabric.as_built=tree.conf", "fabric.leaves"), 2);
    shell_destroy(&shell);
}

TEST(bad_files_and_keys_are_refused_with_a_remedy) {
    static const char *const cases[][2] = {
        {"fabric.as_built=absent.csv", "absent.csv"},
        {"fabric.as_built=[]", "the list is empty"},
        {"fabric.as_built=[3]", "write the path of a file"},
        {"fabric.as_built=uplinks.csv", "name no host"},
        {"fabric.mended=all", "nothing to mend"},
    };
    Shell shell = shell_create();
    built_site_export(&shell, ONE_PLANE);
    shell_run(&shell, "grep -v ,host, design.csv > uplinks.csv");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell_run(&shell, "rackcast run site.json --set '%s'", cases[i][0]);
        EXPECT_EQUAL(outcome.status, 2);
        EXPECT_CONTAINS(outcome.err, cases[i][1]);
    }
    shell_destroy(&shell);
}

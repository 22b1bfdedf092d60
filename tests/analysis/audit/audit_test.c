#include "tests/support/built_site.h"
#include "tests/support/expect.h"

#define SITE "{'cluster': {'platform': 'gb200-nvl72', 'racks': 4}, 'fabric': {'kind': 'infiniband', 'planes': 1}}"
#define AUDIT "audit site.json --set fabric.as_built=built.csv"

/* A leaf with its 18 hosts and 18 uplinks, a tray's 4 cables, 3 more uplinks, 2 cables between rails, 2 between ports,
 * and a slow one. */
#define DAMAGE                                                                                                     \
    "/plane0.leaf6[,/]/d; /,rack2.tray4.gpu/d; /,plane0.leaf0.uplink[1-3],/d; /,rack0.tray7.gpu0/s/leaf0/leaf1/; " \
    "/,rack0.tray7.gpu1/s/leaf1/leaf0/; /,rack3.tray1.gpu2/s/leaf14,1,/leaf14,2,/; "                               \
    "/,rack3.tray2.gpu2/s/leaf14,2,/leaf14,1,/; "                                                                  \
    "/,rack3.tray9.gpu3/s/,400,/,200,/"

static void expect_counts(const cJSON *summary) {
    EXPECT_EQUAL(json_number(summary, "audit.missing_switches"), 1);
    EXPECT_EQUAL(json_number(summary, "audit.missing_host_cables"), 18 + 4);
    EXPECT_EQUAL(json_number(summary, "audit.missing_uplinks"), 18 + 3);
    EXPECT_EQUAL(json_number(summary, "audit.crossed_cables"), 2);
    EXPECT_EQUAL(json_number(summary, "audit.slow_cables"), 1);
    EXPECT_EQUAL(json_number(summary, "audit.harmless"), 2);
    EXPECT_EQUAL(json_number(summary, "audit.findings.0.gain"), 36 * 50e9);
    EXPECT(text_equal(json_text(summary, "audit.findings.0.kind"), "missing_switch"));
}

TEST(planted_flaws_are_found_against_the_design_and_against_a_plan) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, DAMAGE, "built.csv");
    built_site_rename(&shell, "", "plan.csv");
    cJSON *by_design = built_site_json(&shell, AUDIT),
          *by_plan = built_site_json(&shell, AUDIT " --set fabric.as_planned=plan.csv");
    expect_counts(by_design);
    expect_counts(by_plan);
    EXPECT(text_equal(json_text(by_design, "audit.findings.0.part"), "plane0/leaf6"));
    EXPECT(text_equal(json_text(by_plan, "audit.findings.0.part"), "p0-l6"));
    EXPECT_EQUAL(json_number(by_plan, "audit.plan_differences"), 1 + 22 + 21 + 2 + 1 + 2);
    cJSON_Delete(by_design);
    cJSON_Delete(by_plan);
    shell_destroy(&shell);
}

TEST(all_shows_every_finding) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, "/,rack0.tray[0-9]+.gpu1.port0,/d", "built.csv");
    EXPECT(text_equal(shell_run(&shell, "rackcast " AUDIT " --all | grep -cE '^(- | +[0-9].*)Connect'").out, "18\n"));
    shell_destroy(&shell);
}

TEST(what_the_plan_leaves_out_is_no_finding) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, DAMAGE, "built.csv");
    cJSON *summary = built_site_json(&shell, AUDIT " --set fabric.as_planned=built.csv");
    EXPECT_EQUAL(cJSON_GetArraySize(json_find(summary, "audit.findings")), 0);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(uplinks_that_changed_spines_are_crossed) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, "/,plane0.leaf0.uplink0,/s/spine0,[0-9]+/spine1,70/", "built.csv");
    built_site_rename(&shell, "", "plan.csv");
    static const char *const commands[] = {AUDIT, AUDIT " --set fabric.as_planned=plan.csv"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        cJSON *summary = built_site_json(&shell, commands[i]);
        EXPECT_EQUAL(json_number(summary, "audit.crossed_cables"), 1);
        EXPECT_EQUAL(json_number(summary, "audit.missing_uplinks"), 0);
        EXPECT_CONTAINS(json_text(summary, "audit.findings.0.action"), "from p0-s1 port 70 to p0-s0");
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(unnamed_adapters_are_inferred_and_strays_and_pieces_are_findings) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, "/,plane0.leaf5.uplink/d", "built.csv");
    shell_run(&shell, "echo manager,mlx5_0,p0-l0,60,100 >> built.csv");
    /* The same cables as `ibnetdiscover -p` lists them, where one host's adapters have their factory names. */
    shell_write(&shell, "ports.awk",
                "BEGIN { FS = ','; q = sprintf('%c', 39) } NR > 1 { host = $2 !~ /^u/; key = host ? $1 $2 : $1\n"
                "near = $1 == 'n2-6' ? 'MT4129 ConnectX7   Mellanox Technologies' : host ? $1 ' ' $2 : $1\n"
                "if (!id[key]) id[key] = ++n; if (!id[$3]) id[$3] = ++n\n"
                "printf '%s %d %d 0x%016x 4x %s - SW %d %d 0x%016x ( %s - %s )\\n', host ? 'CA' : 'SW', id[key], host "
                "? 1 : 33 + substr($2, 2),\n"
                "id[key], $5 == 100 ? 'EDR' : 'NDR', id[$3], $4 + 1, id[$3], q near q, q $3 q }");
    shell_run(&shell, "awk -f ports.awk built.csv > ports.txt");
    cJSON *summary = built_site_json(&shell, "audit site.json --set fabric.as_built=ports.txt");
    EXPECT_EQUAL(json_number(summary, "audit.inferred_adapters"), 4);
    EXPECT_CONTAINS(json_text(summary, "audit.notes.0"), "inference");
    EXPECT_EQUAL(json_number(summary, "audit.missing_host_cables"), 0);
    EXPECT_EQUAL(json_number(summary, "audit.slow_cables"), 0);
    EXPECT_EQUAL(json_number(summary, "audit.stray_hosts"), 1);
    EXPECT_EQUAL(json_number(summary, "audit.separate_pieces"), 1);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_job_that_waits_for_a_later_phase_does_not_stop_the_trials) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, DAMAGE, "built.csv");
    shell_write(
        &shell, "growing.json",
        "{'extends': 'site.json', 'start': '2027-01-04', 'duration': '90 d', 'expansion': {'more': {'date': "
        "'2027-02-01', 'add_racks': 4}}, "
        "'jobs': {'now': {'model': 'llama3-8b', 'gpus': 256, 'batch_per_replica': 1, 'sequence': 1024}, "
        "'later': {'model': 'llama3-8b', 'gpus': 320, 'arrival': '60 d', 'batch_per_replica': 1, 'sequence': 1024}}}");
    cJSON *summary = built_site_json(&shell, "audit growing.json --set fabric.as_built=built.csv");
    EXPECT(json_number(summary, "audit.tokens_per_s.mended") > 0);
    EXPECT(text_equal(json_text(summary, "audit.findings.0.kind"), "missing_switch"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(repairs_that_win_no_tokens_are_ranked_by_bandwidth) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, DAMAGE, "built.csv");
    shell_write(&shell, "small.json",
                "{'extends': 'site.json', 'fabric': {'as_built': 'built.csv'}, 'jobs': {'j': {'model': 'llama3-8b', "
                "'gpus': 8, 'batch_per_replica': 1, 'sequence': 1024}}}");
    cJSON *summary = built_site_json(&shell, "audit small.json");
    EXPECT(text_equal(json_text(summary, "audit.ranked_by"), "bandwidth_Bps"));
    EXPECT(json_number(summary, "audit.tokens_per_s.as_built") > 0);
    expect_counts(summary);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast audit small.json").out, "Bring up plane0/leaf6");
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

#define EXAMPLE "\"$ROOT\"/examples/ten-cables/site.json"

/* What a run makes with the parts of the first findings mended. */
static double tokens_with(Shell *shell, const cJSON *findings, double last_step) {
    cJSON *parts = cJSON_CreateArray();
    const cJSON *finding;
    cJSON_ArrayForEach (finding, findings)
        if (json_number(finding, "step") > 0 && json_number(finding, "step") <= last_step)
            cJSON_AddItemToArray(parts, cJSON_CreateString(json_text(finding, "part")));
    cJSON *summary = built_site_json(shell, label_format("run " EXAMPLE " --set 'fabric.mended=%s'",
                                                         parts->child ? json_display(parts).text : "null")
                                                .text);
    const double tokens = json_number(summary, "jobs.pretrain.tokens_per_s");
    cJSON_Delete(summary);
    cJSON_Delete(parts);
    return tokens;
}

TEST(the_warning_about_flaws_leaves_out_those_that_are_mended) {
    Shell shell = shell_create();
    const Outcome some = shell_run(&shell, "rackcast check " EXAMPLE " --set 'fabric.mended=leaf-2c/uplink[0,2,6]'");
    EXPECT_CONTAINS(some.err, "5 missing host cables, 16 missing uplinks"); /* of 19 */
    const Outcome all = shell_run(&shell, "rackcast check " EXAMPLE " --set fabric.mended=all");
    EXPECT(all.status == 0 && !*all.err);
    shell_destroy(&shell);
}

LONG_TEST(the_gains_fall_and_add_up_to_what_runs_with_those_parts_mended_make) {
    Shell shell = shell_create();
    cJSON *summary = built_site_json(&shell, "audit " EXAMPLE);
    const cJSON *findings = json_find(summary, "audit.findings"), *finding;
    double tokens = json_number(summary, "audit.tokens_per_s.as_built"), last_gain = INFINITY;
    EXPECT_NEAR(tokens, tokens_with(&shell, findings, 0), 1e-6);
    cJSON_ArrayForEach (finding, findings) {
        const double step = json_number(finding, "step");
        EXPECT(json_number(finding, "gain") <= last_gain);
        tokens += last_gain = json_number(finding, "gain");
        if (step > 0 && step != json_number(finding->next, "step"))
            EXPECT_NEAR(tokens, tokens_with(&shell, findings, step), 1e-6);
    }
    EXPECT_NEAR(tokens, json_number(summary, "audit.tokens_per_s.mended"), 1e-6);
    EXPECT(tokens > json_number(summary, "audit.tokens_per_s.as_built"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(the_folder_has_a_row_for_every_cable_and_names_stay_text) {
    Shell shell = shell_create();
    built_site_export(&shell, SITE);
    built_site_rename(&shell, DAMAGE, "built.csv");
    shell_run(&shell, "sed -i 's|^n3-9,|=1+1</script><b>,|' built.csv");
    for (int again = 0; again < 2; again++)
        EXPECT_CONTAINS(shell_run(&shell, "rackcast " AUDIT " --out audit").out, "1 missing switch");
    EXPECT(text_equal(shell_run(&shell, "wc -l < audit/table.csv").out, "50\n"));
    EXPECT_CONTAINS(shell_run(&shell, "head -1 audit/table.csv").out, ",format");
    EXPECT_CONTAINS(shell_run(&shell, "grep slow_cable audit/table.csv").out, "'=1+1");
    EXPECT(shell_run(&shell, "grep -c '</script><b>' audit/report.html").status == 1);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast audit site.json").err, "nothing to audit");
    shell_destroy(&shell);
}

/* Measurements are made by worlds whose constants are known, and the fit must find those. */
#include "analysis/calibration/fit.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#define JOB                                                                                               \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 2}, 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 64, " \
    "'global_batch': 128, 'sequence': 8192, 'check_memory': false}}}"
#define HEADER "series,model,platform,gpus,precision,tp,global_batch,seq_len,step_time_s\n"

static bool read_file(Measurements *set, const Shell *shell, const char *name, Error *error) {
    return measurements_read(set, label_format("%s/%s", shell->folder, name).text, error);
}

static const Constant *constant_named(const Fit *fit, const char *entry, const char *key) {
    const Constant *found = NULL;
    LIST_EACH (constant, fit->constants)
        found = text_equal(constant->entry, entry) && text_equal(constant->param->key, key) ? constant : found;
    REQUIRE(found);
    return found;
}

static double slow_site_step_s(unsigned tp, unsigned sequence) {
    return trial_value(
        JOB, label_format("catalog.hopper.matmul_efficiency=0.55; jobs.j.tp=%u; jobs.j.sequence=%u", tp, sequence).text,
        "jobs.j.step_time_s");
}

static void write_slow_site(Shell *shell) {
    const char *table = HEADER;
    for (unsigned tp = 1; tp <= 8; tp *= 2)
        for (unsigned sequence = 1024; sequence <= 131072; sequence *= 2)
            table = arena_format(&shell->arena, "%stp%u,llama3-8b,hgx-h100,64,bf16,%u,128,%u,%.6f\n", table, tp, tp,
                                 sequence, slow_site_step_s(tp, sequence));
    shell_write(shell, "steps.csv", table);
}

TEST(the_fit_recovers_a_known_constant_and_keeps_those_it_cannot_see) {
    Shell shell = shell_create();
    Measurements set = {0};
    Error error;
    write_slow_site(&shell);
    REQUIRE(read_file(&set, &shell, "steps.csv", &error));
    Fit fit = fit_create(&set);
    EXPECT_NEAR(constant_named(&fit, "hopper", "matmul_efficiency")->value, 0.55, 0.05);
    const Constant *unseen = constant_named(&fit, "megatron", "fp8_efficiency");
    EXPECT(!unseen->determined && unseen->value == unseen->start);
    double *left_out_s = fit_left_out_s(&fit, FAMILY_TRAINING, fit_by_series);
    for (size_t row = 0; row < set.all.count; row++)
        EXPECT_NEAR(left_out_s[row], set.all.items[row].measured_s, 0.04);
    free(left_out_s);
    fit_destroy(&fit);
    measurements_destroy(&set);
    shell_destroy(&shell);
}

TEST(the_override_predicts_an_unmeasured_run_and_replaces_no_other_file) {
    Shell shell = shell_create();
    write_slow_site(&shell);
    shell_write(&shell, "job.json", JOB);
    shell_write(&shell, "both.json", "{'extends': ['job.json', 'site.json']}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast calibrate steps.csv --out site.json").out, "cannot determine");
    cJSON *summary = cJSON_Parse(shell_run(&shell, "rackcast run both.json --set jobs.j.sequence=6144 --json").out);
    EXPECT_NEAR(json_number(summary, "jobs.j.step_time_s"), slow_site_step_s(1, 6144), 0.02);
    cJSON_Delete(summary);
    EXPECT_EQUAL(shell_run(&shell,
                           "{ printf '\\357\\273\\277'; sed 's/,/;/g; s/\\./,/; s/$/\\r/' steps.csv; } > excel.csv; "
                           "rackcast calibrate excel.csv --out again.json && cmp site.json again.json")
                     .status,
                 0);
    EXPECT_EQUAL(shell_run(&shell, "sed '1s/_s$/ (s)/; 1s/_/ /g' steps.csv > words.csv; rackcast calibrate words.csv "
                                   "--out again.json && cmp site.json again.json")
                     .status,
                 0);
    EXPECT_CONTAINS(shell_run(&shell, "sed s/bf16// steps.csv > gap.csv; rackcast calibrate gap.csv").err,
                    "gap.csv:2: the column precision is empty");
    const Outcome refused = shell_run(&shell, "rackcast calibrate steps.csv --out job.json");
    EXPECT(refused.status == 2);
    EXPECT_CONTAINS(refused.err, "is not a calibration");
    EXPECT_CONTAINS(shell_run(&shell, "sed '4s/,64,/,sixty,/' steps.csv > bad.csv; rackcast calibrate bad.csv").err,
                    "bad.csv:4");
    shell_destroy(&shell);
}

/* Four times the batch in the same time would need more than the GPU's peak. */
TEST(a_fit_that_leaves_the_plausible_range_is_refused_and_writes_nothing) {
    Shell shell = shell_create();
    write_slow_site(&shell);
    const Outcome refused =
        shell_run(&shell, "sed 's/,128,/,512,/' steps.csv > fast.csv; rackcast calibrate fast.csv --out site.json");
    EXPECT_EQUAL(refused.status, 2);
    EXPECT_CONTAINS(refused.err, "is plausible, so nothing is written");
    EXPECT_EQUAL(shell_run(&shell, "test -e site.json").status, 1);
    shell_destroy(&shell);
}

TEST(a_users_own_note_does_not_change_the_job_and_columns_do) {
    Shell shell = shell_create();
    shell_write(&shell, "steps.csv",
                "note,offload,offload_layers," HEADER
                "without FP8 attention,optimizer activations,4,a,llama3-8b,hgx-h100,64,fp8,1,128,8192,2\n");
    Measurements set = {0};
    Error error;
    REQUIRE(read_file(&set, &shell, "steps.csv", &error));
    EXPECT_NEAR(
        measurement_predict_s(&set.all.items[0]),
        trial_value(JOB, "jobs.j.precision=fp8; jobs.j.offload=['optimizer', 'activations']; jobs.j.offload_layers=4",
                    "jobs.j.step_time_s"),
        1e-9);
    measurements_destroy(&set);
    shell_destroy(&shell);
}

TEST(a_gzipped_megatron_log_gives_its_own_job_and_its_median_step) {
    Shell shell = shell_create();
    shell_write(&shell, "site.json", "{'cluster': {'platform': 'hgx-h100', 'racks': 2}}");
    const char *log =
        "  num_layers ...... 32\n  hidden_size ...... 4096\n  ffn_hidden_size ...... 14336\n"
        "  num_attention_heads ...... 32\n  group_query_attention ...... True\n  num_query_groups ...... 8\n"
        "  swiglu ...... True\n  fp8 ...... None\n  world_size ...... 64\n  seq_length ...... 8192\n"
        "  tensor_model_parallel_size ...... 2\n  global_batch_size ...... 128\n"
        " > padded vocab (size: 128000) with 256 dummy tokens (new size: 128256)\n";
    for (int i = 1; i <= 12; i++)
        log = arena_format(&shell.arena,
                           "%s[rank63]: iteration %d/ 12 | elapsed time per iteration (ms): %d.0 | loss |\n", log, i,
                           i < 3 || i == 9 ? 30000 : 1800);
    shell_write(&shell, "train.log", log);
    shell_run(&shell, "gzip train.log");
    Measurements set = {.options.scenario = arena_format(&shell.arena, "%s/site.json", shell.folder)};
    Error error;
    REQUIRE(read_file(&set, &shell, "train.log.gz", &error));
    EXPECT_NEAR(set.all.items[0].measured_s, 1.8, 1e-12);
    EXPECT_NEAR(measurement_predict_s(&set.all.items[0]), trial_value(JOB, "jobs.j.tp=2", "jobs.j.step_time_s"), 1e-9);
    static const char *const spoilers[][2] = {
        {"  seq_length ...... 4096", "bad.log:26: a run with another seq_length"},
        {"elapsed time per iteration (ms): 900.0 | global batch size: 64 |", "a batch of 64, but the job's is 128"},
        {"  recompute_granularity ... full\n  recompute_method ... block", "recompute of only some layers"},
    };
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        shell_write(&shell, "bad.log", arena_format(&shell.arena, "%s%s\n", log, spoilers[i][0]));
        EXPECT(!read_file(&set, &shell, "bad.log", &error));
        EXPECT_CONTAINS(error.text, spoilers[i][1]);
    }
    measurements_destroy(&set);
    shell_destroy(&shell);
}

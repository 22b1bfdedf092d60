#include "models/catalog/llm.h"
#include "models/catalog/tuning.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

TEST(every_built_in_figure_has_a_status_and_a_source) {
    Document *document = document_create();
    Catalog *catalog = catalog_create(document, NULL, true);
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count);
    EXPECT(count > 30);
    for (size_t i = 0; i < count; i++)
        LIST_EACH (figure, entries[i]->figures)
            EXPECT(figure->status != STATUS_USER && strlen(figure->source) > 5 &&
                   !text_equal(figure->source, "the scenario"));
    catalog_destroy(catalog);
    document_destroy(document);
}

TEST(architectures_have_the_parameter_counts_in_their_names_and_papers) {
    const struct {
        const char *name;
        double total, active;
    } models[] = {
        {"llama3-8b", 8.03e9, 8.03e9},  {"llama3-70b", 70.6e9, 70.6e9},    {"llama3.1-405b", 405.9e9, 405.9e9},
        {"deepseek-v3", 671e9, 37.5e9}, {"qwen3-30b-a3b", 30.5e9, 3.33e9}, {"qwen3-235b-a22b", 235e9, 22.1e9},
        {"gpt3-175b", 175e9, 175e9},    {"mt-nlg-530b", 530e9, 530e9},
    };
    Document *document = document_create();
    Catalog *catalog = catalog_create(document, NULL, true);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const Llm *llm = catalog_find(catalog, &llm_kind, models[i].name, NULL)->spec;
        EXPECT_NEAR(llm_parameters(llm), models[i].total, 0.01);
        EXPECT_NEAR(llm_active_parameters(llm), models[i].active, 0.01);
    }
    catalog_destroy(catalog);
    document_destroy(document);
}

TEST(every_platform_trains_and_rubin_is_a_projection) {
    const char *const platforms[] = {"hgx-a100",         "hgx-h100",           "hgx-h200",
                                     "hgx-b200",         "gb200-nvl72",        "gb300-nvl72",
                                     "vera-rubin-nvl72", "rubin-ultra-nvl576", "kyber-nvl144"};
    const double gpus[] = {256, 256, 256, 256, 576, 576, 576, 576, 1152}, domains[] = {32, 32, 32, 32, 8, 8, 8, 1, 8};
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        Trial trial = trial_create(
            "{'jobs': {'j': {'model': 'llama3-8b', 'gpus': 'all', 'tp': 2, 'batch_per_replica': 8, 'sequence': 4096}}}",
            (WorldOptions){0}, "cluster.racks=8; cluster.platform=%s", platforms[i]);
        const cJSON *summary = trial_run(&trial);
        EXPECT_EQUAL(json_number(summary, "jobs.j.gpus"), gpus[i]);
        EXPECT_EQUAL(json_number(summary, "cluster.domains"), domains[i]);
        EXPECT(json_number(summary, "jobs.j.mfu") > 0.2 && json_number(summary, "jobs.j.mfu") < 0.75);
        EXPECT_EQUAL(cJSON_IsTrue(json_get(summary, "projection")), i >= 6);
        trial_destroy(&trial);
    }
}

static bool assumes(const char *overrides, const char *key) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", overrides);
    const cJSON *list = json_get(trial_run(&trial), "assumptions"), *item;
    bool found = false;
    cJSON_ArrayForEach (item, list)
        found = found || text_equal(json_text(item, "key"), key);
    trial_destroy(&trial);
    return found;
}

TEST(a_result_lists_the_assumed_figures_that_it_rests_on) {
    EXPECT(assumes("cluster.platform=vera-rubin-nvl72", "catalog.rubin.attention_efficiency"));
    EXPECT(!assumes("", "catalog.rubin.attention_efficiency"));
    EXPECT(!assumes("cluster.platform=vera-rubin-nvl72; catalog.rubin.attention_efficiency=0.6",
                    "catalog.rubin.attention_efficiency"));
    EXPECT(assumes("faults.events=[{'at': '1 min', 'kind': 'down', 'target': 'rack0'}]",
                   "operations.work.switch_tray.repair"));
    EXPECT(!assumes("", "operations.work.switch_tray.repair"));
}

TEST(an_override_or_a_new_entry_changes_the_result) {
    const double base = trial_value(MLPERF_512, "", "jobs.j.step_s.attention");
    EXPECT_NEAR(trial_value(MLPERF_512, "catalog.gb200-nvl72.bf16_flops=5 PFLOP/s", "jobs.j.step_s.attention"),
                base / 2, 1e-12);
    EXPECT_NEAR(trial_value(MLPERF_512,
                            "catalog.mine={'like': 'gb200-nvl72', 'bf16_flops': '5 PFLOP/s'}; cluster.platform=mine",
                            "jobs.j.step_s.attention"),
                base / 2, 1e-12);
    EXPECT_CONTAINS(trial_rejection(MLPERF_512, "catalog.gb200-nvl72.hbm_capacty=1 TB").text,
                    "did you mean \"hbm_capacity\"");
    EXPECT_CONTAINS(trial_rejection(MLPERF_512, "catalog.gb200-nvl27.hbm_capacity=1 TB").text,
                    "did you mean \"gb200-nvl72\"");
    EXPECT_CONTAINS(trial_rejection(MLPERF_512, "catalog.gb200-nvl72.rack_power=1 MW").text, "no model");
}

TEST(an_unmeasured_constant_is_that_of_the_nearest_measured_relative) {
    Document *document = document_create();
    Catalog *fitted = catalog_create(document, NULL, true), *guessed = catalog_create(document, NULL, false);
    const CatalogEntry *rubin = catalog_find(fitted, &generation_kind, "rubin", NULL);
    const Generation *heir = rubin->spec;
    const Generation *relative = catalog_find(fitted, &generation_kind, "blackwell-ultra", NULL)->spec;
    const Generation *first_guess = catalog_find(guessed, &generation_kind, "rubin", NULL)->spec;
    EXPECT(heir->fp4_efficiency == relative->fp4_efficiency && heir->fp4_efficiency != first_guess->fp4_efficiency);
    EXPECT_EQUAL(catalog_figure(rubin, "fp4_efficiency")->status, STATUS_ASSUMED);
    EXPECT_CONTAINS(catalog_figure(rubin, "fp4_efficiency")->source, "As on blackwell-ultra");
    EXPECT_EQUAL(catalog_figure(rubin, "matmul_efficiency")->status, STATUS_FITTED);
    catalog_destroy(fitted);
    catalog_destroy(guessed);
    document_destroy(document);
}

TEST(a_result_says_what_is_still_projected_of_a_partly_measured_platform) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s",
                               "catalog.mine={'like': 'vera-rubin-nvl72'}; cluster.platform=mine");
    EXPECT_CONTAINS(json_text(trial_run(&trial), "projected"), "training steps of DeepSeek-V3 are measured");
    trial_destroy(&trial);
}

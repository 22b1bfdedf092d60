/* Models that are described layer by layer, against sums by hand. */
#include "models/catalog/model_source.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define SIZES "'layers': 4, 'hidden': 1024, 'ffn': 4096, 'heads': 8, 'kv_heads': 2, 'vocab': 1000"
#define JOB                                                                                                       \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {'j': {'gpus': 8, 'global_batch': 8, 'sequence': " \
    "8192, 'check_memory': false, 'model': {" SIZES "}}}}"
#define KINDS "jobs.j.model.layer_kinds="
#define SPARSE "{'S': {'mixer': 'sparse', 'index_top_k': 1024, 'index_heads': 2, 'index_dim': 64}}"

enum { HIDDEN = 1024, TABLES = 2 * 1000 * HIDDEN, DENSE_MLP = 3 * HIDDEN * 4096, ATTENTION = HIDDEN * (2048 + 512) };

static Llm read_model(Document *document, const char *keys) {
    Arena *arena = document_arena(document);
    cJSON *object = document_parse(document, "", trial_unquote(arena, arena_format(arena, "{" SIZES ", %s}", keys)));
    Llm llm;
    REQUIRE(object && model_read(document, object, &llm));
    return llm;
}

TEST(each_mixer_has_the_weights_of_its_matrices) {
    static const struct {
        const char *kind;
        double weights;
    } cases[] = {
        {.kind = "", .weights = ATTENTION},
        {.kind = "'output_gate': true", .weights = ATTENTION + HIDDEN * 1024},
        {.kind = "'keys_are_values': true", .weights = ATTENTION - HIDDEN * 256},
        {.kind = "'mixer': 'chunked', 'window': 64, 'shares_cache': true", .weights = HIDDEN * 2048},
        {.kind = "'mixer': 'sparse', 'index_top_k': 64, 'index_heads': 4, 'index_dim': 32",
         .weights = ATTENTION + HIDDEN * (4 * 32 + 32 + 4)},
        {.kind = "'mixer': 'linear'", .weights = HIDDEN * (2 * 256 + 3 * 1024 + 2 * 8)},
        {.kind = "'mixer': 'state_space', 'state_dim': 16", .weights = HIDDEN * (3 * 1024 + 2 * 2 * 16 + 8)},
    };
    Document *document = document_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Llm llm = read_model(document, label_format("'layer_kinds': {'A': {%s}}", cases[i].kind).text);
        EXPECT_EQUAL(llm_parameters(&llm), TABLES + 4 * (DENSE_MLP + cases[i].weights));
    }
    document_destroy(document);
}

TEST(a_pattern_repeats_and_a_layer_may_lack_either_half) {
    Document *document = document_create();
    const Llm llm =
        read_model(document, "'tied': true, 'experts': 8, 'top_k': 2, 'expert_ffn': 512, 'expert_hidden': 256, "
                             "'shared_ffn': 100, 'pattern': 'AEE', "
                             "'layer_kinds': {'A': {'mlp': 'none'}, 'E': {'mixer': 'none'}}");
    const double always = TABLES / 2.0 + 2 * ATTENTION + 2 * HIDDEN * (8 + 3 * 100 + 2 * 256), expert = 3 * 256 * 512;
    EXPECT_EQUAL(llm_parameters(&llm), always + 2 * 8 * expert);
    EXPECT_EQUAL(llm_active_parameters(&llm), always + 2 * 2 * expert);
    EXPECT(llm_mlp(&llm, 2).experts == 8 && llm_mlp(&llm, 3).width == 0);
    document_destroy(document);
}

TEST(the_mean_keys_of_a_query_are_those_of_its_mask) {
    enum { WINDOW = 1000, SEQUENCE = 3500 };
    double windowed = 0, chunked = 0;
    for (int query = 0; query < SEQUENCE; query++) {
        windowed += fmin(query + 0.5, WINDOW) / SEQUENCE;
        chunked += (query % WINDOW + 0.5) / SEQUENCE;
    }
    EXPECT_NEAR(span_mean_entries(&(Span){.entry_tokens = 1}, WINDOW, SEQUENCE), windowed, 1e-9);
    EXPECT_NEAR(span_mean_entries(&(Span){.entry_tokens = 1, .restarts = true}, WINDOW, SEQUENCE), chunked, 1e-9);
}

static double step_s(const char *overrides) {
    return trial_value(JOB, overrides, "jobs.j.step_time_s");
}

TEST(a_pattern_prices_as_the_shorter_keys_do) {
    EXPECT_EQUAL(step_s("jobs.j.model.sliding_window=512"),
                 step_s(KINDS "{'W': {'mixer': 'windowed', 'window': 512}, 'F': {}}"));
}

/* Doubling the sequence doubles the tokens, and quadruples the pairs of them. */
TEST(only_attention_to_every_token_grows_faster_than_the_sequence) {
    static const struct {
        const char *kinds;
        double least, most;
    } cases[] = {
        {.kinds = "{'F': {}}", .least = 3.5, .most = 4},
        {.kinds = "{'L': {'mixer': 'linear'}}", .least = 1.9, .most = 2.05},
        {.kinds = "{'M': {'mixer': 'state_space', 'state_dim': 128}}", .least = 1.9, .most = 2.05},
        {.kinds = "{'C': {'mixer': 'chunked', 'window': 4096}}", .least = 1.9, .most = 2.05},
        {.kinds = SPARSE, .least = 2.05, .most = 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double growth = step_s(label_format(KINDS "%s;jobs.j.sequence=262144", cases[i].kinds).text) /
                              step_s(label_format(KINDS "%s;jobs.j.sequence=131072", cases[i].kinds).text);
        EXPECT_THAT(growth > cases[i].least && growth < cases[i].most, "%s grows by %g", cases[i].kinds, growth);
    }
}

TEST(a_result_says_which_layers_no_measurement_backs) {
    Trial plain = trial_create(JOB, (WorldOptions){0}, "jobs.j.model.sliding_window=512");
    Trial sparse = trial_create(JOB, (WorldOptions){0}, KINDS SPARSE);
    EXPECT(!*json_text(trial_run(&plain), "jobs.j.unmeasured_layers"));
    EXPECT_EQUAL(json_number(plain.summary, "jobs.j.parameters.total"), TABLES + 4.0 * (DENSE_MLP + ATTENTION));
    EXPECT_CONTAINS(json_text(trial_run(&sparse), "jobs.j.unmeasured_layers"), "sparse attention");
    char *assumptions = json_print(json_get(sparse.summary, "assumptions"), false);
    EXPECT(strstr(assumptions, "catalog.mixers.sparse_speed") && !strstr(assumptions, "linear_speed"));
    EXPECT(step_s(KINDS SPARSE ";catalog.mixers.sparse_speed=0.1") > step_s(KINDS SPARSE));
    free(assumptions);
    trial_destroy(&plain);
    trial_destroy(&sparse);
}

TEST(layers_that_make_no_sense_are_refused) {
    static const char *const cases[][2] = {
        {KINDS "{}", "is empty"},
        {KINDS "{'long': {}}", "one letter"},
        {KINDS "{'A': {'mixer': 'windowed'}}", "needs \"window\""},
        {KINDS "{'A': {'state_dim': 16}}", "means nothing"},
        {KINDS "{'A': {'mixer': 'none'}}", "no layer has a mixer"},
        {KINDS "{'A': {'mixer': 'none', 'mlp': 'none'}}", "neither"},
        {KINDS "{'A': {'mlp': 'experts'}}", "does not describe them"},
        {KINDS "{'A': {'mixer': 'linear', 'heads': 3}}", "does not divide 3 heads"},
        {KINDS "{'A': {'mixer': 'sparse', 'index_top_k': 8, 'index_heads': 2}}", "partly described"},
        {KINDS "{'A': {}};jobs.j.model.pattern=AB", "letter 2"},
        {KINDS "{'A': {}};jobs.j.model.pattern=AAAAA", "at most 4"},
        {KINDS "{'A': {}, 'B': {}};jobs.j.model.pattern=A", "no layer is of this kind"},
        {KINDS "{'A': {}, 'B': {'kv_heads': 1}};jobs.j.tp=2", "tp 2 does not divide"},
        {"jobs.j.model.pattern=A", "add \"layer_kinds\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(JOB, cases[i][0]).text, cases[i][1]);
}

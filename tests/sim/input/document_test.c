#include "sim/input/document.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

static cJSON *parse(Document *document, const char *text) {
    return document_parse(document, "test.json", trial_unquote(document_arena(document), text));
}

static bool equals(Document *document, const cJSON *tree, const char *text) {
    return cJSON_Compare(tree, parse(document, text), true);
}

TEST(comments_trailing_commas_and_windows_habits_change_nothing) {
    Document *document = document_create();
    const char *clean = "{'a': [1, 2], 'b': 'x // not /* a comment \\\\', 'c': {}}";
    EXPECT(equals(
        document,
        parse(document,
              "\ufeff// top\r\n{'a': [1, /* , */ 2,],\r\n\u00a0'b': 'x // not /* a comment \\\\', // end\r'c': {},}"),
        clean));
    EXPECT(!document_error(document));
    document_destroy(document);
}

TEST(a_syntax_error_has_its_line_column_and_cause) {
    const struct {
        const char *text, *cause;
        uint32_t line, column;
    } cases[] = {
        {"{\n'a': 1\n'b': 2}", "comma is missing", 2, 7},
        {"{\r\n'a': 1,\r\n'a': 2}", "given twice", 3, 1},
        {"{'a': 10 min}", "with a unit", 1, 7},
        {"{'a': 0,5}", "comma inside a number", 1, 8},
        {"{'a': 010}", "not a JSON number", 1, 7},
        {"{'a': 1e999}", "too large", 1, 7},
        {"{'\u00e9': \u201cx\u201d}", "curly quote", 1, 7},
        {"{a: 1}", "expected a key", 1, 2},
        {"{'a': 'x\\u0000y'}", "control character", 1, 9},
        {"{'a': [1\n\n", "ends too early", 1, 9},
        {"{} /* open", "never ends", 1, 4},
        {"{}\n}", "after the end", 2, 1},
        {"{'a':\n'caf\xe9'}", "UTF-8", 2, 5},
        {" ", "empty", 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Document *document = document_create();
        EXPECT(!parse(document, cases[i].text));
        const Diagnostic *error = document_error(document);
        EXPECT_CONTAINS(error->message, cases[i].cause);
        EXPECT_EQUAL(error->line, cases[i].line);
        EXPECT_EQUAL(error->column, cases[i].column);
        EXPECT(*error->remedy);
        document_destroy(document);
    }
}

TEST(merging_follows_rfc_7386) {
    const char *const cases[][3] = {
        {"{'a': 'b'}", "{'b': 'c'}", "{'a': 'b', 'b': 'c'}"},
        {"{'a': 'b', 'b': 'c'}", "{'a': null}", "{'b': 'c'}"},
        {"{'a': [{'b': 'c'}]}", "{'a': [1]}", "{'a': [1]}"},
        {"{'a': {'b': 'c'}}", "{'a': {'b': 'd', 'c': null}}", "{'a': {'b': 'd'}}"},
        {"{'a': 1}", "{'a': {'bb': {'ccc': null}}}", "{'a': {'bb': {}}}"},
    };
    Document *document = document_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *target = parse(document, cases[i][0]);
        document_merge(target, parse(document, cases[i][1]));
        EXPECT(param_drop_nulls(document, target, NULL));
        EXPECT(equals(document, target, cases[i][2]));
    }
    document_destroy(document);
}

TEST(printed_numbers_read_back_to_the_last_bit) {
    RandomStream stream = random_stream(1, "test", "digits");
    for (int i = 0; i < 2000; i++) {
        cJSON *number = cJSON_CreateNumber(exp(60 * random_uniform(&stream) - 30));
        char *text = json_print(number, false);
        EXPECT_EQUAL(strtod(text, NULL), number->valuedouble);
        free(text);
        cJSON_Delete(number);
    }
}

TEST(mangled_scenarios_are_accepted_or_explained_and_never_crash) {
    static const char noise[] = "{}[],:'0-9.e/* \\nx";
    RandomStream stream = random_stream(1, "test", "mangle");
    for (int i = 0; i < 400; i++) {
        char text[] = MLPERF_512;
        for (uint32_t edits = 1 + trial_pick(&stream, 2); edits > 0; edits--)
            text[1 + trial_pick(&stream, sizeof text - 2)] = noise[trial_pick(&stream, sizeof noise - 1)];
        Trial trial = trial_create(text, (WorldOptions){0}, "%s", "");
        const Diagnostic *error = document_error(trial.document);
        EXPECT(trial.world ? !error : error && error->line == 1 && *error->remedy);
        trial_destroy(&trial);
    }
}

TEST(an_error_is_within_a_section_whichever_file_gave_the_key) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'jobs': {'a': {'tp': 1}, 'a.b': {'tp': 2}}}");
    document_merge(root, parse(document, "{'jobs': {'a.b': {'pp': 3}}}"));
    const cJSON *jobs = json_get(root, "jobs"), *a = json_get(jobs, "a"), *dotted = json_get(jobs, "a.b");
    EXPECT(!document_error_is_within(document, jobs));
    document_reject(document, json_get(dotted, "tp"), "wrong");
    EXPECT(document_error_is_within(document, dotted) && document_error_is_within(document, jobs));
    EXPECT(!document_error_is_within(document, a) && !document_error_is_within(document, json_get(dotted, "pp")));
    document_destroy(document);
}

TEST(only_the_kinds_that_are_waived_pass) {
    Document *document = document_create();
    const RejectionSet before = document_waive(document, REJECTION_BIT(REJECTION_NO_ROOM));
    EXPECT(document_reject_as(document, REJECTION_NO_ROOM, NULL, "full") && !document_error(document));
    EXPECT(!document_reject_as(document, REJECTION_JOB_TOO_LARGE, NULL, "large"));
    EXPECT(document_error(document)->kind == REJECTION_JOB_TOO_LARGE);
    document_waive(document, before);
    EXPECT(!document_reject_as(document, REJECTION_NO_ROOM, NULL, "full"));
    document_destroy(document);
}

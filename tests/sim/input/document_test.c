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

TEST(assignments_reach_lists_dotted_names_and_new_sections) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'list': [{'a': 1}, 2], 'jobs': {'v1.5': {'tp': 1}}, 'old': 1}");
    const char *const assignments[] = {"list.0.a=5 min", "list[1]=true", "jobs.v1.5.tp=4", "new.inner.key=[1]",
                                       "old=null"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++)
        EXPECT(document_assign(document, root, "--set", assignments[i]));
    EXPECT(equals(document, root,
                  "{'list': [{'a': '5 min'}, true], 'jobs': {'v1.5': {'tp': 4}}, 'new': {'inner': {'key': [1]}}}"));
    EXPECT(text_equal(document_key(document, json_find(root, "list.0.a")), "list[0].a"));
    EXPECT(!document_assign(document, root, "--set", "list.2.a=1"));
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

TEST(a_path_that_ends_in_a_dot_still_sets_its_key) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'a': 1}");
    EXPECT(document_assign(document, root, "--set", "a.=2") && equals(document, root, "{'a': 2}"));
    document_destroy(document);
}

#include "sim/input/override.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

static cJSON *parse(Document *document, const char *text) {
    return document_parse(document, "test.json", trial_unquote(document_arena(document), text));
}

static bool assign(Document *document, cJSON *root, const char *assignment) {
    const Override override = override_parse(document_arena(document), "--set", assignment);
    return override_apply(document, root, &override);
}

TEST(assignments_reach_lists_dotted_names_and_new_sections) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'list': [{'a': 1}, 2], 'jobs': {'v1.5': {'tp': 1}}, 'old': 1}");
    const char *const assignments[] = {"list.0.a=5 min", "list[1]=true", "jobs.v1.5.tp=4", "new.inner.key=[1]",
                                       "old=null"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++)
        EXPECT(assign(document, root, assignments[i]));
    const char *expected =
        "{'list': [{'a': '5 min'}, true], 'jobs': {'v1.5': {'tp': 4}}, 'new': {'inner': {'key': [1]}}}";
    EXPECT(cJSON_Compare(root, parse(document, expected), true));
    EXPECT(text_equal(document_key(document, json_find(root, "list.0.a")), "list[0].a"));
    EXPECT(!assign(document, root, "list.2.a=1"));
    document_destroy(document);
}

TEST(a_path_that_ends_in_a_dot_still_sets_its_key) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'a': 1}");
    EXPECT(assign(document, root, "a.=2") && cJSON_Compare(root, parse(document, "{'a': 2}"), true));
    document_destroy(document);
}

TEST(values_keep_their_type_and_every_bit) {
    Document *document = document_create();
    cJSON *root = parse(document, "{'full': {'a': 1}, 'old': 1}");
    const Override overrides[] = {
        override_number("test", "number", 0.1 + 0.2),
        {.origin = "test", .path = "digits", .kind = OVERRIDE_TEXT, .text = "12"},
        {.origin = "test", .path = "word", .kind = OVERRIDE_TEXT, .text = "null"},
        {.origin = "test", .path = "flag", .kind = OVERRIDE_FLAG, .flag = true},
        {.origin = "test", .path = "tree", .kind = OVERRIDE_TREE, .tree = parse(document, "[1, {'b': 2}]")},
        {.origin = "test", .path = "full", .kind = OVERRIDE_EMPTY},
        {.origin = "test", .path = "old", .kind = OVERRIDE_REMOVAL},
    };
    for (size_t i = 0; i < COUNT_OF(overrides); i++)
        EXPECT(override_apply(document, root, &overrides[i]));
    const char *expected =
        "{'full': {}, 'number': 0.3, 'digits': '12', 'word': 'null', 'flag': true, 'tree': [1, {'b': 2}]}";
    EXPECT(cJSON_Compare(root, parse(document, expected), true));
    EXPECT_EQUAL(json_number(root, "number"), 0.1 + 0.2);
    document_reject(document, json_find(root, "tree.1.b"), "wrong");
    EXPECT(text_equal(document_error(document)->file, "test") &&
           text_equal(document_error(document)->key, "tree[1].b"));
    document_destroy(document);
}

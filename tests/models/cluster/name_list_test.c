#include "models/cluster/name_list.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* The names, or the error. */
static Label expanded(const char *list) {
    Arena arena = {0};
    NameList names = {0};
    Error error;
    Label all = {.text = {0}};
    if (name_list_expand(list, 100, &arena, &names, &error))
        LIST_EACH (name, names)
            label_list(&all, *name);
    else
        all = label_format("%.400s", error.text);
    free(names.items);
    arena_clear(&arena);
    return all;
}

TEST(a_host_list_expands_as_in_slurm) {
    const char *const cases[][2] = {
        {"tux[0-2,12]", "tux0, tux1, tux2, tux12"},
        {"n[08-10], spare", "n08, n09, n10, spare"},
        {"n[9-10]", "n9, n10"},
        {"a[1-2]-l1.[01-02]x", "a1-l1.01x, a1-l1.02x, a2-l1.01x, a2-l1.02x"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_at(text_equal(expanded(cases[i][0]).text, cases[i][1]), __FILE__, __LINE__, cases[i][0]);
    const char *const broken[] = {"n[", "n]", "n[]", "n[2-1]", "n[1,]", "n[a]", "n[[1]]", "n[1-99999999999]"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        EXPECT_CONTAINS(expanded(broken[i]).text, "cannot be read");
    EXPECT_CONTAINS(expanded("a,,b").text, "is not a list of names");
    EXPECT_CONTAINS(expanded("n[0-999999999][0-999999999]").text, "more than 100 names");
}

TEST(a_pattern_matches_what_it_would_expand_to) {
    EXPECT(name_list_matches("B[01-03]-*", "b02-dgx"));
    EXPECT(name_list_matches("*c[1-12]0", "c1c120"));
    EXPECT(name_list_matches("n**", "n"));
    EXPECT(!name_list_matches("b[01-03]-*", "b2-dgx"));
    EXPECT(!name_list_matches("b[1-3]*x", "b02x"));
    EXPECT(!name_list_matches("*c[1-12]", "c13"));
}

TEST(a_shortened_list_expands_to_the_same_names) {
    Arena arena = {0};
    Error error;
    NameList all = {0};
    EXPECT(name_list_expand("b[08-11]-p1-c[01-18],n[8-11],n[008-011],spare", 100, &arena, &all, &error));
    EXPECT(text_equal(name_list_shorten(&all, &arena), "b[08-11]-p1-c[01-18],n[8-11,008-011],spare"));
    RandomStream stream = random_stream(1, "subsets", "");
    for (int round = 0; round < 200; round++) {
        NameList some = {0}, again = {0};
        LIST_EACH (name, all)
            if (trial_pick(&stream, 4))
                LIST_PUSH(some, *name);
        EXPECT(name_list_expand(name_list_shorten(&some, &arena), 100, &arena, &again, &error));
        EXPECT_EQUAL(again.count, some.count);
        for (size_t at = 0; at < some.count && at < again.count; at++)
            EXPECT(text_equal(some.items[at], again.items[at]));
        free(some.items);
        free(again.items);
    }
    free(all.items);
    arena_clear(&arena);
}

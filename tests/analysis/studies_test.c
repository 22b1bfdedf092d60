/* The parts of a sweep that need no simulation, each against an answer found by hand or by brute force. */
#include "analysis/studies/axis.h"
#include "analysis/studies/pareto.h"
#include "analysis/studies/sensitivity.h"
#include "analysis/studies/sweep_summary.h"
#include "analysis/studies/threshold.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* The values with a | after each, or the error. */
static Label expand(const char *text, bool fine) {
    Arena arena = {0};
    Axis axis;
    Error error;
    Label all = {.text = {0}};
    const bool good = axis_parse(&arena, text, fine, &axis, &error);
    LIST_EACH (value, axis.values)
        all = label_format("%s%s|", all.text, *value);
    free(axis.values.items);
    arena_clear(&arena);
    return good ? all : label_format("%s", error.text);
}

TEST(values_split_at_commas_that_are_their_own_and_ranges_reach_their_end) {
    const char *const cases[][2] = {
        {"k=1, 2 ,3", "1|2|3|"},
        {"k=400 Gb/s,null", "400 Gb/s|null|"},
        {"k={\"a\": [1, 2], \"b\": \"},\\\"\"},[3,4],\"x,y\"", "{\"a\": [1, 2], \"b\": \"},\\\"\"}|[3,4]|\"x,y\"|"},
        {"k=rack[0-3,8],../model.json,a=b", "rack[0-3,8]|../model.json|a=b|"},
        {"k=1..3,8", "1|2|3|8|"},
        {"k=0.1..0.3:0.1", "0.1|0.2|0.3|"},
        {"k=-0.3..0.1:0.1", "-0.3|-0.2|-0.1|0|0.1|"},
        {"k=10..16 MW:2.5", "10 MW|12.5 MW|15 MW|"},
        {"k=30 min..2 h:0.5 h", "30 min|60 min|90 min|120 min|"},
        {"k=1..1000:x10", "1|10|100|1000|"},
        {"k=80%..100%:10", "80%|90%|100%|"},
        {"k=9007199254740990..9007199254740991", "9007199254740990|9007199254740991|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_THAT(text_equal(expand(cases[i][0], false).text, cases[i][1]), "%s gave %s", cases[i][0],
                    expand(cases[i][0], false).text);
    EXPECT(text_starts_with(expand("k=10..20 MW", true).text, "10 MW|10.1 MW|10.2 MW|"));
    EXPECT(text_equal(expand("k=1..3", true).text, "1|2|3|"));
}

TEST(values_that_make_no_sense_are_refused_with_their_reason) {
    const char *const cases[][2] = {
        {"k", "PATH=A,B,C"},
        {"=1", "PATH=A,B,C"},
        {"k=a\nb", "one line"},
        {"k=", "empty"},
        {"k=1,,2", "empty"},
        {"k=[1,2", "open"},
        {"k=5..1", "does not rise"},
        {"k=1..5:0", "does not rise"},
        {"k=0..8:x2", "does not rise"},
        {"k=1 h..2 MW", "one kind"},
        {"k=1..inf", "one kind"},
        {"k=0.1..0.5", "longer than the range"},
        {"k=1..1e9", "1,000,000,000 values"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(expand(cases[i][0], false).text, cases[i][1]);
}

TEST(the_front_is_what_comparing_every_pair_leaves) {
    enum { POINTS = 60, MOST_GOALS = 3 };
    RandomStream stream = random_stream(1, "front", "");
    for (size_t trial = 0; trial < 90; trial++) {
        const size_t goals = 1 + trial % MOST_GOALS;
        double costs[POINTS * MOST_GOALS];
        for (size_t i = 0; i < COUNT_OF(costs); i++)
            costs[i] = trial_pick(&stream, 20) ? (double)trial_pick(&stream, 8) : NAN; /* few values, so many ties */
        bool *front = pareto_front(costs, POINTS, goals);
        for (size_t point = 0; point < POINTS; point++) {
            bool out = false;
            for (size_t other = 0; other < POINTS; other++) {
                size_t matched = 0, beaten = 0;
                for (size_t goal = 0; goal < goals; goal++) {
                    out = out || isnan(costs[point * goals + goal]);
                    matched += costs[other * goals + goal] <= costs[point * goals + goal];
                    beaten += costs[other * goals + goal] < costs[point * goals + goal];
                }
                out = out || (matched == goals && beaten);
            }
            EXPECT(front[point] == !out);
        }
        free(front);
    }
}

enum { VALUES = 9 };

typedef struct {
    unsigned invalid, passing, judged; /* a bit for each value */
    size_t runs;
} Ladder;

static Verdict judge(void *context, size_t index) {
    Ladder *ladder = context;
    const unsigned bit = 1U << index;
    EXPECT(index < VALUES && !(ladder->judged & bit));
    ladder->judged |= bit;
    ladder->runs += !(ladder->invalid & bit);
    return ladder->invalid & bit ? VERDICT_SKIP : ladder->passing & bit ? VERDICT_PASSES : VERDICT_FAILS;
}

TEST(bisection_finds_what_a_scan_finds_whichever_values_are_invalid) {
    for (unsigned invalid = 0; invalid < 1U << VALUES; invalid++)
        for (unsigned edge = 0; edge <= VALUES; edge++)
            for (int least = 0; least <= 1; least++) {
                Ladder ladder = {.invalid = invalid, .passing = least ? ~0U << edge : (1U << edge) - 1};
                size_t scanned = THRESHOLD_NONE;
                for (size_t index = 0; index < VALUES; index++)
                    if (ladder.passing & ~invalid & 1U << index && (!least || scanned == THRESHOLD_NONE))
                        scanned = index;
                EXPECT(threshold_find(VALUES, least, judge, &ladder) == scanned && ladder.runs <= 4);
            }
}

TEST(each_kind_of_figure_moves_in_its_own_way) {
    const char *const cases[][3] = {
        {"\"20 h\"", "18 h", "22 h"},
        {"\"50%\"", "45%", "55%"},
        {"\"99%\"", "98.9%", "99.1%"},
        {"\"100%\"", "90%", "100%"},
        {"0.96", "0.956", "0.964"},
        {"\"0 C\"", "-2 C", "2 C"},
        {"{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"10 h\"}",
         "{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"9 h\"}",
         "{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"11 h\"}"},
        {"\"auto\"", "", ""},
        {"[1,2]", "", ""},
        {"0", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *value = cJSON_Parse(cases[i][0]);
        const Label low = sensitivity_move(value, -0.1), high = sensitivity_move(value, 0.1);
        EXPECT_THAT(text_equal(low.text, cases[i][1]) && text_equal(high.text, cases[i][2]), "%s gave %s and %s",
                    cases[i][0], low.text, high.text);
        cJSON_Delete(value);
    }
}

TEST(a_ranking_marks_only_the_figure_that_moves_the_answer_one_way_from_both_sides) {
    const char *const figures[] = {"slope", "peak", "plateau"};
    const double answers[] = {10, 7, 13, 8, 9, 10, 11};
    Sweep sweep = {.kind = SWEEP_RANK, .basis = cJSON_CreateObject()};
    columns_add(&sweep.columns, (Column){.path = "answer"});
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        Axis axis = {.path = figures[i]};
        LIST_PUSH(axis.values, "1");
        LIST_PUSH(axis.values, "3");
        LIST_PUSH(sweep.axes, axis);
    }
    for (size_t variant = 0; variant < COUNT_OF(answers); variant++) {
        cJSON *record =
            cJSON_Parse(label_format("{\"status\": \"done\", \"summary\": {\"answer\": %g}}", answers[variant]).text);
        LIST_PUSH(sweep.rows, NULL);
        sweep_keep(&sweep, variant, record);
        cJSON_Delete(record);
    }
    cJSON *summary = sweep_summary(&sweep);
    const cJSON *ranking = json_get(summary, "ranking"), *item;
    EXPECT_EQUAL(cJSON_GetArraySize(ranking), 3);
    cJSON_ArrayForEach (item, ranking)
        EXPECT_EQUAL(cJSON_IsTrue(json_get(item, "same_sign")), text_equal(json_text(item, "key"), "peak"));
    cJSON_Delete(summary);
    sweep_destroy(&sweep);
}

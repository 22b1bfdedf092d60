#include "analysis/sweep/sweep_summary.h"
#include "tests/support/expect.h"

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

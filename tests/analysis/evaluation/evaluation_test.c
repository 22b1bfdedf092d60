#include "analysis/evaluation/evaluation.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define SITE(racks, seed)                                                                                  \
    "{'seed': " seed ", 'duration': '30 d', 'halls': {'a': {'positions': 3}}, 'faults': {'random': true}," \
    " 'cluster': {'platform': 'gb200-nvl72', 'racks': " racks "},"                                         \
    " 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 64, 'global_batch': 64, 'sequence': 4096}}}"

static Evaluation evaluate_site(Overrides overrides, WorldOptions options, RunWatcher watcher) {
    Arena arena = {0};
    cJSON *scenario = cJSON_Parse(trial_unquote(&arena, SITE("1", "1")));
    const char *before = arena_adopt(&arena, json_print(scenario, false));
    const Evaluation evaluation = evaluate(scenario, overrides, options, watcher);
    EXPECT(text_equal(arena_adopt(&arena, json_print(scenario, false)), before));
    cJSON_Delete(scenario);
    arena_clear(&arena);
    return evaluation;
}

TEST(overrides_give_the_summary_of_the_scenario_written_out) {
    Override changes[] = {override_number("test", "cluster.racks", 2), override_number("test", "seed", 7)};
    Evaluation evaluation =
        evaluate_site((Overrides){.items = changes, .count = COUNT_OF(changes)}, (WorldOptions){0}, (RunWatcher){0});
    Trial written = trial_create(SITE("2", "7"), (WorldOptions){0}, "%s", "");
    Arena *arena = document_arena(written.document);
    EXPECT(evaluation.outcome == RUN_DONE && json_number(evaluation.summary, "faults.count") > 0);
    EXPECT(text_equal(arena_adopt(arena, json_print(evaluation.summary, false)),
                      arena_adopt(arena, json_print(trial_run(&written), false))));
    trial_destroy(&written);
    evaluation_destroy(&evaluation);
}

TEST(a_refusal_has_its_kind_and_its_key) {
    const struct {
        const char *path;
        double value;
        RejectionKind kind;
    } cases[] = {
        {.path = "cluster.racks", .value = 0.5, .kind = REJECTION_INVALID},
        {.path = "cluster.rakcs", .value = 2, .kind = REJECTION_UNKNOWN_KEY},
        {.path = "cluster.racks", .value = 4, .kind = REJECTION_NO_ROOM},
        {.path = "jobs.j.gpus", .value = 128, .kind = REJECTION_JOB_TOO_LARGE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Override changes[] = {override_number("test", "jobs.j.global_batch", 128),
                              override_number("test", cases[i].path, cases[i].value)};
        Evaluation evaluation = evaluate_site((Overrides){.items = changes, .count = COUNT_OF(changes)},
                                              (WorldOptions){0}, (RunWatcher){0});
        const Diagnostic *error = document_error(evaluation.document);
        EXPECT(evaluation.outcome == RUN_REFUSED && !evaluation.summary);
        EXPECT_THAT(error && error->kind == cases[i].kind && text_equal(error->key, cases[i].path), "%s",
                    cases[i].path);
        evaluation_destroy(&evaluation);
    }
}

TEST(racks_without_a_position_or_a_port_are_built_if_that_is_waived) {
    Override changes[] = {override_number("test", "cluster.racks", 4),
                          override_number("test", "fabric.built_for_racks", 2),
                          override_written("test", "duration", "1 min")};
    Evaluation evaluation = evaluate_site((Overrides){.items = changes, .count = COUNT_OF(changes)},
                                          (WorldOptions){.waived = REJECTION_BIT(REJECTION_NO_ROOM)}, (RunWatcher){0});
    EXPECT(evaluation.outcome == RUN_DONE && !document_waives(evaluation.document, REJECTION_NO_ROOM));
    EXPECT_EQUAL(json_number(evaluation.summary, "cluster.gpus"), 4 * 72);
    evaluation_destroy(&evaluation);
}

static bool count_down(void *listener, const World *world) {
    (void)world;
    int *left = listener;
    --*left;
    return *left > 0;
}

TEST(a_watcher_stops_the_run_at_once) {
    int left = 2;
    Evaluation evaluation =
        evaluate_site((Overrides){0}, (WorldOptions){0}, (RunWatcher){.go_on = count_down, .listener = &left});
    EXPECT(evaluation.outcome == RUN_CUT_SHORT && left == 0);
    EXPECT(!evaluation.summary && !document_error(evaluation.document));
    evaluation_destroy(&evaluation);
}

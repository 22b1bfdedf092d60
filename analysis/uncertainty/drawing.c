#include "analysis/uncertainty/drawing.h"

#include "analysis/evaluation/stages.h"
#include "analysis/evaluation/tasks.h"
#include "analysis/plan/drawn_cash.h"
#include "analysis/uncertainty/levels.h"
#include "analysis/uncertainty/reruns.h"
#include "analysis/variants/variant.h"

#include <string.h>

enum { USUAL_DRAWS = 256, USUAL_PLAN_DRAWS = 128 };

Drawing drawing_create(Study *designs, size_t count, bool err_apart) {
    const size_t draws = designs->samples.runs.count;
    Drawing drawing = {.designs = designs,
                       .design_count = count,
                       .draws = draws,
                       .refusals = NEW(char *, draws),
                       .quarters = NEW(cJSON *, draws)};
    for (size_t design = 0; design < count; design++) {
        unknowns_add(&drawing.unknowns, design, json_get(designs[design].summary, "assumptions"),
                     err_apart && design > 0);
        drawing.has_chance = drawing.has_chance || study_has_chance(&designs[design]);
        drawing.repeats[design] = samples_create(designs[design].summary, draws);
    }
    levels_draw(&drawing.unknowns, designs->world->scenario.seed, draws);
    return drawing;
}

void drawing_destroy(Drawing *drawing) {
    for (size_t design = 0; design < drawing->design_count; design++)
        samples_destroy(&drawing->repeats[design]);
    for (size_t draw = 0; draw < drawing->draws; draw++) {
        free(drawing->refusals[draw]);
        cJSON_Delete(drawing->quarters[draw]);
    }
    free(drawing->quarters);
    free(drawing->refusals);
    unknowns_destroy(&drawing->unknowns);
}

static void make_turn(void *context, size_t number, RunProgress progress) {
    const Drawing *drawing = context;
    const Turn turn = levels_turn(drawing->draws, drawing->has_chance, number);
    const uint64_t seed = replicates_seed(drawing->designs->world->scenario.seed, turn.run);
    cJSON *summaries[MOST_DESIGNS] = {0};
    Label why_not = {.text = {0}};
    Arena arena = {0};
    Stages stages = {.whole = progress};
    bool answered = true;
    for (size_t design = 0; answered && design < drawing->design_count; design++) {
        StudyRequest request = drawing->designs[design].request;
        request.overrides = levels_set(&arena, reruns_overrides(&arena, &drawing->designs[design]), &drawing->unknowns,
                                       design, turn.draw);
        const RunProgress stage = stages_next(&stages, 1, (double)(drawing->design_count - design - 1));
        summaries[design] = reruns_summary(reruns_request(&arena, request, seed), stage, &why_not);
        answered = summaries[design] != NULL;
    }
    if (answered && !turn.is_repeat)
        drawing->quarters[turn.draw] =
            cJSON_DetachItemFromObjectCaseSensitive(json_get(summaries[0], "finance"), "quarters");
    for (size_t design = 0; design < drawing->design_count; design++) {
        if (answered)
            samples_record(turn.is_repeat ? &drawing->repeats[design] : &drawing->designs[design].samples, turn.draw,
                           summaries[design]);
        cJSON_Delete(summaries[design]);
    }
    if (!answered && !turn.is_repeat && *why_not.text)
        drawing->refusals[turn.draw] = memory_checked(strdup(why_not.text));
    arena_clear(&arena);
}

RunOutcome drawing_run(Drawing *drawing, RunProgress progress, Error *error) {
    for (size_t design = 0; design < drawing->design_count; design++)
        if (!reruns_are_possible(&drawing->designs[design], error))
            return RUN_REFUSED;
    const bool whole = tasks_run((Tasks){.count = levels_turns(drawing->draws, drawing->has_chance),
                                         .workers = drawing->designs->request.workers,
                                         .work = make_turn,
                                         .context = drawing},
                                 progress);
    const size_t finished = samples_finished(&drawing->designs->samples);
    if (whole && finished)
        return RUN_DONE;
    if (whole) {
        error_set(error, "every draw makes the scenario invalid; the first says: %s\nnarrow the range that causes it",
                  drawing->refusals[0]);
        return RUN_REFUSED;
    }
    if (!finished) {
        outcome_interrupted(error);
        return RUN_FAILED;
    }
    error_set(error, "interrupted after %s of %s\nthe results are of those that finished",
              label_count((double)finished).text, label_plural((double)drawing->draws, "draw").text);
    return RUN_CUT_SHORT;
}

Responses drawing_responses(const Drawing *drawing, size_t design, const char *path) {
    const Responses responses = responses_create(drawing->draws, drawing->has_chance);
    for (size_t draw = 0; draw < drawing->draws; draw++) {
        responses.first[draw] = samples_value(&drawing->designs[design].samples, draw, path);
        responses.again[draw] = samples_value(&drawing->repeats[design], draw, path);
    }
    return responses;
}

cJSON *drawing_begin_section(const Drawing *drawing, cJSON *summary) {
    size_t made = samples_finished(&drawing->designs->samples);
    for (size_t draw = 0; draw < drawing->draws; draw++)
        made += drawing->refusals[draw] != NULL;
    cJSON *section = answers_begin(summary, &drawing->unknowns, made);
    for (size_t draw = 0; draw < drawing->draws; draw++)
        if (drawing->refusals[draw])
            answers_count_invalid(section, drawing->refusals[draw]);
    return section;
}

static void write_section(const Drawing *drawing, const Study *study) {
    Arena arena = {0};
    Columns answers = {0};
    answers_add(&answers, &arena, study);
    cJSON *section = drawing_begin_section(drawing, study->summary);
    LIST_EACH (answer, answers) {
        Responses responses = drawing_responses(drawing, 0, answer->path);
        answers_explain(section, answer->path, &drawing->unknowns, &responses);
        responses_destroy(&responses);
    }
    answers_finish(section);
    free(answers.items);
    arena_clear(&arena);
}

static RunOutcome sample(Study *study, RunProgress progress, Error *error) {
    Drawing drawing = drawing_create(study, 1, false);
    const RunOutcome outcome = drawing_run(&drawing, progress, error);
    if (outcome == RUN_DONE || outcome == RUN_CUT_SHORT) {
        write_section(&drawing, study);
        drawn_cash_pool(drawing.quarters, drawing.draws, study->summary);
    }
    drawing_destroy(&drawing);
    return outcome;
}

static size_t usual_runs(const Study *study) {
    return study->request.plans ? USUAL_PLAN_DRAWS : USUAL_DRAWS;
}

const Sampler drawing_sampler = {.usual_runs = usual_runs, .sample = sample};

#include "teaching/drill/rehearsal.h"

enum { GOOD_SCORE = 85, FURTHER_SEEDS = 9 };

static bool check_placeholders(Document *document, const cJSON *node, const Scene *scene) {
    Error error;
    if (cJSON_IsString(node) && !(node->string && text_equal(node->string, "briefing")) &&
        !scene_fill_in(scene, node->valuestring, &error))
        return document_reject(document, node, "%s", error.text);
    for (const cJSON *child = node->child; child; child = child->next)
        if (!check_placeholders(document, child, scene))
            return false;
    return true;
}

/* `model` has played the model answer. False, with the gravest flaw, if it makes a poor drill. */
static bool judge(Drill *model, const Yardstick *yardstick, Error *flaw) {
    const double stake_gpu_s = LEAST_STAKE * yardstick->healthy_gpu_s;
    const double cost_gpu_s = yardstick->healthy_gpu_s - yardstick->nothing_gpu_s;
    if (cost_gpu_s < stake_gpu_s)
        return error_set(flaw,
                         "doing nothing loses under %.0f%% of the work, so there is none to save\n"
                         "strike a part that the job uses, or make the fault worse",
                         100 * LEAST_STAKE);
    if (yardstick->model_gpu_s - yardstick->nothing_gpu_s < stake_gpu_s)
        return error_set(flaw,
                         "the model answer loses %s GPU-hours, and doing nothing %s\n"
                         "find a better answer, or make the drill longer",
                         label_count(round((yardstick->healthy_gpu_s - yardstick->model_gpu_s) / 3600)).text,
                         label_count(round(cost_gpu_s / 3600)).text);
    scene_advance(model->console->scene, TIME_NEVER);
    Score score = score_create(model->console->scene, &model->console->conduct, yardstick);
    score_destroy(&score);
    return score.total >= GOOD_SCORE ||
           error_set(flaw, "the model answer scores only %.0f\n\"rackcast drill\" with --solution gives the reasons",
                     score.total);
}

bool rehearsal_hold(LoadedDrill *loaded, const World *world) {
    Document *document = loaded->document;
    const cJSON *solution = world->drill.solution;
    Error error;
    int position;
    Drill *model = drill_create(loaded->scenario, &error);
    if (!model)
        return document_reject(document, NULL, "%s", error.text);
    const bool good = check_placeholders(document, world->scenario.drill, model->console->scene) &&
                      (drill_play_solution(model, &position, &error) ||
                       document_reject(document, cJSON_GetArrayItem(solution, position),
                                       "with --seed %llu, the console refuses this at %s: %s",
                                       (unsigned long long)world->scenario.seed,
                                       monitor_timestamp(scene_now(model->console->scene)).text, error.text));
    if (good) {
        loaded->yardstick = debrief_measure(model);
        if (world_has_hazards(world) && !world->drill.automatic && !world->bringup)
            document_warn(document, json_get(world->scenario.root, "faults"),
                          "a random or logged fault may stop the model answer's job for good, and then the score means "
                          "little\nscript every fault, or set drill.automatic");
        if (!judge(model, &loaded->yardstick, &error))
            document_warn(document, solution, "%s", error.text);
    }
    drill_destroy(model);
    return good;
}

static bool plays_well(const cJSON *root, Error *flaw) {
    char *scenario = json_print(root, false);
    Drill *model = drill_create(scenario, flaw);
    int position;
    Error refusal;
    bool good = model && (drill_play_solution(model, &position, &refusal) ||
                          error_set(flaw, "the console refuses drill.solution[%d] at %s: %s", position,
                                    monitor_timestamp(scene_now(model->console->scene)).text, refusal.text));
    if (good) {
        const Yardstick yardstick = debrief_measure(model);
        good = judge(model, &yardstick, flaw);
    }
    drill_destroy(model);
    free(scenario);
    return good;
}

void rehearsal_try_seeds(const LoadedDrill *loaded) {
    if (!loaded->scenario || !loaded->takes_any_seed)
        return;
    size_t warnings;
    document_warnings(loaded->document, &warnings);
    cJSON *root = memory_checked(cJSON_Duplicate(loaded->root, true)), *seed = json_get(root, "seed");
    Error flaw;
    for (int tried = 0; !warnings && tried < FURTHER_SEEDS; tried++) {
        cJSON_SetNumberHelper(seed, seed->valuedouble + 1);
        if (plays_well(root, &flaw))
            continue;
        document_warn(loaded->document,
                      json_find(loaded->root, json_get(root, "bringup") ? "bringup.defects" : "faults.events"),
                      "with --seed %.0f, %s", seed->valuedouble, flaw.text);
        warnings++;
    }
    cJSON_Delete(root);
}

#include "teaching/drill/loading.h"

#include "models/bringup/bringup_result.h"
#include "sim/base/assets.h"
#include "sim/input/extends.h"
#include "teaching/drill/rehearsal.h"

#include <string.h>
#include <unistd.h>

#define FOLDER "scenarios/drills/"
#define LONGEST_DRILL_S 86400.0
#define LONGEST_ACCEPTANCE_S (90 * LONGEST_DRILL_S)

enum { MOST_DRILL_GPUS = 36864, SEEDS = 1000000 };

cJSON *loading_list(void) {
    Document *document = document_create();
    cJSON *list = memory_checked(cJSON_CreateObject());
    for (const char *const *level = drill_level_names; *level; level++)
        for (const Asset *asset = assets; asset->path; asset++) {
            const cJSON *root =
                text_starts_with(asset->path, FOLDER) ? document_parse(document, asset->path, asset->text) : NULL;
            if (!root || !text_equal(json_text(root, "drill.level"), *level))
                continue;
            const int length = (int)(strlen(asset->path) - strlen(FOLDER ".json"));
            cJSON *item = json_section(list, label_format("%.*s", length, asset->path + strlen(FOLDER)).text);
            cJSON_AddStringToObject(item, "name", json_text(root, "name"));
            cJSON_AddStringToObject(item, "level", *level);
            cJSON_AddStringToObject(item, "topic", json_text(root, "drill.topic"));
        }
    document_destroy(document);
    return list;
}

static uint64_t seed_asked_for(const StudyRequest *request, uint64_t otherwise) {
    const Override *seed = overrides_find(request->overrides, "seed");
    if (seed && seed->kind == OVERRIDE_NUMBER)
        return (uint64_t)seed->number;
    return seed && seed->kind == OVERRIDE_WRITTEN && seed->text ? strtoull(seed->text, NULL, 10) : otherwise;
}

static cJSON *read_root(Document *document, const StudyRequest *request, uint64_t seed) {
    cJSON *list = loading_list(), *item;
    const uint64_t draw = hash_mix(seed_asked_for(request, seed), 0) % (uint64_t)cJSON_GetArraySize(list);
    const char *name =
        text_equal(request->path, ANY_DRILL) ? cJSON_GetArrayItem(list, (int)draw)->string : request->path;
    const Asset *asset = assets_find(label_format(FOLDER "%s.json", name).text);
    Suggestion suggestion = {.typed = name};
    cJSON_ArrayForEach (item, list)
        suggestion_offer(&suggestion, item->string);
    cJSON *root = NULL;
    if (asset)
        root = document_parse(document, asset->path, asset->text);
    else if (strpbrk(name, "./") || access(name, F_OK) == 0)
        root = extends_load(document, name);
    else
        document_reject(document, NULL, "there is no drill or file \"%s\"\n%s", name,
                        suggestion.best.text[0] ? suggestion_remedy(&suggestion).text
                                                : "\"rackcast drill --list\" has them");
    cJSON_Delete(list);
    return root;
}

static bool check_acceptance(Document *document, const World *world) {
    const Scenario *scenario = &world->scenario;
    const cJSON *deadline = json_get(scenario->drill, "deadline");
    if (scenario->expansion && scenario->expansion->child)
        return document_reject(document, scenario->expansion, "a drill has no expansion\nremove it");
    if (scenario->bringup && !deadline)
        return document_reject(
            document, scenario->bringup,
            "a drill with a bring-up is one of accepting its racks\nadd drill.deadline, or remove this");
    if (!deadline)
        return true;
    bool has_racks = false;
    for (uint32_t rack = 0; world->bringup && rack < world->cluster->racks; rack++)
        has_racks = has_racks || isinf(bringup_admitted_s(world->bringup, rack));
    if (!has_racks)
        return document_reject(document, deadline, "there are no racks to accept by then\nadd \"bringup\": {}");
    if (world->plan.progress)
        return document_reject(document, world->plan.progress,
                               "in a drill every rack stands ready and untested\nremove this");
    if (world->drill.deadline_s >= scenario->duration_s || scenario->duration_s > LONGEST_ACCEPTANCE_S)
        return document_reject(
            document, json_get(scenario->root, "duration"),
            "the run must go on past the deadline, to show what escaped, and last at most 90 d\ntry \"15 d\"");
    if (world->drill.paged_s >= world->drill.deadline_s)
        return document_reject(document, json_get(scenario->drill, "paged"),
                               "the deadline has passed by then\nremove this");
    return !world->drill.fault_count ||
           document_reject(
               document, world->drill.faults_section,
               "what is to be found in new racks are their defects\nremove this, and give bringup.defects targets");
}

static bool check_size(Document *document, const World *world) {
    const Scenario *scenario = &world->scenario;
    if (!scenario->drill)
        return document_reject(document, scenario->root,
                               "this scenario has no \"drill\"\n\"rackcast init --from drills/leak\" shows one");
    if (!check_acceptance(document, world))
        return false;
    if (scenario->demand)
        return document_reject(document, scenario->demand,
                               "a drill has no demand: its console and its score know only named jobs\nremove it, and "
                               "put the jobs that matter in \"jobs\"");
    if (!world->operations->jobs.all.count)
        return document_reject(document, scenario->drill, "a drill needs a job, whose work is at stake\nadd \"jobs\"");
    if (scenario->duration_s > LONGEST_DRILL_S && !scenario->bringup)
        return document_reject(document, json_get(scenario->root, "duration"),
                               "a drill lasts at most a day\nshorten it");
    if (json_number(scenario->root, "runs") > 1)
        return document_reject(document, json_get(scenario->root, "runs"), "a drill is played once\nremove \"runs\"");
    if (telemetry_interval_s(world->telemetry) < TICK_S)
        return document_reject(document, json_get(scenario->telemetry, "interval"),
                               "a drill samples at most every %.0f s\nraise it", TICK_S);
    return world->cluster->gpus <= MOST_DRILL_GPUS ||
           document_reject(document, scenario->cluster, "a drill has at most %s GPUs\nuse fewer racks",
                           label_count(MOST_DRILL_GPUS).text);
}

LoadedDrill loading_open(const StudyRequest *request, uint64_t seed) {
    LoadedDrill loaded = {.document = document_create()};
    cJSON *root = read_root(loaded.document, request, seed);
    const bool seeded = json_get(root, "seed");
    if (cJSON_IsObject(root) && !seeded)
        document_choose(loaded.document, root, "seed", label_format("%llu", (unsigned long long)seed).text);
    World *world = evaluation_build(loaded.document, root, request->overrides, (WorldOptions){0});
    if (world && check_size(loaded.document, world)) {
        cJSON *outline = debrief_outline(world);
        loaded.checks = checks_create(loaded.document, world->scenario.checks, outline);
        cJSON_Delete(outline);
        loaded.scenario = json_print(root, true);
        loaded.gpus = world->cluster->gpus;
        loaded.root = root;
        loaded.takes_any_seed = !seeded && seed_asked_for(request, UINT64_MAX) == UINT64_MAX;
    }
    if (loaded.scenario && !(loaded.checks && rehearsal_hold(&loaded, world))) {
        free(loaded.scenario);
        loaded.scenario = NULL;
    }
    world_destroy(world);
    return loaded;
}

void loading_close(LoadedDrill *loaded) {
    checks_destroy(loaded->checks);
    free(loaded->scenario);
    document_destroy(loaded->document);
}

uint64_t loading_new_seed(void) {
    uint64_t bits;
    REQUIRE(getentropy(&bits, sizeof bits) == 0);
    return bits % SEEDS + 1;
}

#include "tests/support/trial.h"

#include "models/world/summary.h"
#include "sim/input/override.h"

#include <stdio.h>
#include <string.h>

char *trial_unquote(Arena *arena, const char *text) {
    char *copy = arena_format(arena, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

Trial trial_create(const char *scenario, WorldOptions options, const char *overrides, ...) {
    Trial trial = {.document = document_create()};
    Arena *arena = document_arena(trial.document);
    va_list arguments;
    va_start(arguments, overrides);
    char *rest = trial_unquote(arena, arena_vformat(arena, overrides, arguments));
    va_end(arguments);
    cJSON *root = document_parse(trial.document, "test.json", trial_unquote(arena, scenario));
    for (const char *assignment; root && (assignment = strsep(&rest, ";"));) {
        assignment += strspn(assignment, " ");
        const Override override = override_parse(arena, "--set", assignment);
        if (*assignment && !override_apply(trial.document, root, &override))
            root = NULL;
    }
    trial.world = root ? world_create(trial.document, root, options) : NULL;
    return trial;
}

void trial_destroy(Trial *trial) {
    cJSON_Delete(trial->summary);
    world_destroy(trial->world);
    document_destroy(trial->document);
}

Label trial_error(const Trial *trial) {
    const Diagnostic *error = document_error(trial->document);
    return error ? label_format("%s: %s; %s", error->key, error->message, error->remedy) : (Label){.text = {0}};
}

const cJSON *trial_run(Trial *trial) {
    if (!trial->world)
        fprintf(stderr, "%s\n", trial_error(trial).text);
    REQUIRE(trial->world);
    while (world_step(trial->world))
        continue;
    if (!trial->summary)
        trial->summary = summary_create(trial->world);
    return trial->summary;
}

double trial_value(const char *scenario, const char *overrides, const char *path) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", overrides);
    const double value = json_number(trial_run(&trial), path);
    trial_destroy(&trial);
    return value;
}

Label trial_rejection(const char *scenario, const char *overrides) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", overrides);
    const Label error = trial_error(&trial);
    trial_destroy(&trial);
    return error;
}

uint32_t trial_pick(RandomStream *stream, uint32_t count) {
    return (uint32_t)(random_uniform(stream) * count);
}

#include "tests/support/play.h"

#include "tests/support/trial.h"

#include <string.h>

Play play_create(const char *name, uint64_t seed, const char *overrides) {
    Play play = {0};
    Overrides list = {0};
    for (char *rest = trial_unquote(&play.arena, overrides); rest && *rest;)
        LIST_PUSH(list, override_parse(&play.arena, "--set", strsep(&rest, ";")));
    play.loaded = loading_open(&(StudyRequest){.path = name, .overrides = list}, seed);
    free(list.items);
    if (!play.loaded.scenario)
        fprintf(stderr, "%s: %s\n", name, document_error(play.loaded.document)->message);
    REQUIRE(play.loaded.scenario);
    play_afresh(&play);
    return play;
}

void play_destroy(Play *play) {
    cJSON_Delete(play->summary);
    drill_destroy(play->drill);
    loading_close(&play->loaded);
    arena_clear(&play->arena);
}

void play_afresh(Play *play) {
    Error error;
    drill_destroy(play->drill);
    play->drill = memory_checked(drill_create(play->loaded.scenario, &error));
}

const char *play_fill_in(const Play *play, const char *text) {
    Error error;
    const char *filled = scene_fill_in(play->drill->console->scene, text, &error);
    REQUIRE(filled);
    return filled;
}

const char *play_type(Play *play, const char *commands) {
    const char *answer = "";
    for (char *rest = arena_format(&play->arena, "%s", commands); rest;)
        answer = drill_type(play->drill, play_fill_in(play, strsep(&rest, ";"))).output;
    return answer;
}

const cJSON *play_end(Play *play) {
    drill_type(play->drill, "end");
    cJSON_Delete(play->summary);
    play->summary = debrief_create(play->drill, &play->loaded.yardstick);
    return json_get(play->summary, "drill");
}

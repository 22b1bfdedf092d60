/* Drills played in memory. */
#pragma once

#include "teaching/drill/loading.h"

typedef struct {
    LoadedDrill loaded;
    Drill *drill;
    cJSON *summary;
    Arena arena;
} Play;

/* `overrides` are PATH=VALUE assignments, separated by semicolons, in which ' stands for ". */
Play play_create(const char *name, uint64_t seed, const char *overrides);
void play_destroy(Play *play);
/* The same drill from its start. */
void play_afresh(Play *play);
/* Types commands that are separated by semicolons, and may hold placeholders. Returns the last answer. */
const char *play_type(Play *play, const char *commands);
/* Ends it, and returns the "drill" section of its summary. */
const cJSON *play_end(Play *play);
const char *play_fill_in(const Play *play, const char *text);

static inline World *play_world(const Play *play) {
    return play->drill->console->scene->world;
}

static inline const Job *play_job(const Play *play) {
    return play_world(play)->operations->jobs.all.items[0];
}

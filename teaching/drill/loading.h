/* From the name of a ready drill, or a file, to a scenario that is known to play. */
#pragma once

#include "analysis/study/study.h"
#include "teaching/drill/debrief.h"

/* In place of a name: the seed picks one of the ready drills. */
#define ANY_DRILL "surprise"

typedef struct {
    Document *document;  /* says why, if there is no scenario */
    char *scenario;      /* resolved */
    const cJSON *root;   /* `scenario` as a tree, which the document owns */
    bool takes_any_seed; /* because neither the scenario nor the request sets one */
    Checks *checks;
    Yardstick yardstick;
    uint32_t gpus;
} LoadedDrill;

/* Loads a drill and plays its model answer, with a warning if that answer scores badly or saves no work. `seed` is used
 * if neither the scenario nor the request sets one. */
LoadedDrill loading_open(const StudyRequest *request, uint64_t seed);
void loading_close(LoadedDrill *loaded);

/* {NAME: {name, level, topic}} of the ready drills, from the easiest. The caller deletes it. */
cJSON *loading_list(void);
/* A seed that nobody can know beforehand. */
uint64_t loading_new_seed(void);

/* One run of a scenario, from its file to its summary and result folder. */
#pragma once

#include "analysis/checks.h"
#include "models/world/world.h"

typedef struct {
    const char *option;     /* as the user typed it, such as "--set" */
    const char *assignment; /* PATH=VALUE */
} Override;

typedef struct {
    const char *path;
    const Override *overrides;
    size_t override_count;
    WorldOptions options;
    const char *out; /* the result folder, or NULL */
} StudyRequest;

typedef struct {
    StudyRequest request;
    Document *document;
    World *world; /* NULL if the input was rejected or a solver failed; the document says why */
    bool solver_failed;
    Checks *checks;
    cJSON *summary; /* after the run */
} Study;

typedef enum { STUDY_DONE, STUDY_FAILED, STUDY_REFUSED, STUDY_CHECK_FAILED } StudyOutcome;

/* Hears now and then how much of the run is done, and returns false to abandon it. */
typedef struct {
    bool (*report)(void *listener, double share_done);
    void *listener;
} StudyProgress;

/* Reads and checks everything, and writes nothing. */
Study study_create(StudyRequest request);
void study_destroy(Study *study);
/* STUDY_DONE while the world's solver, if it has one, still works. */
StudyOutcome study_solver_outcome(const World *world, Error *error);
/* `error` is set if it failed or was refused. */
StudyOutcome study_run(Study *study, StudyProgress progress, Error *error);

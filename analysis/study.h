/* The runs of a scenario, from its file to its summary and result folder. The first run is the one that is recorded. */
#pragma once

#include "analysis/checks.h"
#include "analysis/replicates.h"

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
    uint32_t workers;
    bool plans; /* the phases, in place of running the timeline */
} StudyRequest;

typedef struct Planner Planner;

typedef struct {
    StudyRequest request;
    Document *document;
    World *world; /* NULL if the input was rejected or a solver failed; the document says why */
    bool solver_failed;
    Checks *checks;
    Samples samples;
    cJSON *summary;   /* after the run */
    Planner *planner; /* if it plans. Its world then has every phase built, and runs no job */
} Study;

/* One that is cut short has the results of the runs that finished. */
typedef enum { STUDY_DONE, STUDY_FAILED, STUDY_REFUSED, STUDY_CHECK_FAILED, STUDY_CUT_SHORT } StudyOutcome;

/* Applies its --set and the like. */
bool study_override(Document *document, cJSON *root, const StudyRequest *request);
/* Reads and checks everything, and writes nothing. */
Study study_create(StudyRequest request);
void study_destroy(Study *study);
/* STUDY_DONE while the world's solver, if it has one, still works. */
StudyOutcome study_solver_outcome(const World *world, Error *error);
/* `error` is set if it failed, was refused or was cut short. */
StudyOutcome study_run(Study *study, StudyProgress progress, Error *error);

/* A study: all the runs of one scenario, from its file to its summary and its result folder.
 *
 * The numbers in the summary are means over the runs. Its texts, and the events and series in the folder, are those of
 * the first run. */
#pragma once

#include "analysis/evaluation/replicates.h"
#include "analysis/plan/planner.h"
#include "analysis/study/checks.h"

typedef struct Study Study;

/* Another way to make the runs of a study than on seeds alone. analysis/uncertainty has one. */
typedef struct {
    /* How many runs to make, if the request does not say. */
    size_t (*usual_runs)(const Study *study);
    /* Is called once the study has the summary of one run as the scenario stands. Fills the samples, and may add to
     * the summary. */
    RunOutcome (*sample)(Study *study, RunProgress progress, Error *error);
} Sampler;

typedef struct {
    const char *path; /* of the scenario */
    Overrides overrides;
    WorldOptions options;
    const char *out; /* the result folder, or NULL */
    uint32_t workers;
    bool plans;             /* plan each phase of the expansion, in place of running the timeline */
    const Sampler *sampler; /* NULL for ordinary runs */
} StudyRequest;

struct Study {
    StudyRequest request;
    Document *document;
    World *world; /* NULL if the input was rejected or a solver failed; the document says why */
    Checks *checks;
    Samples samples;
    cJSON *summary;          /* after the run */
    IncidentBook *incidents; /* only while it runs into a result folder */
    Planner *planner;        /* NULL unless it plans. The world then has every phase built, and runs no job */
};

/* Reads and checks everything, and writes nothing. */
Study study_create(StudyRequest request);
void study_destroy(Study *study);
/* Whether its results depend on the seed. The summary of a run says so in `by_chance`. */
bool study_has_chance(const Study *study);
/* `error` is set if it failed, was refused or was cut short. */
RunOutcome study_run(Study *study, RunProgress progress, Error *error);

/* The first and the last step of `study_run` with a sampler, for a caller that fills the samples itself. The first
 * makes one run as the scenario stands, for the summary's texts. The last writes the means and spreads, and applies the
 * checks. */
RunOutcome study_run_plain(Study *study, RunProgress progress, Error *error);
RunOutcome study_conclude(Study *study);

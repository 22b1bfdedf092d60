/* What moving one uncertain figure does to the difference between two designs.
 *
 * Method:  the designs that rest on the figure are run again on the comparison's first few seeds. The effect is the
 * mean change from the same seeds with nothing moved, so most of chance cancels. */
#pragma once

#include "analysis/evaluation/stages.h"
#include "analysis/study/study.h"
#include "analysis/uncertainty/unknowns.h"

enum { MOST_TRIAL_SEEDS = 32 };

typedef struct {
    const Unknown *unknown; /* NULL if nothing is moved */
    double level;
    size_t seeds, wanted; /* how many it has been run on, and is to be */
    double values[MOST_DESIGNS][MOST_TRIAL_SEEDS];
} FigureTrial;

typedef LIST(FigureTrial) FigureTrials;

typedef struct {
    const Study *designs; /* two, which have run */
    const char *path;     /* of the answer */
    double sign;          /* 1 if more of it is better, and otherwise -1 */
    size_t seeds;         /* the most that a trial takes */
    FigureTrial usual;
    Stages stages;
    bool gave_up;
} TrialRig;

/* Finds the answer on each seed with nothing moved. */
TrialRig trials_prepare(const Study *designs, const char *path, double sign, RunProgress progress);
/* Runs each trial on the seeds that it still wants. */
void trials_run(TrialRig *rig, FigureTrials trials);

typedef struct {
    double mean; /* NaN if a run gave no answer */
    double ci95; /* NaN for a single seed */
} TrialMean;

/* B's lead over A with nothing moved. */
TrialMean trials_usual_lead(const TrialRig *rig);
/* What the trial adds to that lead. */
TrialMean trials_effect(const TrialRig *rig, const FigureTrial *trial);

/* The figures in the summary of a drill. teaching/ works them out; checks and the reference need only their keys. */
#pragma once

#include "models/world/summary.h"

typedef struct {
    double score, detect_s, diagnose_s, recover_s, lost_gpu_s, commands, unsafe, needless, hints, rewinds;
    double nothing_lost_gpu_s;                                                  /* if nobody acts */
    double model_lost_gpu_s, model_detect_s, model_diagnose_s, model_recover_s; /* of the model answer */
} DrillResult;

extern const Metric drill_metrics[];
/* The keys of a drill's summary. Ends with a zeroed entry. */
extern const SummarySection drill_sections[];

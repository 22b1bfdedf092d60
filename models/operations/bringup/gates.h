/* The tests of bring-up. Each runs on the parts as they are in the world, and reads them through telemetry.
 *
 * A collective is compared with the same one on a perfect fabric. When it is slow, bisection names the trays whose
 * links carry less than their neighbours'.
 *
 * Ignores: the traffic of jobs and of other tests.
 * Checked: in tests/models/operations/bringup_gates_test.c. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/operations/bringup/plan.h"
#include "models/operations/job.h"

typedef enum {
    SYMPTOM_DOWN,
    SYMPTOM_SLOW,
    SYMPTOM_HOT,
    SYMPTOM_WET,
    SYMPTOM_RECIPE,
    SYMPTOM_NVLINK,
    SYMPTOM_PORT,
    SYMPTOM_MAP,
    SYMPTOM_UNTRACED, /* to any tray */
    SYMPTOMS,
} Symptom;

typedef struct {
    Part gpu;
    Symptom symptom;
} Suspect;

/* A test has passed if it has no suspects. */
typedef struct {
    LIST(Suspect) suspects;
    double reading; /* the lowest, as a share of healthy; NaN for a test that has no threshold */
} Verdict;

/* The GPUs of one pool that take part in a test, in order. */
typedef struct {
    const Pool *pool;
    const GpuId *gpus;
    uint32_t count;
} Specimen;

typedef struct Gates Gates;

Gates *gates_create(const Cluster *cluster, Fabric *const *fabrics, const Telemetry *telemetry, const JobList *jobs,
                    double noise);
void gates_destroy(Gates *gates);

/* Adds to `verdict` what a test that began at `from` finds now. */
void gates_judge(Gates *gates, const Stage *stage, Specimen specimen, TimeNs from, TimeNs now, Verdict *verdict);
/* Refuses a stage that healthy hardware would hardly ever pass, and warns of one that it would often fail. */
bool gates_check(Gates *gates, Document *document, const Stage *stage, Specimen specimen);
/* The symptoms that a kind of test can show, as bits. */
unsigned gate_symptoms(GateKind gate);
/* "rack3/tray2/gpu1 runs hot". */
Label gate_describe(const Cluster *cluster, Suspect suspect);

/* The inside of `RandomFaults`, shared by the files that implement random_faults.h. */
#pragma once

#include "models/cluster/names.h"
#include "models/faults/random_faults.h"
#include "sim/engine/random.h"

typedef struct {
    Part owner;
    Cause cause;
    bool far_end; /* it stands for the optics at the spine end of a leaf's uplinks */
    double rate_per_s;
    RandomStream stream;
    uint32_t wiring; /* how often its pool had been wired anew when it began */
} Process;

struct RandomFaults {
    Reliability spec; /* first, so that the parameter table can continue with the keys of `Reliability` */
    bool catalog;
    bool open_repairs, has_open_repairs_key;
    double infant_factor, infant_fade_s;
    cJSON *infant, *batches;
    ScriptSetup setup;
    /* For each tray of the site, the factor that bad batches put on its rates; NULL without any. */
    double *tray_factors;
    StopRates *stops;  /* for each pool, of all its GPUs together */
    uint32_t *wirings; /* for each pool: how often it has been wired anew */
    double expected;
    bool rated[CAUSES];      /* whether some part of the site can fail of it */
    LIST(Process) processes; /* those that strike within the run */
};

/* Told of one process of a part. `key` is that of the part's random streams. */
typedef void ProcessVisitor(void *listener, Process process, uint64_t key);

/* random_faults.c: every process of the site as it is wired now; and one fault of a process, which is false if it
 * falls on a part that is down already or not in service. */
void random_faults_visit(RandomFaults *random, ProcessVisitor *visit, void *listener);
bool random_faults_draw(const RandomFaults *random, Process *process, Action *action);

/* failure_domains.c: the rate of a cause in a part, which is 0 if the part cannot have it; and what one such fault
 * takes out. */
double domain_rate_per_s(const RandomFaults *random, const Process *process);
Action domain_draw(const RandomFaults *random, Process *process);
/* Whether such a fault stops a job on the part. */
bool domain_stops_jobs(const RandomFaults *random, const Process *process);

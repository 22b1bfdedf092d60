/* Faults that strike by chance.
 *
 * Method:  each tray, rack, switch and piece of equipment has one Poisson process for each of its causes, keyed by
 *          the seed and its name; a draw picks the GPU or link in it. The draws never depend on what happens, so
 *          two designs meet the same faults on the parts that they share. A fault on a part that is already down is
 *          dropped.
 * Checked: against renewal theory and the expected counts, in tests/models/faults/random_faults_test.c. */
#pragma once

#include "models/faults/script.h"

typedef struct RandomFaults RandomFaults;

extern const Param random_params[];

/* `node` is the value of faults.random, or NULL. NULL after rejecting the input. */
RandomFaults *random_faults_create(Document *document, cJSON *node, ScriptSetup setup);
void random_faults_destroy(RandomFaults *random);

/* After a pool's fabric has been wired anew: from now on its switches and optics fail as that wiring's do. */
void random_faults_follow_fabric(RandomFaults *random, const Pool *pool);

/* The expected number of faults in the whole run, if the site had its final size throughout. */
double random_faults_expected(const RandomFaults *random);

/* How often faults can be expected to stop a job, in each second and for each GPU that it holds. */
typedef struct {
    double lasting;
    double switch_trays, engines; /* further rates, which count unless jobs survive the loss of these parts */
    double infant, infant_fade_s; /* a further rate at the start, and the time in which it falls to 1/e */
    bool is_field;                /* these are rates from the field, because the scenario has none of its own */
} StopRates;

/* If no random fault of the scenario stops jobs, this gives rates from the field: no operator can know that nothing
 * will break. */
StopRates random_faults_stop_rates(const RandomFaults *random, const Pool *pool);

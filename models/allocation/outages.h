/* Why the GPUs of a pool are out of service, so that the time for which jobs lack them can be put down to its causes.
 *
 * That time is shared among the causes in step with the GPUs that each keeps out. Spares that are out count too,
 * because the job could otherwise have had them.
 *
 * Checked: in tests/models/jobs/goodput_test.c. */
#pragma once

#include "models/faults/faults.h"

/* A GPU that a flapping link has cut off, and will cut off again. */
typedef struct {
    GpuId gpu;
    FaultId flap;
} Flapper;

typedef struct {
    uint8_t *causes; /* for each GPU: one more than the cause that keeps it out, or 0 */
    uint32_t gpus, by_cause[CAUSES];
    double shares[CAUSES]; /* of the GPUs that are out; while none is, as they last were */
    LIST(Flapper) flappers;
} Outages;

Outages outages_create(const Pool *pool);
void outages_destroy(Outages *outages);

/* After a GPU may have gone out of service, for `cause`, or come back. */
void outages_note(Outages *outages, const Faults *faults, GpuId gpu, bool out, Cause cause);
/* Once every change of an instant has been noted. True if a GPU has ceased to be a flapper. */
bool outages_settle(Outages *outages, const Faults *faults);
/* The cause with the largest share; CAUSE_PLANNED if no GPU has ever been out. */
Cause outages_main_cause(const Outages *outages);

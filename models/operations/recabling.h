/* Moving the links of a fabric that is in service, a plane at a time.
 *
 * Each plane is drained for an equal part of the work, and traffic goes round it. Where that leaves no plane, the
 * jobs that need the fabric checkpoint and stop first.
 *
 * Checked: against timelines worked out by hand, in tests/models/expansion/recabling_test.c. */
#pragma once

#include "models/jobs/job.h"

typedef struct {
    double links, duration_s;
    uint32_t turns; /* in which the planes are taken */
} RecablingWork;

/* Of one pool. A zeroed one has nothing to do. */
typedef struct {
    RecablingWork work;
    bool is_due; /* the work is ordered, and has not begun */
    uint32_t turn;
    TimeNs begun, ends; /* `ends` is 0 unless planes are out */
    FaultId drains[MOST_PLANES];
    uint32_t drained;
} Recabling;

/* Each time that the fabric has been wired anew, even if no link moves. What is left of earlier work is added to it. */
void recabling_order(Recabling *recabling, const JobContext *context, RecablingWork work);
/* Before the settling pass. */
void recabling_act(Recabling *recabling, const JobContext *context, Fabric *fabric);

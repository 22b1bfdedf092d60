/* The data-parallel sync of one pipeline stage, bucket by bucket.
 *
 * Method:  gradients are reduced in buckets, each as soon as the last micro-batch's backward pass has finished it,
 *          and one at a time. What is still on the links when the stage's last pass ends is exposed. The rest runs
 *          beside compute, and slows that a little. Gathering the new weights is the mirror image, beside the first
 *          forward passes.
 * Checked: against timelines worked out by hand, in tests/models/workload/sync_test.c. */
#pragma once

#include "models/workload/roofline.h"

typedef struct {
    const Training *training;
    const Chunk *chunks;
    uint32_t replicas, stage;
    double exposed_share; /* of the time in which the sync runs beside compute; 1 if it never does */
} SyncStage;

/* Into how many buckets so many parameters are cut, among that many ranks. */
double sync_buckets(const Training *training, double parameters, uint32_t ranks);
/* What the stage's step is lengthened by, if one pass over all its buckets takes `transfer_s` on the links. `pass` is
 * PASS_BACKWARD for the gradients, and PASS_FORWARD for the weights. */
double sync_exposed_s(SyncStage sync, Pass pass, double transfer_s);

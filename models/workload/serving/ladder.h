/* The samples of one job: for each condition that its replicas have been in, a ladder of loads.
 *
 * Method:  a load is a share of the capacity, on a grid of 0.2%. A load that stays is sampled where it is. A load that
 *          moves is a blend of two rungs, which start far apart; another is put between them for as long as they differ
 *          much in latency or in the share within target. A rung on which much of the run rests is sampled again,
 *          precisely, if some of its requests miss the target.
 * Checked: with the steady level, in tests/models/workload/serving/steady_test.c. */
#pragma once

#include "models/workload/serving/sample.h"

enum { LADDER_KEY_PARTS = 2 + DUTIES * (5 + 4 * MOST_GROUPS) };

typedef struct {
    int32_t index;
    double load;
    Sample *sample;
    bool is_precise;
    double used_s;
    double weights[LATENCIES]; /* with which its histograms are still to be added to the tally */
} Rung;

typedef struct {
    int32_t key[LADDER_KEY_PARTS];
    LiveReplicas live_replicas;
    double lasted_s; /* that its condition has held, in all */
    /* With full batches, and of each replica that decodes. A concurrency has none of these three. */
    Rung *at_capacity;
    double capacity_per_s, most_users_per_s;
    LIST(Rung *) rungs;
} Ladder;

/* Set `serving` and `tally`, and leave the rest zero. */
typedef struct {
    const Serving *serving;
    Tally *tally;
    LIST(Ladder *) all;
    size_t samples;
    int32_t depth; /* of the last overload; the next is looked for from there, to take few samples */
} Ladders;

/* Two neighbouring rungs, and the share of the time that each stands for. The second may be missing. */
typedef struct {
    Rung *rungs[2];
    double shares[2];
} Blend;

void ladders_destroy(Ladders *ladders);
/* Adds the rungs' histograms to the tally, by their weights. */
void ladders_flush(Ladders *ladders);
/* The ladder of that condition, made if it is new. To make room for it, all others may be forgotten. */
Ladder *ladders_find(Ladders *ladders, const LiveReplicas *live_replicas);
/* NULL if it has not been made. */
Ladder *ladders_known(const Ladders *ladders, const LiveReplicas *live_replicas);
/* One within 8% of `own`, that has been sampled, and that is far from an overload at this load; or NULL. */
Ladder *ladders_similar(const Ladders *ladders, const Ladder *own, double users_per_s);

/* The functions below take whatever samples are missing. Users and loads are those of one decode replica. */
void ladder_measure_capacity(Ladders *ladders, Ladder *ladder);
/* For `seconds` at a load of at most 1, which end `elapsed_s` after the job's first request. */
Blend ladder_below_capacity(Ladders *ladders, Ladder *ladder, double load, double seconds, double elapsed_s);
/* With full batches, and the mix of chained calls that the refusals leave. */
Blend ladder_in_overload(Ladders *ladders, Ladder *ladder, double users_per_s);
/* The only rung of a job with a concurrency. */
Rung *ladder_with_users(Ladders *ladders, Ladder *ladder);

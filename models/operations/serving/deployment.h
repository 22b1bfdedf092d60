/* A serving job in the world: which of its replicas are up, how fast each runs, and what they draw.
 *
 * A replica that loses a GPU or a link is out, and its requests are sent again. It takes spares if there are any, loads
 * its weights, warms up and is back. The others go on. The job's goodput is the share of its capacity that is there to
 * be used, whether or not requests use it.
 *
 * Its power and its load on the links follow the requests, as means over a tick of 1/2000 of the run.
 *
 * Ignores: that some of its GPUs draw more than others; and silent corruption.
 * Checked: in tests/models/operations/deployment_test.c. */
#pragma once

#include "models/operations/job.h"
#include "models/workload/serving/replica_links.h"
#include "models/workload/serving/steady.h"

typedef enum { REPLICA_OUT, REPLICA_LOADING, REPLICA_UP } ReplicaState;

typedef struct {
    ReplicaState state;
    TimeNs until;             /* before which it cannot begin to load; or at which it has loaded */
    Speed speed;              /* these three are as they were last counted */
    double lost[LOST_CAUSES]; /* shares of its capacity */
    bool counted_up;
} ReplicaNote;

/* Means over the last tick. The latencies are NaN if there were no tokens. */
typedef struct {
    TimeNs from;
    double requests_per_s, refused_per_s, tokens_per_s, ttft_s, itl_s, waiting, cache_share;
    double power_share, racks_w; /* of its GPUs, from idle to their cap; and its part of its racks' power */
    LinkLoad links;
} ServingReading;

struct Deployment {
    const Serving *serving;
    Tally tally;
    Fleet *fleet; /* one of these two */
    Steady *steady;
    ReplicaLinks links;
    ReplicaNote *replicas;
    uint32_t placed, loading;
    LIST(uint32_t) out;
    Worklist changed;
    bool open, members_changed, lost_some;
    Iteration iterations[DUTIES];
    Speed nominal[DUTIES]; /* alone on a healthy pool, at the highest clock */
    Muster sums;           /* of the speeds of those that are up */
    double lost_gpus[LOST_CAUSES], expected_requests;
    /* Its meter. */
    TimeNs tick, ticked;
    double ticked_sums[SUMS], racks_j;
    ServingReading reading;
};

/* deployment.c */
Deployment *deployment_create(Job *job);
void deployment_destroy(Deployment *deployment);
/* Runs the requests up to now. */
void deployment_advance(const Job *job);
/* The replica that has this rank fails. */
void deployment_lose(Job *job, uint32_t rank, const char *reason);
/* Likewise all that have a GPU in the part or, for a link or a switch, that use it. */
void deployment_lose_part(Job *job, Part part, const char *reason);
/* Every replica ends. */
void deployment_stop(Job *job);
/* After the job has been placed afresh. */
void deployment_follow_placement(Job *job);
/* Takes spares, and starts the replicas that can start. True if it took GPUs. */
bool deployment_mend(Job *job);
/* From the loss of a replica until it is back, if it has spares and loads alone. */
double deployment_reload_s(const Job *job, Duty duty);

/* deployment_speeds.c */
void deployment_find_nominal(const Job *job, Deployment *deployment);
/* Every replica up, alone on a healthy pool, at the configured cap. */
Muster deployment_nominal(const Job *job);
/* After the speed of that rank's GPU may have changed. */
void deployment_note(Deployment *deployment, uint32_t rank);
/* Tells the requests of the replicas that have changed, and sets the job's pace. True if one was found cut off. */
bool deployment_price(Job *job);

/* deployment_meter.c */
void deployment_start_meter(Job *job);
/* Its part of the energy that the racks have drawn. */
double deployment_racks_j(const Job *job);

/* What has become of a serving job's requests: counts, integrals over time, and histograms of latency.
 *
 * A histogram's bins are 2% wide and keep their own means, so a percentile is within that of the true one. */
#pragma once

#include "models/workload/serving/serving.h"

typedef enum {
    SUM_ARRIVED,
    SUM_SERVED,
    SUM_TIMED_OUT,
    SUM_TOO_LONG,
    SUM_FOLLOWED, /* served, and not the last of their chains */
    SUM_RETRIED,
    SUM_PREEMPTED,
    SUM_JUDGED, /* served, and timed from their arrival */
    SUM_WITHIN_TARGET,
    SUM_INPUT,
    SUM_REUSED,
    SUM_OUTPUT,
    SUM_STARTED, /* first tokens, and the time that they took */
    SUM_STARTED_S,
    SUM_DECODED, /* later tokens, and the time that they took in the batch */
    SUM_DECODED_S,
    SUM_PRESENT_S,
    SUM_WAITING_S,
    SUM_CACHE_S,    /* of the share of each decoding replica's cache that is in use */
    SUM_CACHE_UP_S, /* of the decoding replicas that have a cache, the stalled ones included */
    SUM_POWER_GPU_S,
    SUM_SENT_BYTES,
    SUM_PASSED,         /* tokens through the decode replicas */
    SUM_PASSED_PREFILL, /* tokens through the prefill replicas */
    SUMS,
} Sum;

typedef enum { LATENCY_FIRST, LATENCY_BETWEEN, LATENCY_WHOLE, LATENCIES } Latency;
enum { LATENCY_BINS = 1200 };

typedef struct {
    double weight, sum_s;
} LatencyBin;

typedef struct {
    double sums[SUMS];
    double most_running; /* on one replica */
    double most_waiting;
    LatencyBin bins[LATENCIES][LATENCY_BINS];
} Tally;

void tally_note(Tally *tally, Latency latency, double seconds, double weight);
void tally_add_bins(Tally *tally, const Tally *other, Latency latency, double factor);
/* The mean share of the cache in use, from sums or from their rates. NaN if no replica was up. */
double tally_cache_share(const double *sums);
/* The mean and a percentile of a latency. Both are NaN if nothing was measured. */
double tally_mean_s(const Tally *tally, Latency latency);
double tally_percentile_s(const Tally *tally, Latency latency, double share);

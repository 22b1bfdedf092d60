#include "models/workload/serving/tally.h"

#define SHORTEST_S 1e-5
#define BIN_WIDTH 0.02

void tally_note(Tally *tally, Latency latency, double seconds, double weight) {
    LatencyBin *bin =
        &tally->bins[latency][(size_t)fmin(LATENCY_BINS - 1, log(fmax(1, seconds / SHORTEST_S)) / BIN_WIDTH)];
    bin->weight += weight;
    bin->sum_s += weight * seconds;
}

void tally_add_bins(Tally *tally, const Tally *other, Latency latency, double factor) {
    for (size_t bin = 0; factor > 0 && bin < LATENCY_BINS; bin++) {
        tally->bins[latency][bin].weight += factor * other->bins[latency][bin].weight;
        tally->bins[latency][bin].sum_s += factor * other->bins[latency][bin].sum_s;
    }
}

double tally_cache_share(const double *sums) {
    return sums[SUM_CACHE_UP_S] > 0 ? sums[SUM_CACHE_S] / sums[SUM_CACHE_UP_S] : NAN;
}

static LatencyBin total_of(const Tally *tally, Latency latency) {
    LatencyBin total = {0};
    for (const LatencyBin *bin = tally->bins[latency]; bin < tally->bins[latency] + LATENCY_BINS; bin++)
        total = (LatencyBin){.weight = total.weight + bin->weight, .sum_s = total.sum_s + bin->sum_s};
    return total;
}

double tally_mean_s(const Tally *tally, Latency latency) {
    const LatencyBin total = total_of(tally, latency);
    return total.weight > 0 ? total.sum_s / total.weight : NAN;
}

double tally_percentile_s(const Tally *tally, Latency latency, double share) {
    double left = share * total_of(tally, latency).weight;
    for (const LatencyBin *bin = tally->bins[latency]; bin < tally->bins[latency] + LATENCY_BINS; bin++)
        if (bin->weight > 0 && (left -= bin->weight) <= 0)
            return bin->sum_s / bin->weight;
    return NAN;
}

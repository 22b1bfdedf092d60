#include "models/fabric/collective.h"

#include <math.h>

static double wire_s(const CollectiveTuning *tuning, const Protocol *protocol, Drain drain) {
    return fmax(drain.nvlink_s / (tuning->nvlink->ring_efficiency * protocol->nvlink_share),
                drain.network_s / (tuning->network->efficiency * protocol->network_share));
}

static double ring_s(const CollectiveTuning *tuning, const Protocol *protocol, Drain drain) {
    const double hop_s = protocol->latency_factor * tuning->nvlink->hop_s;
    const Spread spread = drain.spread;
    const double latency_s =
        (spread.ranks - spread.domains) * hop_s + (spread.domains - 1) * fmax(tuning->network->hop_s, hop_s);
    const double transfer_s = wire_s(tuning, protocol, drain);
    return tuning->nvlink->launch_s + latency_s + transfer_s +
           tuning->library->ring_overlap * sqrt(latency_s * transfer_s);
}

/* A send is priced as a ring of two: one hop, and its bytes. */
double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, Drain drain) {
    (void)pattern;
    const CollectiveLibrary *library = tuning->library;
    return fmin(ring_s(tuning, &library->simple, drain),
                fmin(ring_s(tuning, &library->ll, drain), ring_s(tuning, &library->ll128, drain)));
}

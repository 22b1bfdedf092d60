#include "models/facility/watch.h"

#include "models/facility/facility_state.h"

void watch_step(Facility *facility, TimeNs start, FacilityWatch watch) {
    Heat *heat = &facility->heat;
    const TimeNs now = facility->now;
    const double seconds = clock_seconds(now - start);
    for (TimeNs from = start, until; from < now; from = until) {
        const TimeNs bin_end = from - from % watch.grain + watch.grain;
        until = bin_end < now ? bin_end : now;
        heat_show(heat, seconds, (clock_seconds(from - start) + clock_seconds(until - from) / 2) / seconds);
        watch.see_stretch(watch.watcher, from, until);
        heat_show(heat, seconds, clock_seconds(until - start) / seconds);
        if (until < now)
            watch.see_bin_end(watch.watcher, until);
    }
}

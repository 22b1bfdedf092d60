/* World time: whole nanoseconds since the start of the run.
 *
 * A double resolves only about 1 ns at day 90, so flow and step solves keep their own clock, in seconds from zero. */
#pragma once

#include "sim/input/units.h"

#include <math.h>
#include <stdint.h>

typedef int64_t TimeNs;

#define NS_PER_S 1e9
#define TIME_NEVER INT64_MAX

static inline double clock_seconds(TimeNs time) {
    return (double)time / NS_PER_S;
}

/* `now` plus a delay, or TIME_NEVER if that is beyond any run. */
static inline TimeNs clock_after(TimeNs now, double delay_s) {
    return delay_s <= LONGEST_TIME_S ? now + llround(delay_s * NS_PER_S) : TIME_NEVER;
}

/* What the facility drew and how hot it ran, for the summary; and the site's waveform. */
#pragma once

#include "models/facility/facility.h"
#include "sim/input/metric.h"

extern const Metric power_metrics[], cooling_metrics[], hall_metrics[];

/* Adds the sections power, cooling and halls, and the lists of findings and of single points of failure. */
void facility_result_write(const Facility *facility, cJSON *summary);
/* Whether anything capped, tripped, throttled or lost its supply. */
bool facility_result_has_findings(const Facility *facility);

bool facility_result_shed_racks(const Facility *facility);
/* Whether racks lost their power, overheated, or were drained for work on the facility. */
bool facility_result_lost_racks(const Facility *facility);

/* Each is the worst of the run. Jobs that run at the same time may fall into step, so their swings add up. */
typedef struct {
    double peak_w, trough_w, range_w, raw_range_w, ramp_w_s, oscillation_w, oscillation_hz;
    double at_s, lasts_s; /* when the widest swing began, and for how long the swing was nearly as wide */
    double beyond_s;
} SwingResult;

SwingResult site_swing_measure(const Facility *facility);

/* One point of the widest swing. In the waveform it is the power at the meter at a time within the longest step. In the
 * spectrum it is the amplitude at a frequency. */
typedef struct {
    bool is_line;
    double at, watts[WAVES];
} SwingPoint;

void site_swing_visit(const Facility *facility, void (*visit)(void *visitor, const SwingPoint *point), void *visitor);

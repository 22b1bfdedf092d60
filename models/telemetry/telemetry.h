/* What an operator can see: sensors, counters, log lines and alerts, late and noisy. Policies read nothing else.
 *
 * A reading is the last sample that has been published. Its noise is a function of the seed, the part and the sample's
 * time, so reading changes nothing and two readers agree.
 *
 * Checked: in tests/models/telemetry/telemetry_test.c. */
#pragma once

#include "models/facility/facility.h"
#include "sim/engine/journal.h"
#include "sim/engine/queue.h"
#include "sim/input/metric.h"

typedef struct Telemetry Telemetry;

typedef enum {
    SENSOR_UP,            /* 1 or 0; of any part */
    SENSOR_SPEED_SCORE,   /* of a GPU: its kernels' speed as a share of nominal */
    SENSOR_RETRANSMITTED, /* of a link or switch: a counter of the seconds of line time spent sending again */
    SENSOR_WET,           /* of a GPU: 1 if its tray's leak sensor is wet */
    SENSOR_ON_RECIPE,     /* of a GPU: 1 if its tray has the site's firmware */
    SENSOR_AS_PLANNED,    /* of a GPU: 1 if the neighbours of its ports are those of the cable map */
    SENSOR_TEMPERATURE,   /* of a GPU's junction. It has no history, and so is never late */
} Sensor;

/* A test that has run from some time until now. It reads its parts itself, so nothing is late. */
typedef struct {
    TimeNs from;
    double noise;    /* the scatter between two runs of a test, however long they are, as a share of the reading */
    uint32_t repeat; /* runs with different values here have independent noise, even on one part at one instant */
} Observation;

/* The mean score of a working GPU over one window was below the threshold. */
typedef struct {
    Part gpu;
    double score;
    bool mistaken; /* for the record only: the GPU was not that slow */
} SlowAlert;

typedef struct {
    double log_lines, slow_alerts, false_alerts;
} TelemetryResult;

extern const Param telemetry_params[];
extern const Metric telemetry_metrics[];

/* NULL after rejecting the input. */
Telemetry *telemetry_create(Document *document, cJSON *section, const Cluster *cluster, const Facility *facility,
                            Queue *queue, const Journal *journal, uint64_t seed);
void telemetry_destroy(Telemetry *telemetry);

/* Telemetry's part of the settling pass: records what has changed, and schedules the log lines and alerts that
 * follow. */
void telemetry_settle(Telemetry *telemetry);
/* Says whether a GPU is working. Only a working GPU has a score to judge, and it raises at most one alert until its
 * speed changes. */
void telemetry_watch(Telemetry *telemetry, Part gpu, bool working);

/* Looks at the GPUs of the pool whose clocks have changed. */
void telemetry_note_clocks(Telemetry *telemetry, const Pool *pool);

/* The longest that a change can take to show in a reading. */
double telemetry_lag_s(const Telemetry *telemetry);
double telemetry_interval_s(const Telemetry *telemetry);
double telemetry_read(const Telemetry *telemetry, Sensor sensor, Part part);
/* What a test reads from a sensor. A counter gives its rise during the test. A score gives its mean, at the worst of
 * any throttling. A part is up only if it was up throughout. */
double telemetry_observe(const Telemetry *telemetry, Observation test, Sensor sensor, Part part);
/* Adds a test's noise to a rate that it measures on a part. The rate is given as a share of nominal. */
double telemetry_measure(const Telemetry *telemetry, Observation test, double share, Part part);
/* The standard deviation of `telemetry_measure`, as a share of the reading, for a test that lasts `seconds`. */
double telemetry_test_noise(const Telemetry *telemetry, double noise, double seconds);
/* Gives one of the alerts that have been published, until there are no more. */
bool telemetry_next_alert(Telemetry *telemetry, SlowAlert *alert);
TelemetryResult telemetry_result(const Telemetry *telemetry);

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
    SENSOR_WET,           /* of a GPU: 1 if its tray's leak sensor is */
    SENSOR_ON_RECIPE,     /* of a GPU: 1 if its tray has the site's firmware */
    SENSOR_AS_PLANNED,    /* of a GPU: 1 if the neighbours of its ports are those of the cable map */
    SENSOR_TEMPERATURE,   /* of a GPU's junction. It has no history, and so is never late */
} Sensor;

/* A test that has run from some time until now. It reads its parts itself, so nothing is late. */
typedef struct {
    TimeNs from;
    double noise;    /* between two runs of a test, however long they are; as a share of the reading */
    uint32_t repeat; /* runs that differ in this have independent noise, even on one part at one instant */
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

/* Its part of the settling pass: notes what has changed, and arranges the symptoms. */
void telemetry_settle(Telemetry *telemetry);
/* Only a GPU that works has a score to judge. Watching raises at most one alert, until its speed changes. */
void telemetry_watch(Telemetry *telemetry, Part gpu, bool working);

/* After a GPU's clock has changed. */
void telemetry_note_clock(Telemetry *telemetry, Part gpu);

/* After this long, a reading shows any change. */
double telemetry_lag_s(const Telemetry *telemetry);
double telemetry_interval_s(const Telemetry *telemetry);
double telemetry_read(const Telemetry *telemetry, Sensor sensor, Part part);
/* A counter gives its rise during the test, and a score its mean, at the worst of any throttling. A part is up if it
 * was throughout. */
double telemetry_observe(const Telemetry *telemetry, Observation test, Sensor sensor, Part part);
/* What a test makes of a rate, given as a share of nominal, that it measures on a part. */
double telemetry_measure(const Telemetry *telemetry, Observation test, double share, Part part);
/* The standard deviation of that, for a test of some length. */
double telemetry_test_noise(const Telemetry *telemetry, double noise, double seconds);
/* Gives one of the alerts that have been published, until there are no more. */
bool telemetry_next_alert(Telemetry *telemetry, SlowAlert *alert);
TelemetryResult telemetry_result(const Telemetry *telemetry);

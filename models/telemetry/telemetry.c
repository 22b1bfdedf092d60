/* The history of every part, and the readings and log lines that come from it. */
#include "models/cluster/part_tree.h"
#include "models/telemetry/telemetry_state.h"
#include "sim/engine/random.h"

#include <gsl/gsl_randist.h>

#define DURATION(field, lowest) QUANTITY(Telemetry, field, UNIT_TIME, lowest, 30 * 86400), .assumed = true

const Param telemetry_params[] = {
    {.key = "interval",
     DURATION(interval_s, 0.1),
     .fallback = "30 s",
     .help = "Time between samples of a sensor or counter"},
    {.key = "delay",
     DURATION(delay_s, 0),
     .fallback = "30 s",
     .help = "From a sample or a log line until an operator can see it"},
    {.key = "noise",
     QUANTITY(Telemetry, noise, UNIT_SHARE, 0, 1),
     .fallback = "2%",
     .assumed = true,
     .help = "Standard deviation of one sample of a GPU's speed score"},
    {.key = "window",
     DURATION(window_s, 0.1),
     .fallback = "5 min",
     .help = "The scores of a GPU are averaged over windows of this length"},
    {.key = "slow_threshold",
     QUANTITY(Telemetry, threshold, UNIT_SHARE, 0, 1),
     .fallback = "75%",
     .help = "A window's mean below this raises an alert. The default is that of NVIDIA's straggler detector"},
    {0},
};

const Metric telemetry_metrics[] = {
    {.key = "log_lines",
     MEASURE(TelemetryResult, log_lines, UNIT_NONE),
     .help = "Log lines that faults and repairs caused"},
    {.key = "slow_alerts",
     MEASURE(TelemetryResult, slow_alerts, UNIT_NONE),
     .help = "Alerts that a working GPU is slow"},
    {.key = "false_alerts",
     MEASURE(TelemetryResult, false_alerts, UNIT_NONE),
     .help = "Those about a GPU that was not below the threshold"},
    {0},
};

Telemetry *telemetry_create(Document *document, cJSON *section, const Cluster *cluster, const Facility *facility,
                            Queue *queue, const Journal *journal, uint64_t seed) {
    Telemetry telemetry = {
        .cluster = cluster, .facility = facility, .queue = queue, .journal = journal, .seed = seed, .logged = 1};
    if (!param_read(document, section, telemetry_params, &telemetry))
        return NULL;
    if (telemetry.window_s < telemetry.interval_s) {
        document_reject(document, json_get(section, "window"),
                        "the window is shorter than the interval between samples\nmake it at least as long");
        return NULL;
    }
    telemetry.pools = NEW(PoolView, cluster->pools.count + 1);
    LIST_EACH (pool, cluster->pools)
        telemetry.pools[pool->index].watches = NEW(Watch, pool_gpus(pool));
    LIST_PUSH(telemetry.records, (Record){.after = 1});
    return memory_copy(&telemetry, 1, sizeof telemetry);
}

void telemetry_destroy(Telemetry *telemetry) {
    if (!telemetry)
        return;
    for (PoolView *view = telemetry->pools; view <= telemetry->pools + telemetry->cluster->pools.count; view++) {
        for (size_t kind = 0; kind < PART_KINDS; kind++)
            free(view->latest[kind]);
        free(view->watches);
    }
    for (size_t kind = 0; kind < CONDITION_KINDS; kind++)
        free(telemetry->latest_side[kind]);
    free(telemetry->pools);
    free(telemetry->records.items);
    free(telemetry->alerts.items);
    free(telemetry);
}

/* Goes back from record `at` to the last one that is no later than `time`. */
static const Record *rewind_to(const Telemetry *telemetry, uint32_t at, TimeNs time) {
    while (at && telemetry->records.items[at].time > time)
        at = telemetry->records.items[at].earlier;
    return &telemetry->records.items[at];
}

const Record *record_at(const Telemetry *telemetry, Part part, TimeNs time) {
    const uint32_t *latest = telemetry->pools[part.pool].latest[part.kind];
    return rewind_to(telemetry, latest ? latest[part.index] : 0, time);
}

static uint32_t site_number(const Telemetry *telemetry, Part part) {
    return cluster_pool(telemetry->cluster, part.pool)->parts[part.kind].first_number + part.index;
}

const Record *record_of_condition(const Telemetry *telemetry, ConditionKind condition, Part part, TimeNs time) {
    if (condition == CONDITION_IMPAIRED)
        return record_at(telemetry, part, time);
    const uint32_t *latest = telemetry->latest_side[condition];
    return rewind_to(telemetry, latest ? latest[site_number(telemetry, part)] : 0, time);
}

double record_retransmitted_s(const Record *record, TimeNs time) {
    return record->retransmitted_s +
           (record->after > 0 && !record->clean ? (1 - record->after) * clock_seconds(time - record->time) : 0);
}

static void on_logs_due(void *owner, uint32_t end) {
    Telemetry *telemetry = owner;
    for (; telemetry->logged < end; telemetry->logged++) {
        const Record *record = &telemetry->records.items[telemetry->logged];
        const Label line = symptoms_log_line(cluster_pool(telemetry->cluster, record->part.pool), record);
        telemetry->result.log_lines += line.text[0] != '\0';
        if (line.text[0])
            JOURNAL(telemetry->journal, queue_now(telemetry->queue), "log",
                    cluster_part_name(telemetry->cluster, record->part).text, line.text);
    }
}

static double side_share(const Telemetry *telemetry, ConditionKind condition, Part gpu) {
    return conditions_side_share(telemetry->cluster, condition, site_number(telemetry, gpu));
}

/* Whether operators expect the change, so that it causes no log line. `last` is the record before it. */
static bool is_planned(const Telemetry *telemetry, const Record *last, const Record *record) {
    const Part part = record->part;
    const Pool *pool = cluster_pool(telemetry->cluster, part.pool);
    if (record->condition != CONDITION_IMPAIRED)
        return part.kind == PART_GPU && pool_withholds(pool, PART_GPU, part.index);
    if (pool_withholds(pool, part.kind, part.index))
        return true;
    if (part.kind != PART_GPU && part.kind != PART_NVLINK)
        return false;
    if (record->after > 0)
        return last->planned && last->after == 0;
    if (part.kind == PART_GPU)
        return side_share(telemetry, CONDITION_DRAINED, part) == 0;
    const Part gpu = part_tree_parent(telemetry->cluster, part);
    return side_share(telemetry, CONDITION_WRONG_FIRMWARE, gpu) < 1 ||
           side_share(telemetry, CONDITION_UNREGISTERED, gpu) < 1;
}

/* Whether it is a port that is slow only because its cable is in the wrong place. */
static bool is_clean(const Telemetry *telemetry, const Record *record) {
    if (record->part.kind != PART_PORT || record->after >= 1)
        return false;
    const Part gpu = part_tree_parent(telemetry->cluster, record->part);
    return record->after == side_share(telemetry, CONDITION_MISCABLED, gpu);
}

/* Where the index of the latest record of the changed part and condition is kept. */
static uint32_t *latest_of(Telemetry *telemetry, const Pool *pool, const HealthChange *change) {
    const bool is_side = change->condition != CONDITION_IMPAIRED;
    uint32_t **all =
        is_side ? &telemetry->latest_side[change->condition] : &telemetry->pools[pool->index].latest[change->kind];
    if (!*all)
        *all = NEW(uint32_t, is_side ? conditions_side_count(telemetry->cluster, change->condition)
                                     : pool->parts[change->kind].count);
    return &(*all)[change->index];
}

/* Congestion has no history here, and is recorded only for its log lines. The monitor keeps its counters. */
static bool record_congestion(Telemetry *telemetry, const Pool *pool, const HealthChange *change, TimeNs now) {
    const Record record = {.time = now,
                           .part = conditions_changed_part(telemetry->cluster, pool, change),
                           .condition = change->condition,
                           .before = change->before,
                           .after = change->after};
    const bool audible = symptoms_log_line(pool, &record).text[0] != '\0';
    if (audible)
        LIST_PUSH(telemetry->records, record);
    return audible;
}

/* Returns whether the change may cause a log line. */
static bool record_change(Telemetry *telemetry, const Pool *pool, const HealthChange *change, TimeNs now) {
    if (condition_is_congestion(change->condition))
        return record_congestion(telemetry, pool, change, now);
    uint32_t *latest = latest_of(telemetry, pool, change);
    const Record *last = rewind_to(telemetry, *latest, now);
    Record record = {.time = now,
                     .part = conditions_changed_part(telemetry->cluster, pool, change),
                     .condition = change->condition,
                     .before = change->before,
                     .after = change->after,
                     .retransmitted_s = record_retransmitted_s(last, now),
                     .earlier = *latest};
    record.planned = is_planned(telemetry, last, &record);
    record.clean = is_clean(telemetry, &record);
    *latest = (uint32_t)telemetry->records.count;
    LIST_PUSH(telemetry->records, record);
    if (change->condition != CONDITION_IMPAIRED || change->kind != PART_GPU)
        return change->condition != CONDITION_HUNG;
    alerts_rearm(telemetry, record.part);
    return record.before == 0 || record.after == 0;
}

void telemetry_settle(Telemetry *telemetry) {
    const TimeNs now = queue_now(telemetry->queue);
    bool audible = false;
    for (uint32_t index = 0; index <= telemetry->cluster->pools.count; index++) {
        const Pool *pool = cluster_pool(telemetry->cluster, index);
        size_t count;
        const HealthChange *changes = conditions_changes(pool->conditions, &count);
        for (size_t i = 0; i < count; i++)
            audible |= record_change(telemetry, pool, &changes[i], now);
    }
    if (audible)
        queue_schedule(telemetry->queue, (Event){.time = clock_after(now, telemetry->delay_s),
                                                 .priority = PRIORITY_REPAIR,
                                                 .id = (uint32_t)telemetry->records.count,
                                                 .handler = on_logs_due,
                                                 .owner = telemetry});
}

static bool had_condition(const Telemetry *telemetry, ConditionKind condition, Part part, TimeNs time) {
    return record_of_condition(telemetry, condition, part, time)->after < 1;
}

static double true_value(const Telemetry *telemetry, Sensor sensor, Part part, TimeNs time) {
    switch (sensor) {
    case SENSOR_UP:
        return record_at(telemetry, part, time)->after > 0;
    case SENSOR_SPEED_SCORE: {
        const double health = record_at(telemetry, part, time)->after;
        return health > 0 ? health * alerts_thermal_share(telemetry, part) : NAN;
    }
    case SENSOR_RETRANSMITTED:
        return record_retransmitted_s(record_at(telemetry, part, time), time);
    case SENSOR_WET:
        return had_condition(telemetry, CONDITION_TRAY_LEAK, part_tree_parent(telemetry->cluster, part), time);
    case SENSOR_ON_RECIPE:
        return !had_condition(telemetry, CONDITION_WRONG_FIRMWARE, part, time);
    case SENSOR_AS_PLANNED:
        return !had_condition(telemetry, CONDITION_MISCABLED, part, time);
    case SENSOR_TEMPERATURE:
        break;
    }
    return facility_gpu_c(telemetry->facility, part);
}

static double draw_noise(const Telemetry *telemetry, const char *purpose, Part part, uint64_t key, double deviation) {
    RandomStream stream =
        random_stream(hash_mix(telemetry->seed, key), purpose, cluster_own_name(telemetry->cluster, part).text);
    const gsl_rng generator = random_generator(&stream);
    return gsl_ran_gaussian(&generator, deviation);
}

double telemetry_read(const Telemetry *telemetry, Sensor sensor, Part part) {
    const TimeNs interval = clock_after(0, telemetry->interval_s);
    const TimeNs seen = queue_now(telemetry->queue) - clock_after(0, telemetry->delay_s);
    if (seen < 0)
        return NAN;
    const TimeNs sampled = seen / interval * interval;
    return true_value(telemetry, sensor, part, sampled) +
           (sensor == SENSOR_SPEED_SCORE ? draw_noise(telemetry, "score", part, (uint64_t)sampled, telemetry->noise)
                                         : 0);
}

double telemetry_test_noise(const Telemetry *telemetry, double noise, double seconds) {
    return hypot(noise, telemetry->noise / sqrt(fmax(1, floor(seconds / telemetry->interval_s))));
}

double telemetry_measure(const Telemetry *telemetry, Observation test, double share, Part part) {
    const TimeNs now = queue_now(telemetry->queue);
    return share * (1 + draw_noise(telemetry, "test", part, (uint64_t)now + test.repeat,
                                   telemetry_test_noise(telemetry, test.noise, clock_seconds(now - test.from))));
}

/* The least and the mean of a part's health since some time. */
typedef struct {
    double least, mean;
} History;

static History history_of(const Telemetry *telemetry, Part part, TimeNs from) {
    const TimeNs now = queue_now(telemetry->queue);
    const Record *record = record_at(telemetry, part, now);
    History history = {.least = record->after, .mean = record->after};
    for (; record->time > from; record = &telemetry->records.items[record->earlier]) {
        const Record *earlier = &telemetry->records.items[record->earlier];
        history.least = earlier->time < record->time ? fmin(history.least, earlier->after) : history.least;
        history.mean += (earlier->after - record->after) * (double)(record->time - from) / (double)(now - from);
    }
    return history;
}

double telemetry_observe(const Telemetry *telemetry, Observation test, Sensor sensor, Part part) {
    const TimeNs now = queue_now(telemetry->queue);
    if (sensor == SENSOR_UP)
        return history_of(telemetry, part, test.from).least > 0;
    if (sensor == SENSOR_SPEED_SCORE) {
        const History history = history_of(telemetry, part, test.from);
        const Watch *watch = &telemetry->pools[part.pool].watches[part.index];
        const double thermal_share = watch->throttled || watch->eased > test.from ? watch->lowest_share : 1;
        return history.least > 0 ? telemetry_measure(telemetry, test, history.mean * thermal_share, part) : NAN;
    }
    const double value = true_value(telemetry, sensor, part, now);
    if (sensor == SENSOR_RETRANSMITTED)
        return value > 0 ? value - true_value(telemetry, sensor, part, test.from) : 0;
    return sensor == SENSOR_TEMPERATURE
               ? value * (1 + draw_noise(telemetry, "temperature", part, (uint64_t)now, test.noise))
               : value;
}

TelemetryResult telemetry_result(const Telemetry *telemetry) {
    return telemetry->result;
}

double telemetry_lag_s(const Telemetry *telemetry) {
    return telemetry->interval_s + telemetry->delay_s;
}

double telemetry_interval_s(const Telemetry *telemetry) {
    return telemetry->interval_s;
}

/* Measurements to calibrate against, each with the world that predicts it.
 *
 * They come from tables (training steps, serving runs, nccl-tests rows or MoE kernel timings) or from raw nccl-tests
 * and Megatron logs. A table's rows name their own platform; a log is taken to be from the cluster of the site's
 * scenario. */
#pragma once

#include "analysis/calibration/recipe.h"
#include "models/fabric/benchmark.h"
#include "models/world/world.h"
#include "sim/input/sheet.h"

/* What was measured. The constants of each family are fitted in this order. */
typedef enum { FAMILY_KERNEL, FAMILY_COLLECTIVE, FAMILY_TRAINING, FAMILY_SERVING, FAMILIES } Family;
extern const char *const family_names[FAMILIES];

/* What was measured of a service. */
typedef enum {
    STATISTIC_BETWEEN,  /* the mean time between tokens */
    STATISTIC_GPU_TIME, /* what a GPU takes for a token, at full load */
    STATISTIC_FIRST_MEAN,
    STATISTIC_FIRST_MEDIAN,
    STATISTICS
} Statistic;

/* The world of one set-up, which all the measurements taken on that set-up share. */
typedef struct {
    Document *document;
    World *world;
    Overrides overrides;                           /* of the recipe that made it */
    double simulated_s[STATISTICS], simulated_for; /* of a service; see serving_times.c */
} Subject;

typedef struct {
    Family family;
    const char *series, *model; /* the model is "" unless a job ran */
    double measured_s, bytes;
    Statistic statistic; /* of serving */
    double correction;   /* of serving: the logarithm of its simulated time over its closed form */
    bool skipped;        /* predicted, but never fitted to */
    Subject *subject;
    Benchmark benchmark; /* of a collective */
    TransferTime drain;  /* of a kernel */
    CollectiveTuning tuning;
} Measurement;

typedef struct {
    const char *scenario;      /* the site, or NULL */
    const char *op, *software; /* of logs that do not say; or NULL */
    uint32_t gpus, per_domain; /* of logs that do not say; or 0 */
    bool unfitted;             /* start from the catalog's first guesses */
} MeasurementOptions;

/* A model that a table has described. */
typedef struct {
    const char *name, *keys; /* the keys are a JSON object */
} NamedModel;

typedef struct {
    MeasurementOptions options;
    Arena arena;
    LIST(Subject *) subjects;
    LIST(Measurement) all;
    LIST(NamedModel) models;
} Measurements;

/* Adds the measurements in a file, which may be gzipped. Errors name the line. */
bool measurements_read(Measurements *set, const char *path, Error *error);
void measurements_destroy(Measurements *set);
/* The time that the model gives for it, with the constants that are now in its world's catalog. */
double measurement_predict_s(const Measurement *measurement);

/* The rest is for the readers of tables and logs. */
typedef struct {
    CollectiveOp op;
    Algorithm algorithm;
    uint32_t gpus, per_domain; /* `per_domain` is 0 for whole domains */
    Ranks placed;              /* if it lists GPUs, they take the place of those two counts */
} CollectiveRun;

/* The first pool of the recipe's set-up. NULL if the recipe is refused. */
const Pool *measurements_pool(Measurements *set, const Recipe *recipe, Error *error);
/* False if `device`, a GPU's name as the driver gives it, is not the GPU of the pool's platform. */
bool measurements_check_gpu(const Pool *pool, const char *device, Error *error);
/* The pool's first GPUs, for the caller to free. NULL if there are too few. */
GpuId *measurements_first_gpus(const Pool *pool, uint32_t count, uint32_t per_domain, Error *error);

bool measurements_add_step(Measurements *set, Measurement measurement, const Recipe *recipe, Error *error);
bool measurements_add_serving(Measurements *set, Measurement measurement, const Recipe *recipe, Error *error);
bool measurements_add_collective(Measurements *set, Measurement measurement, const Recipe *recipe, CollectiveRun run,
                                 Error *error);
bool measurements_add_kernel(Measurements *set, Measurement measurement, const Recipe *recipe, const char *kernel,
                             Transfer transfer, uint32_t gpus, Error *error);

/* A reader that fails leaves `*line` (from 0) at the line to blame. */
bool tables_recognise(const Lines *lines);
bool tables_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error);
bool nccl_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error);
bool nccl_json_recognise(const Lines *lines);
bool nccl_json_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error);
bool megatron_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error);
bool nemo_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error);

#define NEMO_STEP_TIME "train_step_timing in s"           /* marks a NeMo log */
#define ITERATION_TIME "elapsed time per iteration (ms):" /* marks a Megatron log */

static inline bool measurement_is_first_token(const Measurement *measurement) {
    return measurement->statistic == STATISTIC_FIRST_MEAN || measurement->statistic == STATISTIC_FIRST_MEDIAN;
}

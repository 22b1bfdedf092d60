/* What the readers of training logs share. Each turns its log into Megatron's arguments and a list of step times.
 *
 * Checked: in tests/analysis/calibration/training_log_test.c. */
#pragma once

#include "analysis/calibration/measurements.h"

typedef struct {
    cJSON *arguments; /* texts as Megatron prints them, under its names; empty if the log does not describe its job */
    LIST(double) times_s;
    double batch; /* of those steps; 0 if the log does not say */
} TrainingLog;

/* training_log.c. Adds one measurement: the median step, after the warm-up. */
bool training_log_add(Measurements *set, const char *name, const Lines *lines, TrainingLog *log, size_t *line,
                      Error *error);
void training_log_set(TrainingLog *log, const char *argument, const char *value);
void training_log_destroy(TrainingLog *log);

/* 0 if it is not a number. A list of one number, such as [8], is that number. */
double argument_number(const cJSON *arguments, const char *name);
bool argument_is_true(const cJSON *arguments, const char *name);

/* megatron_job.c. Whether a run with another value of this argument is another job. */
bool megatron_shapes_the_job(const char *argument);
/* Whether the arguments say what the model is. */
bool megatron_has_model(const cJSON *arguments);
bool megatron_describe_job(const MeasurementOptions *options, const cJSON *arguments, Recipe *recipe, Error *error);

/* megatron_pipeline.c. Adds the chunks of its pipeline. */
bool megatron_describe_pipeline(const cJSON *arguments, Recipe *recipe, Error *error);

/* megatron_techniques.c. Whether its attention writes out the scores, as software did before 2023. */
bool megatron_has_unfused_attention(const cJSON *arguments);
/* Adds the job's precision, recompute, offloading, overlap and routing. */
bool megatron_describe_techniques(const cJSON *arguments, Recipe *recipe, Error *error);

/* megatron_layers.c. Adds the model's list of layers. */
bool megatron_describe_layers(const cJSON *arguments, Recipe *recipe, Error *error);
/* The letters of a hybrid model's layers, or "". */
const char *megatron_hybrid_pattern(const cJSON *arguments);
/* The routed experts of a layer; 0 for a dense model. */
double megatron_experts(const cJSON *arguments);

/* split_lines.c. Mends, in place, the arguments and iterations that srun has cut in two. The second half becomes "". */
void split_lines_rejoin(Arena *arena, Lines *lines);

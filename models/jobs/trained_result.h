/* What a summary says of any job that trains a model: its steps, its stops, its checkpoints and its memory. */
#pragma once

#include "models/jobs/saves.h"
#include "models/workload/footprint.h"

typedef struct {
    double step_time_s, steps, tokens, tokens_per_s, tokens_per_gpu_s, mfu, target_tokens;
    double failure_gpu_s, stalls, dropped, evictions, false_evictions;
    double checkpoint_interval_s, checkpoint_stall_s;
    Footprint memory;
    double memory_capacity_bytes;
} TrainedResult;

typedef struct {
    const Training *training;
    uint32_t replicas;
    double passes; /* the FLOPs that the job spends on a token, over those of training on it once */
    SaveBasis saves;
} TrainerFacts;

TrainedResult trained_result(const Job *job, TrainerFacts trainer, double elapsed_s);

/* Rows for the metrics of a result that has a TrainedResult named `trained`. */
#define TRAINED_METRICS(Type)                                                                                        \
    {.key = "step_time_s",                                                                                           \
     MEASURE(Type, trained.step_time_s, UNIT_TIME),                                                                  \
     .help = "Mean time of the steps that ran; null if none did"},                                                   \
        {.key = "steps",                                                                                             \
         MEASURE(Type, trained.steps, UNIT_NONE),                                                                    \
         .help = "Steps that were not rolled back, with the partial one at the end"},                                \
        {.key = "tokens", MEASURE(Type, trained.tokens, UNIT_NONE), .help = "Tokens in those steps"},                \
        {.key = "tokens_per_s",                                                                                      \
         MEASURE(Type, trained.tokens_per_s, UNIT_NONE),                                                             \
         .help = "Those tokens over elapsed_s"},                                                                     \
        {.key = "tokens_per_gpu_s",                                                                                  \
         MEASURE(Type, trained.tokens_per_gpu_s, UNIT_NONE),                                                         \
         .help = "The same for each of its GPUs"},                                                                   \
        {.key = "mfu",                                                                                               \
         MEASURE(Type, trained.mfu, UNIT_SHARE),                                                                     \
         .help = "Model FLOPs of those tokens, over its GPUs' dense peak at the job's precision for the whole run"}, \
        {.key = "failure_gpu_s",                                                                                     \
         MEASURE(Type, trained.failure_gpu_s, UNIT_TIME),                                                            \
         .help = "GPU time in rework, detection, restarts and waiting, and that of the GPUs that it was short of"},  \
        {.key = "target_tokens",                                                                                     \
         MEASURE(Type, trained.target_tokens, UNIT_NONE),                                                            \
         .help = "Its target; 0 without one"},                                                                       \
        {.key = "stalls",                                                                                            \
         MEASURE(Type, trained.stalls, UNIT_NONE),                                                                   \
         .help = "Times that a flap, a hang or a dropped replica held it up, whether or not it survived"},           \
        {.key = "dropped_replicas",                                                                                  \
         MEASURE(Type, trained.dropped, UNIT_NONE),                                                                  \
         .help = "Replicas that it went on without for a while"},                                                    \
        {.key = "evictions", MEASURE(Type, trained.evictions, UNIT_NONE), .help = "Parts taken out for being slow"}, \
        {.key = "false_evictions",                                                                                   \
         MEASURE(Type, trained.false_evictions, UNIT_NONE),                                                          \
         .help = "Those that were not below the threshold"},                                                         \
        {.key = "checkpoint_interval_s",                                                                             \
         MEASURE(Type, trained.checkpoint_interval_s, UNIT_TIME),                                                    \
         .help = "The interval at full size, as given or as first chosen; 0 without checkpoints"},                   \
        {.key = "checkpoint_stall_s",                                                                                \
         MEASURE(Type, trained.checkpoint_stall_s, UNIT_TIME),                                                       \
         .help = "A checkpoint at full size, alone on a healthy pool; 0 without checkpoints"},                       \
        {.key = "memory_bytes.weights",                                                                              \
         MEASURE(Type, trained.memory.weight_bytes, UNIT_BYTES),                                                     \
         .help = "Weights on the fullest GPU, at the job's last size"},                                              \
        {.key = "memory_bytes.gradients",                                                                            \
         MEASURE(Type, trained.memory.gradient_bytes, UNIT_BYTES),                                                   \
         .help = "Its gradients"},                                                                                   \
        {.key = "memory_bytes.optimizer",                                                                            \
         MEASURE(Type, trained.memory.optimizer_bytes, UNIT_BYTES),                                                  \
         .help = "Its shard of the optimiser's state"},                                                              \
        {.key = "memory_bytes.activations",                                                                          \
         MEASURE(Type, trained.memory.activation_bytes, UNIT_BYTES),                                                 \
         .help = "Its activations at their peak"},                                                                   \
        {.key = "memory_bytes.total", MEASURE(Type, trained.memory.total_bytes, UNIT_BYTES), .help = "Their sum"}, { \
        .key = "memory_bytes.capacity", MEASURE(Type, trained.memory_capacity_bytes, UNIT_BYTES),                    \
        .help = "The GPU's memory"                                                                                   \
    }

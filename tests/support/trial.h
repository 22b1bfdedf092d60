/* Worlds built from text. In scenarios and overrides, ' stands for " so that tests stay readable. */
#pragma once

#include "models/world/world.h"
#include "sim/engine/random.h"

/* The published 512-GPU system, with two spare trays in each rack. */
#define MLPERF_512                                                                                                   \
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 8}, 'jobs': {'j': {'model': 'llama3.1-405b-mlperf', 'gpus': "  \
    "512, "                                                                                                          \
    "'segment': 64, 'precision': 'fp8', 'software': '2025.04', 'tp': 4, 'cp': 2, 'pp': 8, 'vp': 8, 'global_batch': " \
    "896, "                                                                                                          \
    "'sequence': 8192}}}"

typedef struct {
    Document *document;
    World *world; /* NULL if the scenario was rejected */
    cJSON *summary;
} Trial;

/* `overrides` is a printf format that gives PATH=VALUE assignments, separated by semicolons. */
Trial trial_create(const char *scenario, WorldOptions options, const char *overrides, ...) PRINTF_LIKE(3);
void trial_destroy(Trial *trial);
/* Runs to the end; a rejected scenario is a bug in the caller. Returns the summary, which the trial keeps. */
const cJSON *trial_run(Trial *trial);
/* "KEY: MESSAGE; REMEDY", or "" if the scenario was accepted. */
Label trial_error(const Trial *trial);

/* Whole trials in one call. */
double trial_value(const char *scenario, const char *overrides, const char *path);
Label trial_rejection(const char *scenario, const char *overrides);

/* A uniform choice from 0 to count - 1. */
uint32_t trial_pick(RandomStream *stream, uint32_t count);
/* A copy with every ' turned into ". */
char *trial_unquote(Arena *arena, const char *text);

/* Small, valid scenarios that are drawn by chance, and mix all the layers. */
#pragma once

#include "sim/base/memory.h"
#include "sim/engine/random.h"

typedef struct {
    const char *platform;
    uint32_t tray_gpus, trays, racks, planes;
    bool liquid, optical, halls;
} ChanceSite;

typedef struct {
    Arena *arena;
    RandomStream stream;
    ChanceSite site;
    double duration_s;
} Chance;

/* Picks the platform, the racks and the duration. The texts that follow live in `arena`, and have ' for ". */
Chance chance_create(Arena *arena, uint64_t seed);

bool chance_of(Chance *chance, double probability);
/* From `lowest` to `highest`, both included. */
uint32_t chance_whole(Chance *chance, uint32_t lowest, uint32_t highest);
/* A time in the run, in seconds. Often a round one, so that events coincide. */
double chance_moment_s(Chance *chance);

/* The keys of a training job on at most `most_gpus`, without braces. */
const char *chance_training(Chance *chance, uint32_t most_gpus, bool fixed_size);
/* Those of a job of any kind. */
const char *chance_job(Chance *chance);
/* A tray or a rack. */
const char *chance_trays(Chance *chance);
/* A whole scenario. */
const char *chance_scenario(Chance *chance);

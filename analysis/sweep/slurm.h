/* The scripts that run a sweep as a Slurm job array, and merge it afterwards. Nothing here submits them.
 *
 * A user's text stands only inside single quotes in a command, never in a comment or an #SBATCH line. */
#pragma once

#include "sim/base/text.h"

#define SLURM_SUBMIT "submit.sh"

typedef struct {
    const char *const *words; /* the sweep's arguments, without --out, --shard and --jobs */
    size_t word_count;
    uint32_t shards, cpus; /* the latter for each shard */
} SlurmArray;

/* Into a folder that has been claimed. The nodes must see it, this program and the working folder at the same paths. */
bool slurm_write(const SlurmArray *array, const char *folder, Error *error);
/* One word of sh. */
const char *slurm_quote(Arena *arena, const char *text);

/* Shards: the share of a sweep that one process runs, and the file in which it keeps each variant as it finishes.
 *
 * shards/K-of-N.jsonl has a line that names its sweep, and then a line for each variant, with the record and its
 * checksum. It is only ever appended to, so a kill costs at most one torn line, which is passed over. */
#pragma once

#include "analysis/results/table_schema.h"
#include "analysis/sweep/sweep.h"

#include <stdio.h>

extern const TableSchema shard_table;

#define SHARDS_FOLDER "shards"

enum { MOST_SHARDS = 1000 }; /* as many as a Slurm array holds by default */

/* Shard `number`, from 1, takes every `count`th variant. A whole sweep is shard 1 of 1. */
typedef struct {
    uint32_t number, count;
} Shard;

bool shard_holds(Shard shard, size_t variant);

typedef struct {
    FILE *file;
    char *path;
} ShardFile;

/* The study that shards belong to, and what takes each record that is read from them. */
typedef struct {
    const char *command, *fingerprint;
    void *owner;
    void (*take)(void *owner, const cJSON *record);
} ShardStudy;

/* Its records become the sweep's rows, by their number in "variant". */
ShardStudy shards_of_sweep(Sweep *sweep);

bool shards_create_folder(const char *folder, Error *error);
/* Locks the shard's file, creating it if need be, and gives the study the records in it. Close it in any case. */
RunOutcome shard_open(ShardFile *file, const char *folder, Shard shard, ShardStudy study, Error *error);
bool shard_append(const ShardFile *file, const cJSON *record, Error *error);
bool shard_close(ShardFile *file, Error *error);

/* Gives the study the records of every shard in a folder, and raises `count` to the largest N of their K-of-N. False if
 * a shard is from another study. */
bool shards_gather(const char *folder, ShardStudy study, uint32_t *count, Error *error);
/* False unless every variant has its row; the error names the shards, of `count`, that are missing or unfinished. */
bool shards_complete(const Sweep *sweep, uint32_t count, Error *error);

/* job_records.csv: a row for each job of the queue. A job is written as it ends, so a long run holds none. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/world.h"

extern const TableSchema job_table;

typedef struct JobFile JobFile;

/* Listens to the world's queue from now on. `path` must outlive it. NULL on failure. */
JobFile *job_file_create(const char *path, const World *world, Error *error);
/* Adds the jobs that have not ended, and frees it. */
bool job_file_close(JobFile *file, Error *error);

/* One run of an nccl-tests program, as its text log or its JSON reports it, and the measurements that it gives. */
#pragma once

#include "analysis/calibration/measurements.h"

#define NCCL_CPU_TIME "these are the host's times for launching, not the collective's\nrun the test without -C"

/* Its texts belong to the measurements' arena, and are "" where the report lacks them. */
typedef struct {
    uint32_t rank, group, device; /* NCCL_TESTS_SPLIT makes a communicator of each group */
    const char *host, *gpu;
    size_t line;
} NcclRank;

typedef struct {
    double bytes, time_s;
    double algbw_Bps, busbw_Bps; /* as printed, to hundredths of a GB/s */
    bool reduces, has_root;
    size_t line;
} NcclRow;

typedef struct {
    const char *program; /* such as "all_reduce_perf", where the run names itself; or NULL */
    const char *command; /* the programs in any command lines that were echoed before it; or NULL */
    LIST(NcclRank) ranks;
    LIST(NcclRow) rows;
} NcclRun;

typedef struct {
    Measurements *set;
    const char *name; /* of the file */
    size_t *line;     /* to blame for a failure */
    Error *error;
    size_t measured;   /* rows that have been added */
    Error passed_over; /* why the last run that rackcast has no use for was passed over */
} NcclFile;

/* Adds the run's rows as measurements, and empties the run. */
bool nccl_file_add(NcclFile *file, NcclRun *run);
/* After the last run. False if the file gave no measurement. */
bool nccl_file_finish(const NcclFile *file);
void nccl_run_clear(NcclRun *run);

/* The GPUs of the pool that stand for the run's ranks, for the caller to free; NULL after an error. It sets `ranks`,
 * and sorts the run's own. */
GpuId *nccl_place(const NcclFile *file, NcclRun *run, const Pool *pool, Ranks *ranks);

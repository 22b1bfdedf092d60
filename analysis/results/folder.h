/* The result folder of a run or a plan: its files, which are replaced as one set, and how it is recognised. */
#pragma once

#include "sim/base/file_set.h"
#include "sim/input/json.h"

typedef enum {
    RESULT_SCENARIO,
    RESULT_EVENTS,
    RESULT_SERIES,
    RESULT_LINKS,
    RESULT_GPUS,
    RESULT_TRACE,
    RESULT_SWING,
    RESULT_RUNS,
    RESULT_RECORDS,
    RESULT_MANIFEST,
    RESULT_JOBS,
    RESULT_INCIDENTS,
    RESULT_SITE,
    RESULT_MATERIALS, /* a plan writes this file, the limits, the workbook, the scenario, the report and the summary */
    RESULT_LIMITS,
    RESULT_WORKBOOK,
    RESULT_REPORT,
    RESULT_SUMMARY,
    RESULT_FILES
} ResultFile;
extern const char *const result_file_names[RESULT_FILES];

/* True if `path` does not exist, is empty, or holds results of the same kind (a plan's, or a run's), in a format that
 * this release knows. */
bool folder_may_write(const char *path, bool plans, Error *error);
/* True only if `path` holds the results of a run or of a plan. */
bool folder_holds_results(const char *path, Error *error);
/* One of the folder's JSON files, for the caller to delete. NULL if it cannot be read. */
cJSON *folder_read_json(const char *path, ResultFile file, Error *error);

/* Like `folder_read_json`, for a file that older folders lack. True, with NULL in `root`, if it is missing. */
bool folder_read_optional_json(const char *path, ResultFile file, cJSON **root, Error *error);

/* Creates the folder if need be, and locks it against other runs. NULL on failure. */
FileSet *folder_open(const char *path, Error *error);
/* Where to write a file's new version. */
const char *folder_staged(FileSet *folder, ResultFile file);

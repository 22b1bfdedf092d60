/* The folder of a sweep or a comparison. Its manifest, study.json, says which command and which inputs it belongs to,
 * and is the first file to be written.
 *
 * Many processes may share it. */
#pragma once

#include "analysis/results/table_schema.h"

/* The version of every file in the folder. */
enum { VARIANTS_FORMAT = 1 };

#define MANIFEST_FILE "study.json"

/* The keys that a manifest and a summary start with. The caller deletes it. */
cJSON *variants_folder_manifest(const char *command);
/* Reads a folder's manifest, for the caller to delete; NULL unless `command` wrote it, in a format that this release
 * knows. */
cJSON *variants_folder_read(const char *folder, const char *command, Error *error);
/* True if the folder is new or empty, or its manifest has the same command and `fingerprint`. */
bool variants_folder_may_write(const char *folder, const cJSON *manifest, Error *error);
/* Creates the folder if need be, and writes the manifest. */
bool variants_folder_claim(const char *folder, const cJSON *manifest, Error *error);
bool variants_folder_write(const char *folder, const char *name, const char *text, Error *error);
/* The header row of table.csv, in a list for the caller to delete. */
cJSON *variants_folder_begin_table(const TableSchema *schema);
/* Adds the row that shows one object. */
void variants_folder_add_row(cJSON *table, const TableSchema *schema, const cJSON *item);
/* Writes table.csv from a list of lists of cells, report.html and summary.json, as one set. */
bool variants_folder_write_results(const char *folder, const cJSON *summary, const cJSON *table, Error *error);
/* Whether the folder has a manifest. */
bool variants_folder_exists(const char *folder);
/* Writes report.html again from summary.json. `*is_bad` says whether a failure is the fault of the folder. */
bool variants_folder_rebuild(const char *folder, bool *is_bad, Error *error);

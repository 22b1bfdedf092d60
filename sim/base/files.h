/* Whole files in and out. */
#pragma once

#include "sim/base/text.h"

#include <stdio.h>

/* Why the last call failed, from errno. If it ran out of memory, which is no fault of the file, the program ends. */
const char *files_cause(void);
FILE *files_create(const char *path, Error *error);
/* Flushes to disk and closes. Reports any write that failed since the file was opened. */
bool files_close(FILE *file, const char *path, Error *error);
bool files_write(const char *path, const char *text, Error *error);
/* Likewise, but the old file stays whole until the new one takes its place. */
bool files_replace(const char *path, const char *text, Error *error);
/* Creates the folders that lead to `path`, as far as it can. */
void files_make_parents(const char *path);
/* With its parents. It may exist. */
bool files_make_folder(const char *path, Error *error);
/* Puts the names of its new files on disk. */
bool files_sync_folder(const char *path, Error *error);
bool files_is_empty_folder(const char *path);

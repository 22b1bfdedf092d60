/* Whole files in and out. */
#pragma once

#include "sim/base/text.h"

#include <stdio.h>

/* Why the last system call failed, from errno. If the cause is lack of memory, the program ends instead. */
const char *files_cause(void);
FILE *files_create(const char *path, Error *error);
/* Flushes to disk and closes. Reports any write that failed since the file was opened. */
bool files_close(FILE *file, const char *path, Error *error);
bool files_write(const char *path, const char *text, Error *error);
/* Writes under another name and then renames, so that the old file stays whole until the new one takes its place. */
bool files_replace(const char *path, const char *text, Error *error);
/* Creates the folders that lead to `path`, as far as it can. */
void files_make_parents(const char *path);
/* Creates a folder and its parents. It is no error if they exist. */
bool files_make_folder(const char *path, Error *error);
/* Flushes a folder's list of names to disk, so that files newly created or renamed in it survive a crash. */
bool files_sync_folder(const char *path, Error *error);
bool files_is_empty_folder(const char *path);
/* Where large temporary files go: TMPDIR, or else /var/tmp, because /tmp is often held in memory. */
const char *files_scratch_folder(void);
/* A file there to write and read back, which has no name and is gone once closed. NULL, with errno set, on failure. */
FILE *files_create_scratch(void);

/* Writing files so that each is whole or absent, whenever the process dies. file_set.h does the same for a group. */
#pragma once

#include "sim/base/text.h"

#include <stdio.h>

/* Begins the names of files and folders that are still being written. */
#define FILES_HIDDEN ".rackcast-"

/* Why the last system call failed, from errno. If the cause is lack of memory, the program ends instead. */
const char *files_cause(void);
/* Begins a new version of a file. Until `files_close` it has no name, or a hidden one where the file system needs that,
 * and any old version is untouched. */
FILE *files_create(const char *path, Error *error);
/* Flushes to disk, closes, and puts the file at `path`. If any write failed, it reports that and drops the file. */
bool files_close(FILE *file, const char *path, Error *error);
bool files_write(const char *path, const char *text, Error *error);
/* Adds to a log that is open for appending, in one write. A write that fails is taken back, and leaves errno set. */
bool files_append(int log, const char *text);
/* Creates the folders that lead to `path`, as far as it can. */
void files_make_parents(const char *path);
/* Creates a folder and its parents. It is no error if they exist. */
bool files_make_folder(const char *path, Error *error);
/* Flushes a folder's list of names to disk, so that files newly created or renamed in it survive a crash. */
bool files_sync_folder(const char *path, Error *error);
/* Hidden leftovers of a writer that was killed do not count. */
bool files_is_empty_folder(const char *path);
/* The name of any one thing in a folder, bar such leftovers, or "". False, with errno set, if it cannot be listed. */
bool files_find_any(const char *path, Label *name);
bool files_holds(const char *folder, const char *name);
/* Where large temporary files go: TMPDIR, or else /var/tmp, because /tmp is often held in memory. */
const char *files_scratch_folder(void);
/* A file there to write and read back, which has no name and is gone once closed. NULL, with errno set, on failure. */
FILE *files_create_scratch(void);

/* Files that belong together, such as those of a result folder, and how they are replaced as one.
 *
 * The new files are written into a hidden folder. Once all are on disk, the old ones are removed, and only then are the
 * new ones moved up, so the folder never shows some of each. The hidden folder's name says how far that has come. If
 * the process dies on the way, the next to open the set finishes the job. Files that are not the set's are left alone.
 */
#pragma once

#include "sim/base/text.h"

typedef struct {
    bool (*owns)(const char *name); /* whether a file of this name is one of the set */
    const char *seal; /* the file that is removed first and arrives last, so that it vouches for the rest */
    bool waits;       /* for another process that has the set open; otherwise that is an error */
} FileSetKind;

typedef struct FileSet FileSet;

/* Creates the folder if need be, and locks it against other writers. NULL on failure. */
FileSet *file_set_open(const char *path, const FileSetKind *kind, Error *error);
/* Discards whatever was not committed. Takes NULL. */
void file_set_close(FileSet *set);
/* The hidden folder. */
const char *file_set_staging(const FileSet *set);
/* Where to write a file's new version. The set keeps the text. */
const char *file_set_staged(FileSet *set, const char *name);
/* Puts the new files in the place of all the old ones, those without a new version included. */
bool file_set_commit(FileSet *set, Error *error);
/* Whether a process died in the midst of a commit to this folder. */
bool file_set_is_pending(const char *path);

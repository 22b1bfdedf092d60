/* Filling a new folder whose last file, such as a drill's log, says that it is complete.
 *
 * Method:  a hidden mark stands in the folder until that file does. A process that is killed meanwhile leaves the mark,
 *          which tells the next one that the files there are leftovers, and not a user's.
 * Checked: in tests/cli/drill/drill_test.c. */
#pragma once

#include "sim/base/text.h"

/* Whether the folder is empty, or holds only what was written before a kill. */
bool new_folder_is_free(const char *path, const char *last_file);
/* Call these before writing the first file, and after writing the last. */
bool new_folder_begin(const char *path, const char *last_file, Error *error);
void new_folder_end(const char *path, const char *last_file);

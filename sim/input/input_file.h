/* Reading a whole file that a user has named, up to a limit on its size. */
#pragma once

#include "sim/base/text.h"

/* The bytes followed by a NUL, for the caller to free; NULL if unreadable or longer than `limit`. */
char *input_file_read(const char *path, size_t limit, size_t *length, Error *error);

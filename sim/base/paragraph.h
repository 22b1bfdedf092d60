/* Text wrapped for a terminal. */
#pragma once

#include <stdio.h>

enum { TERMINAL_COLUMNS = 80 };

/* `lead`, padded to `indent`, then `text` wrapped at spaces under itself. A newline in it starts a new line. */
void paragraph_write(FILE *out, const char *lead, int indent, const char *text);

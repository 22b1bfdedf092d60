/* Text wrapped for a terminal. */
#pragma once

#include <stdio.h>

enum { TERMINAL_COLUMNS = 80 };

/* Writes `lead`, padded to `indent` columns, and then `text`. The text wraps at spaces and at its newlines, and each
 * further line is indented as far. */
void paragraph_write(FILE *out, const char *lead, int indent, const char *text);

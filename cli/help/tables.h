/* Every table that rackcast writes, for `explain` and the manual. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Prints the columns of each table whose file has this name. False if there is none. */
bool tables_explain(const char *file_name);
/* Writes the last section of docs/reference.md. */
void tables_write_markdown(FILE *file);

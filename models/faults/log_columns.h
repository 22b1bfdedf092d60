/* Which column of a fault log holds what, from its heading. One that is a known word wins over one that starts with it.
 */
#pragma once

#include "sim/input/sheet.h"

typedef enum { ROLE_HOST, ROLE_START, ROLE_END, ROLE_TIME, ROLE_LENGTH, ROLE_EVENT, ROLE_LABEL, ROLES } Role;

/* SIZE_MAX where there is none. */
typedef struct {
    size_t main;
    size_t clock; /* the time of day, if it stands apart from its date */
} LogColumn;

LogColumn log_columns_find(const Sheet *sheet, Role role);
/* The number of lines if there is none. */
size_t log_columns_find_header(const Lines *lines);

/* Which column of a fault log holds what, judged by the headings. A heading that is a known word wins over a heading
 * that only starts with one. */
#pragma once

#include "sim/input/sheet.h"

typedef enum {
    ROLE_HOST,
    ROLE_START,
    ROLE_END,
    ROLE_TIME,
    ROLE_LENGTH,
    ROLE_EVENT,
    ROLE_LABEL,
    ROLE_CLUSTER,
    ROLE_JOB, /* this and the next tell a list of jobs from a list of outages */
    ROLE_SUBMIT,
    ROLES
} Role;

/* The position of each column, or SIZE_MAX if the log lacks it. */
typedef struct {
    size_t main;
    size_t clock; /* the time of day, if it stands apart from its date */
} LogColumn;

LogColumn log_columns_find(const Sheet *sheet, Role role);
/* The index of the line with the headings, or the number of lines if there is no such line. */
size_t log_columns_find_header(const Lines *lines);

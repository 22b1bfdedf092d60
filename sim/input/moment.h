/* A moment of a run as people give it: a date, or the time since the start. */
#pragma once

#include "sim/input/dates.h"
#include "sim/input/document.h"

/* The `form` of a Param that takes a moment. */
#define MOMENT_FORM "a date such as \"2027-03-15\", or a time from the start such as \"14 d\""

/* `start` is NULL for a run without a date. A date before the start gives a negative time. */
bool moment_parse(const char *text, DateOrder order, const time_t *start, double *seconds, Error *error);
bool moment_read(Document *document, const cJSON *node, const time_t *start, double *seconds);

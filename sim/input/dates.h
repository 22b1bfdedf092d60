/* Dates and times as people and spreadsheets write them. */
#pragma once

#include "sim/input/sheet.h"

#include <time.h>

/* How to read 03/04/2027. */
typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST } DateOrder;

/* From the first date in the lines that can be read only one way. */
DateOrder dates_guess_order(const Lines *lines);
/* The fields stand as written; a zone's offset, if there is one, is in tm_gmtoff. Fractions of a second are dropped. */
bool dates_parse(const char *text, DateOrder order, struct tm *moment, Error *error);
/* "2027-01-04". */
Label dates_format(time_t moment);
/* In seconds, as in "start_day" or "End (h)"; 0 if it names none. */
double dates_heading_unit_s(const char *heading);

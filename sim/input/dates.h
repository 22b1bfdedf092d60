/* Dates and times as people and spreadsheets write them. */
#pragma once

#include "sim/input/sheet.h"

#include <time.h>

/* How to read 03/04/2027. */
typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST } DateOrder;

/* Takes the order from the first date that leaves no doubt, such as 25/03/2027. */
DateOrder dates_guess_order(const Lines *lines);
/* The same for one line. */
DateOrder dates_order_in(const char *line);
/* Fills `moment` with the date and time as written, not converted to UTC. A zone's offset, if there is one, goes in
 * tm_gmtoff. Fractions of a second are dropped. */
bool dates_parse(const char *text, DateOrder order, struct tm *moment, Error *error);
/* "2027-01-04". */
Label dates_format(time_t moment);
/* As `units_format` gives it, but in years if it is long. */
Label dates_describe_span(double span_s);
/* The unit of time that a column's heading names, in seconds: 3600 for "End (h)". 0 if it names none. */
double dates_heading_unit_s(const char *heading);
/* The length of what comes before that unit: all of the heading if it names none. */
size_t dates_heading_stem_length(const char *heading);

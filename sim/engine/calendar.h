/* Hours that come round each week, such as a shift or a maintenance window. */
#pragma once

#include "sim/engine/clock.h"
#include "sim/input/param.h"

/* A zeroed calendar is always open. */
typedef struct {
    double from_s, length_s;  /* the time of day at which it opens, and for how long */
    uint32_t days;            /* how many days of each week it opens on, starting with Monday */
    uint32_t first_day;       /* the weekday on which the run begins; 0 is Monday */
    const uint32_t *holidays; /* days of the run on which it does not open, in rising order */
    size_t holiday_count;
} Calendar;

extern const Param calendar_params[];

/* `section` may be NULL. */
bool calendar_read(Document *document, cJSON *section, uint32_t first_day, Calendar *calendar);
/* The first moment, from `time` on, at which it is open. */
TimeNs calendar_next_open(const Calendar *calendar, TimeNs time);
/* When `work_s` of work is done, if it begins at `time` and goes on only in the open hours. */
TimeNs calendar_after_work(const Calendar *calendar, TimeNs time, double work_s);
/* For how long it has been open, from the start of the run to `until`. */
double calendar_open_s(const Calendar *calendar, TimeNs until);

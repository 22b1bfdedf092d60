/* Hours that come round each week, such as a shift or a maintenance window. */
#pragma once

#include "sim/engine/clock.h"
#include "sim/input/param.h"

/* A zeroed calendar is always open. */
typedef struct {
    double from_s, length_s;
    uint32_t days;            /* from Monday */
    uint32_t first_day;       /* of the run, counted from Monday */
    const uint32_t *holidays; /* days of the run on which it does not open, in rising order */
    size_t holiday_count;
} Calendar;

extern const Param calendar_params[];

/* `section` may be NULL. */
bool calendar_read(Document *document, cJSON *section, uint32_t first_day, Calendar *calendar);
/* `time` itself if it is open then. */
TimeNs calendar_next_open(const Calendar *calendar, TimeNs time);
/* When work that begins at `time` and goes on only in the open hours is done. */
TimeNs calendar_after_work(const Calendar *calendar, TimeNs time, double work_s);
/* From the start of the run. */
double calendar_open_s(const Calendar *calendar, TimeNs until);

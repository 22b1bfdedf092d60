#include "sim/engine/calendar.h"

#define DAY_NS ((TimeNs)86400 * 1000000000)

enum { WEEK_DAYS = 7 };

const Param calendar_params[] = {
    {.key = "from",
     QUANTITY(Calendar, from_s, UNIT_TIME, 0, 86399),
     .fallback = "0 h",
     .help = "Time from midnight UTC at which it begins"},
    {.key = "for",
     QUANTITY(Calendar, length_s, UNIT_TIME, 600, 86400),
     .fallback = "24 h",
     .help = "How long it lasts each day"},
    {.key = "days",
     COUNT(Calendar, days, 1, WEEK_DAYS),
     .fallback = "7",
     .help = "Days of the week that have it, from Monday. A run without \"start\" begins on a Monday"},
    {0},
};

bool calendar_read(Document *document, cJSON *section, uint32_t first_day, Calendar *calendar) {
    *calendar = (Calendar){.first_day = first_day};
    return !section || param_read(document, section, calendar_params, calendar);
}

/* Times are counted from the opening on the Monday a week before the run, so that they are positive. */
static TimeNs origin(const Calendar *calendar) {
    return clock_after(0, calendar->from_s) - (calendar->first_day + WEEK_DAYS) * DAY_NS;
}

static TimeNs weekly_before(const Calendar *calendar, TimeNs time) {
    const TimeNs length = clock_after(0, calendar->length_s);
    const TimeNs since = time - origin(calendar);
    const TimeNs days = since / DAY_NS;
    const TimeNs day = days % WEEK_DAYS;
    const TimeNs today = since % DAY_NS < length ? since % DAY_NS : length;
    return days / WEEK_DAYS * calendar->days * length +
           (day < calendar->days ? day * length + today : calendar->days * length);
}

/* When it would have opened on a holiday; never, if that is a day off anyway. */
static TimeNs missed_opening(const Calendar *calendar, size_t holiday) {
    const uint32_t day = calendar->holidays[holiday];
    return (day + calendar->first_day) % WEEK_DAYS < calendar->days ? clock_after(day * DAY_NS, calendar->from_s)
                                                                    : TIME_NEVER;
}

static TimeNs open_before(const Calendar *calendar, TimeNs time) {
    const TimeNs length = clock_after(0, calendar->length_s);
    TimeNs open = weekly_before(calendar, time);
    for (size_t holiday = 0; holiday < calendar->holiday_count; holiday++) {
        const TimeNs missed = time - missed_opening(calendar, holiday);
        if (missed > 0)
            open -= missed < length ? missed : length;
    }
    return open;
}

/* The open moment that has so much open time before it. */
static TimeNs moment_after(const Calendar *calendar, TimeNs open) {
    const TimeNs length = clock_after(0, calendar->length_s);
    for (size_t holiday = 0; holiday < calendar->holiday_count; holiday++)
        if (missed_opening(calendar, holiday) != TIME_NEVER &&
            open >= weekly_before(calendar, missed_opening(calendar, holiday)))
            open += length;
    const TimeNs openings = open / length;
    const TimeNs days = openings / calendar->days * WEEK_DAYS + openings % calendar->days;
    return (double)days * 86400 > 2 * LONGEST_TIME_S ? TIME_NEVER : origin(calendar) + days * DAY_NS + open % length;
}

TimeNs calendar_next_open(const Calendar *calendar, TimeNs time) {
    return calendar->days ? moment_after(calendar, open_before(calendar, time)) : time;
}

TimeNs calendar_after_work(const Calendar *calendar, TimeNs time, double work_s) {
    const TimeNs work = clock_after(0, work_s);
    if (!calendar->days || work == 0 || work == TIME_NEVER)
        return calendar->days && work == 0 ? calendar_next_open(calendar, time) : clock_after(time, work_s);
    const TimeNs last = moment_after(calendar, open_before(calendar, time) + work - 1);
    return last == TIME_NEVER ? last : last + 1;
}

double calendar_open_s(const Calendar *calendar, TimeNs until) {
    return clock_seconds(calendar->days ? open_before(calendar, until) - open_before(calendar, 0) : until);
}

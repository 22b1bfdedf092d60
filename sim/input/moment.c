#include "sim/input/moment.h"

#include "sim/input/units.h"

#include <math.h>

#include <string.h>

bool moment_parse(const char *text, DateOrder order, const time_t *start, double *seconds, Error *error) {
    struct tm date;
    if (!units_parse(text, UNIT_TIME, seconds, error)) {
        if (!dates_parse(text, order, &date, error))
            return strpbrk(text, "-/.")
                       ? false
                       : error_set(error, "\"%s\" is not a date or a time\nwrite " MOMENT_FORM, text_tidy(text).text);
        if (!start)
            return error_set(error, "\"%s\" is a date, but the run has none\nadd \"start\" to the scenario", text);
        const long offset_s = date.tm_gmtoff;
        *seconds = difftime(timegm(&date), *start) - (double)offset_s;
    }
    return fabs(*seconds) <= LONGEST_TIME_S ||
           error_set(error, "\"%s\" is over 100 years from the start\ncheck it", text_tidy(text).text);
}

bool moment_read(Document *document, const cJSON *node, const time_t *start, double *seconds) {
    Error error;
    if (!cJSON_IsString(node))
        return document_reject(document, node, "this cannot be %s\nwrite " MOMENT_FORM, json_kind(node));
    return moment_parse(node->valuestring, DATES_UNKNOWN, start, seconds, &error) ||
           document_reject(document, node, "%s", error.text);
}

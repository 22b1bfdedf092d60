#include "analysis/report/record_data.h"

#include "analysis/results/record_file.h"
#include "analysis/results/table_file.h"

#include <math.h>

#define MOST_RACKS_DRAWN 128.0

typedef struct {
    cJSON *delivered, *admitted, *racks;
    cJSON *bars; /* of the present rack; NULL if it is not drawn */
    size_t stride, seen;
} Reader;

static double seconds_in(const char *cell) {
    return *cell ? strtod(cell, NULL) : NAN;
}

static void on_row(void *context, const char *const *cells, size_t count) {
    Reader *reader = context;
    if (count < RECORD_COLUMNS || text_equal(cells[RECORD_STARTED_S], "started_s"))
        return;
    const double started_s = seconds_in(cells[RECORD_STARTED_S]);
    const bool first = text_equal(cells[RECORD_STAGE], RECORD_DELIVERED);
    const bool last = text_equal(cells[RECORD_STAGE], RECORD_ADMITTED);
    if (first) {
        cJSON *rack = reader->seen++ % reader->stride ? NULL : json_append_object(reader->racks);
        reader->bars = rack ? cJSON_AddArrayToObject(rack, "bars") : NULL;
        if (rack)
            cJSON_AddStringToObject(rack, "name", cells[RECORD_RACK]);
    }
    if (first || last) {
        cJSON_AddItemToArray(first ? reader->delivered : reader->admitted, cJSON_CreateNumber(started_s));
    } else if (reader->bars && !isnan(started_s)) {
        cJSON *bar = json_append_object(reader->bars);
        cJSON_AddStringToObject(bar, "stage", cells[RECORD_STAGE]);
        cJSON_AddNumberToObject(bar, "from_s", started_s);
        cJSON_AddNumberToObject(bar, "to_s", seconds_in(cells[RECORD_FINISHED_S]));
        cJSON_AddNumberToObject(bar, "rework_s", seconds_in(cells[RECORD_REWORK_S]));
    }
}

bool record_data_read(const char *path, cJSON *data, Error *error) {
    cJSON *records = json_section(data, "records");
    Reader reader = {.delivered = cJSON_AddArrayToObject(records, "delivered_s"),
                     .admitted = cJSON_AddArrayToObject(records, "admitted_s"),
                     .racks = cJSON_AddArrayToObject(records, "racks"),
                     .stride = (size_t)fmin(
                         MOST_RACKS, fmax(1, ceil(json_number(data, "summary.bringup.racks") / MOST_RACKS_DRAWN)))};
    cJSON_AddNumberToObject(records, "stride", (double)reader.stride);
    return !json_find(data, "summary.bringup") || table_file_read(path, on_row, &reader, error);
}

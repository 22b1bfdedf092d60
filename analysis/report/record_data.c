#include "analysis/report/record_data.h"

#include "analysis/results/record_file.h"
#include "analysis/results/table_file.h"
#include "sim/base/word_index.h"

#include <math.h>

#define MOST_RACKS_DRAWN 128.0
enum { MOST_STORY_ROWS = 60000 };

typedef struct {
    cJSON *delivered, *admitted, *racks;
    cJSON *bars; /* of the present rack; NULL if it is not drawn */
    size_t stride, seen;
    WordIndex words;
    cJSON *stories, *story; /* `story` is that of the present rack; NULL once the page is full */
    size_t story_rows;
} Reader;

static double number_in(const char *cell) {
    return *cell ? strtod(cell, NULL) : NAN;
}

static double word_in(Reader *reader, const char *cell) {
    return (double)word_index_add(&reader->words, cell);
}

static void add_to_story(Reader *reader, const char *const *cells, bool first) {
    if (first) {
        cJSON *rack = reader->story_rows < MOST_STORY_ROWS ? json_append_object(reader->stories) : NULL;
        reader->story = rack ? cJSON_AddArrayToObject(rack, "rows") : NULL;
        if (rack)
            cJSON_AddStringToObject(rack, "name", cells[RECORD_RACK]);
    }
    if (!reader->story)
        return;
    const double stage = word_in(reader, cells[RECORD_STAGE]), result = word_in(reader, cells[RECORD_RESULT]);
    const double row[] = {stage,
                          result,
                          word_in(reader, cells[RECORD_NOTE]),
                          number_in(cells[RECORD_STARTED_S]),
                          number_in(cells[RECORD_FINISHED_S]),
                          number_in(cells[RECORD_ATTEMPTS]),
                          number_in(cells[RECORD_REWORK_S]),
                          number_in(cells[RECORD_READING]),
                          number_in(cells[RECORD_THRESHOLD])};
    const size_t count = *cells[RECORD_READING] ? COUNT_OF(row) : COUNT_OF(row) - 2;
    cJSON_AddItemToArray(reader->story, memory_checked(cJSON_CreateDoubleArray(row, (int)count)));
    reader->story_rows++;
}

static void on_row(void *context, const char *const *cells, size_t count) {
    Reader *reader = context;
    if (count < RECORD_COLUMNS || text_equal(cells[RECORD_STARTED_S], "started_s"))
        return;
    const double started_s = number_in(cells[RECORD_STARTED_S]);
    const bool first = text_equal(cells[RECORD_STAGE], RECORD_DELIVERED);
    const bool last = text_equal(cells[RECORD_STAGE], RECORD_ADMITTED);
    add_to_story(reader, cells, first);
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
        cJSON_AddNumberToObject(bar, "to_s", number_in(cells[RECORD_FINISHED_S]));
        cJSON_AddNumberToObject(bar, "rework_s", number_in(cells[RECORD_REWORK_S]));
    }
}

bool record_data_read(const char *path, cJSON *data, Error *error) {
    cJSON *records = json_section(data, "records");
    Arena arena = {0};
    Reader reader = {.delivered = cJSON_AddArrayToObject(records, "delivered_s"),
                     .admitted = cJSON_AddArrayToObject(records, "admitted_s"),
                     .racks = cJSON_AddArrayToObject(records, "racks"),
                     .words = {.minds_case = true, .copies = &arena},
                     .stories = cJSON_AddArrayToObject(records, "stories"),
                     .stride = (size_t)fmin(
                         MOST_RACKS, fmax(1, ceil(json_number(data, "summary.bringup.racks") / MOST_RACKS_DRAWN)))};
    cJSON_AddNumberToObject(records, "stride", (double)reader.stride);
    const bool good = !json_find(data, "summary.bringup") || table_file_read(path, on_row, &reader, error);
    cJSON *words = cJSON_AddArrayToObject(records, "words");
    LIST_EACH (word, reader.words.words)
        cJSON_AddItemToArray(words, memory_checked(cJSON_CreateString(*word)));
    word_index_destroy(&reader.words);
    arena_clear(&arena);
    return good;
}

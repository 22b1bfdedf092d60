#include "analysis/results/event_file.h"

#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField event_fields[] = {
    FIELD("time_s", NUMBER, "s", "When it happened, from the start of the run"),
    FIELD("date", DATE, NULL, "The same moment in UTC; empty unless the scenario has a start"),
    FIELD("event", TEXT, NULL, "What happened, such as fault, interrupted or checkpoint"),
    FIELD("subject", TEXT, NULL, "The part, job, hall or phase that it happened to"),
    FIELD("detail", TEXT, NULL, "The rest, in words for people to read"),
    {0},
};

const TableSchema event_table = {.name = "events.csv",
                                 .about = "From run --out. A row for each event of the first run, in order. The first "
                                          "row's detail has the format's version.",
                                 .fields = event_fields};

struct EventFile {
    const char *path;
    FILE *stream;
    const Scenario *scenario;
};

static void write_entry(void *sink, const JournalEntry *entry) {
    const EventFile *file = sink;
    char date[32] = "";
    if (file->scenario->start) {
        struct tm fields;
        const time_t moment = file->scenario->start_time + (time_t)clock_seconds(entry->time);
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&moment, &fields));
    }
    const Label time = json_digits(clock_seconds(entry->time));
    const char *const cells[EVENT_COLUMNS] = {time.text, date, entry->event, entry->subject, entry->detail};
    table_file_write_row(file->stream, &event_table, cells, EVENT_COLUMNS);
}

EventFile *event_file_create(const char *path, const Scenario *scenario, Error *error) {
    EventFile file = {.path = path, .stream = table_file_create(path, &event_table, error), .scenario = scenario};
    if (!file.stream)
        return NULL;
    write_entry(&file, &(JournalEntry){.time = 0,
                                       .event = "run",
                                       .subject = scenario->name,
                                       .detail = label_format("format %d", RESULT_FORMAT).text});
    return memory_copy(&file, 1, sizeof file);
}

Journal event_file_journal(EventFile *file) {
    return (Journal){.write = write_entry, .sink = file};
}

bool event_file_close(EventFile *file, Error *error) {
    const bool written = files_close(file->stream, file->path, error);
    free(file);
    return written;
}

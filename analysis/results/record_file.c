#include "analysis/results/record_file.h"

#include "analysis/results/table_file.h"

#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField record_fields[] = {
    FIELD("rack", TEXT, NULL, "The rack's name"),
    FIELD("stage", TEXT, NULL, "The stage of the plan, or the rack's delivery or admission"),
    FIELD("test", TEXT, NULL, "The stage's gate; empty if it has none"),
    FIELD("result", TEXT, NULL,
          "passed, done, failing, running, waiting, or earlier if it was finished before the run"),
    FIELD("started", DATE, NULL, "When it began, in UTC; empty unless the scenario has a start"),
    FIELD("finished", DATE, NULL, "When it ended, in UTC"),
    FIELD("started_s", NUMBER, "s", "When it began, from the start of the run; empty if it has not"),
    FIELD("finished_s", NUMBER, "s", "When it ended, from the start of the run; empty if it has not"),
    FIELD("rework_s", NUMBER, "s", "The longest that any of the rack's trays spent in rework"),
    FIELD("attempts", INTEGER, NULL, "The most tries that any of them needed"),
    FIELD("reading", NUMBER, "share", "The gate's last reading, against healthy hardware; the lowest in the rack"),
    FIELD("threshold", NUMBER, "share", "The reading that passes"),
    FIELD("note", TEXT, NULL, "What was found, or what it waits for, in words"),
    FORMAT_FIELD,
    {0},
};

const TableSchema record_table = {
    .name = "bringup.csv",
    .about = "From run --out. A row for each stage of each rack in the first run; only the header without a bring-up.",
    .fields = record_fields};

typedef struct {
    FILE *file;
    const Scenario *scenario;
    const Cluster *cluster;
} Writer;

static Label number(double value, int decimals) {
    return isnan(value) ? (Label){.text = {0}} : label_format("%.*f", decimals, value);
}

static Label date(const Scenario *scenario, double seconds) {
    Label label = {.text = {0}};
    if (scenario->start && !isnan(seconds))
        strftime(label.text, sizeof label.text, "%F %R",
                 gmtime_r(&(time_t){scenario->start_time + (time_t)seconds}, &(struct tm){0}));
    return label;
}

static void write_line(void *visitor, const RecordLine *line) {
    const Writer *writer = visitor;
    table_file_write_row(writer->file, &record_table,
                         (const char *const[RECORD_COLUMNS]){
                             cluster_rack_name(writer->cluster, line->rack).text, line->stage, line->test, line->result,
                             date(writer->scenario, line->started_s).text,
                             date(writer->scenario, line->finished_s).text, number(line->started_s, 0).text,
                             number(line->finished_s, 0).text, number(line->rework_s, 0).text,
                             number(line->attempts, 0).text, number(line->reading, 4).text,
                             number(line->threshold, 4).text, line->note.text, number(RESULT_FORMAT, 0).text},
                         RECORD_COLUMNS);
}

bool record_file_write(const char *path, const World *world, Error *error) {
    FILE *file = table_file_create(path, &record_table, error);
    if (!file)
        return false;
    if (world->bringup)
        bringup_visit_records(world->bringup, write_line,
                              &(Writer){.file = file, .scenario = &world->scenario, .cluster = world->cluster});
    return files_close(file, path, error);
}

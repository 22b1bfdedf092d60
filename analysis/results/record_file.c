#include "analysis/results/record_file.h"

#include "analysis/results/table_file.h"

#include "models/world/summary.h"
#include "sim/base/files.h"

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
    table_file_write_row(writer->file,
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
    static const char *const header[RECORD_COLUMNS] = {"rack",     "stage",     "test",       "result",   "started",
                                                       "finished", "started_s", "finished_s", "rework_s", "attempts",
                                                       "reading",  "threshold", "note",       "format"};
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    table_file_write_row(file, header, RECORD_COLUMNS);
    if (world->bringup)
        bringup_visit_records(world->bringup, write_line,
                              &(Writer){.file = file, .scenario = &world->scenario, .cluster = world->cluster});
    return files_close(file, path, error);
}

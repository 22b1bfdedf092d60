#include "analysis/results/job_file.h"

#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField job_fields[] = {
    FIELD("id", TEXT, NULL,
          "As in the history. A drawn job is job1, job2 and so on, and a copy has # and a number after its id"),
    FIELD("name", TEXT, NULL, "The job's name"),
    FIELD("user", TEXT, NULL, "Who submitted it"),
    FIELD("tenant", TEXT, NULL, "The tenant that it counts against"),
    FIELD("state", TEXT, NULL,
          "finished, running, waiting, timed_out, lost, too_large, or failed_in_log if a node's failure ended it in "
          "the history"),
    FIELD("gpus", INTEGER, NULL, "The GPUs that it asked for"),
    FIELD("submit_s", NUMBER, "s", "Its arrival, from the start of the run"),
    FIELD("start_s", NUMBER, "s", "Its first start; empty if it never started"),
    FIELD("end_s", NUMBER, "s", "Its end; empty if it had not ended"),
    FIELD("wait_s", NUMBER, "s", "Its wait until that start, or until the end of the run"),
    FIELD("work_s", NUMBER, "s", "How long it takes at full speed"),
    FIELD("logged_wait_s", NUMBER, "s", "Its wait in the history; empty if that is unknown"),
    FIELD("gpu_s", NUMBER, "GPU s", "The GPU time that it held"),
    FIELD("lost_gpu_s", NUMBER, "GPU s", "The part of that time which faults and pre-emption wasted"),
    FIELD("interruptions", INTEGER, NULL, "How often a fault stopped it"),
    FIELD("preemptions", INTEGER, NULL, "How often it gave way to another job"),
    FORMAT_FIELD,
    {0},
};

const TableSchema job_table = {
    .name = "job_records.csv",
    .about = "From run --out, on a site with a queue. A row for each job that arrived in the first run.",
    .fields = job_fields};

enum { TEXT_COLUMNS = 5, NUMBER_COLUMNS = 12, JOB_COLUMNS = TEXT_COLUMNS + NUMBER_COLUMNS };

struct JobFile {
    const char *path;
    FILE *stream;
    JobQueue *queue;
};

static void write_record(void *sink, const QueueRecord *record) {
    const JobFile *file = sink;
    const Submission *asked = record->asked;
    const Label id = job_record_id(asked);
    const double numbers[NUMBER_COLUMNS] = {asked->gpus,           asked->submit_s,     record->started_s,
                                            record->ended_s,       record->wait_s,      asked->run_s,
                                            asked->logged_wait_s,  record->gpu_s,       record->lost_gpu_s,
                                            record->interruptions, record->preemptions, RESULT_FORMAT};
    const char *cells[JOB_COLUMNS] = {id.text, asked->name, asked->user, record->tenant_name,
                                      job_fate_names[record->fate]};
    char digits[NUMBER_COLUMNS][32];
    for (size_t at = 0; at < NUMBER_COLUMNS; at++) {
        snprintf(digits[at], sizeof digits[at], "%.14g", numbers[at]);
        cells[TEXT_COLUMNS + at] = isnan(numbers[at]) ? "" : digits[at];
    }
    table_file_write_row(file->stream, &job_table, cells, JOB_COLUMNS);
}

JobFile *job_file_create(const char *path, const World *world, Error *error) {
    const JobFile opened = {
        .path = path, .stream = table_file_create(path, &job_table, error), .queue = world->operations->job_queue};
    if (!opened.stream)
        return NULL;
    JobFile *file = memory_copy(&opened, 1, sizeof opened);
    job_record_listen(file->queue, (RecordSink){.write = write_record, .sink = file});
    return file;
}

bool job_file_close(JobFile *file, Error *error) {
    job_record_list_rest(file->queue, (RecordSink){.write = write_record, .sink = file});
    job_record_listen(file->queue, (RecordSink){0});
    const bool written = files_close(file->stream, file->path, error);
    free(file);
    return written;
}

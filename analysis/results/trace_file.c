#include "analysis/results/trace_file.h"

#include "models/jobs/workload_type.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

enum { MOST_SPANS = 100000 }; /* for each job; a longer step is cut off there */

typedef struct {
    FILE *file;
    size_t process, spans;
} Writer;

/* Times are whole nanoseconds, so that rounding cannot make two spans of one stage overlap. */
static void write_span(void *context, uint32_t stage, const char *kind, const char *name, double start_s,
                       double end_s) {
    Writer *writer = context;
    const double start_ns = round(start_s * NS_PER_S);
    const double length_ns = round(end_s * NS_PER_S) - start_ns;
    if (!(length_ns > 0) || writer->spans == MOST_SPANS)
        return;
    writer->spans++;

    fprintf(writer->file,
            ",\n{\"ph\":\"X\",\"pid\":%zu,\"tid\":%u,\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%.3f,\"dur\":%.3f}",
            writer->process, stage + 1, kind, name, start_ns / 1e3, length_ns / 1e3);
}

static void write_name(FILE *file, const char *kind, size_t process, uint32_t thread, const char *name) {
    cJSON *text = memory_checked(cJSON_CreateString(name));
    char *quoted = memory_checked(cJSON_PrintUnformatted(text));
    fprintf(file, ",\n{\"ph\":\"M\",\"pid\":%zu,\"tid\":%u,\"name\":\"%s\",\"args\":{\"name\":%s}}", process, thread,
            kind, quoted);
    free(quoted);
    cJSON_Delete(text);
}

static void name_job(void *context, const char *name) {
    const Writer *writer = context;
    write_name(writer->file, "process_name", writer->process, 0, name);
}

static void name_lane(void *context, uint32_t lane, const char *name) {
    const Writer *writer = context;
    write_name(writer->file, "thread_name", writer->process, lane + 1, name);
}

bool trace_file_write(const char *path, const World *world, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fprintf(file,
            "{\"traceEvents\":[{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\",\"args\":{\"name\":\"rackcast\"}}");
    LIST_EACH (job, world->operations->jobs.all) {
        Writer writer = {.file = file, .process = job_index(*job) + 1};
        if (job_has_started(*job) && (*job)->spec.type->trace)
            (*job)->spec.type->trace(
                *job,
                &(Tracer){.add_span = write_span, .name_job = name_job, .name_lane = name_lane, .writer = &writer});
    }
    fprintf(file, "\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"format\":%d}}\n", RESULT_FORMAT);
    return files_close(file, path, error);
}

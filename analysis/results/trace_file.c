#include "analysis/results/trace_file.h"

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

static void write_job(FILE *file, const Job *job, size_t process) {
    const Training *training = &job->spec.training;
    const uint32_t replica = step_trace(job->step, write_span, &(Writer){.file = file, .process = process, .spans = 0});
    write_name(file, "process_name", process, 0, label_format("%s, replica %u", job->spec.name, replica).text);
    for (uint32_t stage = 0; stage < training->spec.pp; stage++) {
        const GpuId gpu = job->placement.ranks.items[stage * (job->placement.ranks.count / training->spec.pp) +
                                                     replica * training_cell_gpus(training)];
        write_name(
            file, "thread_name", process, stage + 1,
            label_format("stage %u, from %s", stage, pool_part_name(job->spec.pool, PART_GPU, gpu.index).text).text);
    }
}

bool trace_file_write(const char *path, const World *world, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fprintf(file,
            "{\"traceEvents\":[{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\",\"args\":{\"name\":\"rackcast\"}}");
    for (size_t index = 0; index < world->operations->jobs.count; index++) {
        const Job *job = world->operations->jobs.items[index];
        if (job->started && job->step && !step_is_cut_off(job->step))
            write_job(file, job, index + 1);
    }
    fprintf(file, "\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"format\":%d}}\n", RESULT_FORMAT);
    return files_close(file, path, error);
}

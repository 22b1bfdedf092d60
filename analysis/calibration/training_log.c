#include "analysis/calibration/training_log.h"

#include "models/jobs/training/training_job.h"

#include <ctype.h>
#include <gsl/gsl_statistics.h>
#include <string.h>
#include <time.h>

#define BEFORE_FUSED_ATTENTION "2022.12"

enum { WARMUP_ITERATIONS = 5 };

void training_log_set(TrainingLog *log, const char *argument, const char *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(log->arguments, argument);
    cJSON_AddStringToObject(log->arguments, argument, value);
}

void training_log_destroy(TrainingLog *log) {
    cJSON_Delete(log->arguments);
    free(log->times_s.items);
}

double argument_number(const cJSON *arguments, const char *name) {
    const char *text = json_text(arguments, name);
    return strtod(text + (*text == '[' || *text == '('), NULL);
}

bool argument_is_true(const cJSON *arguments, const char *name) {
    return strcasecmp(json_text(arguments, name), "true") == 0;
}

/* A GPU's name as nvidia-smi or PyTorch prints it, such as "NVIDIA H100 80GB HBM3"; "" if the line has none. */
static Label device_in(const char *text) {
    static const char *const makers[] = {"NVIDIA ", "Tesla ", "AMD Instinct "};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        const char *name = strstr(text, makers[i]), *chip = name ? name + strlen(makers[i]) : "";
        const size_t letters = strspn(chip, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (!name || letters < 1 || letters > 2 || !isdigit((unsigned char)chip[letters]))
            continue;
        const char *gap = strstr(name, "  "), *end = name + strcspn(name, "(|,'\"\t");
        end = gap && gap < end ? gap : end;
        return label_format("%.*s", (int)(end - name) - (end[-1] == ' '), name);
    }
    return (Label){.text = {0}};
}

static bool check_devices(const Pool *pool, const Lines *lines, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++)
        if (!measurements_check_gpu(pool, device_in(lines->items[next]).text, error)) {
            *line = next;
            return false;
        }
    return true;
}

/* A job that cannot run may only be on the wrong cluster. If so, that takes the place of the error. */
static void blame_devices(Measurements *set, const Lines *lines, size_t *line, Error *error) {
    Recipe idle = {.arena = &set->arena};
    Error ignored;
    recipe_empty(&idle, "jobs");
    const Pool *pool = measurements_pool(set, &idle, &ignored);
    if (pool)
        check_devices(pool, lines, line, error);
    free(idle.overrides.items);
}

/* The month of the first time stamp, as in "[2025-06-20 10:21:47]" or "[NeMo I 2025-06-20 10:21:47 ...]"; "" if there
 * is none. */
static Label month_of(const Lines *lines) {
    LIST_EACH (line, *lines) {
        const char *stamp = strstr(*line, "[NeMo ");
        stamp = stamp ? strstr(stamp, " 20") : strstr(*line, "[20");
        struct tm date = {0};
        if (stamp && strptime(stamp + 1, "%Y-%m-%d %H:%M", &date))
            return label_format("%d.%02d", 1900 + date.tm_year, 1 + date.tm_mon);
    }
    return (Label){.text = {0}};
}

/* A log does not name its release, but no run had software that came out after it. */
static bool describe_job(const MeasurementOptions *options, const Lines *lines, const TrainingLog *log, Recipe *recipe,
                         Error *error) {
    if (!megatron_describe_job(options, log->arguments, recipe, error))
        return false;
    const char *month = megatron_has_unfused_attention(log->arguments)
                            ? BEFORE_FUSED_ATTENTION
                            : arena_format(recipe->arena, "%s", month_of(lines).text);
    if (options->software || *month)
        recipe_set_written(recipe, "jobs.j.software", options->software ? options->software : month);
    return true;
}

static bool check_batch(const Job *job, double logged, Error *error) {
    const Training *training = training_job_training(&job->spec);
    const double batch =
        training_step_tokens(training, training_replicas(training, job->pace.gpus)) / training->spec.sequence;
    return logged == 0 || logged == batch ||
           error_set(error,
                     "this iteration has a batch of %g, but the job's is %g\ngive a log that reaches the full batch, "
                     "or the scenario of the job that it ran",
                     logged, batch);
}

bool training_log_add(Measurements *set, const char *name, const Lines *lines, TrainingLog *log, size_t *line,
                      Error *error) {
    const size_t count = log->times_s.count;
    if (!count)
        return error_set(error, "the log has no step's time\ngive the log of a run that trained for some steps");
    const size_t warmup = count > 2 * (size_t)WARMUP_ITERATIONS ? WARMUP_ITERATIONS : count / 2;
    const Measurement measurement = {.series = name,
                                     .measured_s = gsl_stats_median(log->times_s.items + warmup, 1, count - warmup)};
    Recipe recipe = {.arena = &set->arena};
    const bool added =
        (!megatron_has_model(log->arguments) || describe_job(&set->options, lines, log, &recipe, error)) &&
        measurements_add_step(set, measurement, &recipe, error);
    free(recipe.overrides.items);
    if (!added) {
        blame_devices(set, lines, line, error);
        return false;
    }
    const Job *job = set->all.items[set->all.count - 1].subject->world->operations->jobs.all.items[0];
    return check_devices(job->spec.pool, lines, line, error) && check_batch(job, log->batch, error);
}

#include "models/world/forecast.h"

#include "models/jobs/workload_type.h"
#include "models/world/probes.h"

#include <math.h>

#define LONG_RUN_S 120.0
#define LARGE_OUTPUT_BYTES 1e9
#define MOST_SERIES_BYTES 4e9

/* Rough costs on one core, good to a factor of about three. */
#define TASK_S 5e-9
#define EXACT_TASK_S 2e-7
#define JOB_SETTLE_S 3e-7
#define ROUTE_GPU_S 1e-6
#define ROUTED_GPUS 300.0
#define REQUEST_S 1e-6
#define RUN_S 0.005
#define RUN_GPU_S 5e-6
#define EVENT_LINE_BYTES 60.0

typedef struct {
    double amount;
    const cJSON *place;
    Label cause;
} Driver;

typedef struct {
    double total;
    Driver largest;
} Estimate;

static void add(Estimate *estimate, Driver driver) {
    estimate->total += driver.amount;
    if (driver.amount > estimate->largest.amount)
        estimate->largest = driver;
}

/* A job arrives, or leaves. */
typedef struct {
    double time_s;
    int change;
} Turnover;

static int compare_times(const void *first, const void *second) {
    const double a = ((const Turnover *)first)->time_s, b = ((const Turnover *)second)->time_s;
    return (a > b) - (a < b);
}

/* The jobs that a settling pass visits: the mean number that a job finds present during its stay, itself included. */
static double jobs_at_once(const World *world) {
    LIST(Turnover) turnovers = {0};
    LIST_EACH (job, world->operations->jobs.all) {
        const JobSpec *spec = &(*job)->spec;
        const double end_s = spec->arrival_s + job_spec_stay_s(spec, world->scenario.duration_s);
        LIST_PUSH(turnovers, (Turnover){.time_s = spec->arrival_s, .change = 1});
        LIST_PUSH(turnovers, (Turnover){.time_s = end_s, .change = -1});
    }
    if (turnovers.count)
        qsort(turnovers.items, turnovers.count, sizeof *turnovers.items, compare_times);
    double present = 0, since_s = 0, job_s = 0, pair_s = 0;
    LIST_EACH (turnover, turnovers) {
        job_s += present * (turnover->time_s - since_s);
        pair_s += present * present * (turnover->time_s - since_s);
        present += turnover->change;
        since_s = turnover->time_s;
    }
    free(turnovers.items);
    return job_s > 0 ? pair_s / job_s : 0;
}

/* Faults are taken to be spread evenly over the run, so a job meets those of its own stay. */
static void add_steps(const World *world, const Job *job, JobEffort effort, double crowd, Estimate *time,
                      Estimate *size) {
    const ScriptOutlook outlook = script_outlook(world->script);
    const uint32_t replicas = effort.replicas;
    const double tasks = effort.step_tasks, checkpoints = effort.checkpoints;
    const Label saving = label_format("job \"%s\" takes %s checkpoints\nlengthen the interval, or shorten the duration",
                                      job->spec.name, label_count(checkpoints).text);
    add(time, (Driver){.amount = 2 * checkpoints * JOB_SETTLE_S * crowd,
                       .place = job->spec.checkpoint.section,
                       .cause = saving});
    add(size,
        (Driver){.amount = checkpoints * EVENT_LINE_BYTES, .place = job->spec.checkpoint.section, .cause = saving});
    const double duration_s = world->scenario.duration_s;
    const double stay = duration_s > 0 ? job_spec_stay_s(&job->spec, duration_s) / duration_s : 1;
    const double run_instants = (double)outlook.instants + 2 * (random_faults_expected(world->random) *
                                                                    phasing_mean_share(world->phasing, duration_s) +
                                                                (double)world->replay->in_run);
    const double instants = stay * run_instants;
    const FabricSpec *fabric = &job->fabric->wiring.spec;
    const double paths = fabric->routing == ROUTING_ECMP ? fabric->planes * fabric->queue_pairs / 2.0 : 1;
    /* A job that changes size is routed afresh; otherwise a fault reroutes its neighbourhood. */
    const bool keeps_layout = job->spec.recovery != RECOVERY_SHRINK || job->placement.request.leaves_vacancies;
    const double routed = keeps_layout ? fmin(ROUTED_GPUS, job->spec.request.most_gpus) : job->spec.request.most_gpus;
    add(time, (Driver){.amount = instants * routed * paths * ROUTE_GPU_S,
                       .place = job->spec.section,
                       .cause = label_format(
                           "job \"%s\" is routed again up to %s times\n%s", job->spec.name, label_count(instants).text,
                           keeps_layout ? "use fewer faults" : "give it a fixed number of GPUs, or use fewer faults")});
    const double walks = world->options.exact ? (2 + instants + checkpoints) * replicas
                                              : 2 + 2 * fmin(2 * (double)outlook.faults, instants * replicas) +
                                                    4 * stay * stragglers_episodes(world->stragglers) +
                                                    (world->scenario.stragglers ? replicas : 0);
    add(time, (Driver){.amount = walks * tasks * (world->options.exact ? EXACT_TASK_S : TASK_S),
                       .place = job->spec.section,
                       .cause = label_format("job \"%s\" has %s pipeline tasks in a step, priced up to %s times\n%s",
                                             job->spec.name, label_count(tasks).text, label_count(walks).text,
                                             world->options.exact ? "leave out --exact"
                                                                  : "use fewer micro-batches, or fewer faults")});
}

static void add_job(const World *world, const Job *job, double crowd, Estimate *time, Estimate *size) {
    const JobEffort effort = job->spec.type->effort ? job->spec.type->effort(job) : (JobEffort){0};
    if (effort.step_tasks > 0)
        add_steps(world, job, effort, crowd, time, size);
    add(time,
        (Driver){.amount = effort.requests * REQUEST_S,
                 .place = job->spec.section,
                 .cause = label_format(
                     "job \"%s\" follows each of %s requests\nset its \"level\" to \"steady\", or shorten the duration",
                     job->spec.name, label_count(effort.requests).text)});
}

bool forecast_check(Document *document, const World *world, bool writes) {
    Estimate time = {0}, size = {0};
    const double series_bytes = probes_value_count(world) * sizeof(double);
    const Driver series = {.amount = series_bytes,
                           .place = json_get(world->scenario.output, "resolution"),
                           .cause =
                               label_format("a resolution of %s makes %s values\nuse a coarser one, or remove the key",
                                            units_format(probes_resolution_s(world), UNIT_TIME).text,
                                            label_count(probes_value_count(world)).text)};
    if (series_bytes > MOST_SERIES_BYTES)
        return document_reject(document, series.place, "the series would take %s, and the limit is %s: %s",
                               units_format(series_bytes, UNIT_BYTES).text,
                               units_format(MOST_SERIES_BYTES, UNIT_BYTES).text, series.cause.text);
    add(&size, series);
    const double crowd = jobs_at_once(world);
    LIST_EACH (job, world->operations->jobs.all) {
        add_job(world, *job, crowd, &time, &size);
        if ((*job)->spec.type->check_duration)
            (*job)->spec.type->check_duration(*job, document);
    }
    if (world->scenario.runs > 1)
        add(&time,
            (Driver){.amount = (world->scenario.runs - 1) * (time.total + RUN_S + RUN_GPU_S * world->cluster->gpus),
                     .place = json_get(world->scenario.root, "runs"),
                     .cause = label_format("there are %s, counted here for one core\nuse fewer, or more --jobs",
                                           label_plural(world->scenario.runs, "run").text)});
    if (time.total > LONG_RUN_S)
        document_warn(document, time.largest.place, "the run may take about %s, because %s",
                      units_format(time.total, UNIT_TIME).text, time.largest.cause.text);
    if (writes && size.total > LARGE_OUTPUT_BYTES)
        document_warn(document, size.largest.place, "the results may take about %s, because %s",
                      units_format(size.total, UNIT_BYTES).text, size.largest.cause.text);
    return true;
}

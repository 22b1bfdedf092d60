/* Synthetic load, as a kind of job: burn-in, steps and spikes of power.
 *
 * Its GPUs do not wait for each other. One that goes down is missed until it is back, and interrupts nothing.
 *
 * Checked: in tests/models/facility/swing_test.c. */
#include "models/jobs/job_clock.h"
#include "models/jobs/job_keys.h"
#include "models/jobs/job_life.h"
#include "models/jobs/job_power.h"
#include "models/jobs/job_size.h"
#include "models/jobs/synthetic/burn.h"
#include "models/workload/synthetic.h"

typedef struct {
    Burn burn;
    double load; /* at present */
    PowerShapes power;
    double held_back; /* the share of its work that the limits on ramping cost */
} SyntheticWork;

static SyntheticWork *work_of(const Job *job) {
    return job->work;
}

static bool read_job(Document *document, const JobSite *site, JobSpec *spec) {
    if (!synthetic_resolve(document, site->duration_s, spec->work))
        return false;
    job_size_choose_blocks(spec, site->packs);
    return job_size_check_segment(document, spec) && job_size_reserve(document, site, spec);
}

static void create(Job *job, Document *document) {
    (void)document;
    job->work = NEW(SyntheticWork, 1);
}

static void destroy(Job *job) {
    burn_destroy(&work_of(job)->burn);
    free(job->work);
}

static void note_rank(Job *job, uint32_t rank) {
    const GpuId gpu = job->placement.ranks.items[rank];
    burn_note(&work_of(job)->burn, rank, job->spec.pool, gpu,
              job->placement.roster->seats[gpu.index].reach > REACH_NONE);
}

static void placed(Job *job, PlacementOutcome outcome) {
    Burn *burn = &work_of(job)->burn;
    (void)outcome;
    burn_destroy(burn);
    *burn = burn_create(job->pace.gpus);
    for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
        note_rank(job, rank);
}

/* Its load changes. The pricing that follows sets the next timer. */
static void on_timer(Job *job) {
    job_enter(job, JOB_RUNNING);
}

static void shape_power(const Job *job) {
    SyntheticWork *work = work_of(job);
    if (job_power_recall(job, &work->power, 0))
        return;
    Profile profile = synthetic_profile(job->spec.work);
    job_power_add(job, &work->power, 0, &profile);
    double work_s = 0;
    for (uint32_t bin = 0; bin < profile.bins; bin++)
        work_s += profile.computing[bin] * profile.period_s / profile.bins;
    work->held_back = work_s > 0 ? work->power.ramp_delay_s / work_s : 0;
    profile_destroy(&profile);
}

static bool price(Job *job, bool starting) {
    SyntheticWork *work = work_of(job);
    if (!job_is_alive(job))
        return false;
    if (starting)
        job_confirm_start(job);
    shape_power(job);
    job->pace = burn_pace(&work->burn);
    job->pace.lost[LOST_POWER] += job->pace.credited * work->held_back;
    job->pace.credited *= 1 - work->held_back;
    TimeNs next;
    work->load = synthetic_load(job->spec.work, job_now(job), &next);
    if (!job->timer.sequence && next != TIME_NEVER)
        job_set_timer(job, clock_seconds(next - job_now(job)));
    job_aim_at_end(job);
    return false;
}

static Activity activity(Job *job) {
    return (Activity){.doing = DOING_BURN, .load = work_of(job)->load};
}

static bool has_timed_keys(const cJSON *section) {
    return json_find(section, "steps.0");
}

/* The last step that has passed stays, at time 0. */
static void skip_time(Document *document, cJSON *section, double from_s, double open_s) {
    const Param *at = param_find(load_step_params, "at");
    cJSON *steps = json_get(section, "steps"), *spikes = json_get(section, "spikes");
    (void)open_s;
    while (steps && steps->child && steps->child->next && job_clock_read(document, steps->child->next, at) <= from_s)
        cJSON_DeleteItemFromArray(steps, 0);
    cJSON *step;
    cJSON_ArrayForEach (step, steps)
        job_clock_add(document, step, at, -from_s);
    if (spikes)
        job_clock_add(document, spikes, param_find(spike_params, "skip"), from_s);
}

static void describe(const Job *job, JobResult *result) {
    result->cap_slowdown = work_of(job)->burn.cap_slowdown;
}

const WorkloadType synthetic_workload = {
    .name = "synthetic",
    .artificial = true,
    .shared_params = {size_params},
    .params = synthetic_params,
    .spec_size = sizeof(Synthetic),
    .read = read_job,
    .create = create,
    .destroy = destroy,
    .placed = placed,
    .note_rank = note_rank,
    .on_timer = on_timer,
    .price = price,
    .activity = activity,
    .has_timed_keys = has_timed_keys,
    .skip_time = skip_time,
    .describe = describe,
};

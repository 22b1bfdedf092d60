/* The table of a training job, and the hooks that are too small for a file of their own. */
#include "models/jobs/training/training_job.h"

#include "models/jobs/job_keys.h"
#include "models/jobs/training/training_state.h"
#include "models/telemetry/monitor/monitor.h"
#include "models/workload/footprint.h"

/* Finding the laggards visits every rank, so it is done again only for a stretch that has lost this much more. */
#define NOTABLY_WORSE 1.25

_Static_assert(offsetof(Training, spec) == 0, "training_params fills a Training");

const Training *training_job_training(const JobSpec *spec) {
    return spec->type == &training_workload ? spec->work : NULL;
}

Step *training_job_step(const Job *job) {
    return work_of(job)->step;
}

static SaveBasis save_basis(const Job *job) {
    return nominal_save_basis(pricing_nominal(job));
}

static void create(Job *job, Document *document) {
    job->work = NEW(TrainingWork, 1);
    placing_set_habits(job);
    saves_check_interval(job, save_basis(job), document);
}

static void destroy(Job *job) {
    TrainingWork *work = work_of(job);
    step_destroy(work->step);
    pricing_drop_copy(job);
    free(work->nominals.items);
    free(work->relayout);
    drops_destroy(&work->drops);
    free(work);
}

static void note_rank(Job *job, uint32_t rank) {
    step_note_speed(work_of(job)->step, rank);
}

static void note_clocks(Job *job, GpuRange ranks) {
    step_note_clocks(work_of(job)->step, ranks);
}

/* A job that drops replicas finds its gaps when it is next mended. */
static void note_reach(Job *job, GpuId gpu) {
    if (!drops_apply(job))
        saves_note_reach(job, gpu);
}

static void lose(Job *job, Part part) {
    if (drops_apply(job))
        drops_kill(job, job_gpus_behind(job, part));
    else
        job_fail_with(job, part);
}

/* Ends a checkpoint or begins one, unless it is time to grow. */
static void on_timer(Job *job) {
    if (!job_is_saving(job) && regroup_growth_pays(job))
        job_stop(job, (Stop){.cause = tolls_cause_of_lack(job), .purpose = "to grow"});
    else
        saves_on_timer(job);
}

static void roll_back(Job *job, const Progress *latest) {
    work_of(job)->regroup.wanted = false;
    saves_roll_back(job, latest);
}

static void accrue_steps(Job *job, double seconds) {
    TrainingWork *work = work_of(job);
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++)
        if (kind != EXCHANGE_CHECKPOINT)
            traffic_count_cycles(job->fabric->traffic, job->tenant, kind, seconds * job->pace.steps_per_s);
    work->stretch_lost_s += seconds * job->pace.lost[LOST_SLOW_GPU];
    if (work->stretch_lost_s > NOTABLY_WORSE * work->laggards_lost_s) {
        work->laggards = step_find_laggards(work->step);
        work->laggards_lost_s = work->stretch_lost_s;
    }
}

static void accrue(Job *job, TimeNs since) {
    const double seconds = clock_seconds(job_now(job) - since);
    if (job->state == JOB_RUNNING)
        accrue_steps(job, seconds);
    saves_accrue(job, since);
}

/* Finding the footprint walks the schedule, so it is done again only for another size. */
static void add_load(const Job *job, const JobView *before, JobView *view) {
    const Training *training = training_of(job);
    if (!view->gpus)
        return;
    view->memory_bytes = before->gpus == view->gpus && before->memory_bytes > 0
                             ? before->memory_bytes
                             : footprint_of(training, training_replicas(training, view->gpus)).total_bytes;
    view->peak_share =
        view->tokens_per_s * training_flop_per_token(training) / (view->gpus * training_peak_flop_s(training));
}

static void publish(const Job *job, Monitor *monitor, JobView view) {
    const TrainingWork *work = work_of(job);
    const Progress *safe = saves_safe(job);
    view.saved_steps = safe->steps;
    view.unsaved_s -= safe->running_s;
    view.model = &training_of(job)->llm;
    LIST_EACH (nominal, work->nominals)
        if (nominal->gpus == job->pace.gpus) {
            view.step_s = job->pace.actual_s;
            view.usual_step_s = nominal->step_s;
        }
    if (phase_has_processes(view.phase))
        add_load(job, monitor_job(monitor, job_index(job)), &view);
    monitor_publish_job(monitor, job_index(job), view, job->placement.ranks.items, job->placement.ranks.count);
}

static double storage_Bps(const Job *job) {
    return saves_storage_Bps(job, nominal_save_basis(full_nominal(job)));
}

/* The step of its slowest replica. */
static void trace(const Job *job, const Tracer *tracer) {
    const Training *training = training_of(job);
    const GpuList *ranks = &job->placement.ranks;
    Step *step = work_of(job)->step;
    if (!step || step_is_cut_off(step))
        return;
    const uint32_t replica = step_trace(step, tracer->add_span, tracer->writer);
    tracer->name_job(tracer->writer, label_format("%s, replica %u", job->spec.name, replica).text);
    for (uint32_t stage = 0; stage < training->spec.pp; stage++) {
        const GpuId gpu =
            ranks->items[stage * (ranks->count / training->spec.pp) + (size_t)replica * training_cell_gpus(training)];
        tracer->name_lane(
            tracer->writer, stage,
            label_format("stage %u, from %s", stage, pool_part_name(job->spec.pool, PART_GPU, gpu.index).text).text);
    }
}

const WorkloadType training_workload = {
    .name = "training",
    .lockstep = true,

    .shared_params = {size_params, saving_params, recovery_params, layout_params},
    .params = training_params,
    .spec_size = sizeof(Training),
    .read = reading_complete,
    .works_at = reading_works_at,
    .create = create,
    .destroy = destroy,

    .place = placing_place,
    .place_short = placing_place_short,
    .mend = drops_mend,
    .placed = placing_follow,
    .released = placing_release,

    .note_rank = note_rank,
    .note_clocks = note_clocks,
    .note_reach = note_reach,
    .lose = lose,
    .drop_cut_off = drops_give_up_cut_off,
    .share_without = drops_share_left,
    .follow_phase = pricing_follow_phase,
    .on_timer = on_timer,

    SAVES_HOOKS,
    .save_basis = save_basis,
    .checkpoint = on_timer,
    .roll_back = roll_back,

    .declare_pace = pricing_declare,
    .price = pricing_price,
    .activity = pricing_activity,
    .share_of_full_speed = pricing_share_of_full_speed,
    .accrue = accrue,

    .publish = publish,
    .storage_Bps = storage_Bps,
    .trace = trace,
    .export_step = export_step,
    .layout_to_search = training_job_training,

    .metrics = training_metrics,
    .describe = result_describe,
    .explain_loss = result_explain_loss,
    .summarise = result_write,
    .list_assumed = result_list_assumed,
};

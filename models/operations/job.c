#include "models/operations/job.h"

#include "models/cluster/conditions.h"
#include "models/faults/faults.h"

#include <math.h>

#define NOTE(job, event, ...) \
    JOURNAL((job)->context->journal, now(job), event, (job)->spec.name, label_format(__VA_ARGS__).text)

static TimeNs now(const Job *job) {
    return queue_now(job->context->queue);
}

static Step *create_step(const Job *job, const Placement *placement, Fabric *fabric, TenantId tenant,
                         const Conditions *speeds) {
    const Training *training = &job->spec.training;
    const uint32_t replicas = (uint32_t)placement->ranks.count / training_replica_gpus(training);
    return step_create(
        (StepSetup){training, replicas, placement->ranks.items, fabric, tenant, speeds, job->context->exact});
}

static Nominal price_alone(const Job *job, uint32_t gpus) {
    Request request = job->spec.request;
    request.gpus = gpus;
    Roster roster = roster_create(job->spec.pool);
    Placement placement = placement_create(request, 0, &roster);
    REQUIRE(placement_complete(&placement) == PLACEMENT_NEW);
    Fabric *fabric = fabric_create_ideal(job->fabric);
    Step *step = create_step(job, &placement, fabric, traffic_add_tenant(fabric->traffic), NULL);
    traffic_settle(fabric->traffic);
    Nominal nominal = {.gpus = gpus, .step_s = step_price(step).actual_s};
    nominal.split = step_split(step);
    step_destroy(step);
    fabric_destroy(fabric);
    placement_destroy(&placement);
    roster_destroy(&roster);
    return nominal;
}

static double nominal_step_s(Job *job, uint32_t gpus) {
    LIST_EACH (nominal, job->nominals)
        if (nominal->gpus == gpus)
            return nominal->step_s;
    LIST_PUSH(job->nominals, price_alone(job, gpus));
    return job->nominals.items[job->nominals.count - 1].step_s;
}

Job *job_create(const JobSpec *spec, const JobContext *context, uint32_t index, Fabric *fabric, Roster *roster) {
    Job *job = NEW(Job, 1);
    *job = (Job){
        .spec = *spec,
        .context = context,
        .fabric = fabric,
        .tenant = traffic_add_tenant(fabric->traffic),
        .placement = placement_create(spec->request, index, roster),
        .state = JOB_WAITING,
        .may_fit = true,
        .detect_stream = random_stream(context->seed, "detect", spec->name),
        .restart_stream = random_stream(context->seed, "restart", spec->name),
        .pace = {.gpus = spec->full_gpus, .actual_s = NAN},
    };
    nominal_step_s(job, spec->full_gpus);
    return job;
}

void job_destroy(Job *job) {
    step_destroy(job->step);
    placement_destroy(&job->placement);
    free(job->nominals.items);
    free(job);
}

void job_accrue(Job *job) {
    static const LostCause causes[] = {
        [JOB_WAITING] = LOST_WAITING,
        [JOB_CHECKPOINTING] = LOST_CHECKPOINT,
        [JOB_UNDETECTED] = LOST_DETECT,
        [JOB_RESTARTING] = LOST_RESTART,
    };
    const double seconds = clock_seconds(now(job) - job->accrued_until);
    job->accrued_until = now(job);
    if (seconds == 0)
        return;
    if (job->state != JOB_RUNNING) {
        ledger_stop(&job->ledger, &job->pace, causes[job->state], seconds);
        return;
    }
    ledger_run(&job->ledger, &job->pace, seconds);
    const double slow_s = seconds * (1 - job->pace.at_full_speed_s / job->pace.actual_s);
    if (slow_s > job->slow_gpu.lost_s)
        job->slow_gpu = (Culprit){pool_part_name(job->spec.pool, PART_GPU, job->slowest_gpu.index), slow_s};
}

static void on_timer(void *owner, uint32_t id);

static void set_timer(Job *job, double delay_s) {
    job->timer =
        queue_schedule(job->context->queue, (Event){clock_after(now(job), delay_s), PRIORITY_JOB, 0, on_timer, job});
}

static void enter(Job *job, JobState state) {
    queue_cancel(job->context->queue, job->timer);
    job->timer = (EventTicket){0};
    job->state = state;
}

static void on_timer(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    job_accrue(job);
    switch (job->state) {
    case JOB_RUNNING:
        enter(job, JOB_CHECKPOINTING);
        set_timer(job, job->spec.checkpoint.stall_s);
        break;
    case JOB_CHECKPOINTING:
        ledger_save(&job->ledger);
        NOTE(job, "checkpoint", "saved step %.1f", job->ledger.saved.steps);
        enter(job, JOB_RUNNING);
        break;
    case JOB_UNDETECTED:
        NOTE(job, "detected", "the job is found dead");
        enter(job, JOB_WAITING);
        job->may_fit = true;
        break;
    case JOB_RESTARTING:
        NOTE(job, "resumed", "from step %.1f", job->ledger.saved.steps);
        enter(job, JOB_RUNNING);
        break;
    case JOB_WAITING:
        REQUIRE(!"a waiting job has a timer");
    }
}

void job_note_gpu(Job *job, GpuId gpu, bool usable_changed) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    step_note_speed(job->step, seat.rank);
    if (!usable_changed)
        return;
    placement_note(&job->placement, gpu);
    if (!seat.usable && !job->hit_by.text[0])
        job->hit_by = pool_part_name(job->spec.pool, PART_GPU, gpu.index);
}

static void interrupt(Job *job) {
    NOTE(job, "interrupted", "by the loss of %s; %s of work is rolled back", job->hit_by.text,
         units_format(job->ledger.unsaved.running_s, UNIT_TIME).text);
    job->interruptions++;
    ledger_roll_back(&job->ledger);
    enter(job, JOB_UNDETECTED);
    set_timer(job, random_draw(&job->detect_stream, &job->context->detect));
}

static void start(Job *job, PlacementOutcome outcome) {
    const Placement *placement = &job->placement;
    const Label size = label_plural((double)placement->ranks.count, "GPU");
    if (outcome == PLACEMENT_NEW) {
        step_destroy(job->step);
        job->step = create_step(job, placement, job->fabric, job->tenant, job->spec.pool->conditions);
        job->pace.gpus = (uint32_t)placement->ranks.count;
        NOTE(job, job->started ? "restarting" : "started", "on %s", size.text);
    } else if (placement->moved_ranks.count) {
        step_move_ranks(job->step, placement->moved_ranks.items, placement->moved_ranks.count);
        NOTE(job, "restarting", "with %s on spares, from %s",
             label_plural((double)placement->moved_ranks.count, "rank").text,
             pool_part_name(job->spec.pool, PART_GPU, placement->ranks.items[placement->moved_ranks.items[0]].index)
                 .text);
    } else {
        NOTE(job, "restarting", "on the same %s", size.text);
    }
    enter(job, job->started ? JOB_RESTARTING : JOB_RUNNING);
    if (job->started)
        set_timer(job, random_draw(&job->restart_stream, &job->context->restart));
    job->started = true;
    job->said_waiting = false;
}

bool job_place(Job *job) {
    if (job->hit_by.text[0] && job->state != JOB_WAITING && job->state != JOB_UNDETECTED)
        interrupt(job);
    job->hit_by.text[0] = '\0';
    if (job->state != JOB_WAITING || !job->may_fit)
        return false;
    job->may_fit = false;
    const PlacementOutcome outcome = placement_complete(&job->placement);
    if (outcome != PLACEMENT_FAILED) {
        start(job, outcome);
    } else if (!job->said_waiting) {
        NOTE(job, "waiting", "for repairs: only %s can be placed",
             label_plural(placement_capacity(&job->placement), "GPU").text);
        job->said_waiting = true;
    }
    return outcome != PLACEMENT_FAILED;
}

void job_price(Job *job) {
    if (job->state != JOB_RUNNING)
        return;
    const Training *training = &job->spec.training;
    const StepTime time = step_price(job->step);
    const uint32_t gpus = job->pace.gpus;
    if (time.actual_s != job->pace.actual_s)
        NOTE(job, "step_time", "a step takes %.4g s", time.actual_s);
    job->pace = (Pace){fmin(nominal_step_s(job, gpus), time.at_full_speed_s), time.at_full_speed_s, time.actual_s,
                       training_step_tokens(training, gpus / training_replica_gpus(training)), gpus};
    job->slowest_gpu = step_slowest_gpu(job->step);
    if (job->spec.checkpoint.interval_s > 0 && !job->timer.sequence)
        set_timer(job, fmax(job->spec.checkpoint.interval_s, time.actual_s));
}

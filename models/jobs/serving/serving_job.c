/* The table of an inference job. Its hooks pass the job's life on to its deployment. */
#include "models/jobs/serving/serving_job.h"
#include "models/jobs/job_keys.h"

#include "models/jobs/serving/deployment.h"
#include "models/jobs/serving/serving_reading.h"
#include "models/jobs/serving/serving_result.h"
#include "models/telemetry/monitor/monitor.h"

extern const WorkloadType serving_workload;

const Serving *serving_job_serving(const JobSpec *spec) {
    REQUIRE(spec->type == &serving_workload);
    return spec->work;
}

Speed serving_job_link_speed(const Job *job, uint32_t replica) {
    return replica_links_speed(&deployment_of(job)->links, replica);
}

static void create(Job *job, Document *document) {
    (void)document;
    Serving *serving = job->spec.work;
    serving->samples = job->context->samples;
    job->work = deployment_create(job);
}

static void destroy(Job *job) {
    deployment_destroy(deployment_of(job));
}

static bool mend(Job *job, bool may_grow) {
    const bool released = scaling_release(job);
    return deployment_mend(job, may_grow) || released;
}

static void placed(Job *job, PlacementOutcome outcome) {
    (void)outcome;
    deployment_follow_placement(job);
}

/* A replica may yet outlast a flap of its port. */
static void note_reach(Job *job, GpuId gpu) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    const bool only_flaps = seat.reach > REACH_NONE && faults_flapping(job->context->faults);
    if (!placement_is_usable(&job->placement, seat.rank) && !only_flaps)
        job_lose(job, job_gpu_part(job, gpu));
}

static void lose(Job *job, Part part) {
    const Pool *pool = job->spec.pool;
    if (part.kind == PART_GPU &&
        roster_has_bar(job->placement.roster, pool_tray_of(pool, (GpuId){.index = part.index}), BAR_CORDON))
        deployment_lose_part(job, part, "to a drain");
    else
        deployment_lose_part(job, part, label_format("with %s", pool_part_name(pool, part.kind, part.index).text).text);
}

static bool strike(Job *job, FaultId id, const Action *action) {
    if (!job_is_alive(job))
        return false;
    if (action->kind == FAULT_CRASH)
        deployment_lose_part(job, action->part, "to a crash");
    return action->kind == FAULT_HANG && deployment_hang(job, action->part, id);
}

static void follow_phase(Job *job, uint32_t gpus) {
    (void)gpus;
    deployment_follow_fabric(job);
}

static void declare_pace(Job *job) {
    Deployment *deployment = deployment_of(job);
    replica_links_declare(&deployment->links, deployment->links_load);
}

static bool price(Job *job, bool starting) {
    const double network_before = job->pace.lost[LOST_NETWORK];
    const bool lost_some = deployment_price(job);
    job_suspect_links(job, job->pace.lost[LOST_NETWORK] > network_before, job->pace.lost[LOST_NETWORK] == 0);
    /* Its users come whether or not it is up, but not before its first racks are admitted. */
    const bool has_users = starting || (job->state == JOB_WAITING && !roster_awaits_racks(job->placement.roster));
    if (has_users && !deployment_of(job)->open)
        deployment_start_meter(job);
    if (starting)
        job_confirm_start(job);
    job_aim_at_end(job);
    return lost_some;
}

static Activity activity(Job *job) {
    return (Activity){.doing = DOING_BURN, .load = deployment_of(job)->power_share};
}

static void accrue(Job *job, TimeNs since) {
    deployment_advance(job);
    deployment_pay_for_loading(job, since);
    scaling_accrue(job, since);
}

static RequestReading read_requests(const Job *job) {
    const Deployment *deployment = deployment_of(job);
    RequestReading reading = deployment->reading;
    reading.replicas = deployment->sums.replicas[DUTY_DECODE];
    reading.until = deployment->ticked;
    reading.tokens = deployment->ticked_sums[SUM_OUTPUT];
    return reading;
}

static const char *role_name(const Serving *serving, uint32_t replica) {
    if (!serving_is_split(serving))
        return "both";
    return serving_duty_of(serving, replica) == DUTY_DECODE ? "decode" : "prefill";
}

static ReplicaView view_replica(const Job *job, uint32_t replica) {
    static const char *const states[] = {
        [REPLICA_OUT] = "down", [REPLICA_LOADING] = "loading", [REPLICA_UP] = "ready", [REPLICA_STALLED] = "ready"};
    const Deployment *deployment = deployment_of(job);
    const ReplicaNote *note = &deployment->replicas[replica];
    const ReplicaReading own =
        deployment->fleet && replica_has_requests(note)
            ? fleet_read(deployment->fleet, replica)
            : (ReplicaReading){.running = NAN, .waiting = NAN, .cache_share = NAN, .pass_s = NAN};
    return (ReplicaView){.role = role_name(deployment->serving, replica),
                         .state = states[note->state],
                         .ranks = deployment_ranks_of(job, replica),
                         .running = own.running,
                         .waiting = own.waiting,
                         .cache_share = own.cache_share,
                         .itl_s = own.pass_s};
}

/* An engine takes the room for its cache when it starts. The FLOP are those of the weights, without attention's. */
static void add_load(const Deployment *deployment, size_t gpus, JobView *view) {
    const Serving *serving = deployment->serving;
    const Iteration *decode = &deployment->iterations[DUTY_DECODE];
    const Lengths *mean = &serving->demand.mean;
    const double prompt_tokens = mean->input - (serving->prefix_cache ? mean->reused : 0);
    const double tokens_per_s = deployment->reading.tokens_per_s * (1 + prompt_tokens / fmax(1, mean->output));
    view->memory_bytes =
        serving->engine->reserved_bytes + decode->weight_bytes + decode->rank_bytes * decode->stage_share;
    view->peak_share =
        2 * llm_active_parameters(&serving->llm) * tokens_per_s /
        (fmax(1, (double)gpus) * precision_peak_flop_s(serving->platform, serving->formats.common.arithmetic));
}

static void publish(const Job *job, Monitor *monitor, JobView view) {
    const Deployment *deployment = deployment_of(job);
    const Serving *serving = deployment->serving;
    const RequestReading *reading = &deployment->reading;
    const GpuList *ranks = &job->placement.ranks;
    view.unsaved_s = 0;
    view.tokens_per_s = reading->tokens_per_s;
    view.model = &serving->llm;
    view.serving = (ServingView){.replicas = deployment->placed,
                                 .requests_per_s = reading->requests_per_s,
                                 .ttft_s = reading->ttft_s,
                                 .itl_s = reading->itl_s,
                                 .waiting = reading->waiting,
                                 .slowest_itl_s = reading->itl_s,
                                 .target_ttft_s = serving->target.ttft_s,
                                 .target_itl_s = serving->target.itl_s};
    ReplicaView *replicas = NEW(ReplicaView, deployment->placed);
    for (uint32_t replica = 0; replica < deployment->placed; replica++) {
        replicas[replica] = view_replica(job, replica);
        view.serving.up += replica_has_requests(&deployment->replicas[replica]);
        view.serving.slowest_itl_s = fmax(view.serving.slowest_itl_s, replicas[replica].itl_s);
    }
    add_load(deployment, ranks->count, &view);
    monitor_publish_job(monitor, job_index(job), view, ranks->items, ranks->count);
    monitor_publish_replicas(monitor, job_index(job), replicas, ranks->items, deployment->placed ? ranks->count : 0);
}

/* Its assumed defaults are the times that a replica takes to come back. */
static bool used_defaults(const Job *job) {
    return job->record.dropped || deployment_of(job)->scaling || serving_of(job)->cold_start;
}

const WorkloadType serving_workload = {
    .name = "inference",
    .elastic = true,
    .sells_tokens = true,
    .has_random_load = true,
    .records_requests = true,

    .shared_params = {layout_params},
    .params = serving_params,
    .spec_size = sizeof(Serving),
    .read = serving_read,
    .reject_size = serving_reject_size,
    .create = create,
    .destroy = destroy,

    .mend = mend,
    .placed = placed,
    .shed = deployment_shed,

    .note_rank = deployment_note,
    .note_reach = note_reach,
    .lose = lose,
    .strike = strike,
    .follow_phase = follow_phase,
    .checkpoint_refusal = "a serving job has nothing to save\ndrain a tray to move one replica",
    .stopped = deployment_stop,

    .declare_pace = declare_pace,
    .price = price,
    .activity = activity,
    .accrue = accrue,

    .read_requests = read_requests,
    .publish = publish,
    .check_duration = serving_check_duration,
    .service_to_search = serving_job_serving,
    .service_to_test = serving_job_serving,
    .has_timed_keys = serving_has_timed_keys,
    .skip_time = serving_skip_time,

    .metrics = serving_metrics,
    .describe = serving_result_describe,
    .explain_loss = serving_result_explain_loss,
    .summarise = serving_result_write,
    .used_defaults = used_defaults,
};

/* A user's own execution trace, as a kind of job: its step is replayed on the job's GPUs and links, over and over.
 *
 * It checkpoints, fails and restarts as training does. It keeps its size, and so waits for spares.
 *
 * Checked: in tests/models/jobs/trace/. */
#include "models/jobs/job_keys.h"
#include "models/jobs/trace/trace_state.h"
#include "models/telemetry/monitor/monitor.h"

static void create(Job *job, Document *document) {
    job->work = NEW(TraceWork, 1);
    work_of(job)->store.index = NO_INDEX;
    job->placement.request.keeps_shape = !job->spec.segment;
    replay_price_healthy(job);
    saves_check_interval(job, trace_save_basis(job), document);
}

static void leave_fabric(Job *job) {
    TraceWork *work = work_of(job);
    routes_destroy(work->routes);
    work->routes = NULL;
    if (work->store.index != NO_INDEX)
        traffic_remove_group(job->fabric->traffic, work->store);
    work->store.index = NO_INDEX;
}

static void destroy(Job *job) {
    leave_fabric(job);
    replay_destroy_healthy(&work_of(job)->healthy);
    free(job->work);
}

static void occupy_fabric(Job *job) {
    TraceWork *work = work_of(job);
    const GpuList *ranks = &job->placement.ranks;
    leave_fabric(job);
    work->routes = routes_create(trace_of(job), job->fabric, ranks, work->healthy.routes);
    routes_occupy(work->routes, job->tenant);
    work->declared_s = work->healthy.routed_s;
    work->links_changed = work->speeds_changed = true;
    if (job->spec.checkpoint.priced)
        work->store = traffic_add_group(
            job->fabric->traffic,
            (GroupSpec){.tenant = job->tenant,
                        .phase = SAVES_PHASE,
                        .tag = STORE_TAG,
                        .transfer = {.pattern = PATTERN_STORE, .bytes = job->spec.checkpoint.bytes / job->spec.gpus},
                        .calls = 1,
                        .communicators = 1,
                        .communicator_size = job->spec.gpus},
            ranks->items);
}

static void placed(Job *job, PlacementOutcome outcome) {
    TraceWork *work = work_of(job);
    if (outcome == PLACEMENT_NEW || !work->routes) {
        occupy_fabric(job);
        return;
    }
    routes_move(work->routes);
    if (work->store.index != NO_INDEX)
        traffic_move_group(job->fabric->traffic, work->store, job->placement.ranks.items);
    work->links_changed = work->speeds_changed = true;
}

static void released(Job *job) {
    leave_fabric(job);
    saves_release(job);
}

static void note_rank(Job *job, uint32_t rank) {
    (void)rank;
    work_of(job)->speeds_changed = true;
}

static void follow_phase(Job *job, uint32_t gpus) {
    TraceWork *work = work_of(job);
    const bool was_placed = work->routes;
    leave_fabric(job);
    if (gpus)
        replay_price_healthy(job);
    work->power.gpus = 0;
    if (!was_placed)
        return;
    occupy_fabric(job);
    work->regroup.own_s = work->regroup.best_s = gpus ? replay_healthy_step_s(job, &job->placement.ranks) : 0;
    work->regroup.look = (Look){0};
}

static void accrue(Job *job, TimeNs since) {
    Culprit *slow = &work_of(job)->slow_gpu;
    const double seconds = job->state == JOB_RUNNING ? clock_seconds(job_now(job) - since) : 0;
    if (seconds > 0)
        traffic_count_cycles(job->fabric->traffic, job->tenant, 0, seconds * job->pace.steps_per_s);
    if (seconds * job->pace.lost[LOST_SLOW_GPU] > slow->most_lost_s) {
        slow->most_lost_s = seconds * job->pace.lost[LOST_SLOW_GPU];
        slow->worst = slow->suspect;
    }
    saves_accrue(job, since);
}

static void publish(const Job *job, Monitor *monitor, JobView view) {
    view.saved_steps = saves_safe(job)->steps;
    view.unsaved_s -= saves_safe(job)->running_s;
    view.step_s = job->pace.actual_s;
    view.usual_step_s = work_of(job)->healthy.walked.step_s;
    monitor_publish_job(monitor, job_index(job), view, job->placement.ranks.items, job->placement.ranks.count);
}

static double storage_Bps(const Job *job) {
    return saves_storage_Bps(job, trace_save_basis(job));
}

/* The healthy replay, with a lane for the host, the GPU and the transfers of each rank that is shown. */
static void trace(const Job *job, const Tracer *tracer) {
    static const char *const lanes[] = {[NODE_HOST] = "host", [NODE_COMPUTE] = "compute", [NODE_TRANSFER] = "transfer"};
    const uint32_t count = COUNT_OF(lanes);
    const Graph *graph = &trace_of(job)->graph;
    tracer->name_job(tracer->writer, job->spec.name);
    for (uint32_t rank = 0; rank < graph->ranks.count; rank++)
        for (uint32_t lane = 0; shown_place(graph, rank) != NO_INDEX && lane < count; lane++)
            tracer->name_lane(tracer->writer, shown_place(graph, rank) * count + lane,
                              label_format("rank %u, %s", graph->ranks.items[rank].number, lanes[lane]).text);
    LIST_EACH (span, work_of(job)->healthy.spans) {
        const GraphNode *node = span->node;
        Label name = text_tidy(node->name ? graph->names.items[node->name] : lanes[node->kind]);
        for (char *c = name.text; *c; c++) /* the writer puts it between quotes as it is */
            if (*c == '"' || *c == '\\')
                *c = '\'';
        tracer->add_span(tracer->writer, shown_place(graph, node->rank) * count + node->kind, lanes[node->kind],
                         name.text, span->start_s, span->end_s);
    }
}

const WorkloadType trace_workload = {
    .name = "trace",
    .lockstep = true,

    .shared_params = {saving_params},
    .params = trace_params,
    .spec_size = sizeof(TraceSpec),
    .read = trace_spec_read,
    .reject_size = trace_spec_reject_size,
    .create = create,
    .destroy = destroy,

    .place = trace_regroup_place,
    .placed = placed,
    .released = released,
    .note_rank = note_rank,
    .note_reach = saves_note_reach,
    .lose = job_fail_with,
    .follow_phase = follow_phase,

    SAVES_HOOKS,
    .save_basis = trace_save_basis,
    .on_timer = saves_on_timer,
    .checkpoint = saves_begin,
    .roll_back = saves_roll_back,

    .declare_pace = trace_pricing_declare,
    .price = trace_pricing_price,
    .activity = trace_pricing_activity,
    .accrue = accrue,

    .publish = publish,
    .storage_Bps = storage_Bps,
    .trace = trace,

    .metrics = trace_metrics,
    .describe = trace_result_describe,
    .explain_loss = trace_result_explain_loss,
    .summarise = trace_result_write,
    .list_assumed = trace_result_list_assumed,
};

/* The scheduler's side of being on call: draining nodes, lending them to tests, and publishing the jobs. */
#include "models/jobs/serving/deployment.h"
#include "models/oncall/oncall_state.h"

#define TIME(field, usual) QUANTITY(OncallSpec, field, UNIT_TIME, 1, 86400), .fallback = (usual), .assumed = true

const char *const cure_names[] = {"reset", "power-cycle", "rollback", "technician", NULL};

const Param oncall_params[] = {
    {.key = "reset", TIME(reset_s, "2 min"), .help = "To reset a GPU"},
    {.key = "boot", TIME(boot_s, "8 min"), .help = "To power-cycle a compute tray"},
    {.key = "switch_boot", TIME(switch_boot_s, "5 min"), .help = "To power-cycle a switch. A rack takes both, in turn"},
    {.key = "rollback", TIME(rollback_s, "30 min"), .help = "To flash a tray's firmware and boot it"},
    {.key = "travel",
     TIME(travel_s, "10 min"),
     .help = "For a technician to reach a part. The work then takes as long as operations.work says"},
    {.key = "pump", TIME(pump_s, "30 s"), .help = "For a standby pump to take over"},
    {.key = "leak_spread",
     TIME(leak_spread_s, "20 min"),
     .help = "For a leak to wet the next tray, while its rack is not isolated"},
    {.key = "technicians",
     COUNT(OncallSpec, technicians, 1, 100),
     .fallback = "2",
     .help = "Repairs that can be worked on at once"},
    {0},
};

static void stop_spare_pumps(Oncall *oncall) {
    const Cluster *cluster = oncall->cluster;
    for (uint32_t index = 0; index < cluster->equipment.count; index++) {
        const Equipment *item = &cluster->equipment.items[index];
        const Part pump = {.pool = cluster->site.index, .kind = item->kind, .index = index};
        if (item->kind != PART_PUMP)
            continue;
        const CduReading cdu = monitor_cdu(oncall->monitor, part_tree_parent(cluster, pump));
        if (item->number >= cdu.pumps - cdu.spare_pumps)
            holds_stop_pump(oncall, pump);
    }
}

Oncall *oncall_create(Operations *operations, Monitor *monitor, OncallSpec spec, bool automatic) {
    const OperationsSetup *setup = &operations->setup;
    Oncall *oncall = NEW(Oncall, 1);
    *oncall = (Oncall){.spec = spec,
                       .operations = operations,
                       .monitor = monitor,
                       .cluster = setup->cluster,
                       .faults = setup->faults,
                       .queue = setup->queue,
                       .trays = NEW(TrayOrders, setup->cluster->trays),
                       .jobs = NEW(JobOrders, operations->jobs.count),
                       .technicians = NEW(TimeNs, spec.technicians),
                       .treated = memory_new(setup->cluster->gpus, sizeof *oncall->treated),
                       .burn = facility_add_job(setup->facility, true)};
    facility_set_activity(setup->facility, oncall->burn, (Activity){.doing = DOING_BURN, .load = 1});
    operations->context.manual = !automatic;
    if (!automatic)
        stop_spare_pumps(oncall);
    return oncall;
}

void oncall_destroy(Oncall *oncall) {
    if (!oncall)
        return;
    LIST_EACH (task, oncall->tasks) {
        free(task->parts.items);
        free(task->outages.items);
    }
    arena_clear(&oncall->arena);
    free(oncall->errands.items);
    free(oncall->tasks.items);
    free(oncall->holds.items);
    free(oncall->prescriptions.items);
    free(oncall->casualties.items);
    free(oncall->trays);
    free(oncall->draining.items);
    free(oncall->jobs);
    free(oncall->technicians);
    free(oncall->treated);
    free(oncall);
}

void oncall_set_cure(Oncall *oncall, uint32_t event, Cure cure) {
    LIST_PUSH(oncall->prescriptions, (Prescription){.event = event + 1, .cure = cure});
}

static bool has_processes(const Oncall *oncall, Part tray) {
    const GpuRange gpus = part_tree_gpus(oncall->cluster, tray);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const uint32_t job = oncall->operations->rosters[tray.pool].seats[gpu].job;
        if (job != NO_INDEX && job_is_alive(oncall->operations->jobs.items[job]) &&
            !oncall->operations->jobs.items[job]->deployment)
            return true;
    }
    return false;
}

/* As in Slurm, a node that is drained keeps the job that runs on it. A serving replica leaves at once. */
void oncall_act(Oncall *oncall) {
    size_t kept = 0;
    LIST_EACH (number, oncall->draining) {
        TrayOrders *orders = &oncall->trays[*number];
        const Part tray = cluster_numbered_part(oncall->cluster, PART_TRAY, *number);
        const bool wanted = orders->drained || orders->tested;
        if (wanted == orders->cordoned)
            continue;
        if (wanted && has_processes(oncall, tray))
            oncall->draining.items[kept++] = *number;
        else
            operations_cordon(oncall->operations, tray, orders->cordoned = wanted);
    }
    oncall->draining.count = kept;
}

static void on_instant(void *owner, uint32_t id) {
    (void)owner;
    (void)id;
}

void oncall_wake(Oncall *oncall) {
    queue_schedule(
        oncall->queue,
        (Event){
            .time = oncall_now(oncall), .priority = PRIORITY_FAULT, .id = 0, .handler = on_instant, .owner = oncall});
}

void oncall_hold_for_test(Oncall *oncall, const PartList *trays, bool burns, bool held) {
    LIST_EACH (tray, *trays) {
        const Roster *roster = &oncall->operations->rosters[tray->pool];
        const GpuRange gpus = part_tree_gpus(oncall->cluster, *tray);
        oncall->trays[oncall_number(oncall, *tray)].tested = held;
        LIST_PUSH(oncall->draining, oncall_number(oncall, *tray));
        for (uint32_t gpu = gpus.first; burns && gpu < gpus.first + gpus.count; gpu++)
            facility_assign(oncall->operations->setup.facility, roster->pool, (GpuId){.index = gpu},
                            held ? oncall->burn : roster->seats[gpu].job);
    }
    oncall_wake(oncall);
}

static JobPhase phase_of(const Job *job, const JobOrders *orders) {
    static const JobPhase phases[] = {
        [JOB_WAITING] = PHASE_PENDING, [JOB_RUNNING] = PHASE_STEPPING,   [JOB_CHECKPOINTING] = PHASE_SAVING,
        [JOB_STALLED] = PHASE_BLOCKED, [JOB_UNDETECTED] = PHASE_BLOCKED, [JOB_RESTARTING] = PHASE_STARTING,
        [JOB_PENDING] = PHASE_ABSENT,  [JOB_DONE] = PHASE_DONE};
    return job->state != JOB_WAITING || !job->parked ? phases[job->state]
           : orders->stopped                         ? PHASE_STOPPED
                                                     : PHASE_FAILED;
}

static void publish_serving(Oncall *oncall, uint32_t index) {
    static const char *const states[] = {
        [REPLICA_OUT] = "down", [REPLICA_LOADING] = "loading", [REPLICA_UP] = "ready", [REPLICA_STALLED] = "ready"};
    const Job *job = oncall->operations->jobs.items[index];
    const Deployment *deployment = job->deployment;
    const Serving *serving = deployment->serving;
    const ServingReading *reading = &deployment->reading;
    JobView view = {.name = job->spec.name,
                    .pool = job->spec.pool->index,
                    .gpus = job->pace.gpus,
                    .phase = phase_of(job, &oncall->jobs[index]),
                    .step_s = NAN,
                    .usual_step_s = NAN,
                    .tokens_per_s = reading->tokens_per_s,
                    .launched = oncall->jobs[index].restarted,
                    .serving = {.replicas = deployment->placed,
                                .up = 0,
                                .requests_per_s = reading->requests_per_s,
                                .ttft_s = reading->ttft_s,
                                .itl_s = reading->itl_s,
                                .waiting = reading->waiting,
                                .slowest_itl_s = reading->itl_s,
                                .target_ttft_s = serving->target.ttft_s,
                                .target_itl_s = serving->target.itl_s},
                    .model = &serving->llm};
    ReplicaView *replicas = NEW(ReplicaView, deployment->placed);
    for (uint32_t replica = 0; replica < deployment->placed; replica++) {
        const ReplicaState state = deployment->replicas[replica].state;
        const ReplicaReading own =
            deployment->fleet && state >= REPLICA_UP
                ? fleet_read(deployment->fleet, replica)
                : (ReplicaReading){.running = NAN, .waiting = NAN, .cache_share = NAN, .pass_s = NAN};
        replicas[replica] = (ReplicaView){.role = !serving_is_split(serving)                         ? "both"
                                                  : serving_duty_of(serving, replica) == DUTY_DECODE ? "decode"
                                                                                                     : "prefill",
                                          .state = states[state],
                                          .ranks = serving_ranks_of(serving, replica),
                                          .running = own.running,
                                          .waiting = own.waiting,
                                          .cache_share = own.cache_share,
                                          .itl_s = own.pass_s};
        view.serving.up += state >= REPLICA_UP;
        view.serving.slowest_itl_s = fmax(view.serving.slowest_itl_s, own.pass_s);
    }
    monitor_publish_job(oncall->monitor, index, view, job->placement.ranks.items, job->placement.ranks.count);
    monitor_publish_replicas(oncall->monitor, index, replicas, job->placement.ranks.items,
                             deployment->placed ? job->placement.ranks.count : 0);
}

static void publish(Oncall *oncall, uint32_t index) {
    const Job *job = oncall->operations->jobs.items[index];
    const JobView *before = monitor_job(oncall->monitor, index);
    const Progress *kept = &job->ledger.kept, *safe = &job->saves.safe[TIER_MEMORY];
    double usual_s = NAN;
    LIST_EACH (nominal, job->nominals)
        usual_s = nominal->gpus == job->pace.gpus ? nominal->step_s : usual_s;
    if (oncall->acting && oncall->jobs[index].could_save && (!job_is_alive(job) || job->state == JOB_RESTARTING))
        LIST_PUSH(
            oncall->casualties,
            (Casualty){.order = oncall->acting, .time = oncall_now(oncall), .job = index, .lost_s = before->unsaved_s});
    oncall->jobs[index].could_save = job->state == JOB_RUNNING || job->state == JOB_CHECKPOINTING ||
                                     (job->state == JOB_STALLED && !job->stall.is_hang);
    monitor_publish_job(oncall->monitor, index,
                        (JobView){.name = job->spec.name,
                                  .pool = job->spec.pool->index,
                                  .gpus = job->pace.gpus,
                                  .phase = phase_of(job, &oncall->jobs[index]),
                                  .steps = kept->steps,
                                  .saved_steps = safe->steps,
                                  .unsaved_s = kept->running_s - safe->running_s,
                                  .step_s = isnan(usual_s) ? NAN : job->pace.actual_s,
                                  .usual_step_s = usual_s,
                                  .tokens_per_s = job->pace.steps_per_s * job->pace.step_tokens,
                                  .launched = oncall->jobs[index].restarted,
                                  .model = job->spec.kind == JOB_TRAINING ? &job->spec.training.llm : NULL},
                        job->placement.ranks.items, job->placement.ranks.count);
}

void oncall_settle(Oncall *oncall) {
    monitor_settle(oncall->monitor);
    for (uint32_t index = 0; index < oncall->operations->jobs.count; index++)
        (oncall->operations->jobs.items[index]->deployment ? publish_serving : publish)(oncall, index);
    monitor_sample(oncall->monitor);
    tasks_watch_leaks(oncall);
    oncall->acting = NULL;
}

const Errand *oncall_errands(const Oncall *oncall, size_t *count) {
    *count = oncall->errands.count;
    return oncall->errands.items;
}

const Casualty *oncall_casualties(const Oncall *oncall, size_t *count) {
    *count = oncall->casualties.count;
    return oncall->casualties.items;
}

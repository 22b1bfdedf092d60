/* The order of the queue's work, between the world's instants and in them. */
#include "models/queue/queue_pass.h"
#include "models/queue/queue_state.h"

/* The world may settle for plain jobs once in this time on average, and may save up so many settlings for a rush. */
#define SETTLING_PERIOD_S 600.0
enum { SETTLINGS_SAVED = 2000 };

static uint32_t find_top_priority(const SiteDemand *demand, const Tenants *tenants) {
    uint32_t top = demand->usual.priority == NO_INDEX ? 0 : demand->usual.priority;
    LIST_EACH (rule, demand->rules)
        top = rule->treatment.priority == NO_INDEX ? top : larger(top, rule->treatment.priority);
    LIST_EACH (tenant, tenants->all)
        top = larger(top, tenant->priority);
    return top;
}

JobQueue *job_queue_create(JobQueueSetup setup) {
    const JobContext *context = setup.context;
    JobQueue *queue = NEW(JobQueue, 1);
    *queue = (JobQueue){.setup = setup,
                        .events = queue_create(),
                        .lines = NEW(QueueLine, context->cluster->pools.count),
                        .uses = NEW(TenantUse, setup.tenants->all.count),
                        .holder = NO_INDEX,
                        .has_run_dry = true,
                        .delays = random_stream(context->seed, "delays", "demand"),
                        .is_used = setup.demand != NULL,
                        .tally = queue_tally_create(setup.tenants->all.count)};
    uint32_t lanes = 1;
    for (size_t at = 0; at < setup.tenants->all.count; at++) {
        const SiteTenant *tenant = &setup.tenants->all.items[at];
        queue->uses[at] = (TenantUse){.fair_factor = 1, .lane = tenant->quota_gpus || tenant->reserved ? lanes++ : 0};
    }
    LIST_EACH (pool, context->cluster->pools)
        queue->lines[pool->index] = line_create(&context->allocation->rosters[pool->index], lanes);
    job_entries_create(queue);
    if (setup.demand) {
        queue->top_priority = find_top_priority(setup.demand, setup.tenants);
        queue->holder = facility_add_job(context->facility, false);
        facility_set_activity(context->facility, queue->holder,
                              (Activity){.doing = DOING_BURN, .load = setup.demand->power_load});
        arrivals_begin(queue);
    }
    return queue;
}

void job_queue_destroy(JobQueue *queue) {
    if (!queue)
        return;
    LIST_EACH (entry, queue->running)
        if (*entry)
            plain_job_free(*entry);
    for (size_t job = 0; job < queue->setup.context->roll->all.count; job++) {
        free(queue->job_entries[job].booking.items);
        free(queue->job_entries[job].holding.items);
    }
    for (size_t pool = 0; pool < queue->setup.context->cluster->pools.count; pool++)
        line_destroy(&queue->lines[pool]);
    if (queue->stream)
        source_close(queue->stream);
    queue_destroy(queue->events);
    queue_tally_destroy(&queue->tally);
    free(queue->running.items);
    free(queue->free_slots.items);
    free(queue->noted.items);
    free(queue->job_entries);
    free(queue->lines);
    free(queue->uses);
    free(queue);
}

TimeNs job_queue_next_settling(const JobQueue *queue) {
    const TimeNs next = queue_next_time(queue->events);
    const TimeNs allowed = queue->settled_until - clock_after(0, SETTLINGS_SAVED * SETTLING_PERIOD_S);
    return queue->needs_world || next >= allowed ? next : allowed;
}

/* Before anything changes at `now`. */
static void count_idleness(JobQueue *queue, TimeNs now) {
    const double seconds = clock_seconds(now - job_queue_now(queue));
    for (size_t pool = 0; pool < queue->setup.context->cluster->pools.count; pool++) {
        const QueueLine *line = &queue->lines[pool];
        queue->tally.unused_gpu_s += line->has_backlog ? seconds * line->vacant : 0;
        queue->tally.stranded_gpu_s += line->is_fragmented ? seconds * line->vacant : 0;
    }
    queue->tally.most_waiting = fmax(queue->tally.most_waiting, seconds > 0 ? queue->reading.waiting_jobs : 0);
}

TimeNs job_queue_step(JobQueue *queue, TimeNs until) {
    const TimeNs next = queue_next_time(queue->events);
    if (next >= until)
        return TIME_NEVER;
    count_idleness(queue, next);
    queue_run_until(queue->events, next);
    LIST_EACH (pool, queue->setup.context->cluster->pools)
        do {
            QueuePass pass = queue_pass_begin(queue, pool);
            queue_pass_end(&pass);
        } while (queue->lines[pool->index].returning.count);
    return next;
}

void job_queue_catch_up(JobQueue *queue) {
    const TimeNs now = queue_now(queue->setup.context->queue);
    count_idleness(queue, now);
    queue_skip_to(queue->events, now);
}

bool job_queue_act(JobQueue *queue) {
    const JobContext *context = queue->setup.context;
    const TimeNs now = queue_now(context->queue);
    queue->is_settling = true;
    count_idleness(queue, now);
    queue_run_until(queue->events, now);
    if (now < clock_after(0, context->duration_s))
        job_entries_enforce_limits(queue);
    job_entries_drop_too_large(queue);
    job_queue_tell_facility(queue);
    return job_queue_follow_gpus(queue);
}

void job_queue_tell_facility(JobQueue *queue) {
    for (size_t pool = 0; pool < queue->setup.context->cluster->pools.count; pool++)
        plain_seats_tell(queue->setup.context->allocation, queue->lines[pool].roster, &queue->lines[pool].untold);
}

/* Whether plain jobs can come and go without the job hearing of it. */
static bool is_unconcerned(const JobQueue *queue, const Job *job) {
    const Placement *placement = &job->placement;
    return !job_is_present(job) ||
           (job->state != JOB_WAITING && job->spec.priority >= queue->top_priority && !placement->gaps &&
            (placement_size(placement) >= placement->request.most_gpus || job->spec.priority == 0));
}

void job_queue_settle(JobQueue *queue) {
    const JobContext *context = queue->setup.context;
    const TimeNs now = job_queue_now(queue);
    queue->needs_world = context->exact;
    LIST_EACH (job, context->roll->present) {
        job_entries_follow(queue, &queue->job_entries[job_index(*job)], queue->stream != NULL);
        queue->needs_world = queue->needs_world || !is_unconcerned(queue, *job);
    }
    if (queue->has_moved) {
        const TimeNs most = clock_after(now, SETTLINGS_SAVED * SETTLING_PERIOD_S);
        const TimeNs spent = queue->settled_until < now    ? now
                             : queue->settled_until < most ? queue->settled_until
                                                           : most;
        queue->settled_until = clock_after(spent, SETTLING_PERIOD_S);
    }
    queue->has_moved = queue->is_settling = false;
}

bool job_queue_uses_pool(const JobQueue *queue, const Pool *pool) {
    const SiteDemand *demand = queue->setup.demand;
    bool uses = demand && demand->usual.pool == pool;
    for (size_t rule = 0; demand && rule < demand->rules.count; rule++)
        uses = uses || demand->rules.items[rule].treatment.pool == pool;
    for (size_t job = 0; !uses && job < queue->setup.context->roll->named; job++)
        uses = queue->job_entries[job].is_counted && queue->job_entries[job].pool == pool->index;
    return uses;
}

static double named_gpu_s(const JobQueue *queue, bool counted) {
    const JobContext *context = queue->setup.context;
    double gpu_s = 0;
    LIST_EACH (pool, context->cluster->pools) {
        const size_t jobs = job_queue_uses_pool(queue, pool) ? context->roll->named : 0;
        for (const QueueEntry *entry = queue->job_entries; entry < queue->job_entries + jobs; entry++)
            if (entry->is_counted == counted && entry->pool == pool->index)
                gpu_s += entry->gpu_s + entry->up_gpus * clock_seconds(job_queue_now(queue) - entry->counted_at);
    }
    return gpu_s;
}

double job_queue_standing_gpu_s(const JobQueue *queue) {
    return named_gpu_s(queue, false);
}

double job_queue_passing_gpu_s(const JobQueue *queue) {
    return named_gpu_s(queue, true);
}

bool job_queue_holds(const JobQueue *queue, Seat seat) {
    return seat.job != NO_INDEX && seat.job == queue->holder;
}

double job_queue_plain_gpus(const JobQueue *queue) {
    double gpus = 0;
    LIST_EACH (entry, queue->running)
        gpus += *entry ? (*entry)->asked.gpus : 0;
    return gpus;
}

bool job_queue_is_fragmented(const JobQueue *queue, uint32_t pool) {
    return queue->lines[pool].is_fragmented && queue->lines[pool].plain_is_first;
}

QueueReading job_queue_read(const JobQueue *queue) {
    return queue->reading;
}

bool job_queue_is_used(const JobQueue *queue) {
    return queue->is_used;
}

/* Takes the demand's jobs from their stream, one at a time, and puts those that could ever run in the queue. */
#include "models/queue/arrivals.h"

#include "models/queue/queue_state.h"

static JobShape arrivals_shape(const SiteDemand *demand, const Treatment *treatment, const SiteTenant *tenant,
                               const Submission *asked) {
    const Pool *pool = treatment->pool;
    const uint32_t tray = pool->platform->gpus_per_tray, domain = pool->platform->domain_gpus;
    const uint64_t segment = asked->segment_nodes ? (uint64_t)asked->segment_nodes * tray : treatment->segment_gpus;
    JobShape shape = {.gpus = asked->gpus, .allowed = tenant->allowed[pool->index], .own = tenant->own[pool->index]};
    if (segment) {
        shape.block = smaller(asked->gpus, segment < domain ? (uint32_t)segment : domain);
        shape.spread = treatment->spreads_segments;
    } else if (demand->placing == PLACING_ANYWHERE) {
        shape.block = 1;
    } else {
        shape.block = asked->gpus <= domain ? asked->gpus : tray;
    }
    return shape;
}

bool arrivals_could_ever_run(const JobQueue *queue, const QueueEntry *entry) {
    const QueueLine *line = &queue->lines[entry->pool];
    const uint32_t quota = entry_tenant(queue, entry)->quota_gpus;
    return (!quota || entry->shape.gpus <= quota) &&
           shape_fits(&entry->shape, (Vacancies){.gpus = line->healthy, .domains = line->timeline.now.domains});
}

static void admit(JobQueue *queue, const Submission *asked, uint64_t place) {
    const Tenants *tenants = queue->setup.tenants;
    const Treatment *treatment = site_demand_treatment(queue->setup.demand, asked);
    uint32_t index = tenants_find(tenants, arrivals_tenant_name(asked));
    index = index == NO_INDEX ? tenants_find(tenants, OTHER_TENANTS) : index;
    const SiteTenant *tenant = &tenants->all.items[index];
    QueueEntry *entry = NEW(QueueEntry, 1);
    *entry = (QueueEntry){.priority = treatment->priority == NO_INDEX ? tenant->priority : treatment->priority,
                          .number = queue->setup.context->roll->all.count + 1 + place,
                          .pool = treatment->pool->index,
                          .tenant = index,
                          .shape = arrivals_shape(queue->setup.demand, treatment, tenant, asked),
                          .due = TIME_NEVER,
                          .asked = *asked,
                          .started_s = NAN,
                          .ended_s = NAN,
                          .is_counted = true,
                          .treatment = treatment};
    if (!arrivals_could_ever_run(queue, entry)) {
        plain_job_end(queue, entry, JOB_FATE_TOO_LARGE);
        return;
    }
    entry->length_s = plain_job_length_s(entry);
    queue->reading.waiting_jobs++;
    queue->reading.waiting_gpus += asked->gpus;
    line_add(queue, entry);
    line_allow_effort(&queue->lines[entry->pool]);
}

static bool has_model(JobQueue *queue) {
    const ModelledJobs *modelled = queue->setup.modelled;
    if (queue->next_modelled == modelled->count || modelled->items[queue->next_modelled].place != queue->next_place)
        return false;
    queue->next_modelled++;
    return true;
}

static void on_arrival(void *owner, uint32_t id);

static void await_next(JobQueue *queue) {
    queue->has_run_dry = !source_next(queue->stream, &queue->next);
    if (!queue->has_run_dry && queue->next.submit_s < queue->setup.context->duration_s)
        queue_schedule(queue->events, (Event){.time = clock_after(0, queue->next.submit_s),
                                              .priority = PRIORITY_PLAIN_ARRIVAL,
                                              .handler = on_arrival,
                                              .owner = queue});
}

static void on_arrival(void *owner, uint32_t id) {
    JobQueue *queue = owner;
    (void)id;
    if (!has_model(queue))
        admit(queue, &queue->next, queue->next_place);
    queue->next_place++;
    await_next(queue);
}

void arrivals_begin(JobQueue *queue) {
    queue->stream = source_open(queue->setup.demand->source, queue->setup.stream);
    await_next(queue);
}

/* Of the plain jobs that wait in the list, from `first` on. */
static void drop_too_large(JobQueue *queue, QueueEntries *entries, size_t first) {
    size_t kept = first;
    for (size_t at = first; at < entries->count; at++) {
        QueueEntry *entry = entries->items[at];
        if (arrivals_could_ever_run(queue, entry)) {
            entries->items[kept++] = entry;
            continue;
        }
        queue->reading.waiting_jobs--;
        queue->reading.waiting_gpus -= entry->asked.gpus;
        plain_job_end(queue, entry, JOB_FATE_TOO_LARGE);
    }
    entries->count = kept;
}

void job_queue_follow_retirement(JobQueue *queue, const Pool *pool) {
    QueueLine *line = &queue->lines[pool->index];
    for (uint32_t domain = 0; domain < pool->domains.count; domain++) {
        const GpuRange gpus = pool->domains.items[domain];
        line->healthy[domain] = 0;
        for (GpuId gpu = {.index = gpus.first}; gpu.index < gpus.first + gpus.count; gpu.index++)
            line->healthy[domain] += !roster_has_bar(line->roster, pool_tray_of(pool, gpu), BAR_RETIRED);
    }
    queue->has_lost_racks = true;
    line_forget_plan(line);
    LIST_EACH (lane, line->lanes)
        drop_too_large(queue, &lane->waiting, lane->first);
    drop_too_large(queue, &line->returning, 0);
    job_entries_drop_too_large(queue);
}

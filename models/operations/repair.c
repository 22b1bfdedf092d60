#include "models/operations/repair.h"

#include "models/cluster/part_tree.h"

#include "sim/base/integers.h"

#define PARTS(name, class) \
    { "parts." name, MEASURE(RepairResult, parts[class], UNIT_NONE), .help = "Parts used for work of the class " name }

const Metric repair_metrics[] = {
    {.key = "count", MEASURE(RepairResult, begun, UNIT_NONE), .help = "Repairs that were ordered"},
    {.key = "drawn",
     MEASURE(RepairResult, drawn, UNIT_NONE),
     .help = "Those whose time out of service was drawn by chance"},
    {.key = "open", MEASURE(RepairResult, open, UNIT_NONE), .help = "Those still open at the end"},
    {.key = "mean_s",
     MEASURE(RepairResult, mean_s, UNIT_TIME),
     .help = "Mean time out of service of the others; 0 without any"},
    {.key = "crew_wait_s",
     MEASURE(RepairResult, crew_wait_s, UNIT_TIME),
     .help = "Time spent waiting for a crew on shift, over the repairs ordered"},
    {.key = "stock_wait_s", MEASURE(RepairResult, stock_wait_s, UNIT_TIME), .help = "The same for a part"},
    {.key = "crew_busy",
     MEASURE(RepairResult, crew_busy, UNIT_SHARE),
     .help = "Share of their shifts for which the crews were at work; 0 if they are unlimited"},
    {.key = "most_crews",
     MEASURE(RepairResult, most_crews, UNIT_NONE),
     .help = "The most crews that were busy at once"},
    {.key = "relapses",
     MEASURE(RepairResult, relapses, UNIT_NONE),
     .help = "Repairs that passed their retest and did not last"},
    {.key = "failed_retests",
     MEASURE(RepairResult, failed_retests, UNIT_NONE),
     .help = "Those that had to be done again at once"},
    PARTS("cable", WORK_CABLE),
    PARTS("tray", WORK_TRAY),
    PARTS("switch_tray", WORK_SWITCH_TRAY),
    PARTS("switch", WORK_SWITCH),
    PARTS("facility", WORK_FACILITY),
    {0},
};

typedef struct {
    FaultId fault, drain;
    Action action;
    WorkClass class;
    RandomStream stream;
    TimeNs opened;
    double work_s, retest_s;
    double left_s; /* of a repair that began before the run, until it is under way; otherwise 0 */
    bool drained;
} Ticket;

typedef struct {
    LIST(uint32_t) tickets;
    size_t served;
} Line;

struct Repairs {
    const RepairSpec *spec;
    const JobContext *context;
    Drains *drains;
    LIST(Ticket) tickets;
    struct {
        uint32_t first, end;
    } inherited; /* the faults from before the run, which have their tickets already */
    Line for_crew, for_part[WORK_CLASSES];
    uint32_t stock[WORK_CLASSES], busy_crews;
    bool shift_awaited;
    TimeNs counted_until;
    RepairResult sums;
};

Repairs *repairs_create(const RepairSpec *spec, const JobContext *context, Drains *drains) {
    Repairs *repairs = NEW(Repairs, 1);
    *repairs = (Repairs){.spec = spec, .context = context, .drains = drains};
    for (WorkClass class = 0; class < WORK_CLASSES; class ++)
        repairs->stock[class] = spec->work[class].stock;
    return repairs;
}

void repairs_destroy(Repairs *repairs) {
    if (!repairs)
        return;
    for (WorkClass class = 0; class < WORK_CLASSES; class ++)
        free(repairs->for_part[class].tickets.items);
    free(repairs->for_crew.tickets.items);
    free(repairs->tickets.items);
    free(repairs);
}

static TimeNs now(const Repairs *repairs) {
    return queue_now(repairs->context->queue);
}

static bool is_drawn(const Repairs *repairs, const Ticket *ticket) {
    return repairs->spec->work[ticket->class].repair.kind != DISTRIBUTION_FIXED;
}

static size_t length_of(const Line *line) {
    return line->tickets.count - line->served;
}

static RepairResult sums_now(const Repairs *repairs) {
    const Calendar *shift = &repairs->spec->shift;
    const double seconds = clock_seconds(now(repairs) - repairs->counted_until);
    RepairResult sums = repairs->sums;
    sums.crew_wait_s += seconds * (double)length_of(&repairs->for_crew);
    sums.crew_busy +=
        repairs->busy_crews * (calendar_open_s(shift, now(repairs)) - calendar_open_s(shift, repairs->counted_until));
    for (WorkClass class = 0; class < WORK_CLASSES; class ++)
        sums.stock_wait_s += seconds * (double)length_of(&repairs->for_part[class]);
    return sums;
}

/* Before any queue changes. */
static void count(Repairs *repairs) {
    repairs->sums = sums_now(repairs);
    repairs->counted_until = now(repairs);
}

static void schedule(Repairs *repairs, TimeNs time, uint32_t id, EventHandler *handler) {
    queue_schedule(repairs->context->queue,
                   (Event){.time = time, .priority = PRIORITY_REPAIR, .id = id, .handler = handler, .owner = repairs});
}

static void on_relapse(void *owner, uint32_t index) {
    Repairs *repairs = owner;
    const Action *action = &repairs->tickets.items[index].action;
    if (cluster_is_down(repairs->context->cluster, action->part))
        return;
    repairs->sums.relapses++;
    faults_submit(repairs->context->faults, *action);
}

static void start_over(Repairs *repairs, uint32_t index);

static void on_retested(void *owner, uint32_t index) {
    Repairs *repairs = owner;
    Ticket *ticket = &repairs->tickets.items[index];
    const JobContext *context = repairs->context;
    const bool relapses = random_uniform(&ticket->stream) < ticket->action.relapse;
    if (ticket->drained)
        faults_clear(context->faults, ticket->drain);
    ticket->drained = false;
    if (relapses && random_uniform(&ticket->stream) < repairs->spec->retest_catches) {
        JOURNAL(context->journal, now(repairs), "retest", cluster_part_name(context->cluster, ticket->action.part).text,
                "it fails, and is repaired again");
        repairs->sums.failed_retests++;
        start_over(repairs, index);
        return;
    }
    faults_clear(context->faults, ticket->fault);
    repairs->sums.finished++;
    repairs->sums.mean_s += clock_seconds(now(repairs) - ticket->opened);
    if (relapses)
        schedule(repairs,
                 clock_after(now(repairs) + 1, -log1p(-random_uniform(&ticket->stream)) * ticket->action.relapse_s),
                 index, on_relapse);
}

static void assign_crews(Repairs *repairs);

static void on_worked(void *owner, uint32_t index) {
    Repairs *repairs = owner;
    count(repairs);
    repairs->busy_crews--;
    schedule(repairs, clock_after(now(repairs), repairs->tickets.items[index].retest_s), index, on_retested);
    assign_crews(repairs);
}

static void work(Repairs *repairs, uint32_t index) {
    schedule(repairs, calendar_after_work(&repairs->spec->shift, now(repairs), repairs->tickets.items[index].work_s),
             index, on_worked);
}

static void on_drained(void *owner, uint32_t index, FaultId drain) {
    Repairs *repairs = owner;
    repairs->tickets.items[index].drain = drain;
    repairs->tickets.items[index].drained = true;
    work(repairs, index);
}

/* The part of a kind that holds `part`, if there is one. */
static bool find_holder(const Cluster *cluster, Part part, PartKind kind, Part *holder) {
    *holder = part_tree_ancestor(cluster, part, kind);
    return holder->kind == kind;
}

static bool find_scope(const Cluster *cluster, Part broken, DrainScope scope, Part *part) {
    switch (scope) {
    case DRAIN_TRAY:
        return find_holder(cluster, broken, PART_TRAY, part);
    case DRAIN_RACK:
        return find_holder(cluster, broken, PART_RACK, part);
    case DRAIN_SWITCH:
        return find_holder(cluster, broken, PART_NVSWITCH, part) || find_holder(cluster, broken, PART_LEAF, part) ||
               find_holder(cluster, broken, PART_SPINE, part) || find_holder(cluster, broken, PART_CORE, part);
    case DRAIN_DOMAIN:
        if (!find_holder(cluster, broken, PART_TRAY, part) && !find_holder(cluster, broken, PART_RACK, part))
            return false;
        *part = (Part){.pool = part->pool,
                       .kind = PART_DOMAIN,
                       .index = pool_domain_of(cluster_pool(cluster, part->pool),
                                               (GpuId){.index = part_tree_gpus(cluster, *part).first})};
        return true;
    case DRAIN_NONE:
        break;
    }
    return false;
}

static bool find_drain(const Repairs *repairs, const Ticket *ticket, Part *part) {
    const Action *action = &ticket->action;
    const Cluster *cluster = repairs->context->cluster;
    const DrainScope scope = action->part.kind == PART_NVSWITCH_UPLINK ? repairs->spec->engine_drain
                                                                       : repairs->spec->work[ticket->class].drain;
    const Part broken = part_is_switch(action->holder.kind) ? action->holder : action->part;
    return find_scope(cluster, broken, scope, part) && !cluster_is_down(cluster, *part);
}

static void on_shift(void *owner, uint32_t id) {
    Repairs *repairs = owner;
    (void)id;
    repairs->shift_awaited = false;
    assign_crews(repairs);
}

static void assign_crews(Repairs *repairs) {
    const RepairSpec *spec = repairs->spec;
    const TimeNs opens = calendar_next_open(&spec->shift, now(repairs));
    Line *line = &repairs->for_crew;
    count(repairs);
    if (opens > now(repairs) && length_of(line) && !repairs->shift_awaited) {
        repairs->shift_awaited = true;
        schedule(repairs, opens, 0, on_shift);
    }
    while (opens == now(repairs) && length_of(line) && (!spec->crews || repairs->busy_crews < spec->crews)) {
        const uint32_t index = line->tickets.items[line->served++];
        const Ticket *ticket = &repairs->tickets.items[index];
        Part part;
        repairs->busy_crews++;
        repairs->sums.most_crews = fmax(repairs->sums.most_crews, repairs->busy_crews);
        if (faults_is_active(repairs->context->faults, ticket->fault) && find_drain(repairs, ticket, &part))
            LIST_PUSH(
                repairs->drains->pending,
                (DrainOrder){
                    .part = part, .cause = ticket->action.cause, .handler = on_drained, .owner = repairs, .id = index});
        else
            work(repairs, index);
    }
}

static void hand_out_parts(Repairs *repairs, WorkClass class) {
    Line *line = &repairs->for_part[class];
    count(repairs);
    while (length_of(line) && repairs->stock[class]) {
        repairs->stock[class] -= repairs->stock[class] != NO_INDEX;
        repairs->sums.parts[class]++;
        LIST_PUSH(repairs->for_crew.tickets, line->tickets.items[line->served]);
        line->served++;
    }
    assign_crews(repairs);
}

static void on_delivery(void *owner, uint32_t class) {
    Repairs *repairs = owner;
    repairs->stock[class]++;
    hand_out_parts(repairs, class);
}

static void on_diagnosed(void *owner, uint32_t index) {
    Repairs *repairs = owner;
    Ticket *ticket = &repairs->tickets.items[index];
    const WorkSpec *spec = &repairs->spec->work[ticket->class];
    if (!faults_is_active(repairs->context->faults, ticket->fault)) {
        repairs->sums.begun--;
        repairs->sums.drawn -= is_drawn(repairs, ticket);
        return;
    }
    count(repairs);
    if (spec->stock != NO_INDEX) {
        RandomStream stream = {.state = hash_mix(ticket->stream.state, 0)};
        schedule(repairs, clock_after(now(repairs), random_draw(&stream, &spec->lead_time)), ticket->class,
                 on_delivery);
    }
    LIST_PUSH(repairs->for_part[ticket->class].tickets, index);
    hand_out_parts(repairs, ticket->class);
}

static void start_over(Repairs *repairs, uint32_t index) {
    const RepairSpec *spec = repairs->spec;
    Ticket *ticket = &repairs->tickets.items[index];
    const double repair_s =
        ticket->left_s > 0 ? ticket->left_s : random_draw(&ticket->stream, &spec->work[ticket->class].repair);
    ticket->left_s = 0;
    const double whole_s = fmax(repair_s, random_draw(&ticket->stream, &repairs->context->detect));
    RandomStream stream = {.state = hash_mix(ticket->stream.state, 1)};
    ticket->work_s = fmin(whole_s, random_draw(&stream, &spec->work[ticket->class].time));
    ticket->retest_s = fmin(whole_s - ticket->work_s, spec->retest_s);
    const TimeNs ready =
        clock_after(now(repairs), whole_s) - clock_after(0, ticket->work_s) - clock_after(0, ticket->retest_s);
    schedule(repairs, ready > now(repairs) ? ready : now(repairs) + (whole_s < 1e-9), index, on_diagnosed);
}

WorkClass repair_class_of(const Cluster *cluster, const Action *action) {
    const PartKind kind = action->part.kind;
    if (part_is_facility(kind))
        return WORK_FACILITY;
    if (part_is_switch(action->holder.kind) || part_is_switch(kind) || kind == PART_PLANE)
        return WORK_SWITCH;
    if (part_is_scale_out(kind))
        return WORK_CABLE;
    return find_holder(cluster, action->part, PART_TRAY, &(Part){0}) ? WORK_TRAY : WORK_SWITCH_TRAY;
}

static uint32_t add_ticket(Repairs *repairs, FaultId fault, const Action *action) {
    const JobContext *context = repairs->context;
    LIST_PUSH(repairs->tickets,
              (Ticket){.fault = fault,
                       .action = *action,
                       .class = repair_class_of(context->cluster, action),
                       .stream = random_stream(hash_mix(context->seed, (uint64_t)now(repairs)), "repair",
                                               cluster_own_name(context->cluster, action->part).text),
                       .opened = now(repairs)});
    return (uint32_t)repairs->tickets.count - 1;
}

static void order(Repairs *repairs, uint32_t index) {
    repairs->sums.begun++;
    repairs->sums.drawn += is_drawn(repairs, &repairs->tickets.items[index]);
    start_over(repairs, index);
}

void repairs_open(Repairs *repairs, FaultId fault, const Action *action) {
    if (fault.index < repairs->inherited.first || fault.index >= repairs->inherited.end)
        order(repairs, add_ticket(repairs, fault, action));
}

void repairs_inherit(Repairs *repairs, const Action *action, double age_s, double left_s) {
    const FaultId fault = faults_inherit(repairs->context->faults, *action);
    const uint32_t index = add_ticket(repairs, fault, action);
    repairs->inherited.first = repairs->inherited.end ? repairs->inherited.first : fault.index;
    repairs->inherited.end = fault.index + 1;
    repairs->tickets.items[index].opened -= clock_after(0, age_s);
    repairs->tickets.items[index].left_s = left_s;
    order(repairs, index);
}

void repairs_await_relapse(Repairs *repairs, const Action *action, double delay_s) {
    schedule(repairs, clock_after(now(repairs) + 1, delay_s), add_ticket(repairs, (FaultId){.index = NO_INDEX}, action),
             on_relapse);
}

bool repairs_were_ordered(const Repairs *repairs, WorkClass class) {
    LIST_EACH (ticket, repairs->tickets)
        if (ticket->class == class)
            return true;
    return false;
}

RepairResult repairs_result(const Repairs *repairs) {
    const RepairSpec *spec = repairs->spec;
    RepairResult result = sums_now(repairs);
    result.open = result.begun - result.finished;
    result.mean_s /= fmax(1, result.finished);
    result.crew_wait_s /= fmax(1, result.begun);
    result.stock_wait_s /= fmax(1, result.begun);
    result.crew_busy = spec->crews && result.crew_busy > 0
                           ? result.crew_busy / (spec->crews * calendar_open_s(&spec->shift, now(repairs)))
                           : 0;
    return result;
}

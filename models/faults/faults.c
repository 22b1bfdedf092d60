/* The life of a fault: its beginning, its repeats and its end, and the counts of what is down. */
#include "models/cluster/part_tree.h"
#include "models/faults/faults_state.h"
#include "sim/base/integers.h"

const Metric faults_metrics[] = {
    {.key = "count",
     MEASURE(FaultsResult, count, UNIT_NONE),
     .help =
         "Faults that began: random and logged ones, slow hosts, episodes, and one for each part that an event named"},
    {.key = "trays_down_mean",
     MEASURE(FaultsResult, trays_down_mean, UNIT_SHARE),
     .help = "Mean share of all trays that had a GPU down"},
    {0},
};

Faults *faults_create(Cluster *cluster, Queue *queue, const Journal *journal, uint64_t seed) {
    Faults *faults = NEW(Faults, 1);
    *faults = (Faults){.cluster = cluster,
                       .queue = queue,
                       .journal = journal,
                       .seed = seed,
                       .tray_gpus_down = NEW(uint32_t *, cluster->pools.count),
                       .latest_time = TIME_NEVER,
                       .facility_cause = CAUSE_LIMITS};
    LIST_EACH (pool, cluster->pools)
        faults->tray_gpus_down[pool->index] = NEW(uint32_t, pool->parts[PART_TRAY].count);
    return faults;
}

void faults_destroy(Faults *faults) {
    if (!faults)
        return;
    LIST_EACH (fault, faults->all)
        free(fault->conditions.items);
    LIST_EACH (pool, faults->cluster->pools)
        free(faults->tray_gpus_down[pool->index]);
    free(faults->tray_gpus_down);
    free(faults->chips);
    free(faults->all.items);
    free(faults->notices.items);
    free(faults);
}

static Label describe(const Action *action) {
    Label text = label_format("%s", fault_kind_names[action->kind]);
    if (action->kind == FAULT_CURTAILMENT)
        label_list(&text, label_format("to %s", units_format(action->share * GRID_POWER_W, UNIT_POWER).text).text);
    else if (action->share > 0)
        label_list(&text, label_format("at %s", units_format(action->share, UNIT_SHARE).text).text);
    if (action->others)
        label_list(&text, label_format("with %s", label_plural(action->others, "other link").text).text);
    return action->cause == CAUSE_SCRIPTED || action->cause == CAUSE_PLANNED
               ? text
               : label_format("%s (%s)", text.text, cause_names[action->cause]);
}

static void set_blocking(Faults *faults, Fault *fault, bool blocks) {
    faults->flaps = faults->flaps + blocks - fault->blocks;
    fault->blocks = blocks;
}

static void note_latest(Faults *faults, const Fault *fault) {
    faults->latest_time = queue_now(faults->queue);
    faults->latest = (FaultId){.index = (uint32_t)(fault - faults->all.items)};
}

static void apply(Faults *faults, Fault *fault) {
    const Action *action = &fault->action;
    hold_all(faults->cluster, fault);
    set_blocking(faults, fault,
                 action->kind == FAULT_LINK_FLAP || (action->kind == FAULT_PAUSE_STORM && action->share == 0));
    note_latest(faults, fault);
    if (fault_is_of_cooling(action->kind) ||
        (part_is_facility(action->part.kind) && action->part.kind != PART_STORAGE && action->part.kind != PART_MANAGER))
        faults->facility_cause = action->cause;
}

static void lift(Faults *faults, Fault *fault) {
    set_blocking(faults, fault, false);
    LIST_EACH (held, fault->conditions)
        conditions_remove(held->pool, held->id);
    free(fault->conditions.items);
    fault->conditions.items = NULL;
    fault->conditions.count = fault->conditions.capacity = 0;
}

static void on_cleared(void *owner, uint32_t index) {
    faults_clear(owner, (FaultId){.index = index});
}

void faults_clear(Faults *faults, FaultId id) {
    Fault *fault = &faults->all.items[id.index];
    if (!fault->active)
        return;
    fault->active = false;
    fault->ended = queue_now(faults->queue);
    lift(faults, fault);
    if (!fault->is_planted && !fault->is_echo)
        JOURNAL(faults->journal, queue_now(faults->queue), "cleared",
                cluster_part_name(faults->cluster, fault->action.part).text,
                fault->is_drain ? "drain" : describe(&fault->action).text);
}

static void schedule(Faults *faults, double delay_s, int32_t priority, uint32_t index, EventHandler *handler) {
    const TimeNs now = queue_now(faults->queue), time = clock_after(now, delay_s);
    queue_schedule(faults->queue, (Event){.time = time > now ? time : now + 1,
                                          .priority = priority,
                                          .id = index,
                                          .handler = handler,
                                          .owner = faults});
}

void faults_clear_after(Faults *faults, FaultId id, double delay_s) {
    schedule(faults, delay_s, PRIORITY_REPAIR, id.index, on_cleared);
}

bool faults_is_active(const Faults *faults, FaultId id) {
    return faults->all.items[id.index].active;
}

Cause faults_cause(const Faults *faults, FaultId id) {
    return faults->all.items[id.index].action.cause;
}

static void on_flap_over(void *owner, uint32_t index) {
    Faults *faults = owner;
    lift(faults, &faults->all.items[index]);
}

/* The next outage starts `every` after this one did, and not before this one is over. */
static void on_flap(void *owner, uint32_t index) {
    Faults *faults = owner;
    Fault *fault = &faults->all.items[index];
    if (!fault->active)
        return;
    const double outage_s = random_draw(&fault->stream, fault->action.outage);
    const double every_s = random_draw(&fault->stream, fault->action.every);
    apply(faults, fault);
    schedule(faults, outage_s, PRIORITY_REPAIR, index, on_flap_over);
    schedule(faults, fmax(every_s, outage_s + 1e-6), PRIORITY_FAULT, index, on_flap);
}

/* The fault itself strikes nobody. Each of its hangs is one of its own, which the job that it stops will clear. */
static void on_hang(void *owner, uint32_t index) {
    Faults *faults = owner;
    Fault *fault = &faults->all.items[index];
    if (!fault->active)
        return;
    const Action echo = {.kind = FAULT_HANG, .part = fault->action.part, .cause = fault->action.cause};
    schedule(faults, random_draw(&fault->stream, fault->action.every), PRIORITY_FAULT, index, on_hang);
    LIST_PUSH(faults->all, (Fault){.action = echo, .active = true, .is_echo = true, .begun = queue_now(faults->queue)});
}

static FaultId begin(Faults *faults, Action action, const char *event) {
    const FaultId id = {.index = (uint32_t)faults->all.count};
    const TimeNs now = queue_now(faults->queue);
    LIST_PUSH(faults->all, (Fault){.action = action, .active = true, .begun = now});
    Fault *fault = &faults->all.items[id.index];
    JOURNAL(faults->journal, now, event, cluster_part_name(faults->cluster, action.part).text, describe(&action).text);
    if (action.every)
        fault->stream = random_stream(hash_mix(faults->seed, (uint64_t)now), "flaps",
                                      cluster_own_name(faults->cluster, action.part).text);
    if (!action.every || action.kind == FAULT_HANG)
        apply(faults, fault);
    if (action.every && action.kind == FAULT_HANG)
        on_hang(faults, id.index);
    else if (action.every)
        on_flap(faults, id.index);
    if (action.duration_s > 0)
        faults_clear_after(faults, id, action.duration_s);
    return id;
}

FaultId faults_submit(Faults *faults, Action action) {
    faults->counts[action.cause]++;
    return begin(faults, action, "fault");
}

FaultId faults_inherit(Faults *faults, Action action) {
    return begin(faults, action, "fault");
}

/* Taking a part out is no further fault of the cause behind it. */
static FaultId take_out(Faults *faults, Part part, Cause cause, const char *event) {
    faults->drains[cause]++;
    faults->counts[cause] += cause == CAUSE_PLANNED;
    return begin(faults, (Action){.kind = FAULT_DOWN, .part = part, .cause = cause}, event);
}

static FaultId add_planted(Faults *faults, Action action) {
    LIST_PUSH(faults->all, (Fault){.action = action, .active = true, .is_planted = true});
    return (FaultId){.index = (uint32_t)faults->all.count - 1};
}

FaultId faults_plant(Faults *faults, Action action) {
    const FaultId id = add_planted(faults, action);
    hold_simple(faults->cluster, &faults->all.items[id.index]);
    return id;
}

FaultId faults_plant_condition(Faults *faults, ConditionKind condition, Part part, double share) {
    const FaultId id = add_planted(faults, (Action){.kind = FAULT_DOWN, .part = part, .share = share});
    hold_condition(faults->cluster, &faults->all.items[id.index], condition);
    return id;
}

void faults_congest(Faults *faults, FaultId id, ConditionKind condition, Part part) {
    Fault *fault = &faults->all.items[id.index];
    REQUIRE(fault->active);
    hold_congestion(faults->cluster, fault, condition, part);
    note_latest(faults, fault);
    if (condition == CONDITION_DISCARDING) /* nothing is held back any more: it is lost */
        set_blocking(faults, fault, false);
}

void faults_relieve(Faults *faults, FaultId id, ConditionKind condition, Part part) {
    Fault *fault = &faults->all.items[id.index];
    LIST_EACH (held, fault->conditions)
        if (held->congestion == condition && part_equal(held->part, part)) {
            conditions_remove(held->pool, held->id);
            *held = fault->conditions.items[--fault->conditions.count];
            return;
        }
}

FaultId faults_drain(Faults *faults, Part part, Cause cause) {
    const FaultId id = take_out(faults, part, cause, "drained");
    Fault *fault = &faults->all.items[id.index];
    fault->is_drain = true;
    hold_drain(faults->cluster, fault);
    return id;
}

void faults_widen_drain(Faults *faults, FaultId drain, Part rack) {
    hold_drained_rack(faults->cluster, &faults->all.items[drain.index], rack);
}

void faults_evict(Faults *faults, Part part, Cause cause) {
    take_out(faults, part, cause, "evicted");
    weaknesses_cure(faults, part, PART_GPU);
}

bool faults_next_new(Faults *faults, FaultId *id, Action *action) {
    while (faults->offered < faults->all.count) {
        *id = (FaultId){.index = (uint32_t)faults->offered++};
        *action = faults->all.items[id->index].action;
        if (!faults->all.items[id->index].is_drain && !faults->all.items[id->index].is_planted)
            return true;
    }
    return false;
}

size_t faults_count(const Faults *faults) {
    return faults->all.count;
}

FaultRecord faults_record(const Faults *faults, FaultId id) {
    const Fault *fault = &faults->all.items[id.index];
    return (FaultRecord){.action = fault->action,
                         .begun = fault->begun,
                         .ended = fault->active ? TIME_NEVER : fault->ended,
                         .is_root = !fault->is_drain && !fault->is_planted && !fault->is_echo};
}

void faults_announce(Faults *faults, GridNotice notice) {
    const TimeNs now = queue_now(faults->queue);
    LIST_PUSH(faults->notices, notice);
    JOURNAL(faults->journal, now, "notice", part_kind_name(PART_UTILITY),
            label_format("the site must be below %s in %s", units_format(notice.limit_w, UNIT_POWER).text,
                         units_format(clock_seconds(notice.begins - now), UNIT_TIME).text)
                .text);
}

const GridNotice *faults_notices(const Faults *faults, size_t *count) {
    *count = faults->notices.count;
    return faults->notices.items;
}

bool faults_flapping(const Faults *faults) {
    return faults->flaps > 0;
}

Cause faults_blame(const Faults *faults) {
    return faults->latest_time == queue_now(faults->queue) ? faults_cause(faults, faults->latest)
                                                           : faults->facility_cause;
}

bool faults_flapped_now(const Faults *faults, FaultId *id) {
    *id = faults->latest;
    if (faults->latest_time != queue_now(faults->queue))
        return false;
    const Action *action = &faults->all.items[id->index].action;
    return action->kind == FAULT_LINK_FLAP && action->every;
}

static double tray_down_s(const Faults *faults) {
    return faults->tray_down_s + faults->trays_down * clock_seconds(queue_now(faults->queue) - faults->counted_until);
}

void faults_settle(Faults *faults) {
    faults->tray_down_s = tray_down_s(faults);
    faults->counted_until = queue_now(faults->queue);
    size_t count;
    const HealthChange *changes = conditions_changes(faults->cluster->site.conditions, &count);
    for (size_t i = 0; i < count; i++)
        if (changes[i].condition == CONDITION_DRAINED)
            faults->gpus_drained = faults->gpus_drained + (changes[i].after == 0) - (changes[i].before == 0);
    LIST_EACH (pool, faults->cluster->pools) {
        changes = conditions_changes(pool->conditions, &count);
        for (size_t i = 0; i < count; i++) {
            if (changes[i].kind != PART_GPU)
                continue;
            uint32_t *down =
                &faults->tray_gpus_down[pool->index][pool_tray_of(pool, (GpuId){.index = changes[i].index})];
            if (changes[i].after == 0) {
                faults->gpus_down++;
                faults->trays_down += (*down)++ == 0;
            } else if (changes[i].before == 0) {
                faults->gpus_down--;
                faults->trays_down -= --*down == 0;
            }
        }
    }
}

double faults_so_far(const Faults *faults, Cause cause) {
    return faults->counts[cause];
}

uint32_t faults_gpus_down(const Faults *faults) {
    return faults->gpus_down;
}

uint32_t faults_gpus_drained(const Faults *faults) {
    return faults->gpus_drained;
}

FaultsResult faults_result(const Faults *faults) {
    FaultsResult result = {.count = 0,
                           .trays_down_mean =
                               tray_down_s(faults) / faults->cluster->trays / clock_seconds(queue_now(faults->queue))};
    for (Cause cause = 0; cause < CAUSES; cause++) {
        result.counts[cause] = faults->counts[cause];
        result.drains[cause] = faults->drains[cause];
        result.count += cause == CAUSE_PLANNED ? 0 : faults->counts[cause];
    }
    return result;
}

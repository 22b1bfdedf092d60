/* The crews and equipment that are on the site: how many, how many are busy, and the hours that are worked and paid.
 *
 * Each wave of racks has its own counts. The site has the largest among the waves that are under way, and between two
 * waves keeps those of the last. Work that has begun goes on when a count falls. */
#include "models/bringup/bringup_state.h"

static const Calendar *shift_of(const Bringup *bringup, uint32_t resource) {
    return &bringup->plan->resources.items[resource].shift;
}

/* What is unlimited is paid only while it works. */
Usage staffing_usage(const Bringup *bringup, uint32_t resource) {
    const Calendar *shift = shift_of(bringup, resource);
    const TimeNs now = bringup_now(bringup);
    Usage usage = bringup->usages[resource];
    const double before_s = calendar_open_s(shift, usage.since);
    const double open_s = calendar_open_s(shift, now) - before_s;
    const double present = usage.count == NO_INDEX ? usage.busy : larger(usage.count, usage.busy);
    usage.busy_s += usage.busy * open_s;
    usage.offered_s += (bringup->is_staffed ? present : usage.busy) * open_s;
    if (usage.busy)
        usage.paid_s += present * open_s;
    else if (usage.leaves > usage.since)
        usage.stand_by_s += present * (calendar_open_s(shift, usage.leaves < now ? usage.leaves : now) - before_s);
    usage.since = now;
    return usage;
}

static Usage *bring_up_to_date(Bringup *bringup, uint32_t resource) {
    bringup->usages[resource] = staffing_usage(bringup, resource);
    return &bringup->usages[resource];
}

/* 0 if no wave is under way, and NO_INDEX for no limit. */
static uint32_t count_now(const Bringup *bringup, uint32_t resource) {
    uint32_t most = 0;
    for (uint32_t wave = 0; wave < plan_wave_count(bringup->plan); wave++) {
        const uint32_t count = sizing_counts(&bringup->sizing, bringup->plan, wave)[resource];
        if (bringup->waves[wave].racks_to_admit && bringup->waves[wave].begins <= bringup_now(bringup))
            most = larger(most, count ? count : NO_INDEX);
    }
    return most;
}

static void recount(Bringup *bringup) {
    bool is_staffed = false;
    for (uint32_t resource = 0; resource < bringup->plan->resources.count; resource++) {
        Usage *usage = bring_up_to_date(bringup, resource);
        const uint32_t count = count_now(bringup, resource);
        is_staffed = count > 0;
        usage->count = is_staffed ? count : usage->count;
        usage->most_count = larger(usage->most_count, count);
    }
    bringup->is_staffed = is_staffed;
    bringup->may_start = true;
}

static void on_wave(void *owner, uint32_t wave) {
    (void)wave;
    recount(owner);
}

void staffing_begin(Bringup *bringup) {
    const BringupPlan *plan = bringup->plan;
    for (uint32_t wave = 0; wave < plan_wave_count(plan); wave++)
        bringup->waves[wave].begins = arrival_time(plan_wave_at_s(plan, wave));
    for (uint32_t rack = 0; rack < bringup->setup->cluster->racks; rack++) {
        const Arrival *arrival = &bringup->arrivals[rack];
        WaveState *wave = &bringup->waves[plan_wave_of(plan, rack)];
        wave->racks_to_admit += !arrival->in_service;
        wave->begins = arrival->from[NEEDS_RACK] < wave->begins ? arrival->from[NEEDS_RACK] : wave->begins;
    }
    for (uint32_t wave = 0; wave < plan_wave_count(plan); wave++)
        if (bringup->waves[wave].racks_to_admit)
            queue_schedule(bringup->setup->queue, (Event){.time = bringup->waves[wave].begins,
                                                          .priority = PRIORITY_REPAIR,
                                                          .id = wave,
                                                          .handler = on_wave,
                                                          .owner = bringup});
}

void staffing_note_admission(Bringup *bringup, uint32_t rack) {
    if (--bringup->waves[plan_wave_of(bringup->plan, rack)].racks_to_admit == 0)
        recount(bringup);
}

bool staffing_is_free(Bringup *bringup, uint32_t resource) {
    if (resource == NO_INDEX)
        return true;
    Usage *usage = &bringup->usages[resource];
    const TimeNs now = bringup_now(bringup), opens = calendar_next_open(shift_of(bringup, resource), now);
    if (opens > now && usage->awaited != opens) {
        usage->awaited = opens;
        queue_schedule(
            bringup->setup->queue,
            (Event){.time = opens, .priority = PRIORITY_REPAIR, .handler = dispatch_on_chance, .owner = bringup});
    }
    return opens == now && usage->busy < usage->count;
}

TimeNs staffing_take(Bringup *bringup, uint32_t resource, double work_s) {
    if (resource == NO_INDEX)
        return clock_after(bringup_now(bringup), work_s);
    Usage *usage = bring_up_to_date(bringup, resource);
    usage->busy++;
    usage->most_busy = larger(usage->most_busy, usage->busy);
    usage->paid_s += usage->stand_by_s;
    usage->stand_by_s = 0;
    return calendar_after_work(shift_of(bringup, resource), bringup_now(bringup), work_s);
}

void staffing_release(Bringup *bringup, uint32_t resource) {
    if (resource == NO_INDEX)
        return;
    Usage *usage = bring_up_to_date(bringup, resource);
    usage->busy--;
    usage->leaves = clock_after(bringup_now(bringup), bringup->plan->stand_by_s);
}

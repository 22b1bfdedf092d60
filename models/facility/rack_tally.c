#include "models/facility/rack_tally.h"

#include "models/facility/facility_state.h"

#include <string.h>

typedef struct {
    double integral, low, high;
} Gathered;

typedef struct {
    double seconds;
    Gathered power_w, gpu_c;
} Tally;

static const Tally empty_tally = {.power_w = {.low = INFINITY, .high = -INFINITY},
                                  .gpu_c = {.low = INFINITY, .high = -INFINITY}};

/* How many of a rack's GPUs are in one cohort. */
typedef struct {
    uint32_t cohort, gpus;
} CohortShare;

typedef LIST(CohortShare) CohortShares;

/* Racks that read the same. A group without racks is free for reuse, and its class may be gone. */
typedef struct {
    const LoopClass *class;
    CohortShares shares; /* in the order of the cohorts */
    uint32_t racks;
    bool has_news; /* whether its tally holds anything */
    Tally tally;   /* what its racks have not taken over yet */
} RackGroup;

struct RackTally {
    const Facility *facility;
    LIST(RackGroup) groups;
    uint32_t *group_of;   /* for each rack */
    Tally *tallies;       /* for each rack */
    uint64_t regroupings; /* the facility's count, when the groups were last brought up to date */
    CohortShares shares;  /* scratch space */
};

static void merge_gathered(Gathered *into, Gathered more) {
    into->integral += more.integral;
    into->low = more.low < into->low ? more.low : into->low;
    into->high = more.high > into->high ? more.high : into->high;
}

static void merge(Tally *into, const Tally *more) {
    into->seconds += more->seconds;
    merge_gathered(&into->power_w, more->power_w);
    merge_gathered(&into->gpu_c, more->gpu_c);
}

/* Gives the group's tally to each of its racks. */
static void hand_out(RackTally *tally, uint32_t index) {
    RackGroup *group = &tally->groups.items[index];
    for (uint32_t rack = 0, left = group->has_news ? group->racks : 0; left; rack++)
        if (tally->group_of[rack] == index) {
            merge(&tally->tallies[rack], &group->tally);
            left--;
        }
    group->tally = empty_tally;
    group->has_news = false;
}

static void count_shares(const Facility *facility, uint32_t rack, CohortShares *shares) {
    const Slot *slots = rack_slots(facility, rack);
    shares->count = 0;
    for (uint32_t gpu = 0, gpus = zone_rack_gpus(facility->racks[rack].zone); gpu < gpus; gpu++) {
        const uint32_t cohort = slots[gpu].cohort;
        size_t at = 0;
        while (at < shares->count && shares->items[at].cohort < cohort)
            at++;
        if (at == shares->count || shares->items[at].cohort != cohort) {
            LIST_PUSH(*shares, (CohortShare){0});
            memmove(shares->items + at + 1, shares->items + at, (shares->count - 1 - at) * sizeof *shares->items);
            shares->items[at] = (CohortShare){.cohort = cohort};
        }
        shares->items[at].gpus++;
    }
}

static bool group_matches(const RackGroup *group, const LoopClass *class, const CohortShares *shares) {
    return group->racks && group->class == class && group->shares.count == shares->count &&
           memcmp(group->shares.items, shares->items, shares->count * sizeof *shares->items) == 0;
}

/* Makes the group if there is none. */
static uint32_t find_group(RackTally *tally, const LoopClass *class, const CohortShares *shares) {
    size_t vacant = tally->groups.count;
    for (size_t index = tally->groups.count; index-- > 0;) {
        if (group_matches(&tally->groups.items[index], class, shares))
            return (uint32_t)index;
        vacant = tally->groups.items[index].racks ? vacant : index;
    }
    if (vacant == tally->groups.count)
        LIST_PUSH(tally->groups, (RackGroup){0});
    RackGroup *group = &tally->groups.items[vacant];
    group->class = class;
    group->shares.count = 0;
    LIST_EACH (share, *shares)
        LIST_PUSH(group->shares, *share);
    return (uint32_t)vacant;
}

static void regroup(RackTally *tally, uint32_t rack) {
    const Facility *facility = tally->facility;
    const LoopClass *class = facility->loops[facility->racks[rack].loop].class;
    count_shares(facility, rack, &tally->shares);
    if (tally->group_of[rack] != NO_INDEX) {
        RackGroup *former = &tally->groups.items[tally->group_of[rack]];
        if (group_matches(former, class, &tally->shares))
            return;
        merge(&tally->tallies[rack], &former->tally);
        former->racks--;
        tally->group_of[rack] = NO_INDEX;
    }
    const uint32_t index = find_group(tally, class, &tally->shares);
    hand_out(tally, index);
    tally->groups.items[index].racks++;
    tally->group_of[rack] = index;
}

RackTally *rack_tally_create(const Facility *facility) {
    const uint32_t racks = facility->design->cluster->racks;
    RackTally *tally = NEW(RackTally, 1);
    *tally = (RackTally){.facility = facility,
                         .group_of = NEW(uint32_t, racks),
                         .tallies = NEW(Tally, racks),
                         .regroupings = facility->regroupings};
    for (uint32_t rack = 0; rack < racks; rack++) {
        tally->group_of[rack] = NO_INDEX;
        tally->tallies[rack] = empty_tally;
        regroup(tally, rack);
    }
    return tally;
}

void rack_tally_destroy(RackTally *tally) {
    LIST_EACH (group, tally->groups)
        free(group->shares.items);
    free(tally->groups.items);
    free(tally->group_of);
    free(tally->tallies);
    free(tally->shares.items);
    free(tally);
}

static void follow_loops(RackTally *tally) {
    const Facility *facility = tally->facility;
    if (tally->regroupings == facility->regroupings)
        return;
    for (const Loop *loop = facility->loops; loop < facility->loops + facility->design->loops; loop++)
        for (uint32_t i = 0; loop->regrouped > tally->regroupings && i < loop->class->racks; i++)
            regroup(tally, loop->first_rack + i);
    tally->regroupings = facility->regroupings;
}

static void note_group(RackGroup *group, double seconds) {
    double power_w = 0, gpu_c = -INFINITY;
    LIST_EACH (share, group->shares) {
        const Cohort *cohort = &group->class->cohorts.items[share->cohort];
        power_w += share->gpus * cohort->slot_w;
        gpu_c = cohort->junction_c > gpu_c ? cohort->junction_c : gpu_c;
    }
    if (seconds > 0)
        merge_gathered(&group->tally.power_w,
                       (Gathered){.integral = power_w * seconds, .low = power_w, .high = power_w});
    merge_gathered(&group->tally.gpu_c, (Gathered){.integral = gpu_c * seconds, .low = gpu_c, .high = gpu_c});
    group->tally.seconds += seconds;
    group->has_news = true;
}

void rack_tally_note(RackTally *tally, double seconds) {
    follow_loops(tally);
    LIST_EACH (group, tally->groups)
        if (group->racks)
            note_group(group, seconds);
}

static BinValues values_of(Gathered gathered, double seconds) {
    return (BinValues){.mean = gathered.integral / seconds, .low = gathered.low, .high = gathered.high};
}

RackValues rack_tally_take(RackTally *tally, uint32_t rack) {
    hand_out(tally, tally->group_of[rack]);
    const Tally taken = tally->tallies[rack];
    tally->tallies[rack] = empty_tally;
    return (RackValues){.power_w = values_of(taken.power_w, taken.seconds),
                        .gpu_c = values_of(taken.gpu_c, taken.seconds)};
}

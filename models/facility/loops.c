/* Classes of loops and cohorts of GPUs.
 *
 * A loop that changes leaves its class, and a GPU that changes leaves its cohort, each with its temperatures. They join
 * others once they carry the same load and have come close, at the mean that keeps the heat. */
#include "models/facility/facility_state.h"
#include "sim/base/hash.h"

#define CLOSE_K 0.1

/* Loops are alike if their GPUs that are off differ by less than one in this many. */
enum { OFF_GRAINS = 64 };

static LoopClass *add_class(Facility *facility, LoopClass class) {
    LoopClass *copy = memory_copy(&class, 1, sizeof class);
    LIST_PUSH(facility->heat.classes, copy);
    return copy;
}

static uint32_t loop_gpus(const LoopClass *class) {
    return class->racks * zone_rack_gpus(class->zone);
}

/* At its set point, and without GPUs so far. */
static Loop *add_loop(Facility *facility, const Zone *zone, uint32_t index) {
    const Plant *plant = &facility->heat.plants[zone->hall];
    const double cold_c = zone->liquid ? plant_supply_c(plant) : plant->design->spec->air_supply_c;
    LoopClass *class = add_class(facility, (LoopClass){.zone = zone,
                                                       .loops = 1,
                                                       .racks = zone_loop_racks(zone, index),
                                                       .cdus = zone_loop_cdus(zone, index),
                                                       .supply_c = cold_c,
                                                       .return_c = cold_c,
                                                       .loose = true});
    Loop *loop = &facility->loops[zone->first_loop + index];
    *loop = (Loop){
        .class = class, .first_rack = zone_site_rack(zone) + zone_loop_first_rack(zone, index), .ready_share = 1};
    return loop;
}

void loops_create(Facility *facility) {
    LIST_EACH (zone, facility->design->zones)
        for (uint32_t index = 0; index < zone->loops; index++) {
            const Loop *loop = add_loop(facility, zone, index);
            LoopClass *class = loop->class;
            LIST_PUSH(
                class->cohorts,
                (Cohort){.key = {.holder = NO_INDEX, .unique = 0, .limit = FULL_LEVEL, .state = GPU_ON, .plate = 1},
                         .count = loop_gpus(class),
                         .throttle = FULL_LEVEL,
                         .junction_c = class->supply_c});
            for (uint32_t rack = loop->first_rack; rack < loop->first_rack + class->racks; rack++)
                facility->racks[rack].loop = zone->first_loop + index;
        }
}

static void destroy_class(LoopClass *class) {
    free(class->cohorts.items);
    free(class);
}

void loops_destroy(Facility *facility) {
    LIST_EACH (class, facility->heat.classes)
        destroy_class(*class);
    free(facility->heat.classes.items);
}

/* Gives the loop a class of its own, with its cohorts in the same places. */
static LoopClass *single_out(Facility *facility, Loop *loop) {
    LoopClass *old = loop->class;
    if (old->loops > 1) {
        LoopClass *own = loop->class = add_class(facility, *old);
        const Slot *slots = rack_slots(facility, loop->first_rack);
        own->loops = 1;
        own->cohorts.items = memory_copy(old->cohorts.items, old->cohorts.count, sizeof(Cohort));
        own->cohorts.capacity = own->cohorts.count;
        LIST_EACH (cohort, own->cohorts)
            cohort->count = 0;
        for (uint32_t first = 0, end = 0, gpus = loop_gpus(own); first < gpus; first = end) {
            const uint32_t cohort = slots[first].cohort;
            while (end < gpus && slots[end].cohort == cohort) /* neighbours are mostly alike */
                end++;
            own->cohorts.items[cohort].count += end - first;
            old->cohorts.items[cohort].count -= end - first;
        }
        old->loops--;
    }
    loop->regrouped = ++facility->regroupings;
    loop->class->loose = true;
    loop->class->signature = 0;
    return loop->class;
}

static bool same_hydraulics(const Hydraulics *a, const Hydraulics *b) {
    return a->flow_share == b->flow_share && a->flow_w_k == b->flow_w_k && a->exchanger_w_k == b->exchanger_w_k &&
           a->stuck == b->stuck;
}

void loops_set_hydraulics(Facility *facility, Loop *loop, Hydraulics hydraulics, bool impaired) {
    if (same_hydraulics(&hydraulics, &loop->class->hydraulics) && impaired == loop->class->impaired)
        return;
    LoopClass *class = single_out(facility, loop);
    class->hydraulics = hydraulics;
    class->impaired = impaired;
    LIST_EACH (cohort, class->cohorts)
        cohort->plate_w_k = 0; /* to be priced again */
}

static bool same_key(const CohortKey *a, const CohortKey *b) {
    return a->unique == b->unique && a->holder == b->holder && a->role == b->role && a->limit == b->limit &&
           a->state == b->state && a->plate == b->plate;
}

static bool are_close(const Cohort *a, const Cohort *b) {
    return a->throttle == b->throttle && fabs(a->junction_c - b->junction_c) <= CLOSE_K;
}

/* Into a cohort that is like it, or else into an empty place. Returns where it went. */
static uint32_t join(LoopClass *class, Cohort newcomer) {
    size_t vacant = class->cohorts.count;
    for (size_t at = class->cohorts.count; at-- > 0;) {
        Cohort *cohort = &class->cohorts.items[at];
        vacant = cohort->count ? vacant : at;
        if (cohort->count && same_key(&cohort->key, &newcomer.key) && are_close(cohort, &newcomer)) {
            cohort->count += newcomer.count;
            cohort->junction_c += (newcomer.junction_c - cohort->junction_c) * newcomer.count / cohort->count;
            return (uint32_t)at;
        }
    }
    if (vacant == class->cohorts.count)
        LIST_PUSH(class->cohorts, newcomer);
    class->cohorts.items[vacant] = newcomer;
    return (uint32_t)vacant;
}

void loops_move(Facility *facility, uint32_t index, Slot *slot, CohortKey key) {
    Loop *loop = &facility->loops[index];
    if (same_key(&loop->class->cohorts.items[slot->cohort].key, &key))
        return;
    LoopClass *class = single_out(facility, loop);
    Cohort *old = &class->cohorts.items[slot->cohort];
    old->count--;
    slot->cohort = join(class, (Cohort){.key = key,
                                        .count = 1,
                                        .throttle = key.holder == old->key.holder ? old->throttle : FULL_LEVEL,
                                        .junction_c = old->junction_c});
    facility->budget_changed = true;
}

/* Moves every GPU of the class `from`, whose cohorts are given apart from it, into cohorts of `to`. */
static void transfer(Facility *facility, const LoopClass *from, const Cohort *cohorts, size_t count, LoopClass *to) {
    uint32_t *places = NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        places[i] = cohorts[i].count ? join(to, cohorts[i]) : 0;
    for (Loop *loop = facility->loops + from->zone->first_loop;
         loop < facility->loops + from->zone->first_loop + from->zone->loops; loop++) {
        if (loop->class != from)
            continue;
        Slot *slots = rack_slots(facility, loop->first_rack);
        for (uint32_t gpu = 0, gpus = loop_gpus(from); gpu < gpus; gpu++)
            slots[gpu].cohort = places[slots[gpu].cohort];
        loop->class = to;
        loop->regrouped = ++facility->regroupings;
    }
    free(places);
}

/* Whether two cohorts, one of each, do the same and are close; or with `close` false, are not. */
static bool have_twins(const LoopClass *a, const LoopClass *b, bool close) {
    LIST_EACH (first, a->cohorts)
        LIST_EACH (second, b->cohorts)
            if (first != second && first->count && second->count && same_key(&first->key, &second->key) &&
                are_close(first, second) == close)
                return true;
    return false;
}

static uint64_t sign(const LoopClass *class) {
    uint64_t signature = 0, off = 0;
    LIST_EACH (cohort, class->cohorts) {
        const CohortKey *key = &cohort->key;
        off += key->state != GPU_ON ? cohort->count : 0;
        if (cohort->count && (key->holder != NO_INDEX || key->plate < 1))
            signature += hash_mix(
                hash_mix((uint64_t)key->holder << 32 | key->role << 16 | key->limit, (uint64_t)(key->plate * 0x1p52)),
                cohort->count / class->loops);
    }
    const uint32_t gpus = loop_gpus(class);
    REQUIRE(class->loops && gpus);
    return hash_mix(signature, off * OFF_GRAINS / class->loops / gpus) | 1;
}

static void tidy(Facility *facility, LoopClass *class) {
    if (have_twins(class, class, true)) {
        Cohort *cohorts = class->cohorts.items;
        const size_t count = class->cohorts.count;
        class->cohorts.items = NULL;
        class->cohorts.count = class->cohorts.capacity = 0;
        transfer(facility, class, cohorts, count, class);
        free(cohorts);
    }
    if (!have_twins(class, class, false))
        class->signature = sign(class);
}

static bool are_alike(const LoopClass *a, const LoopClass *b) {
    return a != b && a->signature == b->signature && a->zone == b->zone && a->racks == b->racks &&
           a->impaired == b->impaired && same_hydraulics(&a->hydraulics, &b->hydraulics);
}

static void absorb(Facility *facility, LoopClass *class, const LoopClass *other) {
    class->loops += other->loops;
    class->supply_c += (other->supply_c - class->supply_c) * other->loops / class->loops;
    class->return_c += (other->return_c - class->return_c) * other->loops / class->loops;
    class->host_heat_w += other->host_heat_w;
    transfer(facility, other, other->cohorts.items, other->cohorts.count, class);
}

/* True if it has gone into another. It stays loose while there is one like it. */
static bool find_company(Facility *facility, LoopClass *class) {
    class->loose = false;
    LIST_EACH (entry, facility->heat.classes) {
        LoopClass *other = *entry;
        if (!are_alike(class, other))
            continue;
        class->loose = true;
        if (fabs(class->supply_c - other->supply_c) > CLOSE_K || fabs(class->return_c - other->return_c) > CLOSE_K ||
            have_twins(class, other, false))
            continue;
        if (other->loops >= class->loops) {
            absorb(facility, other, class);
            return true;
        }
        other->loose = true;
    }
    return false;
}

bool loops_merge(Facility *facility) {
    Heat *heat = &facility->heat;
    const uint64_t regroupings = facility->regroupings;
    for (size_t at = heat->classes.count; !heat->exact && at-- > 0;) {
        LoopClass *class = heat->classes.items[at];
        if (class->loose && !class->signature)
            tidy(facility, class);
        if (class->loose && class->signature && find_company(facility, class)) {
            heat->classes.items[at] = heat->classes.items[--heat->classes.count];
            destroy_class(class);
        }
    }
    return facility->regroupings != regroupings;
}

/* Its racks bring their GPUs, and the heat of their coolant. Racks that had no CDU yet come at the set point. */
static void take_over_racks(Facility *facility, Loop *loop, const Loop *old_loops) {
    LoopClass *class = loop->class;
    const double cold_c = class->supply_c;
    class->supply_c = class->return_c = 0;
    for (uint32_t rack = loop->first_rack; rack < loop->first_rack + class->racks; rack++) {
        const LoopClass *old = old_loops[facility->racks[rack].loop].class;
        const bool is_new = !facility->started || !old->cdus;
        class->supply_c += (is_new ? cold_c : old->supply_c) / class->racks;
        class->return_c += (is_new ? cold_c : old->return_c) / class->racks;
        Slot *slots = rack_slots(facility, rack);
        for (Slot *slot = slots; slot < slots + zone_rack_gpus(class->zone); slot++) {
            const Cohort *own = &old->cohorts.items[slot->cohort];
            slot->cohort = join(class, (Cohort){.key = own->key,
                                                .count = 1,
                                                .throttle = own->throttle,
                                                .junction_c = is_new ? cold_c : own->junction_c});
            loop->held += slot->holder != NO_INDEX;
        }
        facility->racks[rack].loop = (uint32_t)(loop - facility->loops);
    }
    loop->regrouped = ++facility->regroupings;
}

void loops_lay_out_again(Facility *facility) {
    const Heat old = facility->heat;
    Loop *old_loops = facility->loops;
    for (const Loop *loop = old_loops; loop < old_loops + facility->design->loops; loop++)
        queue_cancel(facility->queue, loop->failover);
    facility->loops = NEW(Loop, facility->design->loops);
    facility->heat.classes.items = NULL;
    facility->heat.classes.count = facility->heat.classes.capacity = 0;
    LIST_EACH (zone, facility->design->zones)
        for (uint32_t index = 0; index < zone->loops; index++)
            take_over_racks(facility, add_loop(facility, zone, index), old_loops);
    LIST_EACH (class, old.classes)
        destroy_class(*class);
    free(old.classes.items);
    free(old_loops);
}

#include "analysis/plan/cutting.h"

#include "sim/base/integers.h"

typedef struct {
    Document *document;
    const World *world;
    Expansion expansion; /* the world's, with phases of its own that have the counts so far */
} Draft;

static Obstacle obstacle_with(const Draft *draft, size_t phase, int64_t more) {
    return fitting_obstacle(draft->document, draft->world, &draft->expansion, phase, more);
}

/* The fewest of the `most` newest racks that must go; -1 if they would not be enough. */
static int64_t least_cut(const Draft *draft, size_t phase, int64_t most, Obstacle *obstacle) {
    int64_t fails = 0;
    int64_t fits = most + 1;
    *obstacle = obstacle_with(draft, phase, 0);
    if (obstacle->kind == LIMITS)
        return 0;
    while (fits - fails > 1) {
        const int64_t middle = (fails + fits) / 2;
        const Obstacle met = obstacle_with(draft, phase, -middle);
        *(met.kind == LIMITS ? &fits : &fails) = middle;
        *obstacle = met.kind == LIMITS ? *obstacle : met;
    }
    return fits > most ? -1 : fits;
}

/* The latest phase before `phase` that added to its pool in the other hall that stops it; NULL if there is none. */
static Growth *phase_in_the_way(const Draft *draft, size_t phase, Obstacle obstacle) {
    Growth *phases = draft->expansion.phases.items;
    if (obstacle.kind == LIMITS || !limit_infos[obstacle.kind].feels_other_halls)
        return NULL;
    for (Growth *earlier = phases + phase; --earlier > phases;)
        if (earlier->add_racks && earlier->pool == phases[phase].pool && earlier->hall != phases[phase].hall &&
            earlier->hall_name && text_equal(earlier->hall_name, obstacle.where))
            return earlier;
    return NULL;
}

/* Gives up racks of an earlier phase if that saves more of this one's. Returns the cut that is then left to make. */
static int64_t make_way(const Draft *draft, size_t phase, int64_t cut, Obstacle *obstacle) {
    const uint32_t own = draft->expansion.phases.items[phase].add_racks;
    Growth *earlier = cut <= own ? phase_in_the_way(draft, phase, *obstacle) : NULL;
    if (!earlier)
        return cut;
    const uint32_t planned = earlier->add_racks;
    uint32_t best = 0;
    Obstacle met = *obstacle;
    for (uint32_t given = 1; given < best + cut && phase_in_the_way(draft, phase, met) == earlier; given++) {
        earlier->add_racks = planned - given;
        const int64_t left = least_cut(draft, phase, own, &met);
        if (left >= 0 && given + left < best + cut) {
            best = given;
            cut = left;
            *obstacle = left ? met : *obstacle;
        }
    }
    earlier->add_racks = planned - best;
    return cut;
}

/* The racks that stand, before `phase`, where it retires from. */
static uint32_t racks_to_retire_from(Document *document, const Expansion *expansion, size_t phase) {
    const Growth *growth = &expansion->phases.items[phase];
    uint32_t *racks = NEW(uint32_t, expansion->pools * expansion->halls);
    uint32_t count = 0;
    cJSON_Delete(expansion_sections(document, expansion, phase - 1, 0, racks));
    for (size_t hall = 0; hall < expansion->halls; hall++)
        if (growth->retire_hall == NO_INDEX || growth->retire_hall == hall)
            count += racks[growth->retire_pool * expansion->halls + hall];
    free(racks);
    return count;
}

/* Racks that were never added need not retire, so the phase leaves as many as planned if it can. */
static void spare_retirement(const Draft *draft, size_t phase) {
    Growth *growth = &draft->expansion.phases.items[phase];
    if (!growth->retire_racks)
        return;
    const uint32_t planned = racks_to_retire_from(draft->document, &draft->world->expansion, phase);
    const uint32_t left = racks_to_retire_from(draft->document, &draft->expansion, phase);
    growth->retire_racks -= smaller(growth->retire_racks, planned - smaller(planned, left));
}

/* The newest go first. No phase up to `phase` is left retiring more than there are. */
static void take_out(const Draft *draft, size_t phase, int64_t cut) {
    Growth *phases = draft->expansion.phases.items;
    for (Growth *growth = phases + phase; cut > 0; growth--) {
        const uint32_t taken = smaller((uint32_t)cut, growth->add_racks);
        growth->add_racks -= taken;
        cut -= taken;
    }
    for (size_t each = 1; each <= phase; each++)
        if (phases[each].retire_racks)
            phases[each].retire_racks =
                smaller(phases[each].retire_racks, racks_to_retire_from(draft->document, &draft->expansion, each));
}

/* Cutting racks that have retired by then gains nothing, so it goes on until the phase fits. False if it never does. */
static bool cut_phase(const Draft *draft, size_t phase, Cutting *cutting) {
    for (;;) {
        int64_t added = 0;
        Obstacle obstacle;
        for (size_t each = 0; each <= phase; each++)
            added += draft->expansion.phases.items[each].add_racks;
        const int64_t cut = least_cut(draft, phase, added, &obstacle);
        if (cut <= 0)
            return cut == 0;
        take_out(draft, phase, make_way(draft, phase, cut, &obstacle));
        cutting->obstacle = obstacle;
        cutting->last_short = phase;
    }
}

static double racks_of(const Bill *bill) {
    double racks = 0;
    LIST_EACH (pool, bill->pools)
        racks += pool->racks;
    return racks;
}

/* `fittings` need only their bills. False if a retirement leaves the site with no racks. */
static bool record(const Draft *draft, const Fitting *fittings, Cutting *cutting) {
    const size_t count = draft->expansion.phases.count;
    bool good = true;
    for (size_t phase = 0; phase < count; phase++) {
        const Growth *growth = &draft->expansion.phases.items[phase];
        cutting->phases[phase] = (CutPhase){.add_racks = growth->add_racks,
                                            .retire_racks = growth->retire_racks,
                                            .racks = racks_of(&fittings[phase].bill)};
        good = good && (!growth->retire_racks || cutting->phases[phase].racks > 0);
    }
    cutting->capital = bill_capital(&fittings[count - 1].bill);
    cutting->latest = orders_latest(draft->world, fittings);
    return good;
}

static bool price_and_record(const Draft *draft, Cutting *cutting) {
    const size_t count = draft->expansion.phases.count;
    const Bill nothing = bill_empty();
    Fitting *fittings = NEW(Fitting, count);
    for (size_t phase = 0; phase < count; phase++)
        fittings[phase].bill = fitting_bill(draft->document, draft->world, &draft->expansion, phase, 0,
                                            phase ? &fittings[phase - 1].bill : &nothing);
    const bool good = record(draft, fittings, cutting);
    for (size_t phase = 0; phase < count; phase++)
        bill_destroy(&fittings[phase].bill);
    free(fittings);
    return good;
}

/* Of the first phase that is short, built at once with only the racks that fit. */
static double capital_of_what_fits(Document *document, const World *world, const Fitting *fittings) {
    const Bill nothing = bill_empty();
    size_t phase = 0;
    while (limits_worst(&fittings[phase].limits) == LIMITS)
        phase++;
    Bill bill = fitting_bill(document, world, &world->expansion, phase,
                             (int64_t)(fittings[phase].racks_that_fit - fittings[phase].racks), &nothing);
    const double capital = bill_capital(&bill);
    bill_destroy(&bill);
    return capital;
}

Cutting cutting_find(Document *document, const World *world, const Fitting *fittings) {
    const size_t count = world->expansion.phases.count;
    Draft draft = {.document = document, .world = world, .expansion = world->expansion};
    draft.expansion.phases.items = memory_copy(world->expansion.phases.items, count, sizeof(Growth));
    Cutting cutting = {.phases = NEW(CutPhase, count), .obstacle.kind = LIMITS};
    bool good = true, is_cut = false;
    for (size_t phase = 0; good && phase < count; phase++) {
        if (is_cut)
            spare_retirement(&draft, phase);
        is_cut = is_cut || limits_worst(&fittings[phase].limits) != LIMITS;
        good = !is_cut || cut_phase(&draft, phase, &cutting);
    }
    if (!good || !(is_cut ? price_and_record(&draft, &cutting) : record(&draft, fittings, &cutting))) {
        free(cutting.phases);
        cutting = (Cutting){.capital = capital_of_what_fits(document, world, fittings), .obstacle.kind = LIMITS};
    }
    free(draft.expansion.phases.items);
    return cutting;
}

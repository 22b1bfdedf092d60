#include "analysis/plan/cutting.h"

#include "sim/integers.h"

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
    int64_t fails = 0, fits = most + 1;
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
    if (obstacle.kind < LIMIT_HALL_POWER || obstacle.kind > LIMIT_HEAT_REJECTION)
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

static bool cut_phase(const Draft *draft, size_t phase, Obstacle *last) {
    Growth *phases = draft->expansion.phases.items;
    int64_t added = 0;
    Obstacle obstacle;
    for (size_t each = 0; each <= phase; each++)
        added += phases[each].add_racks;
    int64_t cut = least_cut(draft, phase, added, &obstacle);
    if (cut <= 0)
        return cut == 0;
    cut = make_way(draft, phase, cut, &obstacle);
    *last = obstacle;
    for (Growth *growth = phases + phase; cut > 0; growth--) {
        const uint32_t taken = smaller((uint32_t)cut, growth->add_racks);
        growth->add_racks -= taken;
        cut -= taken;
    }
    return true;
}

static double capital_of(const Draft *draft) {
    Bill bill = bill_empty();
    for (size_t phase = 0; phase < draft->expansion.phases.count; phase++) {
        const Bill next = fitting_bill(draft->document, draft->world, &draft->expansion, phase, 0, &bill);
        bill_destroy(&bill);
        bill = next;
    }
    const double capital = bill_capital(&bill);
    bill_destroy(&bill);
    return capital;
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
    const Growth *planned = world->expansion.phases.items;
    const size_t count = world->expansion.phases.count;
    Draft draft = {document, world, world->expansion};
    Growth *phases = draft.expansion.phases.items = memory_copy(planned, count, sizeof(Growth));
    Cutting cutting = {.obstacle.kind = LIMITS};
    bool good = true;
    for (size_t phase = 0; good && phase < count; phase++)
        if (limits_worst(&fittings[phase].limits) != LIMITS)
            good = cut_phase(&draft, phase, &cutting.obstacle);
    cutting.add_racks = good ? NEW(uint32_t, count) : NULL;
    cutting.racks_cut = good ? 0 : NAN;
    for (size_t phase = 0; good && phase < count; phase++) {
        cutting.add_racks[phase] = phases[phase].add_racks;
        cutting.racks_cut += planned[phase].add_racks - phases[phase].add_racks;
    }
    cutting.capital = !good                   ? capital_of_what_fits(document, world, fittings)
                      : cutting.racks_cut > 0 ? capital_of(&draft)
                                              : bill_capital(&fittings[count - 1].bill);
    free(phases);
    return cutting;
}

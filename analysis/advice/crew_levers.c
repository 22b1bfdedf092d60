/* The levers of people and parts: crews, shifts, equipment and stock, for repairs and for a bring-up. */
#include "analysis/advice/levers.h"

/* Half as many again, and twice as many; at least one more each time. */
static double more_of(double count, int step) {
    return fmax(count + step, ceil(count * (1 + step / 2.0)));
}

enum { STEPS = 2 };

static void propose_stock(Levers *levers) {
    const RepairSpec *repair = &levers->base->world->operations->repair;
    for (size_t class = 0; class < WORK_CLASSES; class ++) {
        if (repair->work[class].stock == NO_INDEX)
            continue;
        const char *name = repair->work_sections[class]->string;
        const double used = json_number(json_find(levers->base->summary, "repairs.parts"), name);
        const double doubled = more_of(repair->work[class].stock, STEPS);
        const double stocks[] = {doubled, fmax(2 * doubled, ceil(used))};
        for (size_t i = 0; used > 0 && i < COUNT_OF(stocks); i++) {
            const Label what = label_format("Stock %s for %s repairs", label_plural(stocks[i], "part").text, name);
            levers_add(levers, (Lever){.kind = "spares",
                                       .subject = name,
                                       .what = what.text,
                                       .needs = class == WORK_TRAY ? "" : "the parts, which rackcast plan prices"});
            levers_set(levers, "operations.work.%s.stock=%.0f", name, stocks[i]);
        }
    }
}

static void propose_repair_crews(Levers *levers) {
    const World *world = levers->base->world;
    const RepairSpec *repair = &world->operations->repair;
    for (int step = 1; repair->crews && step <= STEPS; step++) {
        const double crews = more_of(repair->crews, step);
        const Label what = label_format("Have %s", label_plural(crews, "repair crew").text);
        levers_add(levers, (Lever){.kind = "crews", .subject = "repairs", .what = what.text});
        levers_set(levers, "operations.crews=%.0f", crews);
    }
    if (calendar_open_s(&repair->shift, world->duration) < world->scenario.duration_s) {
        levers_add(levers, (Lever){.kind = "crews",
                                   .subject = "repair shift",
                                   .what = "Repair round the clock",
                                   .needs = repair->crews ? "" : "the crews' pay"});
        levers_set(levers, "operations.shift=null");
    }
}

/* An expansion with no "bringup" implies one, whose keys would be lost as soon as any other is set. */
static void keep_implied_bringup(Levers *levers) {
    if (document_was_given(levers->base->document, levers->base->world->scenario.bringup))
        return;
    levers_set(levers, "bringup.racks=added");
    levers_set(levers, "bringup.defects=false");
}

static void set_count(Levers *levers, const char *kind, const char *name, double count) {
    const Scenario *scenario = &levers->base->world->scenario;
    const bool has_own_shift = cJSON_IsObject(json_get(json_get(scenario->bringup, kind), name));
    const cJSON *phases = scenario->expansion, *phase;
    levers_set(levers, "bringup.%s.%s%s=%.0f", kind, name, has_own_shift ? ".count" : "", count);
    cJSON_ArrayForEach (phase, phases)
        if (document_was_given(levers->base->document, json_get(json_get(phase, kind), name)))
            levers_set(levers, "expansion.%s.%s.%s=%.0f", phase->string, kind, name, count);
    keep_implied_bringup(levers);
}

/* `kind` is "crews" or "equipment". Only those that held up the last rack are tried. */
static void propose_resources(Levers *levers, const char *kind, double notable_s) {
    const cJSON *results = json_get(json_get(levers->base->summary, "bringup"), kind), *result;
    cJSON_ArrayForEach (result, results) {
        const char *name = result->string;
        const double count = json_number(result, "count");
        for (int step = 1; count > 0 && json_number(result, "critical_s") > notable_s && step <= STEPS; step++) {
            const double more = more_of(count, step);
            const Label what = text_equal(kind, "crews")
                                   ? label_format("Bring up with %.0f %s crews, not %.0f", more, name, count)
                                   : label_format("Bring up with %.0f of %s, not %.0f", more, name, count);
            levers_add(levers, (Lever){.kind = "crews", .subject = name, .what = what.text});
            set_count(levers, kind, name, more);
        }
    }
}

static void propose_bringup(Levers *levers) {
    const cJSON *critical = json_find(levers->base->summary, "bringup.critical_s"), *part;
    const cJSON *spares = json_get(levers->base->world->scenario.bringup, "spares");
    double notable_s = 0;
    cJSON_ArrayForEach (part, critical)
        notable_s += text_equal(part->string, "before_phase") ? 0 : NOTABLE_SHARE * part->valuedouble;
    propose_resources(levers, "crews", notable_s);
    propose_resources(levers, "equipment", notable_s);
    if (json_number(critical, "off_shift") > notable_s) {
        levers_add(levers, (Lever){.kind = "crews", .subject = "bring-up shift", .what = "Bring up round the clock"});
        levers_set(levers, "bringup.shift=null");
    }
    cJSON_ArrayForEach (part, spares) {
        if (!cJSON_IsNumber(part) || !(json_number(critical, "parts") > notable_s))
            continue;
        const double used = json_number(json_find(levers->base->summary, "bringup.spares"), part->string);
        const double stock = fmax(more_of(part->valuedouble, 1), ceil(used + 2 * sqrt(used)));
        const Label what = label_format("Begin the bring-up with %.0f spare %s", stock, part->string);
        levers_add(levers, (Lever){.kind = "spares", .subject = part->string, .what = what.text});
        levers_set(levers, "bringup.spares.%s=%.0f", part->string, stock);
    }
}

void crew_levers_propose(Levers *levers) {
    const cJSON *summary = levers->base->summary;
    if (json_number(summary, "repairs.crew_wait_s") > 0)
        propose_repair_crews(levers);
    if (json_number(summary, "repairs.stock_wait_s") > 0)
        propose_stock(levers);
    if (levers->base->world->bringup)
        propose_bringup(levers);
}

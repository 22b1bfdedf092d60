#include "analysis/plan/orders.h"

#include "sim/input/dates.h"

#define DAY_S 86400.0

const Metric readiness_metrics[] = {
    {.key = "earliest_s",
     MEASURE(Readiness, earliest_s, UNIT_TIME),
     .help = "The soonest that it can begin, with its orders and those of earlier phases placed at the start; 0 for "
             "the site as first built. With \"start\", \"earliest_date\" beside it is that day"},
    {.key = "late_s",
     MEASURE(Readiness, late_s, UNIT_TIME),
     .help = "How far that is after its date. Beside it, \"on_time\" says whether this is 0"},
    {0},
};

Readiness orders_readiness(const World *world, const Fitting *fittings, size_t phase) {
    Readiness readiness = {0};
    for (size_t each = 1; each <= phase; each++)
        for (Item item = 0; item < ITEMS; item++) {
            const double lead_time_s = costs_lead_time_s(&world->costs, item);
            if (fittings[each].bill.added[item] > 0 && lead_time_s > readiness.earliest_s)
                readiness = (Readiness){.earliest_s = lead_time_s,
                                        .slowest = item,
                                        .amount = fittings[each].bill.added[item],
                                        .ordered_for = each};
        }
    readiness.phase = phase;
    readiness.late_s = fmax(0, readiness.earliest_s - world->expansion.phases.items[phase].at_s);
    return readiness;
}

Readiness orders_latest(const World *world, const Fitting *fittings) {
    Readiness latest = {0};
    for (size_t phase = 1; phase < world->expansion.phases.count; phase++) {
        const Readiness readiness = orders_readiness(world, fittings, phase);
        latest = readiness.late_s > latest.late_s ? readiness : latest;
    }
    return latest;
}

Label orders_describe_slowest(const World *world, Readiness readiness) {
    const Item item = readiness.slowest;
    const ItemInfo *info = &item_infos[item];
    /* A machine with no lead time of its own has that of its plant. */
    const Item quoted = isnan(world->costs.quotes[item].lead_time_s) ? info->plant : item;
    return label_format("phase %s orders %s %s%s%s, and costs.%s.lead_time is %s",
                        text_tidy(world->expansion.phases.items[readiness.ordered_for].name).text,
                        label_count(readiness.amount).text,
                        text_equal(info->unit, "each") ? "" : label_format("%s of ", info->unit).text,
                        costs_params[item].key, info->plant_share > 0 && info->plant == item ? " plant" : "",
                        costs_params[quoted].key, units_format(readiness.earliest_s, UNIT_TIME).text);
}

Label orders_earliest_date(const World *world, Readiness readiness) {
    return dates_format(world->scenario.start_time + (time_t)(DAY_S * ceil(readiness.earliest_s / DAY_S)));
}

void orders_write(const World *world, Readiness readiness, cJSON *phase) {
    cJSON_AddBoolToObject(phase, "on_time", readiness.late_s == 0);
    if (world->scenario.start)
        cJSON_AddStringToObject(phase, "earliest_date", orders_earliest_date(world, readiness).text);
    metric_write(readiness_metrics, &readiness, phase);
}

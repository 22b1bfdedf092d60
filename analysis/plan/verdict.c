#include "analysis/plan/verdict.h"

#include <ctype.h>

typedef struct {
    double short_phases, racks_within_limits, hottest_c;
    Label first_short, verdict, caution;
} PlanResult;

const Metric verdict_metrics[] = {
    {"short_phases", MEASURE(PlanResult, short_phases, UNIT_NONE),
     .help = "How many phases do not fit. Beside it, \"fits\" says whether they all do"},
    {"first_short", STATEMENT(PlanResult, first_short),
     .help = "The first phase that does not fit; empty if they all do"},
    {"racks_within_limits", MEASURE(PlanResult, racks_within_limits, UNIT_NONE),
     .help = "Racks of the site at the end, with each phase cut back to its add_racks_that_fit; null if no cut "
             "would do"},
    {"verdict", STATEMENT(PlanResult, verdict),
     .help = "Whether the plan fits, what would, and what stops it, in words"},
    {"hottest_c", MEASURE(PlanResult, hottest_c, UNIT_TEMPERATURE),
     .help = "The air outside in the hottest hour, in which limits are judged"},
    {"caution", STATEMENT(PlanResult, caution),
     .help = "Says so if a limit was found in the default weather, which has no summer; otherwise empty"},
    {0},
};

/* "hall power in b". */
static Label name_obstacle(const World *world, Obstacle obstacle) {
    const bool placed = obstacle.where && *obstacle.where && world->expansion.halls + world->expansion.pools > 2;
    Label name =
        label_format("%s%s%s", limit_infos[obstacle.kind].label, placed ? " in " : "", placed ? obstacle.where : "");
    name.text[0] = (char)tolower(name.text[0]);
    return name;
}

static Label describe_room(const World *world, const Fitting *last) {
    const Label site = label_format("The plan fits: %s with %s.", label_plural(last->racks, "rack").text,
                                    label_plural(last->gpus, "GPU").text);
    if (last->first_limit == LIMITS)
        return label_format("%s Nothing that the scenario gives limits it.", site.text);
    const Label limit = name_obstacle(world, (Obstacle){last->first_limit, last->lifted.where});
    const double room = last->racks_that_fit - last->racks;
    return room > 0 ? label_format("%s There is room for %s more, and then the limit is %s.", site.text,
                                   label_count(room).text, limit.text)
                    : label_format("%s There is no room for another: the limit is %s.", site.text, limit.text);
}

static Label describe_cut(const World *world, const Fitting *last, const Cutting *cutting) {
    Label changes = {{0}};
    for (size_t phase = 1; phase < world->expansion.phases.count; phase++) {
        const Growth *growth = &world->expansion.phases.items[phase];
        if (cutting->add_racks[phase] < growth->add_racks)
            label_list(&changes, label_format("%s in phase %s", label_count(cutting->add_racks[phase]).text,
                                              text_tidy(growth->name).text)
                                     .text);
    }
    return label_format("The plan does not fit. The site can have %s of its %s, and then the limit is %s. Cut "
                        "add_racks to %s.",
                        label_count(last->racks - cutting->racks_cut).text, label_plural(last->racks, "rack").text,
                        name_obstacle(world, cutting->obstacle).text, changes.text);
}

/* For a phase whose limits the site as first built already exceeds. */
static Label describe_shortage(const World *world, const char *name, const Fitting *fitting) {
    return label_format("The plan does not fit. Phase %s can have %s of its %s, and then the limit is %s.",
                        text_tidy(name).text, label_count(fitting->racks_that_fit).text,
                        label_plural(fitting->racks, "rack").text,
                        name_obstacle(world, (Obstacle){fitting->first_limit, fitting->lifted.where}).text);
}

/* The chillers draw more, and the dry coolers take less, as the air warms. */
static bool feels_the_weather(const Limits *limits) {
    return limits->all[LIMIT_SITE_POWER].given || limits->all[LIMIT_HALL_POWER].given ||
           limits->all[LIMIT_HEAT_REJECTION].given;
}

void verdict_write(const World *world, const Fitting *fittings, const Cutting *cutting, cJSON *section) {
    const Fitting *last = &fittings[world->expansion.phases.count - 1], *first_short = NULL;
    PlanResult result = {.racks_within_limits = last->racks - cutting->racks_cut};
    for (size_t phase = world->expansion.phases.count; phase-- > 0;)
        if (limits_worst(&fittings[phase].limits) != LIMITS) {
            result.short_phases++;
            result.first_short = label_format("%s", world->expansion.phases.items[phase].name);
            first_short = &fittings[phase];
        }
    result.verdict = !first_short         ? describe_room(world, last)
                     : cutting->add_racks ? describe_cut(world, last, cutting)
                                          : describe_shortage(world, result.first_short.text, first_short);
    result.hottest_c = weather_hottest_c(&world->design->weather);
    if (!json_find(world->expansion.first, "cooling.weather") && feels_the_weather(&last->limits))
        result.caution = label_format(
            "That is with an assumed %s outside all year. Fewer racks fit in a summer: set cooling.weather.",
            units_format(result.hottest_c, UNIT_TEMPERATURE).text);
    cJSON_AddBoolToObject(section, "fits", !first_short);
    metric_write(verdict_metrics, &result, section);
}

/* Targets that take a line of text. What they are read against is built once, and kept. */
#include "analysis/evaluation/spread.h"
#include "analysis/optimise/space.h"
#include "analysis/study/checks.h"
#include "models/cluster/names.h"
#include "sim/input/moment.h"
#include "teaching/drill/drill.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz_units(FuzzInput input) {
    Error error;
    double value, again;
    for (Unit unit = UNIT_NONE; unit <= UNIT_RATE; unit++) {
        if (!units_parse(input.text, unit, &value, &error))
            continue;
        REQUIRE(isfinite(value));
        if (fabs(value) > 1e-100 && fabs(value) < 1e100)
            REQUIRE(units_parse(units_format(value, unit).text, unit, &again, &error) &&
                    fabs(again / value - 1) < 0.01);
    }
    for (DateOrder order = DATES_UNKNOWN; order <= DATES_MONTH_FIRST; order++)
        if (moment_parse(input.text, order, &(time_t){1800000000}, &value, &error))
            REQUIRE(fabs(value) <= LONGEST_TIME_S);
    REQUIRE(dates_heading_unit_s(input.text) >= 0);
}

/* The name of a part that was found must find that part. */
void fuzz_names(FuzzInput input) {
    static Trial site;
    if (!site.world)
        site = trial_create(FUZZ_SITE, (WorldOptions){0}, "%s", "");
    const Cluster *cluster = site.world->cluster;
    PartList parts = {0}, again = {0};
    Error error;
    if (names_expand(cluster, input.text, &parts, &error) && parts.count) {
        const Part last = parts.items[parts.count - 1];
        REQUIRE(names_expand(cluster, cluster_part_name(cluster, last).text, &again, &error) && again.count == 1);
        REQUIRE(again.items->pool == last.pool && again.items->kind == last.kind && again.items->index == last.index);
    }
    free(parts.items);
    free(again.items);
}

void fuzz_checks(FuzzInput input) {
    static Trial trial;
    if (!trial.world) {
        trial = trial_create("{" FUZZ_RACKS ", " FUZZ_JOB "}", (WorldOptions){0}, "%s", "");
        Samples samples = samples_create(trial_run(&trial), 1);
        samples_record(&samples, 0, trial.summary);
        spread_write(&samples, trial.summary);
        samples_destroy(&samples);
    }
    Document *document = document_create();
    cJSON *list = memory_checked(cJSON_CreateStringArray(&input.text, 1));
    Checks *checks = checks_create(document, list, trial.summary);
    REQUIRE(!checks == (document_error(document) != NULL));
    if (checks)
        checks_apply(checks, trial.summary);
    cJSON_DeleteItemFromObjectCaseSensitive(trial.summary, "checks");
    checks_destroy(checks);
    cJSON_Delete(list);
    document_destroy(document);
}

/* The text of a --vary, as `sweep` and `optimise` take it. */
void fuzz_axis(FuzzInput input) {
    for (AxisGrain grain = AXIS_WHOLE; grain <= AXIS_REAL; grain++) {
        Arena arena = {0};
        Axis axis = {0};
        Error error;
        if (axis_parse(&arena, input.text, grain, &axis, &error)) {
            REQUIRE(axis.values.count > 0 && axis.values.count <= MOST_VARIANTS);
            Space space = space_create(&axis, 1);
            REQUIRE(space_place(space.keys, 0.5) < space.keys->count);
            space_destroy(&space);
        }
        free(axis.values.items);
        arena_clear(&arena);
    }
}

void fuzz_console(FuzzInput input) {
    Arena arena = {0};
    Error error;
    Drill *drill = drill_create(trial_unquote(&arena, FUZZ_DRILL), &error);
    REQUIRE(drill);
    for (char *rest = arena_format(&arena, "%s", input.text); rest;) {
        const char *line = strsep(&rest, "\n");
        free(console_complete(drill->console, line, &arena).items);
        const char *output = drill_type(drill, line).output;
        REQUIRE(!drill->console->refused || text_starts_with(output, "error: "));
    }
    drill_destroy(drill);
    arena_clear(&arena);
}

#include "tests/support/site.h"

SiteRun site_run(const char *scenario, bool exact, const char *overrides, ...) {
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, overrides);
    SiteRun run = {.trial = trial_create(scenario, (WorldOptions){.exact = exact}, "%s",
                                         arena_vformat(&arena, overrides, arguments))};
    va_end(arguments);
    arena_clear(&arena);
    if (run.trial.world)
        run.trial.world->probes = probes_create(run.trial.world);
    run.summary = trial_run(&run.trial);
    REQUIRE(run.trial.world);
    run.recorder = probes_finish(run.trial.world->probes);
    return run;
}

void site_run_destroy(SiteRun *run) {
    probes_destroy(run->trial.world->probes);
    trial_destroy(&run->trial);
}

double site_series(const SiteRun *run, const char *key, size_t column, double time_s) {
    const Series *series = run->recorder->series.items;
    while (!text_equal(series->info->key, key))
        series++;
    return series->means[(size_t)(clock_after(0, time_s) / run->recorder->resolution) * series->columns + column];
}

double site_found_s(const SiteRun *run, const char *event) {
    const cJSON *findings = json_get(run->summary, "findings"), *finding;
    cJSON_ArrayForEach (finding, findings)
        if (text_equal(json_text(finding, "event"), event))
            return json_number(finding, "first_s");
    return NAN;
}

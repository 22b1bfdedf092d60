/* Laws that hold for every scenario, tried on many that are drawn by chance. They need no reference.
 *
 * A failure names its seed and prints its scenario. RACKCAST_LAW_SEEDS=2000 tries more than the usual few. */
#include "models/world/summary.h"
#include "tests/support/chance_scenario.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ROUNDING 1e-6

enum { USUAL_SEEDS = 40, ENDLESS_AFTER_S = 600 };

typedef struct {
    Arena arena;
    Chance chance;
    uint64_t seed;
    const char *scenario;
} Sample;

/* A run that never ends is killed by the alarm, which fails the suite. */
static void try_law(void (*law)(Sample *sample)) {
    const char *asked = getenv("RACKCAST_LAW_SEEDS");
    for (uint64_t seed = 0; seed < (asked ? strtoull(asked, NULL, 10) : USUAL_SEEDS); seed++) {
        Sample sample = {.seed = seed};
        const unsigned failures = CU_get_number_of_failure_records();
        sample.chance = chance_create(&sample.arena, seed);
        alarm(ENDLESS_AFTER_S);
        law(&sample);
        alarm(0);
        if (CU_get_number_of_failure_records() > failures)
            fprintf(stderr, "seed %lu: %s\n", seed, trial_unquote(&sample.arena, sample.scenario));
        arena_clear(&sample.arena);
    }
}

#define LAW(name)                           \
    static void law_##name(Sample *sample); \
    TEST(name) {                            \
        try_law(law_##name);                \
    }                                       \
    static void law_##name(Sample *sample)

#define HOLDS(condition, format, ...) EXPECT_THAT(condition, "seed %lu: " format, sample->seed, __VA_ARGS__)

static bool is_share(const char *path) {
    static const char *const endings[] = {"goodput",   ".mfu",      "utilisation", "within_target",
                                          "cache.use", "shortfall", "yielded",     "trays_down_mean"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

static bool says_no_number(const char *text) {
    for (const char *at = text; *at; at++)
        if ((at == text || strchr(" -(", at[-1])) && (!strncmp(at, "nan", 3) || !strncmp(at, "inf", 3)) &&
            strchr(" %,.)", at[3]))
            return true;
    return false;
}

/* Heat that is stored may be negative, as the loops cool. */
static void expect_possible(const Sample *sample, const cJSON *node, const char *path) {
    if (cJSON_IsString(node))
        HOLDS(!says_no_number(node->valuestring), "%s says %s", path, node->valuestring);
    if (cJSON_IsNumber(node) && !strstr(path, "stored"))
        HOLDS(!(node->valuedouble < -ROUNDING) && !(is_share(path) && node->valuedouble > 1 + ROUNDING), "%s is %g",
              path, node->valuedouble);
    for (const cJSON *child = node->child; child; child = child->next)
        expect_possible(sample, child, label_format("%s.%s", path, child->string ? child->string : "item").text);
}

static double sum_of(const cJSON *section) {
    double sum = 0;
    for (const cJSON *member = section->child; member; member = member->next)
        sum += member->valuedouble;
    return sum;
}

static bool agree(double a, double b) {
    return fabs(a - b) <= 1e-5 * fmax(fabs(a), fabs(b)) + 1e-3;
}

LAW(a_run_ends_and_its_figures_are_possible_and_add_up) {
    sample->scenario = chance_scenario(&sample->chance);
    Trial trial = trial_create(sample->scenario, (WorldOptions){0}, "%s", "");
    const cJSON *summary = trial_run(&trial), *jobs = json_get(summary, "jobs"), *job;
    const double site_j = json_number(summary, "power.energy_j") + json_number(summary, "power.generator_j") +
                          json_number(summary, "power.battery_j");
    double jobs_j = 0;
    expect_possible(sample, summary, "");
    cJSON_ArrayForEach (job, jobs) {
        HOLDS(agree(json_number(job, "credited_s") + sum_of(json_get(job, "lost_s")), json_number(job, "elapsed_s")),
              "the time of %s does not add up", job->string);
        jobs_j += json_get(job, "energy_j") ? json_number(job, "energy_j") : 0;
    }
    HOLDS(jobs_j <= site_j * (1 + ROUNDING), "jobs use %g J of %g", jobs_j, site_j);
    if (!json_get(summary, "bringup"))
        HOLDS(agree(sum_of(json_find(summary, "cluster.gpu_s")),
                    json_number(summary, "cluster.gpus") * sample->chance.duration_s),
              "%s", "the GPU time does not add up");
    else if (!isnan(json_number(summary, "bringup.ready_s")))
        HOLDS(agree(sum_of(json_find(summary, "bringup.critical_s")), json_number(summary, "bringup.ready_s")), "%s",
              "the critical path does not add up");
    trial_destroy(&trial);
}

/* Everything that happened before some time, an entry to a line. */
typedef struct {
    Arena *arena;
    TimeNs until;
    LIST(const char *) lines;
} History;

static void remember(void *sink, const JournalEntry *entry) {
    History *history = sink;
    if (entry->time < history->until)
        LIST_PUSH(history->lines, arena_format(history->arena, "%ld %s %s: %s", entry->time, entry->event,
                                               entry->subject, entry->detail));
}

static History history_of(Sample *sample, const char *overrides, double until_s, cJSON **summary) {
    History history = {.arena = &sample->arena, .until = clock_after(0, until_s)};
    Trial trial = trial_create(sample->scenario, (WorldOptions){0}, "%s", overrides);
    if (trial.world)
        trial.world->journal = (Journal){.write = remember, .sink = &history};
    trial_run(&trial);
    if (summary)
        *summary = cJSON_Duplicate(trial.summary, true);
    trial_destroy(&trial);
    arena_adopt(&sample->arena, (void *)history.lines.items);
    return history;
}

static void expect_same(const Sample *sample, History a, History b, const char *change) {
    size_t same = 0;
    while (same < a.lines.count && same < b.lines.count && text_equal(a.lines.items[same], b.lines.items[same]))
        same++;
    HOLDS(same == a.lines.count && same == b.lines.count, "[%s] became [%s] with %s",
          same < a.lines.count ? a.lines.items[same] : "", same < b.lines.count ? b.lines.items[same] : "", change);
}

LAW(a_job_that_never_arrives_changes_nothing) {
    const double duration_s = sample->chance.duration_s;
    sample->scenario = chance_scenario(&sample->chance);
    const char *absent = arena_format(&sample->arena, "jobs.absent={'arrival': '999 d', 'priority': 2, %s}",
                                      chance_job(&sample->chance));
    cJSON *without, *with;
    const History alone = history_of(sample, "", duration_s, &without);
    expect_same(sample, alone, history_of(sample, absent, duration_s, &with), absent);
    cJSON_DeleteItemFromObjectCaseSensitive(json_get(with, "jobs"), "absent");
    static const char *const sections[] = {"jobs", "cluster", "power", "cooling", "causes"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        HOLDS(cJSON_Compare(json_get(without, sections[i]), json_get(with, sections[i]), true) ||
                  text_equal(arena_adopt(&sample->arena, json_print(json_get(without, sections[i]), false)),
                             arena_adopt(&sample->arena, json_print(json_get(with, sections[i]), false))),
              "\"%s\" changes with %s", sections[i], absent);
    cJSON_Delete(without);
    cJSON_Delete(with);
}

/* It cuts off a phase that changes the fabric or retires racks. It still reaches one that adds racks, because the
 * facility has the equipment for all the racks of a run. */
LAW(a_shorter_run_is_a_prefix_of_a_longer) {
    const double shorter_s = 0.55 * sample->chance.duration_s;
    sample->scenario = chance_scenario(&sample->chance);
    const char *shorter = arena_format(&sample->arena, "duration=%.0f s", shorter_s);
    expect_same(sample, history_of(sample, "", shorter_s, NULL), history_of(sample, shorter, shorter_s, NULL), shorter);
}

LAW(a_fault_that_has_not_happened_changes_nothing) {
    const double late_s = 0.9 * sample->chance.duration_s;
    sample->scenario = chance_scenario(&sample->chance);
    const char *early = "faults.events=[{'at': '10 min', 'kind': 'down', 'target': 'rack0/tray0'}";
    const char *late =
        arena_format(&sample->arena, "%s, {'at': '%.0f s', 'kind': 'down', 'target': 'rack*'}]", early, late_s);
    expect_same(sample, history_of(sample, label_format("%s]", early).text, late_s, NULL),
                history_of(sample, late, late_s, NULL), late);
}

/* One training job of a fixed size, on most of the site. */
static const char *one_job(Sample *sample, const char *keys) {
    const ChanceSite *site = &sample->chance.site;
    return arena_format(&sample->arena,
                        "{'duration': '%.0f s', 'cluster': {'platform': '%s', 'racks': %u}, %s 'jobs': {'j': {%s}}}",
                        sample->chance.duration_s, site->platform, site->racks, keys,
                        chance_training(&sample->chance, site->racks * site->trays * site->tray_gpus, true));
}

/* The same trays fail in both sites, but a spare rack has faults of its own, and moves the job onto others. So the mean
 * difference must not be below zero by more than three standard errors. */
LAW(a_spare_rack_does_not_hurt_beyond_chance) {
    enum { RUNS = 6 };
    const ChanceSite *site = &sample->chance.site;
    const double mtbf_s = sample->chance.duration_s * site->racks * site->trays * site->tray_gpus / 3;
    sample->scenario = one_job(sample, label_format("'faults': {'random': {'gpu_mtbf': '%.0f s'}},", mtbf_s).text);
    double sum = 0, squares = 0;
    for (int run = 1; run <= RUNS; run++) {
        const double gain =
            trial_value(sample->scenario, label_format("seed=%d; cluster.racks=%u", run, site->racks + 1).text,
                        "jobs.j.goodput") -
            trial_value(sample->scenario, label_format("seed=%d", run).text, "jobs.j.goodput");
        sum += gain;
        squares += gain * gain;
    }
    const double mean = sum / RUNS, error = sqrt(fmax(0, squares / RUNS - mean * mean) / (RUNS - 1));
    HOLDS(mean >= -3 * error - 0.005, "a spare rack changes goodput by %g +/- %g", mean, error);
}

/* The two differ in where their later checkpoints fall. That may put one more stall into the run, and a job that has
 * shrunk grows only at a checkpoint. */
LAW(a_planned_stop_never_costs_more_than_the_same_loss_unannounced) {
    sample->scenario = one_job(sample, "");
    const char *target = chance_trays(&sample->chance);
    const double at_s = 1 + chance_moment_s(&sample->chance) / 2, for_s = sample->chance.duration_s / 10;
    const char *loss =
        arena_format(&sample->arena, "'at': '%.0f s', 'for': '%.0f s', 'target': '%s'", at_s, for_s, target);
    Trial planned = trial_create(sample->scenario, (WorldOptions){0}, "maintenance.m={%s}", loss);
    const cJSON *job = json_find(trial_run(&planned), "jobs.j");
    const double late_growth_s = json_number(job, "lost_s.shrunk") / for_s * json_number(job, "checkpoint_interval_s"),
                 slack =
                     (json_number(job, "checkpoint_stall_s") + late_growth_s) / sample->chance.duration_s + ROUNDING,
                 unannounced =
                     trial_value(sample->scenario, label_format("faults.events=[{'kind': 'down', %s}]", loss).text,
                                 "jobs.j.goodput");
    HOLDS(json_number(job, "goodput") >= unannounced - slack, "goodput is %g planned and %g unannounced, with %s",
          json_number(job, "goodput"), unannounced, loss);
    trial_destroy(&planned);
}

/* The brief of a run: the site first, and then its chief job, its queue or its bring-up. */
#include "analysis/words/briefing.h"
#include "models/catalog/causes.h"
#include "models/sla/terms.h"
#include "models/world/summary.h"

#include <string.h>

#define NOTABLE_SHARE 0.001
#define NOTABLE_GAIN 0.01

enum { MOST_POOLS = 2, MOST_LOSSES = 3, MOST_FAULTS = 2, FEW_JOBS = 10 };

static void say_site(Brief *brief, const cJSON *summary) {
    const cJSON *pools = json_get(summary, "pools"), *pool;
    const int count = cJSON_GetArraySize(pools);
    if (count > MOST_POOLS)
        brief_add_subject(brief, "%s in %s, in %d pools", counted(summary, "cluster.gpus", "GPU").text,
                          counted(summary, "cluster.racks", "rack").text, count);
    else
        cJSON_ArrayForEach (pool, pools)
            brief_add_subject(brief, "%s%s%s in %s; %s", count > 1 ? key_of(pool) : "", count > 1 ? ": " : "",
                              counted(pool, "gpus", "GPU").text,
                              counted(pool, "racks", label_format("%s rack", json_text(pool, "platform")).text).text,
                              json_text(pool, "fabric"));
    if (json_number(summary, "runs") > 1)
        brief_add_subject(brief, "Figures are means of %s; single events and parts are the first run's.",
                          counted(summary, "runs", "run").text);
}

static bool leads_with_queue(const cJSON *summary) {
    return json_number(summary, "queue.jobs") > (json_get(summary, "demand") ? 0 : FEW_JOBS);
}

/* A site that grows in phases spends most of the run at work, so its bring-ups are not the whole answer. */
static bool is_mostly_bringup(const cJSON *summary) {
    return json_number(summary, "bringup.racks") > 0 && !json_get(summary, "expansion");
}

/* The one that held the most GPU time; NULL if none speaks for the site. */
static const cJSON *chief_job(const cJSON *summary) {
    const cJSON *jobs = json_get(summary, "jobs"), *job, *chief = NULL;
    double most = -1;
    cJSON_ArrayForEach (job, jobs) {
        const double held = fmax(0, json_number(job, "gpus") * fmax(1, json_number(job, "credited_s")));
        chief = held > most ? job : chief;
        most = fmax(most, held);
    }
    return leads_with_queue(summary) ? NULL : chief;
}

/* The path of the figure by which a job is judged. */
static Label pace_of(const cJSON *job) {
    const char *key = json_get(job, "within_target")         ? "within_target"
                      : json_number(job, "tokens_per_s") > 0 ? "tokens_per_s"
                      : json_get(job, "step_time_s")         ? "step_time_s"
                                                             : "goodput";
    return label_format("jobs.%s.%s", key_of(job), key);
}

static Label describe_job(const cJSON *job) {
    const double within = json_number(job, "within_target");
    const Label pace = figure(job, "tokens_per_s", UNIT_NONE);
    if (json_number(job, "goodput") == 0 || isnan(json_number(job, "goodput")))
        return label_format("%s gets no work done", key_of(job));
    if (!isnan(within))
        return label_format("%s serves %s tokens a second, with %s of its requests within target", key_of(job),
                            pace.text, percent_met(within).text);
    if (json_number(job, "tokens_per_s") > 0)
        return label_format("%s delivers %s tokens a second", key_of(job), pace.text);
    if (json_number(job, "step_time_s") > 0)
        return label_format("%s takes %s a step", key_of(job), figure(job, "step_time_s", UNIT_TIME).text);
    return label_format("%s does %s of its work", key_of(job), percent(json_number(job, "goodput")).text);
}

static Label describe_work(const cJSON *summary) {
    const cJSON *job = chief_job(summary);
    const double wait_s = json_number(summary, "queue.wait_s.p90");
    if (job)
        return label_format(", and %s", describe_job(job).text);
    if (isnan(wait_s))
        return label_format(", and no job starts");
    return label_format(", and nine jobs in ten start %s%s", wait_s > 0 ? "within " : "at once",
                        wait_s > 0 ? units_format(wait_s, UNIT_TIME).text : "");
}

static void say_verdict(Brief *brief, const cJSON *summary, bool has_work) {
    const cJSON *sla = json_get(summary, "sla") ? json_get(summary, "sla")->child : NULL;
    const Label duration = figure(summary, "duration_s", UNIT_TIME);
    if (has_work)
        brief_say(brief, POINT_VERDICT, "Over %s, useful work fills %s of the installed GPU time%s.", duration.text,
                  percent(json_number(summary, "cluster.goodput")).text, describe_work(summary).text);
    if (sla && json_number(sla, "periods") > 0)
        brief_say(brief, POINT_VERDICT, "The SLA \"%s\" is met in %s of its periods.", key_of(sla),
                  sla_format_level(json_number(sla, "periods_met")).text);
    if (!brief->points[POINT_VERDICT])
        brief_say(brief, POINT_VERDICT, "No jobs run. Over %s the site draws %s, and has %s.", duration.text,
                  figure(summary, "power.mean_w", UNIT_POWER).text, counted(summary, "faults.count", "fault").text);
}

/* The model's own error is an assumed figure, whose range holds nine in ten of the published runs. */
static void say_model_error(Brief *brief, const cJSON *summary, const cJSON *job) {
    const cJSON *assumptions = json_get(summary, "assumptions"), *item, *factor = NULL;
    int count = 0;
    cJSON_ArrayForEach (item, assumptions)
        if (text_ends_with(json_text(item, "key"), "_step_factor") && count++ == 0)
            factor = item;
    const double step_s = json_number(job, "nominal_step_time_s") / json_number(factor, "value");
    const double low_s = step_s * json_number(factor, "range.low"), high_s = step_s * json_number(factor, "range.high");
    if (count == 1 && low_s > 0 && high_s > low_s && json_get(job, "microbatches"))
        brief_say(brief, POINT_RANGE, "A healthy step takes %s to %s, within the model's error.",
                  units_format(low_s, UNIT_TIME).text, units_format(high_s, UNIT_TIME).text);
}

static void say_range(Brief *brief, const cJSON *summary, bool has_work) {
    const cJSON *job = chief_job(summary), *sla = json_get(summary, "sla") ? json_get(summary, "sla")->child : NULL;
    const Label paths[] = {has_work ? label_format("cluster.goodput")
                           : sla    ? label_format("sla.%s.periods_met", key_of(sla))
                                    : label_format("faults.count"),
                           job ? pace_of(job) : label_format("queue.wait_s.p90")};
    if (brief_say_ranges(brief, summary, paths, has_work ? COUNT_OF(paths) : 1))
        return;
    if (cJSON_IsTrue(json_get(summary, "by_chance")))
        brief_say(brief, POINT_RANGE, "This is one draw of chance; --runs 20 gives the spread.");
    if (cJSON_GetArraySize(json_get(summary, "jobs")) == 1)
        say_model_error(brief, summary, job);
    if (!brief->points[POINT_RANGE])
        brief_say(brief, POINT_RANGE, "This is one run; --uncertain gives the range.");
}

static void say_losses(Brief *brief, const cJSON *summary) {
    const cJSON *uses = json_find(summary, "cluster.gpu_s"), *use;
    Ranking losses = {0};
    double installed_s = 0;
    cJSON_ArrayForEach (use, uses) {
        const Metric *metric = summary_metric(label_format("cluster.gpu_s.%s", key_of(use)).text);
        installed_s += use->valuedouble;
        if (metric && !text_equal(key_of(use), "useful"))
            ranking_add(&losses, metric->help, use->valuedouble);
    }
    Label list = {.text = {0}};
    for (size_t at = 0; at < losses.count && at < MOST_LOSSES; at++)
        if (losses.items[at].value >= NOTABLE_SHARE * installed_s)
            list = label_format("%s%s%s %s", list.text, at ? "; " : "",
                                names_in_lower_case(losses.items[at].label.text).text,
                                percent(losses.items[at].value / installed_s).text);
    if (*list.text)
        brief_say(brief, POINT_CAUSE, "Time that is not useful: %s.", list.text);
}

/* A few faults that the scenario scripts are named. Of many, only the costliest kind is. */
static void say_faults(Brief *brief, const cJSON *summary, const cJSON *scenario) {
    const cJSON *events = json_find(scenario, "faults.events"), *causes = json_get(summary, "causes"), *item;
    const double faults = json_number(summary, "faults.count");
    if (faults <= MOST_FAULTS && faults == cJSON_GetArraySize(events)) {
        cJSON_ArrayForEach (item, events)
            if (*json_text(item, "at") && *json_text(item, "target"))
                brief_say(brief, POINT_CAUSE, "Fault at %s, %s: %s.", json_text(item, "at"), json_text(item, "target"),
                          names_words(json_text(item, "kind")).text);
        return;
    }
    Ranking costliest = {0};
    cJSON_ArrayForEach (item, causes)
        if (!text_equal(key_of(item), cause_names[CAUSE_PLANNED])) /* it costs time too, but is no fault */
            ranking_add(&costliest, key_of(item), json_number(item, "lost_gpu_s"));
    if (costliest.count && faults > 0)
        brief_say(brief, POINT_CAUSE, "Of %s, the costliest kind is %s, at %s GPU-hours.",
                  counted(summary, "faults.count", "fault").text, names_words(costliest.items[0].label.text).text,
                  label_count(costliest.items[0].value / 3600).text);
}

/* Who waits for whom in a step: a side of an RL job, or the ranks of a trace. */
static void say_waiting(Brief *brief, const cJSON *job) {
    const char *side = json_text(job, "waiting_side");
    const double late = json_number(job, "late.count");
    if (text_equal(side, "both"))
        brief_say(brief, POINT_CAUSE, "In each step the trainers wait %s, and the generators %s.",
                  figure(job, "trainer.wait_s", UNIT_TIME).text, figure(job, "generator.wait_s", UNIT_TIME).text);
    else if (text_equal(side, "trainers") || text_equal(side, "generators"))
        brief_say(brief, POINT_CAUSE, "The %s wait %s of each step.", side,
                  figure(job, text_equal(side, "trainers") ? "trainer.wait_s" : "generator.wait_s", UNIT_TIME).text);
    if (late > 0 && json_find(job, "late.ranks.0"))
        brief_say(brief, POINT_ACTION, "Look at rank %.0f%s. Had %s kept up, a step would take %s, not %s.",
                  json_number(job, "late.ranks.0.rank"),
                  late > 1 ? label_format(", the latest of %s", label_plural(late, "late rank").text).text
                           : ", which is late",
                  late > 1 ? "they" : "it", figure(job, "late.step_without_s", UNIT_TIME).text,
                  figure(job, "nominal_step_time_s", UNIT_TIME).text);
}

/* A late service's detail may end in a remedy that was rehearsed. Returns that sentence, or the detail's empty end. */
static const char *tried_remedy(const char *detail) {
    const char *flag = strstr(detail, " --set "), *start = detail;
    if (!flag)
        return strchr(detail, '\0');
    for (const char *stop = detail; (stop = strstr(stop, ". ")) && stop < flag; stop++)
        start = stop + strlen(". ");
    return start;
}

static const char *describe_bottleneck(Brief *brief, const cJSON *job) {
    const char *detail = json_text(job, "bottleneck_detail"), *remedy = tried_remedy(detail);
    const int length = (int)(remedy - detail) - (*remedy && remedy > detail);
    return brief_plain(brief, arena_format(&brief->arena, "%.*s", length, detail));
}

static void say_causes(Brief *brief, const cJSON *summary, const cJSON *scenario) {
    const cJSON *job = chief_job(summary);
    const char *bottleneck = json_text(job, "bottleneck");
    if (json_number(summary, "queue.load") > 0 && leads_with_queue(summary))
        brief_say(brief, POINT_CAUSE, "The queue asks for %s of the GPU time that is open to it.",
                  percent(json_number(summary, "queue.load")).text);
    say_losses(brief, summary);
    say_faults(brief, summary, scenario);
    /* The site's accounts count a step as useful, whatever it is spent on. */
    const bool is_lost_time = json_number(json_get(job, "lost_s"), bottleneck) > 0;
    const char *detail = describe_bottleneck(brief, job);
    if (job && !brief->points[POINT_CAUSE])
        brief_say(brief, POINT_CAUSE, "%s", detail);
    else if (text_equal(bottleneck, "latency")) /* its detail is a sentence, where the others name a cause */
        brief_say(brief, POINT_CAUSE, "In %s, %s", key_of(job), detail);
    else if (job && !is_lost_time && !text_equal(bottleneck, "compute"))
        brief_say(brief, POINT_CAUSE, "The bottleneck of %s is %s", key_of(job), names_in_lower_case(detail).text);
    say_waiting(brief, job);
    if (json_number(job, "load") < 1)
        brief_say(brief, POINT_CAUSE, "A service counts as useful while it is up; %s is %s loaded.", key_of(job),
                  percent(json_number(job, "load")).text);
}

/* What acts on each cause of lost time, by its key in `lost_s`. */
typedef struct {
    const char *key, *remedy, *loss;
    const char *trades_with; /* the loss that the remedy adds to; or NULL */
    const char *also_cuts;   /* a further loss that it acts on; or NULL */
} LossRemedy;

static const LossRemedy remedies[] = {
    {.key = "checkpoint",
     .remedy = "saving less often, or in the background",
     .loss = "checkpoint stalls",
     .trades_with = "rework"},
    {.key = "rework", .remedy = "saving more often", .loss = "work rolled back", .trades_with = "checkpoint"},
    {.key = "detect", .remedy = "detecting failures sooner", .loss = "time to detect them"},
    {.key = "restart", .remedy = "a quicker restart", .loss = "time to restart"},
    {.key = "waiting", .remedy = "more spare GPUs", .loss = "shortage of GPUs", .also_cuts = "shrunk"},
    {.key = "shrunk", .remedy = "more spare GPUs", .loss = "shortage of GPUs", .also_cuts = "waiting"},
    {.key = "slow_gpu", .remedy = "evicting slow trays", .loss = "slow GPUs"},
    {.key = "network", .remedy = "quicker repairs of links, or more bandwidth", .loss = "slow or busy links"},
    {.key = "collisions", .remedy = "adaptive routing", .loss = "ECMP collisions"},
    {.key = "recabling", .remedy = "building the fabric ahead", .loss = "recabling"},
    {.key = "thermal", .remedy = "colder water, or a spare CDU", .loss = "thermal throttling"},
    {.key = "power", .remedy = "more power for the racks", .loss = "power caps"},
};

static const LossRemedy quicker_checkpoints = {
    .key = "checkpoint", .remedy = "quicker checkpoints", .loss = "stalls or rollbacks", .also_cuts = "rework"};

/* Halving or doubling the interval halves one loss and doubles the other, so it pays only if the first is over twice
 * the second. An "auto" interval is the best one already. */
static const LossRemedy *choose_remedy(const LossRemedy *row, const cJSON *job, const cJSON *scenario) {
    const cJSON *lost = json_get(job, "lost_s"), *given = json_get(json_get(scenario, "jobs"), key_of(job));
    const bool is_balanced =
        row->trades_with && (text_equal(json_text(given, "checkpoint.interval"), "auto") ||
                             json_number(lost, row->key) <= 2 * json_number(lost, row->trades_with));
    return is_balanced ? &quicker_checkpoints : row;
}

/* The ledger gives the most that a remedy could win: all the time lost to what it acts on, turned into kept work. */
static void say_largest_loss(Brief *brief, const cJSON *job, const cJSON *scenario) {
    const cJSON *lost = json_get(job, "lost_s");
    size_t worst = 0;
    double worst_s = 0;
    for (size_t at = 0; at < COUNT_OF(remedies); at++)
        if (json_number(lost, remedies[at].key) > worst_s) {
            worst = at;
            worst_s = json_number(lost, remedies[at].key);
        }
    if (worst_s == 0)
        return;
    const LossRemedy *row = choose_remedy(&remedies[worst], job, scenario);
    const double at_stake_s =
        json_number(lost, row->key) + (row->also_cuts ? fmax(0, json_number(lost, row->also_cuts)) : 0);
    const double gain = at_stake_s / json_number(job, "credited_s");
    if (json_number(job, "goodput") > 0 && gain >= NOTABLE_GAIN && !(json_number(job, "too_large_by") > 0))
        brief_say(brief, POINT_ACTION,
                  "Try %s: with no %s and all else equal, %s would do at most %s more. " BRIEF_ADVISE, row->remedy,
                  row->loss, key_of(job), percent(gain).text);
}

static void say_outgrown(Brief *brief, const cJSON *summary) {
    const cJSON *jobs = json_get(summary, "jobs"), *job, *first = NULL;
    double count = 0;
    cJSON_ArrayForEach (job, jobs)
        if (json_number(job, "too_large_by") > 0 && count++ == 0)
            first = job;
    if (!first)
        return;
    brief_say(brief, POINT_WARNING, "%s waits for ever: the racks that have not retired are %s too few for it.",
              key_of(first), counted(first, "too_large_by", "GPU").text);
    if (count > 1)
        brief_say(brief, POINT_WARNING, "The same holds for %s.", label_plural(count - 1, "more job").text);
    brief_say(brief, POINT_ACTION, "Make %s smaller, or retire fewer racks.", key_of(first));
}

/* A run tries no change. It has priced the step without each slow part, and counted the periods that meet each level.
 */
static void say_action(Brief *brief, const cJSON *summary, const cJSON *scenario, bool can_improve) {
    const cJSON *job = chief_job(summary), *slowest = json_find(job, "stragglers.parts.0");
    const cJSON *sla = json_get(summary, "sla") ? json_get(summary, "sla")->child : NULL;
    if (json_number(summary, "runs") == 1 && json_number(slowest, "gain") >= NOTABLE_GAIN &&
        json_number(job, "lost_s.slow_gpu") >= NOTABLE_GAIN * json_number(job, "elapsed_s"))
        brief_say(brief, POINT_ACTION, "Replace %s: while it is slow, %s is %s faster without it.",
                  json_text(slowest, "part"), key_of(job), percent(json_number(slowest, "gain")).text);
    if (json_number(sla, "sellable") > 0 && !*json_text(sla, "caution"))
        brief_say(brief, POINT_ACTION, "Promise at most %s, which is missed in no more than %.10g%% of periods.",
                  sla_format_level(json_number(sla, "sellable")).text, 100 * json_number(sla, "risk"));
    if (!(json_number(summary, "bringup.racks") > 0))
        say_largest_loss(brief, job, scenario);
    brief_say(brief, POINT_ACTION, "%s", tried_remedy(json_text(job, "bottleneck_detail")));
    if (can_improve && !brief->points[POINT_ACTION])
        brief_say(brief, POINT_ACTION, "No change was tried; \"rackcast advise\" finds those that pay.");
}

void run_brief(Brief *brief, const cJSON *summary, const cJSON *scenario) {
    const bool has_work = cJSON_GetArraySize(json_get(summary, "jobs")) > 0 || json_get(summary, "demand");
    const bool brings_up = json_number(summary, "bringup.racks") > 0;
    say_site(brief, summary);
    if (brings_up)
        bringup_brief(brief, summary);
    say_verdict(brief, summary, has_work);
    brief_say_checks(brief, json_get(summary, "checks"), "It", json_text(summary, "currency"));
    if (!brings_up)
        say_range(brief, summary, has_work);
    if (has_work && !is_mostly_bringup(summary))
        say_causes(brief, summary, scenario);
    else if (!brings_up)
        say_faults(brief, summary, scenario);
    say_outgrown(brief, summary);
    say_action(brief, summary, scenario, has_work || brings_up);
    brief_say_basis(brief, summary, json_get(summary, "assumptions"));
}

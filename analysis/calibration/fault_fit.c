#include "analysis/calibration/fault_fit.h"

#include "models/world/scenario.h"
#include "sim/base/roots.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

#define RELAPSE_WINDOW_S 86400.0
#define SHORTEST_S 1.0
#define LEAST_SHAPE 0.1
#define GREATEST_SHAPE 50.0

typedef struct {
    uint32_t tray;
    double start_s, end_s;
    double known_end_s; /* if it has no end: until when it is known to last */
    const char *label;
} Spell;

typedef LIST(Spell) Spells;

typedef struct {
    LIST(double) ended, open; /* those that are open are at least this long */
    double longest;
} Lengths;

static int by_tray_and_start(const void *first, const void *second) {
    const Spell *a = first, *b = second;
    return a->tray != b->tray ? (a->tray > b->tray) - (a->tray < b->tray)
                              : (a->start_s > b->start_s) - (a->start_s < b->start_s);
}

static Spells merge_outages(const Replay *replay) {
    const Cluster *cluster = replay->setup.cluster;
    Spells spells = {0};
    LIST_EACH (outage, replay->outages)
        if (replay_is_in_run(replay, outage) && !outage->is_planned)
            LIST_PUSH(spells, (Spell){.tray = cluster->pools.items[outage->tray.pool].parts[PART_TRAY].first_number +
                                              outage->tray.index,
                                      .start_s = outage->start_s,
                                      .end_s = outage->end_s,
                                      .known_end_s = replay_known_end_s(outage),
                                      .label = outage->label});
    if (spells.count)
        qsort(spells.items, spells.count, sizeof(Spell), by_tray_and_start);
    size_t kept = 0;
    LIST_EACH (spell, spells)
        if (kept && spell->tray == spells.items[kept - 1].tray && spell->start_s < spells.items[kept - 1].end_s) {
            spells.items[kept - 1].end_s = fmax(spells.items[kept - 1].end_s, spell->end_s);
            spells.items[kept - 1].known_end_s = spells.items[kept - 1].end_s;
        } else {
            spells.items[kept++] = *spell;
        }
    spells.count = kept;
    return spells;
}

/* The lengths are scaled by the longest, so that no power overflows. */
static double sum_powers(const Lengths *lengths, double shape, bool by_log) {
    double sum = 0;
    LIST_EACH (length, lengths->ended)
        sum += pow(*length / lengths->longest, shape) * (by_log ? log(*length) : 1);
    LIST_EACH (length, lengths->open)
        sum += pow(*length / lengths->longest, shape) * (by_log ? log(*length) : 1);
    return sum;
}

static double likelihood_slope(double shape, void *context) {
    const Lengths *lengths = context;
    double logs = 0;
    LIST_EACH (length, lengths->ended)
        logs += log(*length);
    return sum_powers(lengths, shape, true) / sum_powers(lengths, shape, false) - 1 / shape -
           logs / (double)lengths->ended.count;
}

static void fit_lengths(Lengths *lengths, FaultFit *fit) {
    const size_t ended = lengths->ended.count;
    gsl_sort(lengths->ended.items, 1, ended);
    lengths->longest = lengths->ended.items[ended - 1];
    LIST_EACH (length, lengths->open)
        lengths->longest = fmax(lengths->longest, *length);
    fit->mean_s = gsl_stats_mean(lengths->ended.items, 1, ended);
    fit->median_s = gsl_stats_median_from_sorted_data(lengths->ended.items, 1, ended);
    fit->shape = likelihood_slope(LEAST_SHAPE, lengths) * likelihood_slope(GREATEST_SHAPE, lengths) < 0
                     ? roots_find(likelihood_slope, lengths, LEAST_SHAPE, GREATEST_SHAPE)
                     : NAN;
    fit->scale_s = lengths->longest * pow(sum_powers(lengths, fit->shape, false) / (double)ended, 1 / fit->shape);
}

static void fit_clustering(const Spells *spells, double tray_rate_per_s, FaultFit *fit) {
    double *counts = NEW(double, (size_t)fit->trays), quick = 0;
    LIST_EACH (spell, *spells) {
        const bool again = spell > spells->items && spell[-1].tray == spell->tray;
        fit->trays_struck += !again;
        if (again && spell->start_s - spell[-1].end_s < RELAPSE_WINDOW_S)
            quick++;
        else
            counts[spell->tray] += spell->start_s >= 0;
    }
    const double mean = gsl_stats_mean(counts, 1, (size_t)fit->trays);
    const double excess = fit->trays > 1 ? gsl_stats_variance(counts, 1, (size_t)fit->trays) - mean : 0;
    fit->lemons = excess > 0 ? sqrt(excess) / mean : 0;
    const double by_chance = -expm1(-tray_rate_per_s * (1 + fit->lemons * fit->lemons) * RELAPSE_WINDOW_S);
    fit->relapse = fmin(0.9, fmax(0, (quick / fit->ended - by_chance) / (1 - by_chance)));
    free(counts);
}

/* Lemons and relapses make the trays' counts vary more than their mean. The log then tells only as much as fewer
 * independent outages would, so Poisson's interval is taken for that smaller number. */
static void fit_interval(const Spells *spells, FaultFit *fit) {
    double *counts = NEW(double, (size_t)fit->trays);
    LIST_EACH (spell, *spells)
        counts[spell->tray] += spell->start_s >= 0;
    const double variance = fit->trays > 1 ? gsl_stats_variance(counts, 1, (size_t)fit->trays) : 0;
    const double independent = fit->outages / fmax(1, variance / (fit->outages / fit->trays));
    fit->mtbf_low_s = 2 * independent * fit->mtbf_s / gsl_cdf_chisq_Pinv(0.975, 2 * independent + 2);
    fit->mtbf_high_s = 2 * independent * fit->mtbf_s / gsl_cdf_chisq_Pinv(0.025, 2 * independent);
    free(counts);
}

static void tally(FaultFit *fit, const Spell *spell) {
    size_t at = 0;
    while (at < fit->labels.count && !text_equal(fit->labels.items[at].label, spell->label))
        at++;
    if (at == fit->labels.count)
        LIST_PUSH(fit->labels, (LabelTally){.label = spell->label});
    LabelTally *own = &fit->labels.items[at];
    own->count++;
    own->ended += !isnan(spell->end_s);
    own->down_s += isnan(spell->end_s) ? 0 : spell->end_s - spell->start_s;
    for (const LabelTally moved = *own; own > fit->labels.items && own[-1].down_s < moved.down_s; *own = moved) {
        *own = own[-1];
        own--;
    }
}

FaultFit fault_fit(const Replay *replay) {
    const Cluster *cluster = replay->setup.cluster;
    const double duration_s = replay->setup.duration_s;
    FaultFit fit = {.trays = cluster->trays};
    Spells spells = merge_outages(replay);
    Lengths lengths = {0};
    LIST_EACH (spell, spells) {
        fit.down_share += (fmin(duration_s, spell->known_end_s) - fmax(0, spell->start_s)) / (fit.trays * duration_s);
        if (spell->start_s < 0)
            continue;
        fit.outages++;
        tally(&fit, spell);
        if (!isnan(spell->end_s))
            LIST_PUSH(lengths.ended, fmax(SHORTEST_S, spell->end_s - spell->start_s));
        else if (spell->known_end_s > spell->start_s)
            LIST_PUSH(lengths.open, spell->known_end_s - spell->start_s);
    }
    LIST_EACH (outage, replay->outages)
        fit.planned += outage->is_planned && replay_is_in_run(replay, outage);
    fit.ended = (double)lengths.ended.count;
    if (lengths.ended.count >= FEWEST_OUTAGES) {
        const double up_gpu_s = cluster->gpus * duration_s * (1 - fit.down_share);
        fit.mtbf_s = up_gpu_s / fit.outages;
        fit_interval(&spells, &fit);
        fit_lengths(&lengths, &fit);
        fit_clustering(&spells, cluster->gpus / fit.trays / fit.mtbf_s, &fit);
    }
    free(lengths.ended.items);
    free(lengths.open.items);
    free(spells.items);
    return fit;
}

static void add_hours(cJSON *section, const char *key, double seconds) {
    cJSON_AddStringToObject(section, key, label_format("%.6g h", seconds / 3600).text);
}

cJSON *fault_fit_override(const FaultFit *fit) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", SCENARIO_FORMAT);
    cJSON_AddNullToObject(json_section(root, "faults"), "replay");
    cJSON *random = json_section(json_get(root, "faults"), "random"), *operations = json_section(root, "operations");
    add_hours(random, "host_mtbf", fit->mtbf_s);
    cJSON_AddNumberToObject(random, "lemons", round(100 * fit->lemons) / 100);
    cJSON_AddNumberToObject(random, "relapse", round(1000 * fit->relapse) / 1000);
    cJSON_AddNumberToObject(operations, "retest_catches", 0); /* the log has only the relapses that got past it */
    if (isnan(fit->shape)) {
        add_hours(operations, "repair", fit->mean_s);
        return root;
    }
    cJSON *repair = json_section(operations, "repair");
    cJSON_AddStringToObject(repair, "distribution", "weibull");
    cJSON_AddNumberToObject(repair, "shape", round(1000 * fit->shape) / 1000);
    add_hours(repair, "scale", fit->scale_s);
    return root;
}

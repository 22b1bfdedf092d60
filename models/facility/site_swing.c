#include "models/facility/facility_result.h"
#include "models/facility/facility_state.h"

#include <gsl/gsl_statistics.h>

#define NEARLY_WIDEST 0.95
#define SAME_RANGE 1e-3

enum { MOST_POINTS = 2048 };

static void find_strongest_line(const Waveform *waveform, const UtilityLimits *limits, SwingSize *size) {
    double *spectrum_w = swing_spectrum_w(waveform, WAVE_SMOOTHED);
    for (uint32_t line = 1; line < waveform->bins / 2 && line <= limits->highest_hz * waveform->period_s; line++)
        if (line >= limits->lowest_hz * waveform->period_s * (1 - 1e-9) && spectrum_w[line] > size->oscillation_w) {
            size->oscillation_w = spectrum_w[line];
            size->oscillation_hz = line / waveform->period_s;
        }
    free(spectrum_w);
}

static SwingSize measure(const Waveform *waveform, const UtilityLimits *limits) {
    double raw_lowest_w, raw_highest_w, lowest_w, highest_w;
    gsl_stats_minmax(&raw_lowest_w, &raw_highest_w, waveform->watts[WAVE_RAW], 1, waveform->bins);
    gsl_stats_minmax(&lowest_w, &highest_w, waveform->watts[WAVE_SMOOTHED], 1, waveform->bins);
    SwingSize size = {.range_w = highest_w - lowest_w,
                      .raw_range_w = raw_highest_w - raw_lowest_w,
                      .shaved_w = waveform->peak_w - highest_w};
    if (size.range_w > 0) {
        const double mean_w = gsl_stats_mean(waveform->watts[WAVE_SMOOTHED], 1, waveform->bins);
        size.above_w = highest_w - mean_w;
        for (uint32_t bin = 0; bin < waveform->bins; bin++)
            size.surplus_w += fmax(0, waveform->watts[WAVE_SMOOTHED][bin] - mean_w) / waveform->bins;
        size.ramp_w_s = swing_ramp_w_s(waveform, WAVE_SMOOTHED, limits->ramp_window_s);
        find_strongest_line(waveform, limits, &size);
    }
    return size;
}

bool facility_recall_shape(Facility *facility, uint32_t index, uint32_t state, double *delay_s) {
    JobLoad *job = &facility->jobs.items[index];
    LIST_EACH (shape, job->shapes)
        if (shape->state == state) {
            job->waveform = shape->waveform;
            job->swing = shape->size;
            *delay_s = shape->waveform.delay_s;
            return true;
        }
    return false;
}

void facility_add_shape(Facility *facility, uint32_t index, uint32_t state, const Profile *profile, Part sample) {
    const SitePowerSpec *site = &facility->design->power;
    const Pool *pool = &facility->design->cluster->pools.items[sample.pool];
    const Rack *rack =
        &facility->racks[pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){.index = sample.index})];
    const Zone *zone = rack->zone;
    const PowerLevel level = (PowerLevel)smaller(rack->limit, facility->halls[zone->hall].level);
    const Waveform waveform = swing_create(profile, &zone->gpu, level, &site->smoothing, zone->stored_j);
    LIST_PUSH(facility->jobs.items[index].shapes,
              (Shape){.state = state, .waveform = waveform, .size = measure(&waveform, &site->limits)});
}

bool facility_has_shape(const Facility *facility, uint32_t index) {
    return facility->jobs.items[index].shapes.count > 0;
}

void facility_forget_shapes(Facility *facility, uint32_t index) {
    JobLoad *job = &facility->jobs.items[index];
    LIST_EACH (shape, job->shapes)
        swing_destroy(&shape->waveform);
    job->shapes.count = 0;
    job->waveform = (Waveform){0};
    job->swing = (SwingSize){0};
}

/* The frequency is that of the job with the strongest line. */
static SwingSize add_up(const Facility *facility) {
    SwingSize sum = {0};
    double strongest_w = 0;
    EACH_ACTIVE_JOB (job, facility) {
        const double oscillation_w = job->swing_scale * job->swing.oscillation_w;
        sum.range_w += job->swing_scale * job->swing.range_w;
        sum.raw_range_w += job->swing_scale * job->swing.raw_range_w;
        sum.ramp_w_s += job->swing_scale * job->swing.ramp_w_s;
        sum.shaved_w += job->swing_scale * job->swing.shaved_w - job->staggered_w;
        sum.above_w += job->swing_scale * job->swing.above_w;
        sum.surplus_w += job->swing_scale * job->swing.surplus_w;
        sum.oscillation_w += oscillation_w;
        if (oscillation_w > strongest_w) {
            strongest_w = oscillation_w;
            sum.oscillation_hz = job->swing.oscillation_hz;
        }
    }
    return sum;
}

/* The battery must hold what it gives in a step. */
static double battery_power_w(const Facility *facility) {
    double power_w = grid_smoothing_w(facility);
    EACH_ACTIVE_JOB (job, facility)
        if (job->swing_scale > 0 && power_w > 0)
            power_w = fmin(power_w, 2 * facility->grid.store_j / job->waveform.period_s);
    return power_w;
}

void site_swing_follow(Facility *facility) {
    SiteSwing *swing = &facility->swing;
    SwingSize *size = &swing->present;
    *size = add_up(facility);
    swing->battery_w = battery_power_w(facility);
    swing->kept_share = 1;
    facility->grid.cycling_w = 0;
    if (swing->battery_w == 0 || size->range_w == 0)
        return;
    const double top_w = fmin(size->above_w, swing->battery_w);
    const double bottom_w = fmin(size->range_w - size->above_w, swing->battery_w);
    swing->kept_share = fmax(0, 1 - (top_w + bottom_w) / size->range_w);
    size->range_w *= swing->kept_share;
    size->ramp_w_s *= swing->kept_share;
    size->oscillation_w *= swing->kept_share;
    size->shaved_w += top_w;
    facility->grid.cycling_w =
        (1 - swing->kept_share) * size->surplus_w * (1 / facility->design->power.battery.efficiency - 1);
}

static void count_spell(SiteSwing *swing, double seconds) {
    const double range_w = swing->present.range_w;
    const double least_w = NEARLY_WIDEST * swing->worst.range_w;
    size_t kept = 0;
    LIST_EACH (spell, swing->spells) {
        if (fabs(spell->range_w - range_w) <= SAME_RANGE * range_w) {
            spell->seconds += seconds;
            seconds = 0;
        }
        if (spell->range_w >= least_w)
            swing->spells.items[kept++] = *spell;
    }
    swing->spells.count = kept;
    if (seconds > 0 && range_w > 0 && range_w >= least_w)
        LIST_PUSH(swing->spells, (SwingSpell){.range_w = range_w, .seconds = seconds});
}

static bool exceeds(double value, double limit) {
    return limit > 0 && value > limit;
}

static void forget_widest(SiteSwing *swing) {
    LIST_EACH (part, swing->widest)
        swing_destroy(&part->waveform);
    swing->widest.count = 0;
}

static void remember_widest(Facility *facility) {
    forget_widest(&facility->swing);
    EACH_ACTIVE_JOB (job, facility)
        if (job->swing_scale > 0) {
            SwingPart part = {.scale = job->swing_scale, .waveform = swing_copy(&job->waveform)};
            part.waveform.peak_w -= job->staggered_w / job->swing_scale;
            LIST_PUSH(facility->swing.widest, part);
        }
}

void site_swing_note(Facility *facility, double seconds) {
    const UtilityLimits *limits = &facility->design->power.limits;
    SiteSwing *swing = &facility->swing;
    const SwingSize now = swing->present;
    SwingSize *worst = &swing->worst;
    if (exceeds(now.range_w, limits->swing_w) || exceeds(now.ramp_w_s, limits->ramp_w_s) ||
        exceeds(now.oscillation_w, limits->oscillation_w))
        swing->beyond_s += seconds;
    if (now.range_w > worst->range_w || !swing->widest.count) {
        swing->widest_at_s = clock_seconds(facility->now) - seconds;
        swing->widest_battery_w = swing->battery_w;
        swing->widest_kept_share = swing->kept_share;
        worst->range_w = now.range_w;
        worst->shaved_w = now.shaved_w;
        remember_widest(facility);
    }
    if (now.oscillation_w > worst->oscillation_w) {
        worst->oscillation_w = now.oscillation_w;
        worst->oscillation_hz = now.oscillation_hz;
    }
    worst->raw_range_w = greatest_of(worst->raw_range_w, now.raw_range_w);
    worst->ramp_w_s = greatest_of(worst->ramp_w_s, now.ramp_w_s);
    count_spell(swing, seconds);
}

void site_swing_destroy(SiteSwing *swing) {
    forget_widest(swing);
    free(swing->widest.items);
    free(swing->spells.items);
}

SwingResult site_swing_measure(const Facility *facility) {
    const SwingSize *worst = &facility->swing.worst;
    const double peak_w = facility->totals.peak_w - worst->shaved_w;
    double lasts_s = 0;
    LIST_EACH (spell, facility->swing.spells)
        lasts_s += spell->seconds;
    return (SwingResult){.at_s = worst->range_w > 0 ? facility->swing.widest_at_s : NAN,
                         .lasts_s = lasts_s,
                         .beyond_s = facility->swing.beyond_s,
                         .peak_w = peak_w,
                         .trough_w = peak_w - worst->range_w,
                         .range_w = worst->range_w,
                         .raw_range_w = worst->raw_range_w,
                         .ramp_w_s = worst->ramp_w_s,
                         .oscillation_w = worst->oscillation_w,
                         .oscillation_hz = worst->oscillation_w > 0 ? worst->oscillation_hz : NAN};
}

/* Of the widest swing before the battery, which is hung below the run's peak. */
static double mean_w(const Facility *facility) {
    double sum_w = facility->totals.peak_w;
    LIST_EACH (part, facility->swing.widest) {
        const Waveform *waveform = &part->waveform;
        sum_w -= part->scale * (waveform->peak_w - gsl_stats_mean(waveform->watts[WAVE_SMOOTHED], 1, waveform->bins));
    }
    return sum_w;
}

static SwingPoint point_at(const Facility *facility, double time_s, double width_s) {
    SwingPoint point = {.at = time_s, .watts = {facility->totals.peak_w, facility->totals.peak_w}};
    LIST_EACH (part, facility->swing.widest) {
        const Waveform *waveform = &part->waveform;
        const uint32_t bins = waveform->bins;
        const uint32_t first = (uint32_t)fmod(round(time_s / waveform->period_s * bins), bins);
        const uint32_t count = (uint32_t)fmin(bins, fmax(1, round(width_s / waveform->period_s * bins)));
        for (uint32_t bin = first; bin < first + count; bin++)
            for (Wave wave = 0; wave < WAVES; wave++)
                point.watts[wave] -= part->scale * (waveform->peak_w - waveform->watts[wave][bin & (bins - 1)]) / count;
    }
    return point;
}

static void visit_lines(const Facility *facility, const SwingPart *part,
                        void (*visit)(void *visitor, const SwingPoint *point), void *visitor) {
    const Waveform *waveform = &part->waveform;
    const double highest_hz = facility->design->power.limits.highest_hz;
    double *raw_w = swing_spectrum_w(waveform, WAVE_RAW), *smoothed_w = swing_spectrum_w(waveform, WAVE_SMOOTHED);
    for (uint32_t line = 1; line < waveform->bins / 2 && line <= highest_hz * waveform->period_s; line++)
        visit(visitor, &(SwingPoint){.is_line = true,
                                     .at = line / waveform->period_s,
                                     .watts = {part->scale * raw_w[line],
                                               facility->swing.widest_kept_share * part->scale * smoothed_w[line]}});
    free(raw_w);
    free(smoothed_w);
}

void site_swing_visit(const Facility *facility, void (*visit)(void *visitor, const SwingPoint *point), void *visitor) {
    const Waveform *longest = &(Waveform){0};
    LIST_EACH (part, facility->swing.widest)
        if (part->waveform.period_s > longest->period_s)
            longest = &part->waveform;
    const uint32_t points = smaller(MOST_POINTS, longest->bins);
    const double level_w = mean_w(facility), battery_w = facility->swing.widest_battery_w;
    for (uint32_t i = 0; i < points; i++) {
        SwingPoint point = point_at(facility, longest->period_s * i / points, longest->period_s / points);
        point.watts[WAVE_SMOOTHED] -= fmax(-battery_w, fmin(battery_w, point.watts[WAVE_SMOOTHED] - level_w));
        visit(visitor, &point);
    }
    LIST_EACH (part, facility->swing.widest)
        visit_lines(facility, part, visit, visitor);
}

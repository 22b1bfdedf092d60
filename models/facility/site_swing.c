/* The waveforms of the jobs that run at the same time, added up at the utility meter and hung below the run's peak. */
#include "models/facility/facility_result.h"
#include "models/facility/facility_state.h"

#include <gsl/gsl_statistics.h>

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
        size.ramp_w_s = swing_ramp_w_s(waveform, WAVE_SMOOTHED, limits->ramp_window_s);
        find_strongest_line(waveform, limits, &size);
    }
    return size;
}

void site_swing_set_waveform(Facility *facility, uint32_t index, Waveform waveform) {
    JobLoad *job = &facility->jobs.items[index];
    LIST_EACH (part, facility->swing.widest)
        if (part->job == index && !part->former.bins) {
            part->former = job->waveform;
            job->waveform = (Waveform){0};
        }
    swing_destroy(&job->waveform);
    job->waveform = waveform;
    job->swing = measure(&waveform, &facility->design->power.limits);
}

/* The frequency is that of the job with the strongest line. */
static SwingSize add_up(const Facility *facility) {
    SwingSize sum = {0};
    double strongest_w = 0;
    LIST_EACH (job, facility->jobs) {
        const double oscillation_w = job->swing_scale * job->swing.oscillation_w;
        sum.range_w += job->swing_scale * job->swing.range_w;
        sum.raw_range_w += job->swing_scale * job->swing.raw_range_w;
        sum.ramp_w_s += job->swing_scale * job->swing.ramp_w_s;
        sum.shaved_w += job->swing_scale * job->swing.shaved_w;
        sum.oscillation_w += oscillation_w;
        if (oscillation_w > strongest_w) {
            strongest_w = oscillation_w;
            sum.oscillation_hz = job->swing.oscillation_hz;
        }
    }
    return sum;
}

static void forget_widest(SiteSwing *swing) {
    LIST_EACH (part, swing->widest)
        swing_destroy(&part->former);
    swing->widest.count = 0;
}

static void remember_widest(Facility *facility) {
    forget_widest(&facility->swing);
    for (uint32_t index = 0; index < facility->jobs.count; index++)
        if (facility->jobs.items[index].swing_scale > 0)
            LIST_PUSH(facility->swing.widest,
                      (SwingPart){.job = index, .scale = facility->jobs.items[index].swing_scale});
}

void site_swing_note(Facility *facility) {
    const SwingSize now = add_up(facility);
    SwingSize *worst = &facility->swing.worst;
    if (now.range_w > worst->range_w || !facility->swing.widest.count) {
        worst->range_w = now.range_w;
        worst->shaved_w = now.shaved_w;
        remember_widest(facility);
    }
    if (now.oscillation_w > worst->oscillation_w) {
        worst->oscillation_w = now.oscillation_w;
        worst->oscillation_hz = now.oscillation_hz;
    }
    worst->raw_range_w = fmax(worst->raw_range_w, now.raw_range_w);
    worst->ramp_w_s = fmax(worst->ramp_w_s, now.ramp_w_s);
}

void site_swing_destroy(SiteSwing *swing) {
    forget_widest(swing);
    free(swing->widest.items);
}

SwingResult site_swing_measure(const Facility *facility) {
    const SwingSize *worst = &facility->swing.worst;
    const double peak_w = facility->totals.peak_w - worst->shaved_w;
    return (SwingResult){.peak_w = peak_w,
                         .trough_w = peak_w - worst->range_w,
                         .range_w = worst->range_w,
                         .raw_range_w = worst->raw_range_w,
                         .ramp_w_s = worst->ramp_w_s,
                         .oscillation_w = worst->oscillation_w,
                         .oscillation_hz = worst->oscillation_w > 0 ? worst->oscillation_hz : NAN};
}

static const Waveform *waveform_of(const Facility *facility, const SwingPart *part) {
    return part->former.bins ? &part->former : &facility->jobs.items[part->job].waveform;
}

static SwingPoint point_at(const Facility *facility, double time_s, double width_s) {
    SwingPoint point = {.at = time_s, .watts = {facility->totals.peak_w, facility->totals.peak_w}};
    LIST_EACH (part, facility->swing.widest) {
        const Waveform *waveform = waveform_of(facility, part);
        const uint32_t bins = waveform->bins;
        const uint32_t first = (uint32_t)fmod(round(time_s / waveform->period_s * bins), bins),
                       count = (uint32_t)fmin(bins, fmax(1, round(width_s / waveform->period_s * bins)));
        for (uint32_t bin = first; bin < first + count; bin++)
            for (Wave wave = 0; wave < WAVES; wave++)
                point.watts[wave] -= part->scale * (waveform->peak_w - waveform->watts[wave][bin & (bins - 1)]) / count;
    }
    return point;
}

static void visit_lines(const Facility *facility, const SwingPart *part,
                        void (*visit)(void *visitor, const SwingPoint *point), void *visitor) {
    const Waveform *waveform = waveform_of(facility, part);
    const double highest_hz = facility->design->power.limits.highest_hz;
    double *raw_w = swing_spectrum_w(waveform, WAVE_RAW), *smoothed_w = swing_spectrum_w(waveform, WAVE_SMOOTHED);
    for (uint32_t line = 1; line < waveform->bins / 2 && line <= highest_hz * waveform->period_s; line++)
        visit(visitor, &(SwingPoint){.is_line = true,
                                     .at = line / waveform->period_s,
                                     .watts = {part->scale * raw_w[line], part->scale * smoothed_w[line]}});
    free(raw_w);
    free(smoothed_w);
}

void site_swing_visit(const Facility *facility, void (*visit)(void *visitor, const SwingPoint *point), void *visitor) {
    const Waveform *longest = &(Waveform){0};
    LIST_EACH (part, facility->swing.widest)
        if (waveform_of(facility, part)->period_s > longest->period_s)
            longest = waveform_of(facility, part);
    const uint32_t points = smaller(MOST_POINTS, longest->bins);
    for (uint32_t i = 0; i < points; i++) {
        const SwingPoint point = point_at(facility, longest->period_s * i / points, longest->period_s / points);
        visit(visitor, &point);
    }
    LIST_EACH (part, facility->swing.widest)
        visit_lines(facility, part, visit, visitor);
}

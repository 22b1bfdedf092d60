/* The jobs' waveforms at the utility meter, below the run's peak. */
#include "models/facility/facility_result.h"
#include "models/facility/facility_state.h"

#include <gsl/gsl_statistics.h>

enum { MOST_POINTS = 2048 };

static void find_strongest_line(const JobLoad *job, const UtilityLimits *limits, double *amplitude_w, double *hz) {
    const Waveform *waveform = &job->waveform;
    double *spectrum_w = swing_spectrum_w(waveform, WAVE_SMOOTHED);
    for (uint32_t line = 1; line < waveform->bins / 2 && line <= limits->highest_hz * waveform->period_s; line++)
        if (line >= limits->lowest_hz * waveform->period_s * (1 - 1e-9) &&
            job->waveform_scale * spectrum_w[line] > *amplitude_w) {
            *amplitude_w = job->waveform_scale * spectrum_w[line];
            *hz = line / waveform->period_s;
        }
    free(spectrum_w);
}

SwingResult site_swing_measure(const Facility *facility) {
    const UtilityLimits *limits = &facility->design->power.limits;
    SwingResult result = {.peak_w = facility->totals.peak_w, .oscillation_hz = NAN};
    double strongest_w = 0;
    LIST_EACH (job, facility->jobs) {
        const Waveform *waveform = &job->waveform;
        double lowest_w, highest_w, amplitude_w = 0, hz = NAN;
        if (!waveform->bins)
            continue;
        gsl_stats_minmax(&lowest_w, &highest_w, waveform->watts[WAVE_RAW], 1, waveform->bins);
        result.raw_range_w += job->waveform_scale * (highest_w - lowest_w);
        gsl_stats_minmax(&lowest_w, &highest_w, waveform->watts[WAVE_SMOOTHED], 1, waveform->bins);
        result.range_w += job->waveform_scale * (highest_w - lowest_w);
        result.peak_w -= job->waveform_scale * (waveform->peak_w - highest_w);
        if (highest_w == lowest_w)
            continue;
        result.ramp_w_s += job->waveform_scale * swing_ramp_w_s(waveform, WAVE_SMOOTHED, limits->ramp_window_s);
        find_strongest_line(job, limits, &amplitude_w, &hz);
        result.oscillation_w += amplitude_w;
        result.oscillation_hz = amplitude_w > strongest_w ? hz : result.oscillation_hz;
        strongest_w = fmax(strongest_w, amplitude_w);
    }
    result.peak_w = fmax(result.peak_w, result.range_w); /* the meter may have been off */
    result.trough_w = result.peak_w - result.range_w;
    return result;
}

static SwingPoint point_at(const Facility *facility, double time_s, double width_s) {
    SwingPoint point = {false, time_s, {facility->totals.peak_w, facility->totals.peak_w}};
    LIST_EACH (job, facility->jobs) {
        const Waveform *waveform = &job->waveform;
        const uint32_t bins = waveform->bins;
        const uint32_t first = bins ? (uint32_t)fmod(round(time_s / waveform->period_s * bins), bins) : 0,
                       count = bins ? (uint32_t)fmin(bins, fmax(1, round(width_s / waveform->period_s * bins))) : 0;
        for (uint32_t bin = first; bin < first + count; bin++)
            for (Wave wave = 0; wave < WAVES; wave++)
                point.watts[wave] -=
                    job->waveform_scale * (waveform->peak_w - waveform->watts[wave][bin & (bins - 1)]) / count;
    }
    return point;
}

static void visit_lines(const JobLoad *job, double highest_hz, void (*visit)(void *visitor, const SwingPoint *point),
                        void *visitor) {
    const Waveform *waveform = &job->waveform;
    double *raw_w = swing_spectrum_w(waveform, WAVE_RAW), *smoothed_w = swing_spectrum_w(waveform, WAVE_SMOOTHED);
    for (uint32_t line = 1; line < waveform->bins / 2 && line <= highest_hz * waveform->period_s; line++)
        visit(visitor, &(SwingPoint){true,
                                     line / waveform->period_s,
                                     {job->waveform_scale * raw_w[line], job->waveform_scale * smoothed_w[line]}});
    free(raw_w);
    free(smoothed_w);
}

void site_swing_visit(const Facility *facility, void (*visit)(void *visitor, const SwingPoint *point), void *visitor) {
    const Waveform *longest = &(Waveform){0};
    LIST_EACH (job, facility->jobs)
        longest = job->waveform.period_s > longest->period_s ? &job->waveform : longest;
    const uint32_t points = smaller(MOST_POINTS, longest->bins);
    for (uint32_t i = 0; i < points; i++) {
        const SwingPoint point = point_at(facility, longest->period_s * i / points, longest->period_s / points);
        visit(visitor, &point);
    }
    LIST_EACH (job, facility->jobs)
        if (job->waveform.bins)
            visit_lines(job, facility->design->power.limits.highest_hz, visit, visitor);
}

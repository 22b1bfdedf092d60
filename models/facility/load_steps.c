#include "models/facility/facility_state.h"

#include <string.h>

void load_steps_destroy(LoadSteps *steps) {
    free(steps->points.items);
}

void load_steps_excuse(Facility *facility) {
    facility->steps.excused = true;
    facility->steps.excused_s = clock_seconds(facility->now);
}

static const char *name_change(Doing before, Doing after) {
    if (after == DOING_CHECKPOINT || before == DOING_CHECKPOINT)
        return after == DOING_NOTHING ? "a stop" : "a checkpoint";
    if (after == DOING_WAIT)
        return "a crash or a stall";
    return after == DOING_NOTHING ? "a stop" : "a start";
}

/* What is left of a change within a window, if a store takes on `power_w` of it and then hands it over. */
static double spread_w(double change_w, double power_w, double stored_j, double window_s) {
    const double taken_w = fmin(change_w, power_w);
    return stored_j > 0 ? change_w - taken_w * (1 - fmin(1, window_s * taken_w / (2 * stored_j))) : change_w;
}

static double load_at_w(const LoadPoint *before, const LoadPoint *after, double time_s) {
    return before->load_w +
           (after->load_w - before->load_w) * (time_s - before->time_s) / (after->time_s - before->time_s);
}

static void weigh(const Facility *facility, LoadChange *worst, LoadPoint change, double window_s) {
    if (fabs(change.load_w) <= worst->change_w)
        return;
    const double past_racks_w = spread_w(fabs(change.load_w), INFINITY, change.stored_j, window_s);
    const double left_w = spread_w(past_racks_w, grid_smoothing_w(facility), facility->grid.store_j, window_s);
    if (left_w > worst->change_w)
        *worst = (LoadChange){
            .change_w = left_w, .at_s = change.time_s, .cause = change.cause ? change.cause : "a change of load"};
}

/* The line is straight between its points, so the largest change begins or ends at one of them. This tries the windows
 * that end since the point before the last. */
static void judge(const Facility *facility, LoadChange *worst, double window_s) {
    const LoadPoint *first = facility->steps.points.items;
    const LoadPoint *last = first + facility->steps.points.count - 1;
    LoadPoint change = *last;
    for (const LoadPoint *later = last; later > first && later->time_s >= last[-1].time_s - window_s; later--) {
        const LoadPoint *point = later - 1;
        change.stored_j = fmax(change.stored_j, later->stored_j);
        if (later->cause) {
            change.cause = later->cause;
            change.time_s = later->time_s;
        }
        const double opens_s = last->time_s - window_s;
        const double closes_s = point->time_s + window_s;
        if (later->time_s >= opens_s) {
            change.load_w =
                last->load_w - (point->time_s >= opens_s ? point->load_w : load_at_w(point, later, opens_s));
            weigh(facility, worst, change, window_s);
        }
        if (closes_s > last[-1].time_s && closes_s < last->time_s) {
            change.load_w = load_at_w(last - 1, last, closes_s) - point->load_w;
            weigh(facility, worst, change, window_s);
        }
    }
}

static void add_point(Facility *facility, LoadPoint point) {
    LoadSteps *steps = &facility->steps;
    const UtilityLimits *limits = &facility->design->power.limits;
    REQUIRE(steps->points.items && steps->points.count);
    const LoadPoint *last = &steps->points.items[steps->points.count - 1];
    if (last->time_s == point.time_s && last->load_w == point.load_w && !point.cause)
        return;
    const double oldest_s = last->time_s - fmax(limits->swing_window_s, limits->ramp_window_s);
    size_t stale = 0;
    while (stale + 2 < steps->points.count && steps->points.items[stale + 1].time_s < oldest_s)
        stale++;
    if (stale) {
        steps->points.count -= stale;
        memmove(steps->points.items, steps->points.items + stale, steps->points.count * sizeof point);
    }
    LIST_PUSH(steps->points, point);
    judge(facility, &steps->swing, limits->swing_window_s);
    judge(facility, &steps->ramp, limits->ramp_window_s);
}

void load_steps_prepare(Facility *facility) {
    facility->steps.offset_w = ramps_offset_w(facility);
}

void load_steps_follow(Facility *facility) {
    LoadSteps *steps = &facility->steps;
    const double before_w = steps->stairs_w + steps->offset_w;
    LoadPoint point = {.time_s = clock_seconds(facility->now)};
    steps->stairs_w = 0;
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++)
        if (hall->source == SOURCE_UTILITY)
            steps->stairs_w += hall->input_w / facility->design->power.transformer_efficiency;
    point.load_w = steps->stairs_w + ramps_offset_w(facility);
    if (facility->now == 0 || facility->grid.yielding_jobs || (steps->excused && steps->excused_s == point.time_s)) {
        steps->points.count = 0;
        steps->spikes_w = 0;
        LIST_PUSH(steps->points, point);
        return;
    }
    bool spikes = false;
    EACH_ACTIVE_JOB (job, facility) {
        spikes = spikes || job_load_spikes(job);
        if (job->activity.doing != job->before.doing) {
            point.cause = name_change(job->before.doing, job->activity.doing);
            point.stored_j += ramps_stored_j(job);
        }
    }
    const double jump_w = point.load_w - before_w;
    steps->largest_jump_w = fmax(steps->largest_jump_w, fabs(jump_w));
    add_point(facility, (LoadPoint){.time_s = point.time_s, .load_w = before_w - steps->spikes_w});
    steps->spikes_w += spikes && !point.cause ? jump_w : 0;
    point.load_w -= steps->spikes_w;
    add_point(facility, point);
}

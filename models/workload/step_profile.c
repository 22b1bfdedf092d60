/* What a priced step asks of its GPUs' power: how long they compute, and when. */
#include "models/workload/step_state.h"

#include <gsl/gsl_sort.h>

#define ALIKE 1.002

enum { MOST_SAMPLES = 8 };

double step_compute_s(const Step *step) {
    double sum_s = 0;
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        sum_s += step->shape.microbatches * work_compute_s(step_work(step, leg));
    for (uint32_t stage = 0; stage < step->shape.stages; stage++)
        sum_s += step->optimizer_s[stage];
    return sum_s / step->shape.stages * training_step_factor(step->job.training);
}

typedef struct {
    const Step *step;
    Profile profile;
    uint32_t first_row; /* of the replica that is being added, which has one for each stage */
    double stretch;     /* the waits that vary from step to step are spread evenly over it */
} Profiler;

static void add(Profiler *profiler, uint32_t stage, double start_s, double end_s, double computing,
                double transferring) {
    const double stretch = profiler->stretch;
    profile_add(&profiler->profile, profiler->first_row + stage, start_s * stretch, end_s * stretch,
                computing / stretch, transferring / stretch);
}

static void add_task(void *context, Task task, double start_s, double end_s) {
    Profiler *profiler = context;
    const Work *work = step_work(profiler->step, task.leg);
    const double run_s = end_s - start_s;
    const double compute_s = work_compute_s(work) * profiler->step->cells[task.stage].slowness;
    if (run_s > 0)
        add(profiler, task.stage, start_s, end_s, compute_s / run_s,
            fmax(0, run_s - compute_s - profiler->step->legs[task.leg].host_s) / run_s);
}

/* A replica that finishes early waits for the slowest before the gradients are reduced. */
static void add_replica(Profiler *profiler, Step *step, uint32_t replica, Ending ending) {
    const double updated_s = ending.reduced_s + ending.update_s;
    StageEnd *ends = NEW(StageEnd, step->shape.stages);
    step_load_replica(step, replica, VIEW_ACTUAL);
    step_price_legs(step, 0, NULL);
    pipeline_walk_in_detail(step->pipeline, step->legs, ends,
                            &(WalkDetail){.weights = NULL, .visit = add_task, .visitor = profiler});
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const double all_done_s = max_rows_largest(&step->finish_s)[step_column(step, VIEW_ACTUAL, stage)];
        add(profiler, stage, all_done_s, fmin(ending.reduced_s, all_done_s + ending.gather_s), 0, 1);
        add(profiler, stage, ending.reduced_s, updated_s, 1, 0);
        add(profiler, stage, updated_s, updated_s + ending.gather_s, 0, 1);
    }
    profiler->first_row += step->shape.stages;
    free(ends);
}

/* Replicas at even quantiles of the time at which they finish; or just one, if those are alike. Returns how many. */
static uint32_t sample_replicas(const Step *step, uint32_t samples[MOST_SAMPLES]) {
    const uint32_t replicas = step->job.replicas;
    const uint32_t count = replicas < MOST_SAMPLES ? replicas : MOST_SAMPLES;
    const double *finish_s = max_rows_row(&step->finish_s, 0) + step_column(step, VIEW_ACTUAL, 0);
    const size_t stride = step->finish_s.stride;
    size_t *order = NEW(size_t, replicas);
    gsl_sort_index(order, finish_s, stride, replicas);
    for (size_t sample = 0; sample < count; sample++)
        samples[sample] = (uint32_t)order[(2 * sample + 1) * replicas / (2 * (size_t)count)];
    free(order);
    return finish_s[samples[count - 1] * stride] > ALIKE * finish_s[samples[0] * stride] ? count : 1;
}

Profile step_profile(Step *step) {
    const Ending ending = step_ending(step, VIEW_ACTUAL, NULL);
    const double total_s = step_total_s(step, ending);
    uint32_t samples[MOST_SAMPLES] = {0};
    const uint32_t count = sample_replicas(step, samples);
    Profiler profiler = {.step = step,
                         .profile = profile_create(DOING_STEPS, count * step->shape.stages, total_s),
                         .stretch = total_s / (ending.reduced_s + ending.update_s + ending.gather_s)};
    for (uint32_t sample = 0; sample < count; sample++)
        add_replica(&profiler, step, samples[sample], ending);
    return profiler.profile;
}

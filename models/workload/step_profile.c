/* What a priced step asks of its GPUs' power: how long they compute, and when. */
#include "models/workload/step_state.h"

double step_compute_s(const Step *step) {
    double sum_s = 0;
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        sum_s += step->shape.microbatches * work_compute_s(step_work(step, leg));
    for (uint32_t stage = 0; stage < step->shape.stages; stage++)
        sum_s += step->optimizer_s[stage];
    return sum_s / step->shape.stages;
}

typedef struct {
    const Step *step;
    Profile profile;
    double stretch; /* the waits that vary from step to step are spread evenly over it */
} Profiler;

static void add(Profiler *profiler, uint32_t stage, double start_s, double end_s, double computing,
                double transferring) {
    const double stretch = profiler->stretch;
    profile_add(&profiler->profile, stage, start_s * stretch, end_s * stretch, computing / stretch,
                transferring / stretch);
}

static void add_task(void *context, Task task, double start_s, double end_s) {
    Profiler *profiler = context;
    const Work *work = step_work(profiler->step, task.leg);
    const double run_s = end_s - start_s, compute_s = work_compute_s(work) * profiler->step->cells[task.stage].slowness;
    if (run_s > 0)
        add(profiler, task.stage, start_s, end_s, compute_s / run_s, fmax(0, run_s - compute_s - work->host_s) / run_s);
}

Profile step_profile(Step *step) {
    const Ending ending = step_ending(step, VIEW_ACTUAL, NULL);
    const double total_s = step_total_s(step, ending), updated_s = ending.reduced_s + ending.update_s;
    Profiler profiler = {step, profile_create(DOING_STEPS, step->shape.stages, total_s),
                         total_s / (updated_s + ending.gather_s)};
    StageEnd *ends = NEW(StageEnd, step->shape.stages);
    step_load_slowest(step, VIEW_ACTUAL);
    pipeline_walk_in_detail(step->pipeline, step->legs, ends, &(WalkDetail){NULL, add_task, &profiler});
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const double finish_s = ends[stage].finish_s;
        add(&profiler, stage, finish_s, fmin(ending.reduced_s, finish_s + ending.gather_s), 0, 1);
        add(&profiler, stage, ending.reduced_s, updated_s, 1, 0);
        add(&profiler, stage, updated_s, updated_s + ending.gather_s, 0, 1);
    }
    free(ends);
    return profiler.profile;
}

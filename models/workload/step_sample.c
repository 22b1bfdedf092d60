/* What varies from step to step: each GPU's jitter, and the attention work of each micro-batch. */
#include "models/workload/step_state.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#define SAMPLED_TASKS 2e7
#define LEAST_SLOWNESS 0.1

enum { LEAST_SAMPLES = 2, MOST_SAMPLES = 2000 };

/* A lockstep group runs at the pace of its slowest GPU, which is the largest of one normal draw a GPU. */
static void draw_lockstep_groups(const Step *step, RandomStream *stream, double jitter, double *slowness) {
    for (uint32_t lockstep_group = 0; lockstep_group < step->gpus / step->lockstep_group_gpus; lockstep_group++) {
        const double level = pow(fmax(random_uniform(stream), 0x1p-53), 1.0 / step->lockstep_group_gpus);
        slowness[lockstep_group] = fmax(LEAST_SLOWNESS, 1 + jitter * gsl_cdf_ugaussian_Pinv(fmin(level, 1 - 0x1p-53)));
    }
}

/* Replicas that share experts or FSDP shards wait for each other in every layer, so for the longest documents of any.
 */
static void draw_weights(const Step *step, RandomStream *stream, double spread, double *weights) {
    const gsl_rng generator = random_generator(stream);
    for (uint32_t microbatch = 0; microbatch < step->shape.microbatches; microbatch++) {
        weights[microbatch] = spread > 0 ? 0 : 1;
        for (uint32_t rank = 0; spread > 0 && rank < step->lockstep_group_gpus;
             rank += training_cell_gpus(step->job.training))
            weights[microbatch] =
                fmax(weights[microbatch], gsl_ran_gamma(&generator, 1 / (spread * spread), spread * spread));
    }
}

static double mean_step_s(Step *step, RandomStream stream, double spread, double jitter) {
    const uint32_t stages = step->shape.stages;
    const uint32_t replicas = step->job.replicas;
    const uint32_t together = step->lockstep_group_gpus / training_cell_gpus(step->job.training);
    const double tasks = (double)replicas / together * stages * schedule_stage_tasks(step->shape);
    const int samples = (int)fmin(MOST_SAMPLES, fmax(LEAST_SAMPLES, SAMPLED_TASKS / tasks));
    double *slowness = NEW(double, step->gpus / step->lockstep_group_gpus);
    double *weights = NEW(double, step->shape.microbatches);
    double *finish_s = NEW(double, stages);
    double sum_s = 0;
    StageEnd *ends = NEW(StageEnd, stages);
    for (int sample = 0; sample < samples; sample++) {
        draw_lockstep_groups(step, &stream, jitter, slowness);
        for (uint32_t replica = 0; replica < replicas; replica += together) {
            step_load_replica(step, replica, VIEW_ACTUAL);
            for (uint32_t stage = 0; stage < stages; stage++)
                step->cells[stage].slowness *= slowness[(stage * replicas + replica) / together];
            step_price_legs(step, 0, NULL);
            draw_weights(step, &stream, spread, weights);
            pipeline_walk_in_detail(step->pipeline, step->legs, ends, &(WalkDetail){.weights = weights});
            for (uint32_t stage = 0; stage < stages; stage++)
                finish_s[stage] = fmax(replica ? finish_s[stage] : 0, ends[stage].finish_s);
        }
        sum_s += step_total_s(step, step_ending(step, VIEW_ACTUAL, finish_s));
    }
    free(slowness);
    free(weights);
    free(finish_s);
    free(ends);
    return sum_s / samples;
}

/* Variation cannot speed a step up on average, so a ratio below 1 is the sampling's own noise. */
Variation step_sample_variation(Step *step, RandomStream stream) {
    const TrainingSpec *spec = &step->job.training->spec;
    const double steady_s = step_total_s(step, step_ending(step, VIEW_ACTUAL, NULL));
    const double uneven_s =
        spec->sequence_spread > 0 ? fmax(steady_s, mean_step_s(step, stream, spec->sequence_spread, 0)) : steady_s;
    const double jittery_s =
        spec->jitter > 0 ? fmax(uneven_s, mean_step_s(step, stream, spec->sequence_spread, spec->jitter)) : uneven_s;
    return (Variation){.sequences = uneven_s / steady_s, .jitter = jittery_s / uneven_s};
}

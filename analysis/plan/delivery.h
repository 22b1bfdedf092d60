/* What the phases of a plan deliver in one run: for each job, for each kind of token, and in all.
 *
 * Tokens are added up only if they are of one model, and all trained or all served. */
#pragma once

#include "analysis/plan/phase_run.h"

/* What one job delivers. A number is NaN if the job did not run, or if it does not apply to the job's kind. */
typedef struct {
    const cJSON *section; /* of the scenario */
    Label layout;         /* "" unless it was chosen */
    const char *left_out; /* why it did not run, or NULL */
    double gpus, tokens, tokens_per_s, copy_steps_per_s, elapsed_s, finished_s, step_time_s, mfu, goodput,
        interruptions_per_day, scaling_efficiency, within_target, peak_load, ttft_s, itl_s;
} JobDelivery;

/* GPU time, weighted by the price and by the power of the GPUs. The site's cost and energy are divided in proportion.
 */
typedef struct {
    double by_price, by_power;
} HeldTime;

/* The tokens of one model, either trained or served. */
typedef struct {
    bool served;
    Label model;
    double tokens_per_s; /* over the whole window; NaN if none of its jobs ran */
    HeldTime held;       /* by its jobs */
} TokenKind;

/* What one phase delivers. */
typedef struct {
    LIST(JobDelivery) jobs;            /* all those of the scenario, in order */
    LIST(TokenKind) kinds;             /* the same kinds in every phase */
    HeldTime tokenless;                /* by the demand, and by jobs that make no tokens */
    double tokens_per_s, tokens_per_j; /* NaN if several kinds ran */
    double goodput, scaling_efficiency, within_target, peak_load, mean_w, pue, jobs_finished;
} Delivery;

typedef LIST(Delivery) Deliveries; /* one for each phase */

extern const Metric delivery_metrics[], token_metrics[], job_delivery_metrics[];

/* `phase_runs` has one for each phase. `run` is the number of a run; if that run has not been made yet, the figures are
 * NaN. */
Deliveries deliveries_measure(const World *world, const PhaseRun *phase_runs, size_t run);
void deliveries_destroy(Deliveries *deliveries);

/* From the tokens' part of the site's cost. NaN if they are of several kinds. */
double delivery_cost_per_million(const Delivery *delivery, double cost_per_year);
/* Adds the phase's totals, and the sections "trained", "served" and "jobs". */
void delivery_write(const Delivery *delivery, double cost_per_year, cJSON *phase);

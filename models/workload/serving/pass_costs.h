/* What one pass through a model costs a GPU of each stage, apart from its context and its links.
 *
 * Checked: the weights by hand, in tests/models/workload/serving/formats_test.c; the times by `make validate`. */
#pragma once

#include "models/workload/serving/serving.h"

typedef struct {
    double layer_bytes,
        table_bytes; /* the weights of all the layers, summed over the stages; and the fullest stage's embeddings */
    double weights_s, head_s, experts_s; /* to read the common weights, the output layer's, and every routed expert's */
    double hit_chance, popularity_variance; /* that a token goes to the mean expert; and how experts differ in that */
    double luck; /* how far the busiest GPU is above the mean, as a share of its experts for each standard deviation of
                    one */
    double layers_s;                          /* what the kernels take however small the batch */
    double launch_s;                          /* the host's time to launch them one by one, as it must for a prompt */
    double token_s, routed_token_s, sample_s; /* arithmetic */
    double activation_s;
    double context_share, link_share; /* its cache and its transfers, over those of the model that is served */
} PassCosts;

PassCosts pass_costs_of_model(const Serving *serving, const ReplicaShape *shape);
/* Of drafting one token. All zero if the service does not speculate. */
PassCosts pass_costs_of_drafter(const Serving *serving, const ReplicaShape *shape);
/* To read the routed experts that so many tokens touch, on the GPU where they touch most. */
double pass_costs_experts_s(const PassCosts *costs, double tokens);

/* A small service to vary, and its job's results. */
#pragma once

#include "tests/support/trial.h"

#define SERVICE                                                                                                       \
    "{'duration': '10 min', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'jobs': {'j': {'kind': 'inference', " \
    "'model': 'llama3-70b', 'precision': 'fp8', 'replicas': 4, 'tp': 4, 'traffic': {'rate': '40 /s', "                \
    "'input_tokens': 1000, 'output_tokens': 500}}}}"
#define TRAFFIC "jobs.j.traffic."
#define USERS(count) TRAFFIC "rate=null;" TRAFFIC "concurrency=" #count ";"
#define VARIED                                                                                 \
    TRAFFIC "input_tokens={'distribution': 'lognormal', 'median': 800, 'sigma': 0.8};" TRAFFIC \
            "output_tokens={'distribution': 'lognormal', 'median': 300, 'sigma': 0.7};"
#define WIDE_EXPERTS                                                                                        \
    "jobs.j.model=deepseek-r1;jobs.j.precision=nvfp4;jobs.j.replicas=2;jobs.j.tp=1;jobs.j.attention_dp=16;" \
    "jobs.j.ep=16;jobs.j.prefill={'replicas': 4, 'attention_dp': 4, 'ep': 4};"

static inline Trial service_run(const char *overrides) {
    Trial trial = trial_create(SERVICE, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    return trial;
}

static inline double service_value(const Trial *trial, const char *key) {
    return json_number(trial->summary, label_format("jobs.j.%s", key).text);
}

/* What a summary says of a job's model, whatever the kind of job. */
#pragma once

#include "models/catalog/llm.h"

typedef struct {
    double total_parameters, active_parameters;
    Label unmeasured_layers;
} ModelResult;

static inline ModelResult model_result(const Llm *llm) {
    return (ModelResult){.total_parameters = llm_parameters(llm),
                         .active_parameters = llm_active_parameters(llm),
                         .unmeasured_layers = llm_unmeasured_mixers(llm)};
}

/* Rows for the metrics of a result that has a ModelResult named `llm`. */
#define MODEL_METRICS(Type)                                                                                       \
    {.key = "parameters.total",                                                                                   \
     MEASURE(Type, llm.total_parameters, UNIT_NONE),                                                              \
     .help = "Of the language model, with both embedding tables unless they are tied, and without vision towers " \
             "and multi-token prediction"},                                                                       \
        {.key = "parameters.active",                                                                              \
         MEASURE(Type, llm.active_parameters, UNIT_NONE),                                                         \
         .help = "Those of them that one token passes through"},                                                  \
    {                                                                                                             \
        .key = "unmeasured_layers", STATEMENT(Type, llm.unmeasured_layers),                                       \
        .help = "The model's kinds of layer that no measurement backs; empty if there are none"                   \
    }

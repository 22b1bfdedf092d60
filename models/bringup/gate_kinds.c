#include "models/bringup/gate_kinds.h"

const char *const gate_names[GATE_KINDS + 1] = {
    [GATE_NONE] = "none",         [GATE_LEAK] = "leak",           [GATE_INVENTORY] = "inventory",
    [GATE_FIRMWARE] = "firmware", [GATE_CABLE_MAP] = "cable_map", [GATE_BIT_ERRORS] = "bit_errors",
    [GATE_STORAGE] = "storage",   [GATE_RAILS] = "rails",         [GATE_BURN] = "burn",
    [GATE_SERVING] = "serving",   [GATE_NVLINK] = "nvlink",       [GATE_COLLECTIVE] = "collective",
    [GATE_FAILOVER] = "failover", [GATE_STRESS] = "stress",
};

const GateTraits gate_traits[GATE_KINDS] = {
    [GATE_NONE] = {.needs_power = false},
    [GATE_LEAK] = {.needs_power = false},
    [GATE_INVENTORY] = {.needs_power = true},
    [GATE_FIRMWARE] = {.needs_power = true},
    [GATE_CABLE_MAP] = {.needs_power = true},
    [GATE_BIT_ERRORS] = {.needs_power = true, .has_threshold = true},
    [GATE_STORAGE] = {.needs_power = true, .has_threshold = true, .uses_network = true},
    [GATE_RAILS] = {.needs_power = true, .has_threshold = true, .uses_network = true, .runs_on_gpus = true},
    [GATE_BURN] = {.needs_power = true, .has_threshold = true, .runs_on_gpus = true, .burns = true},
    [GATE_SERVING] = {.needs_power = true, .has_threshold = true, .uses_network = true, .runs_on_gpus = true},
    [GATE_NVLINK] = {.needs_power = true, .has_threshold = true, .runs_on_gpus = true, .runs_all_reduce = true},
    [GATE_COLLECTIVE] = {.needs_power = true,
                         .has_threshold = true,
                         .uses_network = true,
                         .runs_on_gpus = true,
                         .runs_all_reduce = true},
    [GATE_FAILOVER] = {.needs_power = true,
                       .has_threshold = true,
                       .uses_network = true,
                       .runs_on_gpus = true,
                       .runs_all_reduce = true},
    [GATE_STRESS] = {.needs_power = true,
                     .has_threshold = true,
                     .uses_network = true,
                     .runs_on_gpus = true,
                     .runs_all_reduce = true,
                     .burns = true},
};

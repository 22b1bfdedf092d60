/* The keys of `faults` and of its events. */
#include "models/cluster/target.h"
#include "models/faults/random_faults.h"
#include "models/faults/replay.h"
#include "models/faults/script_entry.h"

const Param script_event_params[] = {
    {.key = "at",
     QUANTITY(ScriptEntry, at_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .help = "Time from the start. Events at 0 s are the initial state, and interrupt nothing"},
    {.key = "kind", CHOICE(ScriptEntry, kind, fault_kind_names), .help = "What goes wrong"},
    {.key = "target", TARGET(ScriptEntry, target), .help = "The parts that it strikes; each has a fault of its own"},
    {.key = "for",
     RANDOM_QUANTITY(ScriptEntry, duration, UNIT_TIME, 1e-9, LONGEST_TIME_S),
     .absent = "a slow GPU, a degraded link or a curtailment stays so, and anything else is reset or repaired",
     .help = "How long it lasts"},
    {.key = "speed",
     RANDOM_QUANTITY(ScriptEntry, speed, UNIT_SHARE, 0.001, 1),
     .absent = "only gpu_slow needs it",
     .help = "For gpu_slow: the share of its nominal speed that a GPU keeps"},
    {.key = "bandwidth",
     CUSTOM(ScriptEntry, bandwidth),
     .form = "a share such as \"50%\", or a rate such as \"100 Gb/s\"",
     .schema = "{\"type\": [\"number\", \"string\"]}",
     .absent = "storage_slow needs it, and link_degraded needs it or ber. A swapped cable, pfc_off and incast keep "
               "50%, ecn_off 60% and ecn_early 75% (all assumed). The NIC of a pause_storm takes nothing",
     .help = "For link_degraded and swapped_cable: what is left of each cable. For storage_slow: the share of its "
             "speed that the storage keeps. For ecn_off, ecn_early and pfc_off: what is left of each cable between "
             "switches. For incast: what a port keeps when very many send to it. For pause_storm: what the NIC still "
             "takes"},
    {.key = "watchdog",
     CUSTOM(ScriptEntry, watchdog),
     .form = "a time such as \"200 ms\", or false for none",
     .schema = "{\"type\": [\"number\", \"string\", \"boolean\"]}",
     .absent = "200 ms",
     .help = "For pause_storm: how long the leaf's PFC watchdog lets a port take nothing, before it drops that port's "
             "packets"},
    {.key = "ber",
     QUANTITY(ScriptEntry, bit_error_rate, UNIT_NONE, 1e-30, 1e-3),
     .absent = "link_degraded needs it, or bandwidth",
     .help = "For link_degraded: the bit error rate after correction, which costs retransmissions"},
    {.key = "every",
     RANDOM_QUANTITY(ScriptEntry, every, UNIT_TIME, 0.01, LONGEST_TIME_S),
     .absent = "only link_flap needs it",
     .help = "For link_flap: from the start of one outage to that of the next. For hang: the GPUs hang whatever job "
             "holds them this often, until they are repaired"},
    {.key = "outage",
     RANDOM_QUANTITY(ScriptEntry, outage, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .absent = "only link_flap needs it",
     .help = "For link_flap: how long the link is down each time"},
    {.key = "flow",
     QUANTITY(ScriptEntry, flow, UNIT_SHARE, 0, 0.99),
     .absent = "none is left",
     .help = "For valve_stuck, plate_blocked and facility_water_loss: the share of the full flow that is left"},
    {.key = "to",
     CUSTOM(ScriptEntry, to),
     .form = "a share such as \"70%\", or a power such as \"20 MW\"",
     .schema = "{\"type\": [\"number\", \"string\"]}",
     .absent = "only curtailment and voltage_sag need it",
     .help = "For curtailment: the most that may pass the meter, as a power or a share of power.capacity. For "
             "voltage_sag: the share of the voltage that is left"},
    {.key = "notice",
     QUANTITY(ScriptEntry, notice_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "10 min (assumed)",
     .help = "For curtailment: how long before `at` the utility announces it"},
    {0},
};

const Param faults_params[] = {
    {.key = "events",
     NESTED(PARAM_LIST, FaultsSpec, events, script_event_params),
     .absent = "none",
     .help = "Faults at given times"},
    {.key = "random",
     CUSTOM(FaultsSpec, random),
     .children = random_params,
     .schema = "{\"type\": \"boolean\"}",
     .form = "true for the catalog's faults, or an object that lists some",
     .absent = "none",
     .help = "Faults that strike by chance"},
    {.key = "replay",
     CUSTOM(FaultsSpec, replay),
     .children = replay_params,
     .schema = "{\"type\": \"string\"}",
     .form = "the path of a log, or an object with it",
     .absent = "none",
     .help = "A site's own log of outages, to live through again"},
    {0},
};

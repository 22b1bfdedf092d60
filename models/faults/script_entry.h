/* One entry of faults.events: its keys, the parts that it may strike, and what it leaves of them. */
#pragma once

#include "models/faults/script.h"
#include "sim/engine/random.h"

typedef struct {
    double at_s;
    FaultKind kind;
    cJSON *target, *bandwidth, *to, *watchdog;
    double bandwidth_share, bandwidth_Bps, bit_error_rate, flow, watchdog_s;
    double to_share, to_w, notice_s; /* to_w is NaN if `to` is a share */
    double warning_s;                /* how long before it the site is really told */
    Distribution duration, speed, every, outage;
    PartList parts;
    bool repeats, called_off;
    uint32_t position; /* in the scenario's list */
} ScriptEntry;

extern const Param script_event_params[];

/* NULL after rejecting the input. The caller frees the entry and its parts. */
ScriptEntry *entry_read(const ScriptSetup *setup, uint32_t position, Document *document, cJSON *node);
/* The value of the entry's `key` for one part. It is the same each time. */
double entry_draw(const ScriptSetup *setup, const ScriptEntry *entry, const char *key, Part part,
                  const Distribution *distribution);
/* The most that may pass the meter in a curtailment. */
double entry_curtailed_w(const ScriptSetup *setup, const ScriptEntry *entry);
/* The share of its speed, bandwidth, flow or voltage that the part keeps. */
double entry_share_left(const ScriptSetup *setup, const ScriptEntry *entry, Part part);

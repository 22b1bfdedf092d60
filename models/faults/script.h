/* The scenario's scripted faults: read, checked against the cluster, and submitted when their time comes. */
#pragma once

#include "models/cluster/names.h"
#include "models/fabric/fabric.h"
#include "models/faults/faults.h"

typedef struct Script Script;

typedef struct {
    const Cluster *cluster;
    Catalog *catalog;
    Fabric *const *fabrics; /* for each pool */
    Faults *faults;
    Queue *queue;
    uint64_t seed;
    double duration_s;
} ScriptSetup;

typedef struct {
    cJSON *events, *random, *replay;
} FaultsSpec;

extern const Param faults_params[];

/* `events` may be NULL. NULL after rejecting the input. */
Script *script_create(Document *document, const cJSON *events, ScriptSetup setup);
void script_destroy(Script *script);
/* Adds one more event, which must not lie in the past. */
bool script_add(Script *script, Document *document, cJSON *node);

/* Cancels all the script's events. */
void script_call_off(Script *script);

/* Adds an event that strikes nothing by itself, and returns its position. It stands for faults that another model
 * submits, which tells of each part as it dooms it. The event's time is that of the first. */
uint32_t script_add_account(Script *script, FaultKind kind);
void script_account_for(Script *script, uint32_t position, Part part);

typedef struct {
    FaultKind kind;
    double at_s;           /* for a curtailment, that of its notice */
    const PartList *parts; /* none if it falls after the run */
} ScriptEvent;

size_t script_events(const Script *script);
ScriptEvent script_event(const Script *script, size_t position);

typedef struct {
    size_t faults;                       /* an upper bound */
    bool stops_parts, stops_parts_later; /* at any time, and after the start */
    bool needs_repairs;                  /* some fault lasts until it is repaired */
    bool strikes_facility, strikes_nvswitch, strikes_engine, corrupts, needs_resets;
} ScriptOutlook;

/* What the script will do within the run. */
ScriptOutlook script_outlook(const Script *script);

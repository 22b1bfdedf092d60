#include "models/faults/script.h"

#include "models/cluster/target.h"

enum { MOST_FAULTS = 1 << 23 };

typedef struct {
    double at_s;
    FaultKind kind;
    cJSON *target;
    Distribution duration, speed;
    PartList parts;
    uint32_t position; /* in the scenario's list */
} Entry;

typedef struct {
    cJSON *events;
} FaultsSpec;

struct Script {
    ScriptSetup setup;
    LIST(Entry) entries;
    ScriptOutlook outlook;
};

static const Param event_params[] = {
    {.key = "at",
     QUANTITY(Entry, at_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .help = "Time from the start. Events at 0 s are the initial state, and interrupt nothing"},
    {.key = "kind", CHOICE(Entry, kind, fault_kind_names), .help = "What goes wrong"},
    {.key = "target",
     CUSTOM(Entry, target),
     .children = pick_params,
     .form = "a name such as \"rack[0-3]/tray2\", a list of names, or a pick",
     .schema = "{\"type\": [\"string\", \"array\"], \"items\": {\"type\": \"string\"}}",
     .help = "The parts that it strikes; each has a fault of its own"},
    {.key = "for",
     RANDOM_QUANTITY(Entry, duration, UNIT_TIME, 1e-9, LONGEST_TIME_S),
     .absent = "a part that is down is repaired, and a slow one stays slow",
     .help = "How long it lasts"},
    {.key = "speed",
     RANDOM_QUANTITY(Entry, speed, UNIT_SHARE, 0.001, 1),
     .absent = "only gpu_slow needs it",
     .help = "For gpu_slow: the share of its nominal speed that a GPU keeps"},
    {0},
};

const Param faults_params[] = {
    {.key = "events",
     NESTED(PARAM_LIST, FaultsSpec, events, event_params),
     .absent = "none",
     .help = "Faults at given times"},
    {.key = "random", .type = PARAM_UNMODELLED, .help = "random faults"},
    {0},
};

static double draw(const Script *script, const Entry *entry, const char *key, Part part,
                   const Distribution *distribution) {
    if (distribution->kind == DISTRIBUTION_FIXED)
        return distribution->first;
    RandomStream stream = random_stream(script->setup.seed, label_format("event %u %s", entry->position, key).text,
                                        cluster_part_name(script->setup.cluster, part).text);
    return random_draw(&stream, distribution);
}

static void on_due(void *owner, uint32_t index) {
    const Script *script = owner;
    const Entry *entry = &script->entries.items[index];
    LIST_EACH (part, entry->parts)
        faults_submit(script->setup.faults,
                      (Action){entry->kind, *part, draw(script, entry, "speed", *part, &entry->speed),
                               draw(script, entry, "for", *part, &entry->duration)});
}

static bool check_keys(Document *document, const cJSON *node, const Entry *entry) {
    const cJSON *speed = json_get(node, "speed");
    if (entry->kind == FAULT_GPU_SLOW && !speed)
        return document_reject(document, node,
                               "\"speed\" is missing\nadd the share of its speed that the GPU keeps, such as 0.9");
    if (entry->kind != FAULT_GPU_SLOW && speed)
        return document_reject(document, speed,
                               "a fault of kind \"%s\" has no speed\nremove it, or use the kind \"gpu_slow\"",
                               fault_kind_names[entry->kind]);
    return true;
}

static bool read_event(Script *script, Document *document, cJSON *node) {
    const ScriptSetup *setup = &script->setup;
    LIST_PUSH(script->entries, (Entry){.position = (uint32_t)script->entries.count});
    Entry *entry = &script->entries.items[script->entries.count - 1];
    if (!param_read(document, node, event_params, entry) || !check_keys(document, node, entry) ||
        !target_read(document, setup->cluster, entry->target, setup->seed,
                     label_format("event %u pick", entry->position).text, &entry->parts))
        return false;
    if (entry->at_s >= setup->duration_s) {
        document_warn(
            document, json_get(node, "at"),
            "this event at %s never happens, because the run's duration is %s\nraise \"duration\", or move the event",
            units_format(entry->at_s, UNIT_TIME).text, units_format(setup->duration_s, UNIT_TIME).text);
        entry->parts.count = 0;
        return true;
    }
    ScriptOutlook *outlook = &script->outlook;
    outlook->faults += entry->parts.count;
    outlook->instants += 1 + (entry->duration.kind == DISTRIBUTION_FIXED ? 1 : entry->parts.count);
    outlook->stops_parts = outlook->stops_parts || entry->kind == FAULT_DOWN;
    outlook->stops_parts_later = outlook->stops_parts_later || (entry->kind == FAULT_DOWN && entry->at_s > 0);
    queue_schedule(setup->queue, (Event){clock_after(0, entry->at_s), PRIORITY_FAULT, entry->position, on_due, script});
    return outlook->faults <= MOST_FAULTS ||
           document_reject(document, node,
                           "the events pass the limit of %s faults\nname whole racks or trays in place of their GPUs",
                           label_count(MOST_FAULTS).text);
}

Script *script_create(Document *document, cJSON *section, ScriptSetup setup) {
    Script *script = NEW(Script, 1);
    script->setup = setup;
    FaultsSpec spec = {0};
    bool good = !section || param_read(document, section, faults_params, &spec);
    for (cJSON *node = spec.events ? spec.events->child : NULL; good && node; node = node->next)
        good = read_event(script, document, node);
    if (good)
        return script;
    script_destroy(script);
    return NULL;
}

void script_destroy(Script *script) {
    if (!script)
        return;
    LIST_EACH (entry, script->entries)
        free(entry->parts.items);
    free(script->entries.items);
    free(script);
}

ScriptOutlook script_outlook(const Script *script) {
    return script->outlook;
}

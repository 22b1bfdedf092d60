#include "models/faults/script.h"

#include "models/cluster/names.h"
#include "models/faults/script_entry.h"

enum { MOST_FAULTS = 1 << 23 };

struct Script {
    ScriptSetup setup;
    LIST(ScriptEntry *) entries; /* active faults point into them */
    ScriptOutlook outlook;
};

static void on_due(void *owner, uint32_t index) {
    const Script *script = owner;
    const ScriptEntry *entry = script->entries.items[index];
    LIST_EACH (part, entry->parts)
        faults_submit(script->setup.faults,
                      (Action){.kind = entry->kind,
                               .part = *part,
                               .share = entry_share_left(&script->setup, entry, *part),
                               .duration_s = entry_draw(&script->setup, entry, "for", *part, &entry->duration),
                               .every = entry->repeats ? &entry->every : NULL,
                               .outage = &entry->outage,
                               .watchdog_s = entry->watchdog_s,
                               .event = index + 1});
}

static void on_notice(void *owner, uint32_t index) {
    const Script *script = owner;
    const ScriptEntry *entry = script->entries.items[index];
    if (!entry->called_off)
        faults_announce(script->setup.faults, (GridNotice){.given = queue_now(script->setup.queue),
                                                           .begins = clock_after(0, entry->at_s),
                                                           .limit_w = entry_curtailed_w(&script->setup, entry)});
}

bool script_add(Script *script, Document *document, cJSON *node) {
    const ScriptSetup *setup = &script->setup;
    ScriptEntry *entry = entry_read(setup, (uint32_t)script->entries.count, document, node);
    if (!entry)
        return false;
    LIST_PUSH(script->entries, entry);
    if (entry->kind == FAULT_CURTAILMENT && entry->notice_s > 0 && entry->at_s > 0) {
        const double told_s = fmax(entry->at_s - entry->notice_s, clock_seconds(queue_now(setup->queue)));
        entry->warning_s = entry->at_s - told_s;
        queue_schedule(setup->queue, (Event){.time = clock_after(1, told_s),
                                             .priority = PRIORITY_FAULT,
                                             .id = entry->position,
                                             .handler = on_notice,
                                             .owner = script});
    }
    if (entry->at_s >= setup->duration_s) {
        document_warn(
            document, json_get(node, "at"),
            "this event at %s never happens, because the run's duration is %s\nraise \"duration\", or move the event",
            units_format(entry->at_s, UNIT_TIME).text, units_format(setup->duration_s, UNIT_TIME).text);
        free(entry->parts.items);
        entry->parts = (PartList){0};
        return true;
    }
    ScriptOutlook *outlook = &script->outlook;
    outlook->faults += entry->parts.count;
    /* The parts are sorted, with those of the facility last. */
    const Part *parts = entry->parts.items;
    const bool names_facility = entry->parts.count && part_is_facility(parts[entry->parts.count - 1].kind);
    const bool names_pool = entry->parts.count && !part_is_facility(parts[0].kind);
    const bool on_facility = fault_is_of_cooling(entry->kind) || names_facility;
    const bool stops =
        (fault_traits[entry->kind].stops_jobs && !entry->bandwidth) || (entry->kind == FAULT_DOWN && names_pool);
    outlook->stops_parts |= stops || on_facility;
    outlook->stops_parts_later |= stops && entry->at_s > 0;
    outlook->needs_repairs |= fault_is_repaired(entry->kind, entry->repeats) && !json_get(node, "for");
    outlook->strikes_facility |= on_facility;
    LIST_EACH (part, entry->parts) {
        outlook->strikes_nvswitch |= part->kind == PART_NVSWITCH;
        outlook->strikes_engine |= part->kind == PART_NVSWITCH_UPLINK;
    }
    outlook->needs_resets |= fault_traits[entry->kind].needs_reset && !json_get(node, "for");
    outlook->corrupts |= entry->kind == FAULT_CORRUPTION;
    if (entry->repeats) {
        const double lasts_s = fmin(
            setup->duration_s - entry->at_s,
            json_get(node, "for") && entry->duration.kind == DISTRIBUTION_FIXED ? entry->duration.first : INFINITY);
        const size_t flaps = (size_t)fmin(2.0 * MOST_FAULTS, (double)entry->parts.count * lasts_s / entry->every.first);
        outlook->stops_parts = true;
        if (flaps > MOST_FAULTS)
            return document_reject(document, json_get(node, "every"),
                                   "the fault could strike more than %s times\nraise \"every\", or add \"for\"",
                                   label_count(MOST_FAULTS).text);
    }
    queue_schedule(setup->queue, (Event){.time = clock_after(0, entry->at_s),
                                         .priority = PRIORITY_FAULT,
                                         .id = entry->position,
                                         .handler = on_due,
                                         .owner = script});
    return outlook->faults <= MOST_FAULTS ||
           document_reject(document, node,
                           "the events pass the limit of %s faults\nname whole racks or trays in place of their GPUs",
                           label_count(MOST_FAULTS).text);
}

Script *script_create(Document *document, const cJSON *events, ScriptSetup setup) {
    Script *script = NEW(Script, 1);
    script->setup = setup;
    bool good = true;
    for (cJSON *node = events ? events->child : NULL; good && node; node = node->next)
        good = script_add(script, document, node);
    if (good)
        return script;
    script_destroy(script);
    return NULL;
}

void script_destroy(Script *script) {
    if (!script)
        return;
    LIST_EACH (entry, script->entries) {
        free((*entry)->parts.items);
        free(*entry);
    }
    free(script->entries.items);
    free(script);
}

ScriptOutlook script_outlook(const Script *script) {
    return script->outlook;
}

size_t script_events(const Script *script) {
    return script->entries.count;
}

uint32_t script_add_account(Script *script, FaultKind kind) {
    ScriptEntry *entry = NEW(ScriptEntry, 1);
    *entry = (ScriptEntry){.kind = kind, .position = (uint32_t)script->entries.count};
    LIST_PUSH(script->entries, entry);
    return entry->position;
}

void script_account_for(Script *script, uint32_t position, Part part) {
    ScriptEntry *entry = script->entries.items[position];
    if (!entry->parts.count)
        entry->at_s = clock_seconds(queue_now(script->setup.queue));
    LIST_PUSH(entry->parts, part);
    names_sort_unique(&entry->parts);
}

ScriptEvent script_event(const Script *script, size_t position) {
    const ScriptEntry *entry = script->entries.items[position];
    return (ScriptEvent){.kind = entry->kind, .at_s = entry->at_s - entry->warning_s, .parts = &entry->parts};
}

void script_call_off(Script *script) {
    LIST_EACH (entry, script->entries) {
        (*entry)->parts.count = 0;
        (*entry)->called_off = true;
    }
}

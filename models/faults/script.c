#include "models/faults/script.h"

#include "models/cluster/target.h"
#include "models/faults/random_faults.h"
#include "models/faults/replay.h"
#include "models/faults/roce_faults.h"
#include "sim/engine/random.h"

#include <string.h>

#define LEAST_SHARE 1e-6 /* a degraded link is slow, never down */
#define SWAPPED_SHARE 0.5
#define USUAL_NOTICE_S 600.0
#define USUAL_WATCHDOG_S 0.2 /* two polls of 100 ms, the default of Junos */

enum { MOST_FAULTS = 1 << 23 };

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
} Entry;

struct Script {
    ScriptSetup setup;
    LIST(Entry *) entries; /* active faults point into them */
    ScriptOutlook outlook;
};

static const Param event_params[] = {
    {.key = "at",
     QUANTITY(Entry, at_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .help = "Time from the start. Events at 0 s are the initial state, and interrupt nothing"},
    {.key = "kind", CHOICE(Entry, kind, fault_kind_names), .help = "What goes wrong"},
    {.key = "target", TARGET(Entry, target), .help = "The parts that it strikes; each has a fault of its own"},
    {.key = "for",
     RANDOM_QUANTITY(Entry, duration, UNIT_TIME, 1e-9, LONGEST_TIME_S),
     .absent = "a slow GPU, a degraded link or a curtailment stays so, and anything else is reset or repaired",
     .help = "How long it lasts"},
    {.key = "speed",
     RANDOM_QUANTITY(Entry, speed, UNIT_SHARE, 0.001, 1),
     .absent = "only gpu_slow needs it",
     .help = "For gpu_slow: the share of its nominal speed that a GPU keeps"},
    {.key = "bandwidth",
     CUSTOM(Entry, bandwidth),
     .form = "a share such as \"50%\", or a rate such as \"100 Gb/s\"",
     .schema = "{\"type\": [\"number\", \"string\"]}",
     .absent = "storage_slow needs it, and link_degraded needs it or ber. A swapped cable, pfc_off and incast keep "
               "50%, ecn_off 60% and ecn_early 75% (all assumed). The NIC of a pause_storm takes nothing",
     .help = "For link_degraded and swapped_cable: what is left of each cable. For storage_slow: the share of its "
             "speed that the storage keeps. For ecn_off, ecn_early and pfc_off: what is left of each cable between "
             "switches. For incast: what a port keeps when very many send to it. For pause_storm: what the NIC still "
             "takes"},
    {.key = "watchdog",
     CUSTOM(Entry, watchdog),
     .form = "a time such as \"200 ms\", or false for none",
     .schema = "{\"type\": [\"number\", \"string\", \"boolean\"]}",
     .absent = "200 ms",
     .help = "For pause_storm: how long the leaf's PFC watchdog lets a port take nothing, before it drops that port's "
             "packets"},
    {.key = "ber",
     QUANTITY(Entry, bit_error_rate, UNIT_NONE, 1e-30, 1e-3),
     .absent = "link_degraded needs it, or bandwidth",
     .help = "For link_degraded: the bit error rate after correction, which costs retransmissions"},
    {.key = "every",
     RANDOM_QUANTITY(Entry, every, UNIT_TIME, 0.01, LONGEST_TIME_S),
     .absent = "only link_flap needs it",
     .help = "For link_flap: from the start of one outage to that of the next. For hang: the GPUs hang whatever job "
             "holds them this often, until they are repaired"},
    {.key = "outage",
     RANDOM_QUANTITY(Entry, outage, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .absent = "only link_flap needs it",
     .help = "For link_flap: how long the link is down each time"},
    {.key = "flow",
     QUANTITY(Entry, flow, UNIT_SHARE, 0, 0.99),
     .absent = "none is left",
     .help = "For valve_stuck, plate_blocked and facility_water_loss: the share of the full flow that is left"},
    {.key = "to",
     CUSTOM(Entry, to),
     .form = "a share such as \"70%\", or a power such as \"20 MW\"",
     .schema = "{\"type\": [\"number\", \"string\"]}",
     .absent = "only curtailment and voltage_sag need it",
     .help = "For curtailment: the most that may pass the meter, as a power or a share of power.capacity. For "
             "voltage_sag: the share of the voltage that is left"},
    {.key = "notice",
     QUANTITY(Entry, notice_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "10 min (assumed)",
     .help = "For curtailment: how long before `at` the utility announces it"},
    {0},
};

const Param faults_params[] = {
    {.key = "events",
     NESTED(PARAM_LIST, FaultsSpec, events, event_params),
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

static double draw(const Script *script, const Entry *entry, const char *key, Part part,
                   const Distribution *distribution) {
    if (distribution->kind == DISTRIBUTION_FIXED)
        return distribution->first;
    RandomStream stream = random_stream(script->setup.seed, label_format("event %u %s", entry->position, key).text,
                                        cluster_own_name(script->setup.cluster, part).text);
    return random_draw(&stream, distribution);
}

static double curtailed_w(const Script *script, const Entry *entry) {
    return isnan(entry->to_w) ? entry->to_share * script->setup.cluster->capacity_w : entry->to_w;
}

static double share_left(const Script *script, const Entry *entry, Part part) {
    if (fault_is_of_grid(entry->kind))
        return entry->kind == FAULT_CURTAILMENT ? curtailed_w(script, entry) / GRID_POWER_W : entry->to_share;
    if (entry->kind == FAULT_STORAGE_SLOW)
        return entry->bandwidth_share;
    if (entry->kind != FAULT_LINK_DEGRADED && entry->kind != FAULT_SWAPPED_CABLE && !fault_is_of_roce(entry->kind))
        return entry->kind == FAULT_GPU_SLOW ? draw(script, entry, "speed", part, &entry->speed) : entry->flow;
    const Fabric *fabric = script->setup.fabrics[part.pool];
    if (entry->bit_error_rate > 0)
        return fmax(LEAST_SHARE, fabric_share_at_error_rate(fabric, part.kind, entry->bit_error_rate));
    return entry->bandwidth_Bps > 0 ? entry->bandwidth_Bps / fabric_cable_Bps(fabric, part.kind)
                                    : entry->bandwidth_share;
}

static void on_due(void *owner, uint32_t index) {
    const Script *script = owner;
    const Entry *entry = script->entries.items[index];
    LIST_EACH (part, entry->parts)
        faults_submit(script->setup.faults, (Action){.kind = entry->kind,
                                                     .part = *part,
                                                     .share = share_left(script, entry, *part),
                                                     .duration_s = draw(script, entry, "for", *part, &entry->duration),
                                                     .every = entry->repeats ? &entry->every : NULL,
                                                     .outage = &entry->outage,
                                                     .watchdog_s = entry->watchdog_s,
                                                     .event = index + 1});
}

static void on_notice(void *owner, uint32_t index) {
    const Script *script = owner;
    const Entry *entry = script->entries.items[index];
    if (!entry->called_off)
        faults_announce(script->setup.faults, (GridNotice){.given = queue_now(script->setup.queue),
                                                           .begins = clock_after(0, entry->at_s),
                                                           .limit_w = curtailed_w(script, entry)});
}

static bool check_grid_keys(Document *document, const cJSON *node, Entry *entry) {
    const bool curtails = entry->kind == FAULT_CURTAILMENT;
    if (!entry->to)
        return document_reject(document, node, "\"to\" is missing\nadd %s",
                               curtails ? "the power that the utility allows, such as \"20 MW\""
                                        : "the share of the voltage that is left, such as \"70%\"");
    if (!curtails && !json_get(node, "for"))
        return document_reject(document, node, "\"for\" is missing\nadd how long the sag lasts, such as \"200 ms\"");
    const char *text = cJSON_GetStringValue(entry->to);
    if (curtails && text && strpbrk(text, "wW"))
        return param_read_value(document, entry->to,
                                &(Param){.type = PARAM_QUANTITY, .unit = UNIT_POWER, .min = 0, .max = 1e11},
                                &entry->to_w);
    return param_read_value(document, entry->to,
                            &(Param){.type = PARAM_QUANTITY, .unit = UNIT_SHARE, .min = 0, .max = 1}, &entry->to_share);
}

static bool read_bandwidth(Document *document, Entry *entry) {
    const char *text = cJSON_GetStringValue(entry->bandwidth);
    if (text && strpbrk(text, "bB") && entry->kind != FAULT_STORAGE_SLOW)
        return param_read_value(document, entry->bandwidth,
                                &(Param){.type = PARAM_QUANTITY, .unit = UNIT_BIT_RATE, .min = 1.25e5, .max = 1.25e14},
                                &entry->bandwidth_Bps);
    return param_read_value(document, entry->bandwidth,
                            &(Param){.type = PARAM_QUANTITY, .unit = UNIT_SHARE, .min = LEAST_SHARE, .max = 1},
                            &entry->bandwidth_share);
}

static bool read_roce_keys(Document *document, Entry *entry) {
    entry->bandwidth_share = roce_faults_usual_share(entry->kind);
    if (entry->bandwidth && !read_bandwidth(document, entry))
        return false;
    entry->watchdog_s = entry->bandwidth || cJSON_IsFalse(entry->watchdog) ? INFINITY : USUAL_WATCHDOG_S;
    if (!entry->watchdog || cJSON_IsBool(entry->watchdog))
        return true;
    if (entry->bandwidth)
        return document_reject(
            document, entry->watchdog,
            "a watchdog does not notice a NIC that still takes some packets\nremove this key, or \"bandwidth\"");
    return param_read_value(document, entry->watchdog,
                            &(Param){.type = PARAM_QUANTITY, .unit = UNIT_TIME, .min = 1e-3, .max = LONGEST_TIME_S},
                            &entry->watchdog_s);
}

static bool check_keys(Document *document, const cJSON *node, Entry *entry) {
    static const struct {
        const char *key;
        FaultKind kind, other;
    } owners[] = {{.key = "speed", .kind = FAULT_GPU_SLOW, .other = FAULT_GPU_SLOW},
                  {.key = "bandwidth", .kind = FAULT_LINK_DEGRADED, .other = FAULT_SWAPPED_CABLE},
                  {.key = "ber", .kind = FAULT_LINK_DEGRADED, .other = FAULT_LINK_DEGRADED},
                  {.key = "every", .kind = FAULT_LINK_FLAP, .other = FAULT_HANG},
                  {.key = "outage", .kind = FAULT_LINK_FLAP, .other = FAULT_LINK_FLAP},
                  {.key = "watchdog", .kind = FAULT_PAUSE_STORM, .other = FAULT_PAUSE_STORM},
                  {.key = "to", .kind = FAULT_CURTAILMENT, .other = FAULT_VOLTAGE_SAG},
                  {.key = "notice", .kind = FAULT_CURTAILMENT, .other = FAULT_CURTAILMENT}};
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        if (json_get(node, owners[i].key) && entry->kind != owners[i].kind && entry->kind != owners[i].other &&
            !((entry->kind == FAULT_STORAGE_SLOW || fault_is_of_roce(entry->kind)) &&
              text_equal(owners[i].key, "bandwidth")))
            return document_reject(document, json_get(node, owners[i].key),
                                   "a fault of kind \"%s\" has no %s\nremove it, or use the kind \"%s\"",
                                   fault_kind_names[entry->kind], owners[i].key, fault_kind_names[owners[i].kind]);
    if (json_get(node, "flow") && !fault_traits[entry->kind].takes_flow)
        return document_reject(document, json_get(node, "flow"), "a fault of kind \"%s\" has no flow\nremove it",
                               fault_kind_names[entry->kind]);
    if (fault_is_of_grid(entry->kind))
        return check_grid_keys(document, node, entry);
    if (fault_is_of_roce(entry->kind))
        return read_roce_keys(document, entry);
    if (entry->kind == FAULT_STORAGE_SLOW && !entry->bandwidth)
        return document_reject(
            document, node,
            "\"bandwidth\" is missing\nadd the share of its speed that the storage keeps, such as \"20%%\"");
    if (entry->kind == FAULT_GPU_SLOW && !json_get(node, "speed"))
        return document_reject(document, node,
                               "\"speed\" is missing\nadd the share of its speed that the GPU keeps, such as 0.9");
    if (entry->kind == FAULT_LINK_FLAP && !(json_get(node, "every") && json_get(node, "outage")))
        return document_reject(
            document, node, "a flapping link needs \"every\" and \"outage\"\nadd them, such as \"5 min\" and \"10 s\"");
    if (entry->kind == FAULT_LINK_FLAP && entry->every.kind == DISTRIBUTION_FIXED &&
        entry->outage.kind == DISTRIBUTION_FIXED && entry->outage.first >= entry->every.first)
        return document_reject(
            document, json_get(node, "outage"),
            "the link would never be up\nmake this shorter than \"every\", or use the kind \"down\"");
    if ((entry->kind == FAULT_CRASH || entry->kind == FAULT_CORRUPTION) && json_get(node, "for"))
        return document_reject(document, json_get(node, "for"),
                               "a fault of kind \"%s\" lasts until it is found\nremove \"for\"",
                               fault_kind_names[entry->kind]);
    if (entry->kind == FAULT_LINK_DEGRADED && !entry->bandwidth == !json_get(node, "ber"))
        return document_reject(document, node,
                               "a degraded link needs either \"bandwidth\" or \"ber\"\ngive exactly one of them");
    return !entry->bandwidth || read_bandwidth(document, entry);
}

static const char *name_cooled_targets(FaultKind kind) {
    if (kind == FAULT_WATER_LOSS)
        return "a CDU, as in cdu0 or cdu*";
    return kind == FAULT_PLATE_BLOCKED ? "a GPU, a tray or a rack" : "a tray, a rack or a CDU";
}

static bool check_cooled_part(const Cluster *cluster, Document *document, const Entry *entry, Part part) {
    if (entry->kind == FAULT_VALVE_STUCK)
        return part.kind == PART_CDU || part.kind == PART_RACK_VALVE ||
               document_reject(document, entry->target, "%s has no valve\nname a CDU, or a liquid-cooled rack",
                               cluster_part_name(cluster, part).text);
    const bool takes_cdu = entry->kind != FAULT_PLATE_BLOCKED;
    const bool takes_gpus = entry->kind != FAULT_WATER_LOSS;
    if (!(part.kind == PART_CDU ? takes_cdu : part_is_made_of_gpus(part.kind) && takes_gpus))
        return document_reject(document, entry->target, "a fault of kind \"%s\" cannot strike %s\nname %s",
                               fault_kind_names[entry->kind], cluster_part_name(cluster, part).text,
                               name_cooled_targets(entry->kind));
    return entry->kind != FAULT_LEAK || part.kind == PART_CDU ||
           cluster->pools.items[part.pool].platform->liquid_share > 0 ||
           document_reject(document, entry->target, "%s is air-cooled, and cannot leak\nname a liquid-cooled part",
                           cluster_part_name(cluster, part).text);
}

static bool check_share(const Script *script, Document *document, const Entry *entry, Part part) {
    return share_left(script, entry, part) <= 1 ||
           document_reject(
               document, entry->bandwidth, "a healthy cable of %s has only %s\ngive less, or a share",
               cluster_part_name(script->setup.cluster, part).text,
               units_format(fabric_cable_Bps(script->setup.fabrics[part.pool], part.kind), UNIT_BIT_RATE).text);
}

static bool check_part(const Script *script, Document *document, const Entry *entry, Part part) {
    const ScriptSetup *setup = &script->setup;
    const FaultTarget strikes = fault_traits[entry->kind].strikes;
    if (strikes == STRIKES_COOLING)
        return check_cooled_part(setup->cluster, document, entry, part);
    if (strikes == STRIKES_ROCE)
        return roce_faults_check(document, entry->target, setup->cluster, setup->fabrics, entry->kind, part) &&
               check_share(script, document, entry, part);
    if (strikes == STRIKES_GRID || strikes == STRIKES_STORAGE) {
        const PartKind wanted = strikes == STRIKES_STORAGE ? PART_STORAGE : PART_UTILITY;
        return part.kind == wanted ||
               document_reject(document, entry->target, "a fault of kind \"%s\" cannot strike %s\nname \"%s\"",
                               fault_kind_names[entry->kind], cluster_part_name(setup->cluster, part).text,
                               part_kind_name(wanted));
    }
    if (part_is_facility(part.kind))
        return strikes == STRIKES_ANY_PART ||
               document_reject(document, entry->target, "%s is neither a GPU nor a link\nuse the kind \"down\"",
                               cluster_part_name(setup->cluster, part).text);
    const Fabric *fabric = setup->fabrics[part.pool];
    if ((strikes == STRIKES_GPUS || strikes == STRIKES_JOB) && !part_is_made_of_gpus(part.kind))
        return document_reject(document, entry->target, "%s holds no GPUs\nuse the kind \"link_degraded\"",
                               cluster_part_name(setup->cluster, part).text);
    if (strikes == STRIKES_TRAYS && !part_is_made_of_trays(part.kind))
        return document_reject(document, entry->target,
                               "a fault of kind \"%s\" cannot strike %s\nname a tray or a rack",
                               fault_kind_names[entry->kind], cluster_part_name(setup->cluster, part).text);
    if (entry->kind == FAULT_DRIVER && fabric->links->pool->parts[PART_NVSWITCH].parent == PART_TRAY)
        return document_reject(document, entry->target,
                               "%s shares no NVLink with other hosts, so it has no IMEX\nname a tray of an NVLink rack",
                               cluster_part_name(setup->cluster, part).text);
    if (entry->kind == FAULT_SWAPPED_CABLE && part.kind != PART_PORT)
        return document_reject(document, entry->target,
                               "%s is not a GPU's port\nname one, as in rack0/tray0/gpu0/port0",
                               cluster_part_name(setup->cluster, part).text);
    if (strikes != STRIKES_FABRIC)
        return true;
    if (part_is_made_of_gpus(part.kind))
        return document_reject(
            document, entry->target,
            "%s is not a link or a switch\nname its links, as in rack0/tray0/gpu*/port0 or rack0/tray0/gpu0/nvlink*",
            cluster_part_name(setup->cluster, part).text);
    if (entry->bit_error_rate > 0)
        catalog_rely_on(catalog_find(setup->catalog, NULL,
                                     part_is_scale_up(part.kind) ? fabric->links->pool->platform->nvlink
                                                                 : network_kind_names[fabric->wiring.spec.kind],
                                     NULL),
                        "packet");
    return check_share(script, document, entry, part);
}

static Entry *read_entry(Script *script, Document *document, cJSON *node) {
    const ScriptSetup *setup = &script->setup;
    Entry *entry = NEW(Entry, 1);
    *entry = (Entry){.position = (uint32_t)script->entries.count,
                     .bandwidth_share = SWAPPED_SHARE,
                     .to_w = NAN,
                     .notice_s = USUAL_NOTICE_S,
                     .repeats = json_get(node, "every") != NULL};
    bool good = param_read(document, node, event_params, entry) && check_keys(document, node, entry) &&
                target_read(document, setup->cluster, entry->target, setup->seed,
                            label_format("event %u pick", entry->position).text, &entry->parts);
    LIST_EACH (part, entry->parts) {
        if (entry->kind == FAULT_VALVE_STUCK && part->kind == PART_RACK)
            *part = cluster_rack_valve(setup->cluster, *part);
        good = good && check_part(script, document, entry, *part);
    }
    if (!good) {
        free(entry->parts.items);
        free(entry);
        return NULL;
    }
    LIST_PUSH(script->entries, entry);
    return entry;
}

bool script_add(Script *script, Document *document, cJSON *node) {
    const ScriptSetup *setup = &script->setup;
    Entry *entry = read_entry(script, document, node);
    if (!entry)
        return false;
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
    Entry *entry = NEW(Entry, 1);
    *entry = (Entry){.kind = kind, .position = (uint32_t)script->entries.count};
    LIST_PUSH(script->entries, entry);
    return entry->position;
}

void script_account_for(Script *script, uint32_t position, Part part) {
    Entry *entry = script->entries.items[position];
    if (!entry->parts.count)
        entry->at_s = clock_seconds(queue_now(script->setup.queue));
    LIST_PUSH(entry->parts, part);
    names_sort_unique(&entry->parts);
}

ScriptEvent script_event(const Script *script, size_t position) {
    const Entry *entry = script->entries.items[position];
    return (ScriptEvent){.kind = entry->kind, .at_s = entry->at_s - entry->warning_s, .parts = &entry->parts};
}

void script_call_off(Script *script) {
    LIST_EACH (entry, script->entries) {
        (*entry)->parts.count = 0;
        (*entry)->called_off = true;
    }
}

#include "models/faults/script_entry.h"

#include "models/cluster/target.h"
#include "models/faults/roce_faults.h"

#include <string.h>

#define LEAST_SHARE 1e-6 /* a degraded link is slow, never down */
#define SWAPPED_SHARE 0.5
#define USUAL_NOTICE_S 600.0
#define USUAL_WATCHDOG_S 0.2 /* two polls of 100 ms, the default of Junos */

double entry_draw(const ScriptSetup *setup, const ScriptEntry *entry, const char *key, Part part,
                  const Distribution *distribution) {
    if (distribution->kind == DISTRIBUTION_FIXED)
        return distribution->first;
    RandomStream stream = random_stream(setup->seed, label_format("event %u %s", entry->position, key).text,
                                        cluster_own_name(setup->cluster, part).text);
    return random_draw(&stream, distribution);
}

double entry_curtailed_w(const ScriptSetup *setup, const ScriptEntry *entry) {
    return isnan(entry->to_w) ? entry->to_share * setup->cluster->capacity_w : entry->to_w;
}

double entry_share_left(const ScriptSetup *setup, const ScriptEntry *entry, Part part) {
    if (fault_is_of_grid(entry->kind))
        return entry->kind == FAULT_CURTAILMENT ? entry_curtailed_w(setup, entry) / GRID_POWER_W : entry->to_share;
    if (entry->kind == FAULT_STORAGE_SLOW)
        return entry->bandwidth_share;
    if (entry->kind != FAULT_LINK_DEGRADED && entry->kind != FAULT_SWAPPED_CABLE && !fault_is_of_roce(entry->kind))
        return entry->kind == FAULT_GPU_SLOW ? entry_draw(setup, entry, "speed", part, &entry->speed) : entry->flow;
    const Fabric *fabric = setup->fabrics[part.pool];
    if (entry->bit_error_rate > 0)
        return fmax(LEAST_SHARE, fabric_share_at_error_rate(fabric, part.kind, entry->bit_error_rate));
    return entry->bandwidth_Bps > 0 ? entry->bandwidth_Bps / fabric_cable_Bps(fabric, part.kind)
                                    : entry->bandwidth_share;
}

static bool check_grid_keys(Document *document, const cJSON *node, ScriptEntry *entry) {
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

static bool read_bandwidth(Document *document, ScriptEntry *entry) {
    const char *text = cJSON_GetStringValue(entry->bandwidth);
    if (text && strpbrk(text, "bB") && entry->kind != FAULT_STORAGE_SLOW)
        return param_read_value(document, entry->bandwidth,
                                &(Param){.type = PARAM_QUANTITY, .unit = UNIT_BIT_RATE, .min = 1.25e5, .max = 1.25e14},
                                &entry->bandwidth_Bps);
    return param_read_value(document, entry->bandwidth,
                            &(Param){.type = PARAM_QUANTITY, .unit = UNIT_SHARE, .min = LEAST_SHARE, .max = 1},
                            &entry->bandwidth_share);
}

static bool read_roce_keys(Document *document, ScriptEntry *entry) {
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

static bool check_keys(Document *document, const cJSON *node, ScriptEntry *entry) {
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

static bool check_cooled_part(const Cluster *cluster, Document *document, const ScriptEntry *entry, Part part) {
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

static bool check_share(const ScriptSetup *setup, Document *document, const ScriptEntry *entry, Part part) {
    return entry_share_left(setup, entry, part) <= 1 ||
           document_reject(document, entry->bandwidth, "a healthy cable of %s has only %s\ngive less, or a share",
                           cluster_part_name(setup->cluster, part).text,
                           units_format(fabric_cable_Bps(setup->fabrics[part.pool], part.kind), UNIT_BIT_RATE).text);
}

static bool check_part(const ScriptSetup *setup, Document *document, const ScriptEntry *entry, Part part) {
    const FaultTarget strikes = fault_traits[entry->kind].strikes;
    if (strikes == STRIKES_COOLING)
        return check_cooled_part(setup->cluster, document, entry, part);
    if (strikes == STRIKES_ROCE)
        return roce_faults_check(document, entry->target, setup->cluster, setup->fabrics, entry->kind, part) &&
               check_share(setup, document, entry, part);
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
    return check_share(setup, document, entry, part);
}

ScriptEntry *entry_read(const ScriptSetup *setup, uint32_t position, Document *document, cJSON *node) {
    ScriptEntry *entry = NEW(ScriptEntry, 1);
    *entry = (ScriptEntry){.position = position,
                           .bandwidth_share = SWAPPED_SHARE,
                           .to_w = NAN,
                           .notice_s = USUAL_NOTICE_S,
                           .repeats = json_get(node, "every") != NULL};
    bool good = param_read(document, node, script_event_params, entry) && check_keys(document, node, entry) &&
                target_read(document, setup->cluster, entry->target, setup->seed,
                            label_format("event %u pick", entry->position).text, &entry->parts);
    LIST_EACH (part, entry->parts) {
        if (entry->kind == FAULT_VALVE_STUCK && part->kind == PART_RACK)
            *part = cluster_rack_valve(setup->cluster, *part);
        good = good && check_part(setup, document, entry, *part);
    }
    if (!good) {
        free(entry->parts.items);
        free(entry);
        return NULL;
    }
    return entry;
}

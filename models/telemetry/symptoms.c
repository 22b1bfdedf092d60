/* The log lines that each kind of change causes. A slow GPU logs nothing; only its score shows it.
 *
 * Xid numbers are those of NVIDIA's Xid catalogue. */
#include "models/telemetry/telemetry_state.h"

static Label gpu_line(const Record *record) {
    if (record->after == 0)
        return label_format("NVRM: Xid 79, GPU has fallen off the bus");
    return record->before == 0 ? label_format("GPU is back and passes its health check") : (Label){.text = {0}};
}

static Label nvlink_line(const Pool *pool, const Record *record) {
    const uint32_t link = record->part.index % pool->platform->nvlinks_per_gpu;
    if (record->after == 1)
        return label_format("NVLink %u is active", link);
    return label_format("NVRM: Xid 149, %s Link %02u",
                        record->after == 0 ? "NETIR_LINK_DOWN Fatal" : "NETIR_BER_EVENT Nonfatal", link);
}

/* A blocked plate has no sensor; only its GPU's temperature and speed show it. */
static Label facility_line(const Record *record) {
    static const char *const alarms[PART_KINDS] = {[PART_UTILITY] = "utility voltage lost",
                                                   [PART_STORAGE] = "storage does not answer",
                                                   [PART_MANAGER] = "scheduler does not answer",
                                                   [PART_GENERATOR] = "generator not in auto",
                                                   [PART_FEED] = "feed voltage lost",
                                                   [PART_UPS] = "UPS on bypass",
                                                   [PART_BUSWAY] = "busway voltage lost",
                                                   [PART_SHELF] = "power shelf has no output",
                                                   [PART_CHILLER] = "chiller tripped",
                                                   [PART_CDU] = "CDU stopped: no secondary flow",
                                                   [PART_PUMP] = "pump failed",
                                                   [PART_COOLER] = "dry cooler fans stopped",
                                                   [PART_RACK_VALVE] = "rack valve does not follow its command",
                                                   [PART_CURTAILED] = "the utility limits the site's power",
                                                   [PART_VOLTAGE] = "utility voltage low",
                                                   [PART_WATER] = "low primary flow",
                                                   [PART_VALVE] = "control valve does not follow its command",
                                                   [PART_CDU_LEAK] = "leak sensor wet",
                                                   [PART_TRAY_LEAK] = "leak sensor wet"};
    const bool is_slow = record->part.kind == PART_STORAGE && (record->after < 1 ? record->after : record->before) > 0;
    const char *alarm = is_slow ? "storage answers slowly" : alarms[record->part.kind];
    return alarm ? label_format("%s: %s", record->after < 1 ? "alarm" : "cleared", alarm) : (Label){.text = {0}};
}

Label symptoms_log_line(const Pool *pool, const Record *record) {
    const PartKind kind = record->part.kind;
    const bool is_cable =
        kind == PART_PORT || kind == PART_UPLINK || kind == PART_SPINE_UPLINK || kind == PART_NVSWITCH_UPLINK;
    if (record->planned || record->clean)
        return (Label){.text = {0}};
    if (kind == PART_RECIPE || kind == PART_UNREGISTERED)
        return record->after == 1    ? label_format("NVRM: fabric registration is complete")
               : kind == PART_RECIPE ? label_format("NVRM: fabric registration is refused: insufficient resources")
                                     : label_format("NVRM: fabric registration got no answer when the driver loaded");
    if (kind >= PART_UTILITY)
        return facility_line(record);
    if (kind == PART_GPU)
        return gpu_line(record);
    if (kind == PART_NVLINK)
        return nvlink_line(pool, record);
    if (record->after == 0)
        return label_format(is_cable ? "link down" : "unreachable: all its ports are down");
    return label_format(record->after < 1 ? "symbol errors and retransmissions are rising"
                        : is_cable        ? "link up, with no errors"
                                          : "reachable, with no errors");
}

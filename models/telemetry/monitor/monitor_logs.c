/* The lines that hosts, switches and the building write when a part changes.
 *
 * Xid numbers and shapes are those of NVIDIA's Xid catalogue, without the register words. When an NVLink is lost its
 * own GPU logs 149, and the others of its job in the domain log 145 (github.com/marin-community/marin/issues/9086). */
#include "models/telemetry/monitor/monitor_state.h"
#include "sim/base/hash.h"

#include <string.h>

/* Beyond this the collectors drop what comes. */
enum { MOST_LINES = 200000 };

void logs_add(Monitor *monitor, LogLine line, const char *format, ...) {
    if (monitor->logs.count == MOST_LINES)
        return;
    va_list arguments;
    va_start(arguments, format);
    line.time = monitor_now(monitor);
    line.text = arena_vformat(&monitor->arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(monitor->logs, line);
}

const LogLine *monitor_logs(const Monitor *monitor, size_t *count) {
    for (*count = monitor->logs.count; *count; --*count)
        if (monitor->logs.items[*count - 1].time + monitor_delay(monitor) <= monitor_now(monitor))
            break;
    return monitor->logs.items;
}

static void log_xid(Monitor *monitor, Part gpu, uint32_t xid, const char *text) {
    enum { RECOVERY_ACTION = 154 };
    if (xid != RECOVERY_ACTION)
        monitor->gpus[monitor_number(monitor, gpu)].xid = xid;
    monitor->last_xids[monitor_number(monitor, part_tree_ancestor(monitor->cluster, gpu, PART_RACK))] =
        monitor_now(monitor) + 1;
    logs_add(monitor, (LogLine){.source = LOG_KERNEL, .part = gpu}, "NVRM: Xid (PCI:%s): %u, %s",
             monitor_bus_id(monitor, gpu).text, xid, text);
}

static void log_gpu(Monitor *monitor, const Record *record) {
    const Part gpu = record->part, tray = part_tree_parent(monitor->cluster, gpu);
    const bool leads = part_tree_gpus(monitor->cluster, tray).first == gpu.index;
    if (record->before == 0)
        monitor->gpus[monitor_number(monitor, gpu)].xid = 0;
    if (record->after > 0 || record->planned)
        return;
    const GpuReading reading = facility_read_gpu(monitor->telemetry->facility, gpu);
    if (!monitor_gpu(monitor, gpu).host_up) {
        if (leads)
            logs_add(monitor, (LogLine){.source = LOG_FACILITY, .part = tray}, "BMC: %s",
                     reading.unpowered ? "the host's power is off" : "the host's watchdog has expired");
        return;
    }
    if (reading.overheated && leads)
        logs_add(monitor, (LogLine){.source = LOG_FACILITY, .part = tray},
                 "BMC: GPU temperature is above the shutdown limit");
    log_xid(monitor, gpu, 79, "GPU has fallen off the bus.");
    log_xid(monitor, gpu, 154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)");
}

static bool loses_link(const Monitor *monitor, Part lost, Part gpu, uint32_t link) {
    const Platform *platform = monitor_pool(monitor, gpu)->platform;
    return lost.kind == PART_NVLINK
               ? lost.index == gpu.index * platform->nvlinks_per_gpu + link
               : lost.kind == PART_NVSWITCH && link % platform->nvswitches == lost.index % platform->nvswitches &&
                     part_tree_holds(monitor->cluster, part_tree_parent(monitor->cluster, lost), gpu);
}

/* Of an NVLink, a switch tray or one of its optics. */
static void log_nvlink_loss(Monitor *monitor, Part lost) {
    const Pool *pool = monitor_pool(monitor, lost);
    const GpuRange near = part_tree_gpus(monitor->cluster, part_tree_ancestor(monitor->cluster, lost, PART_TRAY));
    const GpuRange domain = pool->domains.items[pool_domain_of(pool, (GpuId){.index = near.first})];
    const uint32_t links = pool->platform->nvlinks_per_gpu;
    const uint32_t job = lost.kind == PART_NVLINK
                             ? monitor->gpus[monitor_number(monitor, part_tree_parent(monitor->cluster, lost))].job
                             : NO_INDEX;
    REQUIRE(links > 0); /* or there would be none to lose */
    for (Part gpu = {.pool = lost.pool, .kind = PART_GPU, .index = domain.first};
         gpu.index < domain.first + domain.count; gpu.index++) {
        const uint32_t holder = monitor->gpus[monitor_number(monitor, gpu)].job;
        bool own = false;
        for (uint32_t link = 0; link < links && monitor_health(monitor, gpu) > 0; link++)
            if (loses_link(monitor, lost, gpu, link)) {
                log_xid(monitor, gpu, 149, label_format("NETIR_LINK_EVT Fatal XC0 i0 Link %02u", link).text);
                own = true;
            }
        const uint64_t felt_on = hash_mix(monitor->telemetry->seed + gpu.index, (uint64_t)monitor_now(monitor));
        if (!own && holder != NO_INDEX && (lost.kind != PART_NVLINK || holder == job) &&
            monitor_health(monitor, gpu) > 0)
            log_xid(monitor, gpu, 145,
                    label_format("RLW_RXPIPE Nonfatal XC0 i0 Link %02u", (uint32_t)(felt_on % links)).text);
    }
}

static void log_port(Monitor *monitor, const Record *record) {
    const Part gpu = part_tree_parent(monitor->cluster, record->part);
    const Pool *pool = monitor_pool(monitor, gpu);
    const uint32_t planes = pool->parts[PART_PORT].per_parent;
    if (record->after == 0 || record->before == 0)
        logs_add(monitor, (LogLine){.source = LOG_KERNEL, .part = gpu}, "mlx5_core mlx5_%u: Link %s",
                 pool_rail_of(pool, (GpuId){.index = gpu.index}) * planes + record->part.index % planes,
                 record->after == 0 ? "down" : "up");
}

static void log_side_condition(Monitor *monitor, const Record *record, const char *line) {
    if (record->part.kind == PART_GPU)
        logs_add(monitor, (LogLine){.source = LOG_KERNEL, .part = record->part}, "NVRM: GPU %s.0: %s",
                 monitor_bus_id(monitor, record->part).text, line + strlen("NVRM: "));
    else
        logs_add(monitor, (LogLine){.source = LOG_FACILITY, .part = record->part}, "%s", line);
}

static void log_fabric(Monitor *monitor, const Record *record, const char *line) {
    const Part part = record->part;
    if (part_is_scale_up(part.kind) && record->after == 0)
        log_nvlink_loss(monitor, part);
    if (part.kind == PART_PORT)
        log_port(monitor, record);
    if (part.kind != PART_NVLINK) {
        logs_add(monitor, (LogLine){.source = LOG_SWITCH, .part = part}, "%s", line);
    } else if (record->after > 0 && record->after < 1) {
        const uint32_t link = part.index % monitor_pool(monitor, part)->platform->nvlinks_per_gpu;
        log_xid(monitor, part_tree_parent(monitor->cluster, part), 149,
                label_format("NETIR_BER_EVENT Nonfatal XC0 i0 Link %02u", link).text);
    }
}

void logs_follow(Monitor *monitor, const Record *record) {
    const Part part = record->part;
    if (record->condition == CONDITION_IMPAIRED && part.kind == PART_GPU) {
        log_gpu(monitor, record);
        return;
    }
    const Label line = symptoms_log_line(cluster_pool(monitor->cluster, part.pool), record);
    if (!line.text[0])
        return;
    if (condition_is_congestion(record->condition))
        logs_add(monitor, (LogLine){.source = LOG_SWITCH, .part = part}, "%s", line.text);
    else if (record->condition != CONDITION_IMPAIRED)
        log_side_condition(monitor, record, line.text);
    else if (part_is_facility(part.kind))
        logs_add(monitor, (LogLine){.source = LOG_FACILITY, .part = part}, "%s", line.text);
    else
        log_fabric(monitor, record, line.text);
}

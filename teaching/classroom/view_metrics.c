/* A world's readings for Prometheus. GPUs have the names and labels of NVIDIA's dcgm-exporter; the rest are our own. */
#include "teaching/classroom/views.h"
#include "teaching/console/call.h"

#include <string.h>

typedef enum { TEMPERATURE, POWER, LIMIT, CLOCK, UTILISATION, REASONS, XID, RECOVERIES, ERRORS, GPU_METRICS } GpuMetric;

static const char *const gpu_metrics[GPU_METRICS][3] = {
    {"GPU_TEMP", "gauge", "Temperature of the GPU, in degrees Celsius"},
    {"POWER_USAGE", "gauge", "Power that the GPU draws, in watts"},
    {"POWER_MGMT_LIMIT", "gauge", "Its limit, in watts"},
    {"SM_CLOCK", "gauge", "Its clock, in megahertz"},
    {"GPU_UTIL", "gauge", "Share of the time in which a kernel runs, in percent"},
    {"CLOCKS_EVENT_REASONS", "gauge", "Why the clock is low, as bits: 1 idle, 4 a power cap, 32 heat"},
    {"XID_ERRORS", "gauge", "The latest Xid, or 0"},
    {"NVLINK_COUNT_LINK_RECOVERY_EVENTS", "counter", "Times that its NVLinks went down"},
    {"NVLINK_COUNT_RX_SYMBOL_ERRORS", "counter", "Errors on its NVLinks"}};

typedef struct {
    const char *labels;
    double values[GPU_METRICS];
} GpuRow;

static void write_family(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* As a label's value, with its quotes. */
static Label quoted(const char *text) {
    Label label = {.text = "\""};
    char *end = label.text + 1;
    for (; *text && end < label.text + sizeof label.text - sizeof "\\n\""; text++) {
        if (strchr("\\\"\n", *text))
            *end++ = '\\';
        *end++ = (char)(*text == '\n' ? 'n' : *text);
    }
    *end = '"';
    return label;
}

/* A GPU that is absent has only its last Xid, and a host that is off has nothing. */
static GpuRow read_gpu(const Monitor *monitor, uint32_t number, Arena *arena) {
    const Cluster *cluster = monitor_inventory(monitor);
    const Part part = cluster_numbered_part(cluster, PART_GPU, number);
    const Pool *pool = &cluster->pools.items[part.pool];
    const GpuView gpu = monitor_gpu(monitor, part);
    const LinkTally links = monitor_links(monitor, part, PART_NVLINK);
    const uint32_t position = pool_rail_of(pool, (GpuId){.index = part.index});
    const double known = gpu.present ? 1 : NAN;
    return (GpuRow){.labels = arena_format(
                        arena,
                        "{gpu=\"%u\",UUID=\"GPU-00000000-0000-0000-0000-%012x\",pci_bus_id=\"0000%s.0\","
                        "device=\"nvidia%u\",modelName=\"%s\",Hostname=\"%s\"}",
                        position, number, monitor_bus_id(monitor, part).text, position, call_model_name(pool).text,
                        cluster_part_name(cluster, part_tree_parent(cluster, part)).text),
                    .values = {gpu.temperature_c, gpu.power_w, gpu.limit_w, gpu.clock_hz / 1e6, 100 * gpu.utilisation,
                               known * gpu.clock_reasons, gpu.host_up ? (double)gpu.xid : NAN, known * links.downs,
                               known * links.errors}};
}

static void write_gpus(const Monitor *monitor, FILE *out) {
    const uint32_t count = monitor_inventory(monitor)->gpus;
    GpuRow *rows = NEW(GpuRow, count);
    Arena arena = {0};
    for (uint32_t number = 0; number < count; number++)
        rows[number] = read_gpu(monitor, number, &arena);
    for (GpuMetric metric = 0; metric < GPU_METRICS; metric++) {
        const Label name = label_format("DCGM_FI_DEV_%s", gpu_metrics[metric][0]);
        write_family(out, name.text, gpu_metrics[metric][1], gpu_metrics[metric][2]);
        for (const GpuRow *row = rows; row < rows + count; row++)
            if (!isnan(row->values[metric]))
                fprintf(out, "%s%s %lld\n", name.text, row->labels, llround(row->values[metric]));
    }
    arena_clear(&arena);
    free(rows);
}

static void write_jobs(const Monitor *monitor, FILE *out) {
    static const char *const families[][2] = {{"rackcast_job_running", "Whether the job has processes"},
                                              {"rackcast_job_iteration", "Its latest iteration"},
                                              {"rackcast_job_tokens_per_second", "Its throughput"}};
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        write_family(out, families[family][0], "gauge", families[family][1]);
        for (uint32_t index = 0; index < monitor_jobs(monitor); index++) {
            const JobView *job = monitor_job(monitor, index);
            const double values[] = {phase_has_processes(job->phase), floor(job->steps),
                                     job->phase == PHASE_STEPPING ? job->tokens_per_s : 0};
            fprintf(out, "%s{job_name=%s} %.0f\n", families[family][0], quoted(job->name).text, values[family]);
        }
    }
}

static void write_replicas(const Monitor *monitor, FILE *out) {
    static const char *const families[][2] = {{"rackcast_replica_itl_seconds", "Time between a replica's tokens"},
                                              {"rackcast_replica_requests_running", "Requests in its batch"},
                                              {"rackcast_replica_requests_waiting", "Requests in its queue"}};
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        write_family(out, families[family][0], "gauge", families[family][1]);
        for (uint32_t index = 0; index < monitor_jobs(monitor); index++) {
            size_t count;
            const ReplicaView *views = monitor_replicas(monitor, index, &count);
            for (size_t at = 0; at < count; at++) {
                const double values[] = {views[at].itl_s, views[at].running, views[at].waiting};
                if (!isnan(values[family]))
                    fprintf(out, "%s{job_name=%s,replica=\"%zu\"} %.6g\n", families[family][0],
                            quoted(monitor_job(monitor, index)->name).text, at, values[family]);
            }
        }
    }
}

static void write_facility(const Monitor *monitor, FILE *out) {
    static const struct {
        const char *name, *help;
        PartKind kind;
    } families[] = {
        {.name = "rackcast_cdu_supply_celsius", .help = "Coolant on its way to the racks", .kind = PART_CDU},
        {.name = "rackcast_cdu_flow_ratio", .help = "Its flow, over the set point", .kind = PART_CDU},
        {.name = "rackcast_feed_load_ratio", .help = "Load of a feed, over its rating", .kind = PART_FEED}};
    const Cluster *cluster = monitor_inventory(monitor);
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        write_family(out, families[family].name, "gauge", families[family].help);
        for (Part part = {.pool = cluster->site.index, .kind = families[family].kind, .index = 0};
             part.index < cluster->equipment.count; part.index++) {
            if (cluster->equipment.items[part.index].kind != part.kind)
                continue;
            const CduReading cdu = part.kind == PART_CDU ? monitor_cdu(monitor, part) : (CduReading){0};
            const CircuitReading feed =
                part.kind == PART_FEED ? monitor_circuit(monitor, part) : (CircuitReading){.load_w = 0, .rating_w = 1};
            const double values[] = {cdu.supply_c, cdu.flow_share, feed.load_w / feed.rating_w};
            fprintf(out, "%s{part=%s} %.4g\n", families[family].name,
                    quoted(cluster_part_name(cluster, part).text).text, values[family]);
        }
    }
    write_family(out, "rackcast_meter_watts", "gauge", "Power at the utility meter");
    fprintf(out, "rackcast_meter_watts %.0f\n", monitor_site(monitor).meter_w);
}

static void write_ports(const Monitor *monitor, FILE *out) {
    static const char *const families[][3] = {
        {"rackcast_ports_down", "gauge", "Network ports of a host that are down"},
        {"rackcast_port_link_downed_total", "counter", "Times that they went down"},
        {"rackcast_port_symbol_errors_total", "counter", "Errors on them"}};
    const Cluster *cluster = monitor_inventory(monitor);
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        write_family(out, families[family][0], families[family][1], families[family][2]);
        for (uint32_t number = 0; number < cluster->trays; number++) {
            const Part tray = cluster_numbered_part(cluster, PART_TRAY, number);
            const LinkTally ports = monitor_links(monitor, tray, PART_PORT);
            const double values[] = {ports.count - ports.up, ports.downs, ports.errors};
            fprintf(out, "%s{Hostname=\"%s\"} %.0f\n", families[family][0], cluster_part_name(cluster, tray).text,
                    values[family]);
        }
    }
}

static const char *const roce_families[ROCE_COUNTERS][2] = {
    [ROCE_PAUSES_SENT] = {"tx_pause", "Pause frames sent"},
    [ROCE_PAUSES_RECEIVED] = {"rx_pause", "Pause frames received"},
    [ROCE_MARKS] = {"ecn_marked", "Packets marked with ECN"},
    [ROCE_CNPS] = {"cnp_sent", "Congestion notifications sent"},
    [ROCE_DROPS] = {"discards", "Packets dropped"}};

static void write_roce_hosts(const Monitor *monitor, RoceCounter counter, FILE *out) {
    const Cluster *cluster = monitor_inventory(monitor);
    const Label name = label_format("rackcast_port_%s_total", roce_families[counter][0]);
    write_family(out, name.text, "counter", roce_families[counter][1]);
    for (uint32_t number = 0; number < cluster->trays; number++) {
        const Part tray = cluster_numbered_part(cluster, PART_TRAY, number);
        const PartFamily *parts = cluster->pools.items[tray.pool].parts;
        const uint32_t each = parts[PART_PORT].count / parts[PART_TRAY].count;
        double sum = 0;
        for (uint32_t port = tray.index * each; port < (tray.index + 1) * each; port++)
            sum += monitor_roce(monitor, (Part){.pool = tray.pool, .kind = PART_PORT, .index = port}).counts[counter];
        if (monitor_has_roce(monitor, tray.pool))
            fprintf(out, "%s{Hostname=%s} %.0f\n", name.text, quoted(cluster_part_name(cluster, tray).text).text, sum);
    }
}

static void write_roce_switches(const Monitor *monitor, RoceCounter counter, FILE *out) {
    static const PartKind kinds[] = {PART_LEAF, PART_SPINE, PART_CORE};
    const Cluster *cluster = monitor_inventory(monitor);
    const Label name = label_format("rackcast_switch_%s_total", roce_families[counter][0]);
    write_family(out, name.text, "counter", roce_families[counter][1]);
    LIST_EACH (pool, cluster->pools)
        for (size_t at = 0; at < COUNT_OF(kinds) && monitor_has_roce(monitor, pool->index); at++)
            for (Part part = {.pool = pool->index, .kind = kinds[at], .index = 0};
                 part.index < pool->parts[part.kind].count; part.index++)
                fprintf(out, "%s{part=%s} %.0f\n", name.text, quoted(cluster_part_name(cluster, part).text).text,
                        monitor_roce(monitor, part).counts[counter]);
}

void views_write_metrics(const Monitor *monitor, FILE *out) {
    write_family(out, "rackcast_simulated_seconds", "gauge", "The world's clock");
    fprintf(out, "rackcast_simulated_seconds %.0f\n", clock_seconds(monitor_now(monitor)));
    write_gpus(monitor, out);
    write_ports(monitor, out);
    for (RoceCounter counter = 0; counter < ROCE_COUNTERS; counter++) {
        write_roce_hosts(monitor, counter, out);
        if (counter != ROCE_CNPS)
            write_roce_switches(monitor, counter, out);
    }
    write_jobs(monitor, out);
    write_replicas(monitor, out);
    write_facility(monitor, out);
}

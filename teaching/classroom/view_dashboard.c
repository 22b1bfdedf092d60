/* The dashboard's data. A cell's state is "ok", "warn", "down" or "out", and its note says why in words. */
#include "models/cluster/names.h"
#include "teaching/classroom/views.h"

#include <string.h>

enum { MOST_ALERTS = 100, MOST_LOG_LINES = 100 };

typedef enum { CELL_OK, CELL_OUT, CELL_WARN, CELL_DOWN } CellState;

typedef struct {
    CellState state;
    Label note;
} Health;

static void add_rounded(cJSON *object, const char *key, double value) {
    cJSON_AddNumberToObject(object, key, round(value));
}

static cJSON *add_cell(const Monitor *monitor, cJSON *list, Part part, Health health) {
    static const char *const names[] = {"ok", "out", "warn", "down"};
    cJSON *cell = json_append_object(list);
    cJSON_AddStringToObject(cell, "name", cluster_part_name(monitor_inventory(monitor), part).text);
    cJSON_AddStringToObject(cell, "state", names[health.state]);
    cJSON_AddStringToObject(cell, "note", health.note.text);
    return cell;
}

static const char *service_note(unsigned service) {
    if (service & SERVICE_BUSY)
        return "being worked on";
    if (service & SERVICE_DISABLED)
        return "taken out";
    return service ? "drained" : "";
}

static Health service_health(unsigned service) {
    return (Health){.state = service ? CELL_OUT : CELL_OK, .note = label_format("%s", service_note(service))};
}

static Health gpu_health(const Monitor *monitor, Part part, const GpuView *gpu) {
    const unsigned service = monitor_service(monitor, part);
    if (service & ~(unsigned)SERVICE_DRAINED)
        return service_health(service);
    if (!gpu->present)
        return (Health){.state = CELL_DOWN,
                        .note = label_format(gpu->host_up ? "does not answer" : "its host does not answer")};
    if (gpu->registration != REGISTERED)
        return (Health){.state = CELL_DOWN, .note = label_format("not in the fabric")};
    if (gpu->clock_reasons & CLOCK_THERMAL)
        return (Health){.state = CELL_WARN, .note = label_format("throttled")};
    return gpu->xid ? (Health){.state = CELL_WARN, .note = label_format("logged an Xid")} : service_health(service);
}

/* A rack's own equipment can fail before any of its GPUs shows it. */
static Health rack_health(const uint32_t gpus_by_state[CELL_DOWN + 1], const RackReading *reading) {
    static const char *const words[] = {[CELL_OUT] = "out", [CELL_WARN] = "to check", [CELL_DOWN] = "down"};
    for (CellState state = CELL_DOWN; state > CELL_OK; state--)
        if (gpus_by_state[state])
            return (Health){.state = state, .note = label_format("%u %s", gpus_by_state[state], words[state])};
    if (reading->shelves_up < reading->shelves)
        return (Health){.state = CELL_WARN,
                        .note = label_format("shelves %u/%u", reading->shelves_up, reading->shelves)};
    if (reading->valve == 0)
        return (Health){.state = CELL_WARN, .note = label_format("valve shut")};
    return (Health){.state = CELL_OK};
}

static void add_racks(const Monitor *monitor, cJSON *list) {
    const Cluster *cluster = monitor_inventory(monitor);
    for (uint32_t number = 0; number < cluster->racks; number++) {
        const Part rack = cluster_numbered_part(cluster, PART_RACK, number);
        const GpuRange gpus = part_tree_gpus(cluster, rack);
        uint32_t counts[CELL_DOWN + 1] = {0};
        double hottest_c = NAN;
        for (Part part = {.pool = rack.pool, .kind = PART_GPU, .index = gpus.first};
             part.index < gpus.first + gpus.count; part.index++) {
            const GpuView gpu = monitor_gpu(monitor, part);
            const bool plain = gpu.present && !gpu.xid && gpu.registration == REGISTERED &&
                               !(gpu.clock_reasons & CLOCK_THERMAL) && !monitor_service(monitor, part);
            counts[plain ? CELL_OK : gpu_health(monitor, part, &gpu).state]++;
            hottest_c = fmax(hottest_c, gpu.temperature_c);
        }
        const RackReading reading = monitor_rack(monitor, rack);
        cJSON *cell = add_cell(monitor, list, rack, rack_health(counts, &reading));
        add_rounded(cell, "c", hottest_c);
        add_rounded(cell, "w", reading.power_w);
        add_rounded(cell, "most_w", reading.most_w);
        if (cluster->halls.count > 1) {
            const Hall *hall = &cluster->halls.items[cluster_hall_of(cluster, rack)];
            cJSON_AddStringToObject(cell, "hall", hall->name);
            cJSON_AddStringToObject(cell, "building", hall->building ? hall->building : DEFAULT_PLACE);
        }
    }
}

static Health link_health(const Monitor *monitor, Part part, bool up, double downs, double errors) {
    const unsigned service = monitor_service(monitor, part) & ~(unsigned)SERVICE_DRAINED;
    if (service)
        return service_health(service);
    if (!up)
        return (Health){.state = CELL_DOWN, .note = label_format("down")};
    if (downs + errors > 0)
        return (Health){
            .state = CELL_WARN,
            .note = label_format("%s, %s", label_plural(downs, "drop").text, label_plural(errors, "error").text)};
    return (Health){.state = CELL_OK};
}

static void add_gpu(const Monitor *monitor, Part part, bool with_links, cJSON *list) {
    static const PartKind kinds[] = {PART_NVLINK, PART_PORT};
    const GpuView gpu = monitor_gpu(monitor, part);
    cJSON *cell = add_cell(monitor, list, part, gpu_health(monitor, part, &gpu));
    cJSON *links = cJSON_AddArrayToObject(cell, "links");
    add_rounded(cell, "c", gpu.temperature_c);
    add_rounded(cell, "w", gpu.power_w);
    add_rounded(cell, "most_w", gpu.most_w);
    add_rounded(cell, "limit_w", gpu.limit_w);
    add_rounded(cell, "mhz", gpu.clock_hz / 1e6);
    add_rounded(cell, "utilisation", 100 * gpu.utilisation);
    add_rounded(cell, "rank", gpu.job == NO_INDEX ? NAN : (double)gpu.rank);
    add_rounded(cell, "xid", gpu.xid);
    for (size_t at = 0; with_links && at < COUNT_OF(kinds); at++) {
        const uint32_t each = monitor_inventory(monitor)->pools.items[part.pool].parts[kinds[at]].per_parent;
        for (Part link = {.pool = part.pool, .kind = kinds[at], .index = part.index * each};
             link.index < (part.index + 1) * each; link.index++) {
            const LinkView view = monitor_link(monitor, link);
            add_cell(monitor, links, link, link_health(monitor, link, view.up, view.downs, view.errors));
        }
    }
}

static void add_switch(const Monitor *monitor, cJSON *list, Part part, PartKind below, PartKind above) {
    const LinkTally lower = below == PART_KINDS ? (LinkTally){0} : monitor_links(monitor, part, below);
    const LinkTally upper = above == PART_KINDS ? (LinkTally){0} : monitor_links(monitor, part, above);
    const uint32_t down = lower.count + upper.count - lower.up - upper.up;
    Health health = link_health(monitor, part, monitor_answers(monitor, part), lower.downs + upper.downs,
                                lower.errors + upper.errors);
    if (down && health.state != CELL_DOWN && health.state != CELL_OUT)
        health = (Health){.state = CELL_WARN, .note = label_format("%s down", label_plural(down, "link").text)};
    add_cell(monitor, list, part, health);
}

static Health tray_health(const TrayView *view, unsigned service) {
    if (view->wet)
        return (Health){.state = CELL_DOWN, .note = label_format("leak sensor wet")};
    if (view->complaint && !(service & ~(unsigned)SERVICE_DRAINED))
        return (Health){.state = CELL_DOWN, .note = label_format("%s", view->complaint)};
    return service_health(service);
}

static void add_trays(const Monitor *monitor, Part part, cJSON *state) {
    const Cluster *cluster = monitor_inventory(monitor);
    const GpuRange gpus = part_tree_gpus(cluster, part);
    cJSON *trays = cJSON_AddArrayToObject(state, "trays");
    cJSON *switches = cJSON_AddArrayToObject(state, "switches");
    cJSON *list = NULL;
    for (Part gpu = {.pool = part.pool, .kind = PART_GPU, .index = gpus.first}; gpu.index < gpus.first + gpus.count;
         gpu.index++) {
        const Part tray = part_tree_parent(cluster, gpu);
        if (!list || part_tree_gpus(cluster, tray).first == gpu.index) {
            const TrayView view = monitor_tray(monitor, tray);
            const unsigned service = monitor_service(monitor, tray);
            const Health health = tray_health(&view, service);
            list = cJSON_AddArrayToObject(add_cell(monitor, trays, tray, health), "gpus");
        }
        add_gpu(monitor, gpu, part.kind == PART_GPU, list);
    }
    const PartFamily *family = &cluster->pools.items[part.pool].parts[PART_NVSWITCH];
    for (uint32_t at = 0; family->parent == part.kind && at < family->per_parent; at++)
        add_switch(monitor, switches,
                   (Part){.pool = part.pool, .kind = PART_NVSWITCH, .index = part.index * family->per_parent + at},
                   PART_NVLINK, PART_NVSWITCH_UPLINK);
}

static CellState links_state(LinkTally links) {
    if (links.up == links.count)
        return CELL_OK;
    return links.up ? CELL_WARN : CELL_DOWN;
}

static void add_planes(const Monitor *monitor, const Pool *pool, cJSON *list) {
    static const PartKind tiers[][3] = {{PART_CORE, PART_KINDS, PART_KINDS},
                                        {PART_SPINE, PART_KINDS, PART_SPINE_UPLINK},
                                        {PART_LEAF, PART_PORT, PART_UPLINK}};
    for (Part plane = {.pool = pool->index, .kind = PART_PLANE, .index = 0};
         plane.index < pool->parts[PART_PLANE].count; plane.index++) {
        const LinkTally ports = monitor_links(monitor, plane, PART_PORT);
        cJSON *item = add_cell(monitor, list, plane,
                               (Health){.state = links_state(ports),
                                        .note = label_format("%u of %u host ports up", ports.up, ports.count)});
        cJSON *rows = cJSON_AddArrayToObject(item, "tiers");
        for (size_t tier = 0; tier < COUNT_OF(tiers); tier++) {
            const uint32_t each = pool->parts[tiers[tier][0]].per_parent;
            cJSON *row = each ? json_append_object(rows) : NULL;
            cJSON_AddStringToObject(row, "name", part_kind_name(tiers[tier][0]));
            cJSON *cells = cJSON_AddArrayToObject(row, "cells");
            for (uint32_t at = 0; at < each; at++)
                add_switch(monitor, cells,
                           (Part){.pool = pool->index, .kind = tiers[tier][0], .index = plane.index * each + at},
                           tiers[tier][1], tiers[tier][2]);
        }
    }
}

static Health optics_health(LinkTally optics) {
    if (optics.up < optics.count)
        return (Health){.state = links_state(optics), .note = label_format("%u down", optics.count - optics.up)};
    if (optics.downs > 0)
        return (Health){.state = CELL_WARN, .note = label_plural(optics.downs, "drop")};
    if (optics.errors > 0)
        return (Health){.state = CELL_WARN, .note = label_plural(optics.errors, "error")};
    return (Health){.state = CELL_OK};
}

/* A cell for each rack whose NVLink switches are joined to those of others. */
static void add_optics(const Monitor *monitor, const Pool *pool, cJSON *list) {
    if (!pool->parts[PART_NVSWITCH_UPLINK].count || pool->parts[PART_NVSWITCH].parent != PART_RACK)
        return;
    for (Part rack = {.pool = pool->index, .kind = PART_RACK, .index = 0}; rack.index < pool->parts[PART_RACK].count;
         rack.index++) {
        const LinkTally optics = monitor_links(monitor, rack, PART_NVSWITCH_UPLINK);
        add_cell(monitor, list, rack, optics_health(optics));
    }
}

/* "" if it has none. A standby pump or the loop's own mass may keep the readings normal meanwhile. */
static Label cdu_alarms(const Monitor *monitor, Part part, const CduReading *cdu) {
    Label alarms = {.text = {0}};
    for (uint32_t pump = 0; pump < cdu->pumps; pump++)
        if (monitor_pump(monitor, (Part){.pool = part.pool, .kind = PART_PUMP, .index = part.index + 1 + pump}) ==
            PUMP_FAILED)
            label_list(&alarms, label_format("pump%u failed", pump).text);
    if (cdu->water_share < 1)
        label_list(&alarms, label_format("facility water %.0f%%", 100 * cdu->water_share).text);
    return alarms;
}

static Health cdu_health(const Monitor *monitor, Part part) {
    const CduReading cdu = monitor_cdu(monitor, part);
    Health health = {.note = cdu_alarms(monitor, part, &cdu)};
    if (cdu.flow_share == 0 || !monitor_answers(monitor, part))
        health.state = CELL_DOWN;
    else if (health.note.text[0] || !monitor_cdu_is_well(&cdu))
        health.state = CELL_WARN;
    label_list(&health.note, label_format("%.1f \u00b0C, flow %.0f%%", cdu.supply_c, 100 * cdu.flow_share).text);
    return health;
}

static Health circuit_health(const CircuitReading *circuit) {
    if (!circuit->live)
        return (Health){.state = CELL_DOWN, .note = label_format(circuit->tripped ? "tripped" : "dead")};
    return (Health){.state = circuit->load_w > circuit->rating_w ? CELL_WARN : CELL_OK,
                    .note = label_format("load %.0f%%", 100 * circuit->load_w / circuit->rating_w)};
}

/* Busways are many, so one shows only when its own breaker has tripped or is about to. */
static void add_plant(const Monitor *monitor, cJSON *list) {
    const Cluster *cluster = monitor_inventory(monitor);
    for (uint32_t index = 0; index < cluster->equipment.count; index++) {
        const Part part = {.pool = cluster->site.index, .kind = cluster->equipment.items[index].kind, .index = index};
        if (part.kind == PART_CDU) {
            add_cell(monitor, list, part, cdu_health(monitor, part));
        } else if (part.kind == PART_FEED || part.kind == PART_BUSWAY) {
            const CircuitReading circuit = monitor_circuit(monitor, part);
            if (part.kind == PART_FEED || circuit.tripped || circuit.load_w > circuit.rating_w)
                add_cell(monitor, list, part, circuit_health(&circuit));
        }
    }
}

static void add_jobs(const Monitor *monitor, cJSON *list) {
    static const char *const phases[] = {"not submitted", "waiting", "stopped", "failed", "finished",
                                         "starting",      "running", "running", "running"};
    for (uint32_t index = 0; index < monitor_jobs(monitor) && !monitor_is_blind(monitor); index++) {
        const JobView *job = monitor_job(monitor, index);
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "name", job->name);
        cJSON_AddStringToObject(item, "state", phases[job->phase]);
        add_rounded(item, "iteration", floor(job->steps));
        add_rounded(item, "saved", floor(job->saved_steps));
        add_rounded(item, "replicas", job->serving.replicas);
        add_rounded(item, "up", job->serving.up);
    }
}

static bool is_about(const Cluster *cluster, const LogLine *line, Part part) {
    return part_tree_holds(cluster, part, line->part) || part_tree_holds(cluster, line->part, part);
}

/* Newest first; and the alerts that fire before those that have ended. */
static void add_messages(const Monitor *monitor, const Part *part, cJSON *state) {
    const Cluster *cluster = monitor_inventory(monitor);
    cJSON *alerts = cJSON_AddArrayToObject(state, "alerts"), *logs = cJSON_AddArrayToObject(state, "logs");
    size_t count, shown = 0;
    const Alert *all = monitor_alerts(monitor, &count);
    for (int ended = 0; ended <= 1; ended++)
        for (size_t at = count; at-- > 0 && shown < MOST_ALERTS;) {
            if ((all[at].until <= monitor_now(monitor)) != ended)
                continue;
            cJSON *item = json_append_object(alerts);
            add_rounded(item, "at_s", clock_seconds(all[at].since));
            const char *severity = all[at].critical ? "critical" : "warning";
            cJSON_AddStringToObject(item, "state", ended ? "resolved" : severity);
            cJSON_AddStringToObject(item, "name", all[at].name);
            cJSON_AddStringToObject(item, "subject", all[at].subject);
            cJSON_AddStringToObject(item, "text", all[at].text);
            shown++;
        }
    const LogLine *lines = monitor_logs(monitor, &count);
    for (shown = 0; count-- > 0 && shown < MOST_LOG_LINES;) {
        const LogLine *line = &lines[count];
        const bool of_job = line->source == LOG_JOB;
        if (of_job && (part || text_starts_with(line->text, "iteration")))
            continue;
        if (!of_job && part && !is_about(cluster, line, *part))
            continue;
        cJSON *item = json_append_object(logs);
        add_rounded(item, "at_s", clock_seconds(line->time));
        cJSON_AddStringToObject(item, "source",
                                of_job ? monitor_job(monitor, line->job)->name
                                       : cluster_part_name(cluster, line->source == LOG_KERNEL
                                                                        ? part_tree_parent(cluster, line->part)
                                                                        : line->part)
                                             .text);
        cJSON_AddStringToObject(item, "text", line->text);
        shown++;
    }
}

static bool has_service(const Monitor *monitor) {
    for (uint32_t index = 0; index < monitor_jobs(monitor); index++)
        if (monitor_job(monitor, index)->serving.replicas)
            return true;
    return false;
}

/* Whole numbers print fastest, so temperatures are in tenths and latencies in microseconds. */
static void add_trends(const Monitor *monitor, const Part *part, cJSON *trends) {
    static const struct {
        Trend trend;
        double scale;
    } shown[] = {{.trend = TREND_THROUGHPUT, .scale = 1},
                 {.trend = TREND_LATENCY, .scale = 1e6},
                 {.trend = TREND_POWER, .scale = 1},
                 {.trend = TREND_TEMPERATURE, .scale = 10}};
    TrendLine line;
    for (size_t at = 0; at < COUNT_OF(shown); at++) {
        const Trend trend = shown[at].trend;
        if (trend == TREND_LATENCY && !has_service(monitor))
            continue;
        monitor_trend(monitor, trend, trend_is_of_gpus(trend) ? part : NULL, &line);
        for (size_t sample = 0; sample < line.count; sample++)
            line.values[sample] = round(line.values[sample] * shown[at].scale);
        cJSON_AddItemToObject(trends, trend_names[trend], cJSON_CreateDoubleArray(line.values, (int)line.count));
    }
    cJSON_AddItemToObject(trends, "times_s", cJSON_CreateDoubleArray(line.times_s, (int)line.count));
}

/* The names from the rack down to the part, which may be NULL. A host's name need not say which rack it is in. */
static void add_trail(const Cluster *cluster, const Part *part, cJSON *trail) {
    static const PartKind levels[] = {PART_RACK, PART_TRAY, PART_GPU};
    for (size_t at = 0; part && at < COUNT_OF(levels); at++) {
        const Part holder = part_tree_ancestor(cluster, *part, levels[at]);
        if (holder.kind == levels[at])
            cJSON_AddItemToArray(trail, cJSON_CreateString(cluster_part_name(cluster, holder).text));
    }
}

void views_add(const Monitor *monitor, const char *name, bool fabric, cJSON *state) {
    const Cluster *cluster = monitor_inventory(monitor);
    PartList parts = {0};
    Error error;
    const bool named = *name && !name[strcspn(name, "*[,")] && names_expand(cluster, name, &parts, &error) &&
                       parts.count == 1 && parts.items->kind != PART_DOMAIN && part_is_made_of_gpus(parts.items->kind);
    const Part *part = named ? parts.items : NULL;
    cJSON_AddStringToObject(state, "part", part ? cluster_part_name(cluster, *part).text : "");
    add_trail(cluster, part, cJSON_AddArrayToObject(state, "trail"));
    if (fabric) {
        cJSON *planes = cJSON_AddArrayToObject(state, "planes"), *optics = cJSON_AddArrayToObject(state, "optics");
        LIST_EACH (pool, cluster->pools) {
            add_planes(monitor, pool, planes);
            add_optics(monitor, pool, optics);
        }
    } else if (part) {
        add_trays(monitor, *part, state);
    } else {
        add_racks(monitor, cJSON_AddArrayToObject(state, "racks"));
        add_plant(monitor, cJSON_AddArrayToObject(state, "plant"));
    }
    add_jobs(monitor, cJSON_AddArrayToObject(state, "jobs"));
    add_messages(monitor, part, state);
    add_trends(monitor, part, json_section(state, "trends"));
    free(parts.items);
}

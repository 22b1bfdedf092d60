/* Targets that take a file which a scenario or a command names. */
#include "sim/base/files.h"
#include "analysis/calibration/measurements.h"
#include "models/bringup/arrivals.h"
#include "models/catalog/hugging_face.h"
#include "models/catalog/model_source.h"
#include "models/fabric/site/site_file.h"
#include "models/facility/weather.h"
#include "models/faults/fault_log.h"
#include "models/faults/host_table.h"
#include "models/workload/traces/request_trace.h"
#include "tests/fuzz/fuzz.h"

#include <strings.h>
#include <unistd.h>

#define MARCH_22_2027 1805673600
#define NODES "{\"cluster\": {\"platform\": \"hgx-h100\", \"racks\": 8}}"

/* A text node that names the file. */
static cJSON *naming(Document *document, FuzzInput input) {
    return document_parse(document, "", label_format("\"%s\"", input.path).text);
}

static void conclude(Document *document, bool taken) {
    REQUIRE(taken == !document_error(document));
    document_destroy(document);
}

void fuzz_fault_log(FuzzInput input) {
    Arena arena = {0};
    Error error;
    FaultLog log = {.arena = &arena};
    if (fault_log_read(input.path, &log, &error))
        LIST_EACH (outage, log.outages)
            REQUIRE(outage->host < log.hosts.count && isfinite(outage->start_s) && !isinf(outage->end_s) &&
                    !(outage->end_s < outage->start_s));
    free(log.outages.items);
    free(log.hosts.items);
    arena_clear(&arena);
}

void fuzz_hosts(FuzzInput input) {
    Document *document = document_create();
    HostTable table = {0};
    const bool taken = host_table_read(document, naming(document, input), &table);
    LIST_EACH (row, table)
        REQUIRE(!taken || strcasecmp(host_table_tray(&table, row->host), row->tray) == 0);
    free(table.items);
    conclude(document, taken);
}

void fuzz_trace(FuzzInput input) {
    Arena arena = {0};
    Error error;
    RequestTrace trace;
    RequestPage page = {0};
    const bool taken = request_trace_read(input.path, (TraceOptions){.speedup = 1}, &arena, &trace, &error);
    for (size_t index = 0; taken && index < trace.count; index++) {
        const TracedRequest request = request_trace_get(&trace, &page, index);
        REQUIRE(request.at_s >= 0 && request.at_s <= trace.length_s && trace.length_s <= LONGEST_TIME_S);
        REQUIRE(request.input && request.output &&
                (request.last_block == NO_BLOCK || request.last_block < trace.blocks.tree.count));
    }
    arena_clear(&arena);
}

void fuzz_weather(FuzzInput input) {
    Weather weather = {0};
    Error error;
    if (weather_read_file(input.path, &weather, &error))
        LIST_EACH (air_c, weather.hours_c)
            REQUIRE(*air_c >= COLDEST_AIR_C && *air_c <= HOTTEST_AIR_C);
    free(weather.hours_c.items);
}

/* The rows that take the file's place are taken too. */
void fuzz_tracker(FuzzInput input) {
    static Trial site;
    if (!site.world)
        site = trial_create(NODES, (WorldOptions){0}, "bringup.defects=false");
    Document *document = document_create();
    BringupPlan plan = site.world->plan;
    plan.progress = naming(document, input);
    const PlanClock clock = {.start = &(time_t){MARCH_22_2027}};
    bool taken = true;
    for (int pass = 0; taken && pass < 2; pass++) {
        Arrival *racks = NEW(Arrival, site.world->cluster->racks);
        taken = progress_read(document, &plan, site.world->cluster, clock, 1, racks);
        REQUIRE(taken || pass == 0);
        free(racks);
    }
    conclude(document, taken);
}

void fuzz_model(FuzzInput input) {
    Document *document = document_create();
    cJSON *model = naming(document, input);
    conclude(document, hugging_face_import(document, model) && model_read(document, model, &(Llm){0}));
}

void fuzz_site(FuzzInput input) {
    CableMap map = {0};
    Error error;
    if (site_file_read(input.path, &(SiteFileOptions){0}, &map, &error))
        LIST_EACH (cable, map.cables) {
            const Device *first = &map.devices.items[cable->ends[0].device];
            const Device *second = &map.devices.items[cable->ends[1].device];
            REQUIRE(first->kind == DEVICE_HOST || second->kind == DEVICE_SWITCH);
            REQUIRE(text_is_one_line(first->name) && cable_map_find(&map, first->name) == cable->ends[0].device);
            REQUIRE(cable_map_find_cable(&map, cable->ends[1], cable->ends[0]) != NO_INDEX);
            REQUIRE(cable->rate_Bps >= 0 && cable->length_m >= 0 && isfinite(cable->rate_Bps + cable->length_m));
        }
    cable_map_destroy(&map);
}

void fuzz_calibration(FuzzInput input) {
    Error error;
    REQUIRE(access("site.json", F_OK) == 0 || files_write("site.json", NODES, &error));
    Measurements set = {.options.scenario = "site.json"};
    if (measurements_read(&set, input.path, &error))
        LIST_EACH (measurement, set.all)
            REQUIRE(measurement_predict_s(measurement) >= 0);
    measurements_destroy(&set);
}

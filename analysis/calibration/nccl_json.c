/* The JSON file that nccl-tests writes when given -J. */
#include "analysis/calibration/nccl_run.h"
#include "sim/base/integers.h"

#include <string.h>

enum { MOST_PROCESS_GPUS = 1024 };

bool nccl_json_recognise(const Lines *lines) {
    size_t first = 0;
    while (first < lines->count && !lines->items[first][strspn(lines->items[first], " \t")])
        first++;
    if (first == lines->count || lines->items[first][strspn(lines->items[first], " \t")] != '{')
        return false;
    LIST_EACH (line, *lines)
        if (strstr(*line, "\"nccl_version\"") || strstr(*line, "\"bus_bw\""))
            return true;
    return false;
}

/* For the caller to delete. NULL if it is not JSON. */
static cJSON *parse(const Lines *lines) {
    LIST(char) text = {0};
    LIST_EACH (line, *lines) {
        for (const char *at = *line; *at; at++)
            LIST_PUSH(text, *at);
        LIST_PUSH(text, '\n');
    }
    LIST_PUSH(text, '\0');
    cJSON *root = cJSON_ParseWithOpts(text.items, NULL, true);
    free(text.items);
    return root;
}

/* 0 if it is missing. */
static uint32_t count_at(const cJSON *object, const char *key, uint32_t most) {
    return (uint32_t)fmin(fmax(json_number(object, key), 0), most);
}

/* Only the first GPU of each process is listed. The others follow it. */
static void read_ranks(Arena *arena, const cJSON *config, NcclRun *run) {
    const uint32_t process_gpus =
        larger(1, count_at(config, "nthreads", MOST_PROCESS_GPUS) * count_at(config, "ngpus", MOST_PROCESS_GPUS));
    const cJSON *device;
    cJSON_ArrayForEach (device, json_get(config, "devices")) {
        const uint32_t first = count_at(device, "rank", MOST_GPUS);
        const uint32_t end = device->next ? count_at(device->next, "rank", MOST_GPUS) : UINT32_MAX;
        const uint32_t gpus = end == first + 1 ? 1 : process_gpus - first % process_gpus;
        NcclRank rank = {.rank = first,
                         .group = count_at(device, "group", UINT32_MAX),
                         .device = count_at(device, "device", MOST_GPUS),
                         .host = arena_format(arena, "%s", json_text(device, "hostname")),
                         .gpu = arena_format(arena, "%s", json_text(device, "device_info"))};
        for (; rank.rank < first + gpus && run->ranks.count <= MOST_GPUS; rank.rank++, rank.device++)
            LIST_PUSH(run->ranks, rank);
    }
}

static bool read_rows(const cJSON *results, NcclRun *run, Error *error) {
    size_t position = 0;
    const cJSON *result;
    cJSON_ArrayForEach (result, results) {
        const cJSON *timing = json_get(result, "out_of_place"), *root = json_get(result, "root");
        timing = cJSON_IsObject(timing) ? timing : json_get(result, "in_place");
        const char *reduction = json_text(result, "redop");
        const NcclRow row = {.bytes = json_number(result, "size"),
                             .time_s = json_number(timing, "time") * 1e-6,
                             .algbw_Bps = json_number(timing, "alg_bw") * 1e9,
                             .busbw_Bps = json_number(timing, "bus_bw") * 1e9,
                             .reduces = *reduction && !text_equal(reduction, "none"),
                             .has_root = cJSON_IsString(root) ? !strchr(root->valuestring, '-')
                                                              : json_number(result, "root") >= 0};
        if (json_get(timing, "cpu_time"))
            return error_set(error, NCCL_CPU_TIME);
        if (row.bytes != 0 && !(row.bytes > 0 && isfinite(row.bytes) && row.time_s > 0))
            return error_set(error, "results[%zu] has no size, or no time\ncorrect it, or remove it", position);
        if (row.bytes > 0)
            LIST_PUSH(run->rows, row);
        position++;
    }
    return true;
}

bool nccl_json_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    *line = 0; /* the program writes it all on one line */
    cJSON *root = parse(lines);
    if (!root)
        return error_set(error, "this JSON of nccl-tests is cut short or garbled\ngive the whole file of one test that "
                                "finished, or its text log");
    const char *path = json_text(root, "args.0"), *slash = strrchr(path, '/');
    NcclFile file = {.set = set, .name = name, .line = line, .error = error};
    NcclRun run = {.program = slash ? slash + 1 : path};
    read_ranks(&set->arena, json_get(root, "config"), &run);
    const bool good =
        read_rows(json_get(root, "results"), &run, error) && nccl_file_add(&file, &run) && nccl_file_finish(&file);
    nccl_run_clear(&run);
    cJSON_Delete(root);
    return good;
}

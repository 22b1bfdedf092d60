#include "models/workload/graphs/chakra.h"
#include "models/workload/graphs/kineto.h"
#include "models/workload/graphs/stage_timeline.h"
#include "models/workload/graphs/trace_events.h"
#include "sim/base/integers.h"
#include "sim/input/json_scan.h"
#include "sim/input/text_stream.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define WHAT_TO_NAME \
    "name a folder of Chakra's PREFIX.RANK.et files or of PyTorch profiles, Chakra's prefix, or one file"

static bool is_of_type(const char *path, mode_t type) {
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* In capitals too, as some file systems and archives give it. */
static bool has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

static bool is_json(const char *path) {
    return has_ending(path, ".json") || has_ending(path, ".json.gz");
}

static bool is_chakra(const char *path) {
    return has_ending(path, ".et") || has_ending(path, ".et.gz");
}

static bool is_archive(const char *path) {
    static const char *const endings[] = {".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst", ".tar.bz2"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (has_ending(path, endings[i]))
            return is_of_type(path, S_IFREG);
    return false;
}

/* The rank in "PREFIX.RANK.et", or 0 if the name has none. `prefix` gets the length of what comes before it. */
static uint32_t chakra_rank(const char *path, size_t *prefix) {
    const size_t end = strlen(path) - strlen(has_ending(path, ".gz") ? ".et.gz" : ".et");
    for (*prefix = end; *prefix && isdigit((unsigned char)path[*prefix - 1]);)
        --*prefix;
    const unsigned long rank = *prefix < end ? strtoul(path + *prefix, NULL, 10) : 0;
    return rank < MOST_GPUS ? (uint32_t)rank : MOST_GPUS;
}

static int compare_paths(const void *first, const void *second) {
    return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

GraphPaths graph_list_files(const char *path, Arena *arena) {
    GraphPaths paths = {0};
    const bool is_folder = is_of_type(path, S_IFDIR);
    if (is_of_type(path, S_IFREG)) {
        LIST_PUSH(paths, path);
        return paths;
    }
    const char *slash = strrchr(path, '/'), *prefix = is_folder ? "" : slash ? slash + 1 : path;
    const char *folder = is_folder ? path : slash ? arena_format(arena, "%.*s/", (int)(slash - path), path) : ".";
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (*name == '.' || !text_starts_with(name, prefix) || !(is_json(name) || is_chakra(name)) ||
            (!is_folder && isalpha((unsigned char)name[strlen(prefix)]) && !text_ends_with(prefix, ".")))
            continue;
        const char *file = arena_format(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
        if (is_of_type(file, S_IFREG))
            LIST_PUSH(paths, file);
    }
    if (listing)
        closedir(listing);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, compare_paths);
    return paths;
}

/* It may have comments, as a scenario may. NULL if it is unreadable, or too long to be a file of groups. */
static cJSON *load_small_json(const char *path) {
    Error ignored;
    char *text;
    size_t length, read = 0;
    FILE *whole = memory_stream(&text, &length);
    TextStream *stream = text_stream_open(path);
    for (TextPiece piece; read <= MOST_RECORD_BYTES && text_stream_next(stream, &piece); read += piece.length + 1)
        fprintf(whole, "%s%s", piece.text, piece.ends_line ? "\n" : "");
    fclose(whole);
    const bool good = text_stream_close(stream, &ignored) && read <= MOST_RECORD_BYTES;
    JsonScan scan = {0};
    cJSON *json = good && json_scan(text, &scan) ? cJSON_Parse(text) : NULL;
    free(scan.spots.items);
    free(text);
    return json;
}

/* The file, if it is an object of lists of numbers; else NULL. */
static cJSON *load_groups(const char *path) {
    cJSON *groups = is_json(path) ? load_small_json(path) : NULL;
    bool suits = groups && cJSON_IsObject(groups) && groups->child;
    for (const cJSON *group = suits ? groups->child : NULL; group; group = group->next)
        suits = suits && cJSON_IsArray(group) && (!group->child || cJSON_IsNumber(group->child));
    if (!suits)
        cJSON_Delete(groups);
    return suits ? groups : NULL;
}

/* The only file of groups among the paths. With several, a collective will ask for the right one. */
static cJSON *find_groups(GraphPaths paths) {
    cJSON *found = NULL;
    size_t count = 0;
    LIST_EACH (path, paths) {
        cJSON *groups = load_groups(*path);
        if (groups) {
            cJSON_Delete(found);
            found = groups;
            count++;
        }
    }
    if (count > 1)
        cJSON_Delete(found);
    return count > 1 ? NULL : found;
}

static int compare_chakra_files(const void *first, const void *second) {
    const ChakraFile *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : strcmp(a->path, b->path);
}

static bool check_chakra_files(const ChakraFile *files, size_t count, Error *error) {
    size_t first_prefix, prefix;
    chakra_rank(files->path, &first_prefix);
    for (const ChakraFile *file = files; file < files + count; file++) {
        chakra_rank(file->path, &prefix);
        if (prefix != first_prefix || strncmp(file->path, files->path, prefix) != 0)
            return error_set(error, "%s and %s are of different traces\nname the prefix of one, such as \"%.*s\"",
                             files->path, file->path, (int)(first_prefix - (first_prefix > 0)), files->path);
        if (file > files && file[-1].rank == file->rank)
            return error_set(error, "%s and %s are both rank %u\nremove one", file[-1].path, file->path, file->rank);
        if (file->rank >= MOST_GPUS)
            return error_set(error, "the rank of %s is too high\nnumber the files from 0", file->path);
    }
    return true;
}

static bool read_chakra(GraphBuilder *builder, GraphPaths paths) {
    ChakraFile *files = arena_adopt(builder->arena, NEW(ChakraFile, paths.count));
    size_t count = 0, prefix;
    LIST_EACH (path, paths)
        if (is_chakra(*path))
            files[count++] = (ChakraFile){.path = *path, .rank = chakra_rank(*path, &prefix)};
    qsort(files, count, sizeof *files, compare_chakra_files);
    cJSON *found = builder->options.groups ? NULL : find_groups(paths);
    const bool good = check_chakra_files(files, count, builder->error) &&
                      chakra_read(builder, files, count, found ? found : builder->options.groups);
    cJSON_Delete(found);
    builder->graph->world = larger(builder->graph->world, files[count - 1].rank + 1);
    return good;
}

/* A JSON file, which may turn out to be a profile, a timeline or neither. */
typedef struct {
    const char *path;
    RankProfile profile;
    StageTimeline timeline;
    double rank;
} EventFile;

typedef LIST(EventFile) EventFiles;

static bool take_event(void *visitor, const cJSON *event) {
    EventFile *file = visitor;
    return kineto_take_event(&file->profile, event) && stage_timeline_take_event(&file->timeline, event);
}

static bool is_timeline(const EventFile *file) {
    return file->timeline.spans.count && file->timeline.threads.count;
}

static int compare_event_files(const void *first, const void *second) {
    const EventFile *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : strcmp(a->path, b->path);
}

static void destroy_event_file(EventFile *file) {
    kineto_destroy(&file->profile);
    stage_timeline_destroy(&file->timeline);
}

/* Keeps the files that are traces, in the order of their ranks. */
static bool gather_events(GraphBuilder *builder, GraphPaths paths, EventFiles *files) {
    size_t events = 0;
    LIST_EACH (path, paths) {
        EventFile file = {.path = *path, .profile.builder = builder, .timeline.builder = builder};
        file.profile.header = trace_events_read(*path, take_event, &file, builder->error);
        file.rank = fmax(0, json_number(file.profile.header, "distributedInfo.rank"));
        events += file.profile.kernels.count + file.profile.calls.count + file.timeline.spans.count;
        const bool good = file.profile.header && builder_has_room(builder, events, 0);
        if (good && (file.profile.kernels.count || is_timeline(&file)))
            LIST_PUSH(*files, file);
        else
            destroy_event_file(&file);
        if (!good)
            return false;
    }
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, compare_event_files);
    return true;
}

static bool add_profile(GraphBuilder *builder, EventFile *file) {
    Graph *graph = builder->graph;
    const double world = fmax(file->rank + 1, json_number(file->profile.header, "distributedInfo.world_size"));
    if (world > MOST_GPUS || file->rank != floor(file->rank))
        return error_set(builder->error, "%s has an impossible rank or world_size\ncheck its distributedInfo",
                         file->path);
    graph->form = FORM_PROFILE;
    graph->world = larger(graph->world, (uint32_t)world);
    graph->device = text_tidy(json_text(file->profile.header, "deviceProperties.0.name"));
    return kineto_add_rank(&file->profile, (uint32_t)file->rank, file->path);
}

static bool read_events(GraphBuilder *builder, GraphPaths paths, const char *path) {
    if (is_archive(path))
        return error_set(builder->error, "%s is an archive\nunpack it, and name the folder that holds the ranks' files",
                         path);
    EventFiles files = {0};
    bool good = gather_events(builder, paths, &files);
    if (good && !files.count)
        good = error_set(
            builder->error,
            "%s has no GPU kernels and no pipeline stages\nprofile with ProfilerActivity.CUDA; or " WHAT_TO_NAME, path);
    for (size_t i = 1; good && i < files.count; i++)
        if (files.items[i - 1].rank == files.items[i].rank || is_timeline(&files.items[i - 1]))
            good = error_set(builder->error,
                             "%s and %s both have rank %.0f\nkeep one recording in a folder, or name one file",
                             files.items[i - 1].path, files.items[i].path, files.items[i].rank);
    LIST_EACH (file, files) {
        good = good && (is_timeline(file) && files.count == 1 ? stage_timeline_add_ranks(&file->timeline, file->path)
                                                              : add_profile(builder, file));
        destroy_event_file(file);
    }
    free(files.items);
    return good;
}

/* The job has every rank that its groups and its transfers name. */
static void widen_world(GraphBuilder *builder) {
    Graph *graph = builder->graph;
    LIST_EACH (rank, graph->group_ranks)
        if (*rank != NO_INDEX)
            graph->world = larger(graph->world, *rank + 1);
}

static bool check_ranks(const Graph *graph, Error *error) {
    uint32_t missing = 0;
    while (missing < graph->ranks.count && graph->ranks.items[missing].number == missing)
        missing++;
    return missing == graph->world ||
           error_set(error,
                     "rank %u is missing: the files have %zu of %u ranks\nadd its file, or set \"fill_ranks\" to "
                     "true so that recorded ranks stand in",
                     missing, graph->ranks.count, graph->world);
}

bool graph_read(const char *path, GraphOptions options, Arena *arena, Graph *graph, Error *error) {
    GraphPaths paths = graph_list_files(path, arena);
    GraphBuilder builder = builder_create(graph, options, arena, error);
    bool has_chakra = false;
    LIST_EACH (file, paths)
        has_chakra = has_chakra || is_chakra(*file);
    bool good = paths.count ? (has_chakra ? read_chakra(&builder, paths) : read_events(&builder, paths, path))
                            : error_set(error, "there is no trace at %s\n" WHAT_TO_NAME, path);
    if (good)
        widen_world(&builder);
    good = good &&
           (graph->nodes.count || error_set(error, "%s has no work within its steps\nrecord whole steps", path)) &&
           builder_pair_transfers(&builder) && (options.fill_ranks || check_ranks(graph, error));
    uint32_t *order = good ? graph_sort(graph, error) : NULL;
    good = order;
    if (good) {
        graph_find_rings(graph);
        graph_guess_data_parallel(graph, order);
    }
    free(order);
    builder_destroy(&builder);
    free(paths.items);
    return good;
}

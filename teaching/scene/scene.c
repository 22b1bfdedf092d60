#include "teaching/scene/scene.h"

#include "models/cluster/name_list.h"
#include "teaching/scene/findings.h"

#include <string.h>

/* A job has recovered when it does this share of its nominal work. */
#define FULL_SPEED 0.97

enum { MOST_HAPPENINGS = 2000, LONGEST_NAMES = 200 };

static void on_tick(void *owner, uint32_t id) {
    const Scene *scene = owner;
    if (scene->acceptance && scene_now(scene) >= scene_closes(scene)) {
        scene->world->oncall = NULL;
        return;
    }
    queue_schedule(scene->world->queue, (Event){.time = clock_after(scene_now(scene), TICK_S),
                                                .priority = PRIORITY_JOB,
                                                .id = id,
                                                .handler = on_tick,
                                                .owner = owner});
}

static void note(void *sink, const JournalEntry *entry) {
    static const char *const wanted[] = {"fault",     "cleared",    "interrupted", "resumed",
                                         "throttled", "tripped",    "overheated",  "unpowered",
                                         "isolated",  "on_battery", "dropped",     "reloaded"};
    Scene *scene = sink;
    Arena *arena = document_arena(scene->document);
    for (size_t at = 0; at < COUNT_OF(wanted) && scene->happenings.count < MOST_HAPPENINGS; at++)
        if (text_equal(entry->event, wanted[at]) && !text_equal(entry->detail, "drain"))
            LIST_PUSH(scene->happenings, (Happening){.time = entry->time,
                                                     .event = wanted[at],
                                                     .subject = arena_format(arena, "%s", entry->subject),
                                                     .detail = arena_format(arena, "%s", entry->detail)});
}

static bool take_error(Document *document, Error *error) {
    const Diagnostic *found = document_error(document);
    error_set(error, "%s%s%s\n%s", found->key, *found->key ? ": " : "", found->message, found->remedy);
    document_rewind(document, (DocumentMark){0});
    return false;
}

static void read_world(Scene *scene, const char *scenario, bool healthy) {
    cJSON *root = document_parse(scene->document, "scenario.json", scenario);
    if (root && !json_get(root, "drill"))
        document_reject(scene->document, root, "the scenario has no \"drill\"\nadd one");
    else if (root)
        scene->world = world_create(scene->document, root, (WorldOptions){0});
    if (scene->world && healthy)
        script_call_off(scene->world->script);
}

/* A campaign's harm becomes an event of the script, so that it is judged as any fault is. */
static void take_on(Scene *scene, DrillFault fault, bool healthy) {
    Maintenance *maintenance = scene->world->operations->maintenance;
    if (fault.campaign_name)
        fault.event = maintenance_account_in(maintenance, fault.campaign, scene->world->script);
    if (fault.campaign_name && healthy)
        maintenance_halt(maintenance, fault.campaign, false);
    if (fault.has_cure)
        oncall_set_cure(scene->oncall, fault.event, fault.cure);
    LIST_PUSH(scene->faults, fault);
}

void scene_sign_all(Scene *scene) {
    for (uint32_t rack = 0; rack < scene->world->cluster->racks; rack++)
        if (acceptance_covers(scene->acceptance, rack))
            acceptance_sign(scene->acceptance, rack);
}

/* As in any bring-up, a leak stays in its tray. */
static void begin_acceptance(Scene *scene, bool healthy) {
    World *world = scene->world;
    world->drill.automatic = true;
    world->drill.oncall.leak_spread_s = LONGEST_TIME_S;
    scene->acceptance = acceptance_create(world->bringup, clock_after(0, world->drill.deadline_s), healthy);
    if (healthy)
        scene_sign_all(scene);
}

Scene *scene_create(const char *scenario, bool healthy, Error *error) {
    Scene *scene = NEW(Scene, 1);
    scene->document = document_create();
    read_world(scene, scenario, healthy);
    World *world = scene->world;
    if (!world) {
        take_error(scene->document, error);
        scene_destroy(scene);
        return NULL;
    }
    const DrillSpec *spec = scene->spec = &world->drill;
    if (world->bringup && spec->deadline_s > 0)
        begin_acceptance(scene, healthy);
    scene->monitor =
        monitor_create(world->telemetry, world->fabrics, world->operations->jobs.all.count, spec->clock_hz);
    scene->oncall = world->oncall =
        oncall_create(world->operations, scene->monitor, spec->oncall, spec->automatic || healthy);
    scene->most_gpus = NEW(uint32_t, world->operations->jobs.all.count);
    world->journal = (Journal){.write = note, .sink = scene};
    for (const DrillFault *fault = spec->faults; fault < spec->faults + spec->fault_count; fault++)
        take_on(scene, *fault, healthy);
    on_tick(scene, 0);
    return scene;
}

void scene_destroy(Scene *scene) {
    if (!scene)
        return;
    acceptance_destroy(scene->acceptance);
    oncall_destroy(scene->oncall);
    monitor_destroy(scene->monitor);
    world_destroy(scene->world);
    document_destroy(scene->document);
    free(scene->faults.items);
    free(scene->happenings.items);
    free(scene->setbacks.items);
    free(scene->most_gpus);
    free(scene);
}

static void follow_recovery(Scene *scene) {
    const StorageView storage = monitor_storage(scene->monitor);
    bool whole = true;
    LIST_EACH (entry, scene->world->operations->jobs.all) {
        const Job *job = *entry;
        uint32_t *most = &scene->most_gpus[job_index(job)];
        *most = job_has_started(job) && job->pace.gpus > *most ? job->pace.gpus : *most;
        const bool works = job->state == JOB_RUNNING || job_is_saving(job);
        if (job_is_present(job) && !(works && job->pace.credited * job->pace.gpus >= FULL_SPEED * *most))
            whole = false;
        if (job_is_present(job) && job->spec.checkpoint.section && storage.rate_Bps < storage.rated_Bps)
            whole = false;
    }
    const size_t count = scene->setbacks.count;
    const bool lasts = count && scene->recovered == TIME_NEVER;
    if (whole && lasts)
        scene->setbacks.items[count - 1].ended = scene_now(scene);
    else if (!whole && !lasts)
        LIST_PUSH(scene->setbacks, (Setback){.began = scene_now(scene), .ended = TIME_NEVER});
    if (!whole || scene->recovered == TIME_NEVER)
        scene->recovered = whole ? scene_now(scene) : TIME_NEVER;
}

/* The first from that time on. From the end on, it is the end. */
static TimeNs next_tick(const Scene *scene, TimeNs time) {
    const TimeNs tick = clock_after(0, TICK_S), end = scene->world->duration;
    return time < end ? (time + tick - 1) / tick * tick : end;
}

TimeNs scene_curve_time(const Scene *scene, size_t point) {
    const TimeNs end = scene->world->duration;
    const TimeNs time = next_tick(scene, end * (TimeNs)point / (CURVE_POINTS - 1));
    return time < end ? time : end;
}

static void follow_work(Scene *scene) {
    WorkCurve *work = &scene->work;
    while (work->count < CURVE_POINTS && (scene->over || scene_curve_time(scene, work->count) <= scene_now(scene)))
        work->gpu_s[work->count++] = scene_useful_gpu_s(scene);
}

static void call_watcher(Scene *scene) {
    Watcher *watcher = &scene->watcher;
    const TimeNs now = scene_now(scene);
    if (!watcher->on_tick || scene->over || now == watcher->called || now != next_tick(scene, now) ||
        queue_next_time(scene->world->queue) <= now)
        return;
    watcher->called = now;
    watcher->on_tick(watcher->owner);
}

void scene_advance(Scene *scene, TimeNs until) {
    until = next_tick(scene, until);
    until = until < scene_closes(scene) ? until : scene->world->duration;
    while (!scene->over && (!scene->world->begun || scene_now(scene) < until ||
                            queue_next_time(scene->world->queue) <= scene_now(scene))) {
        scene->over = !world_step(scene->world);
        follow_recovery(scene);
        follow_work(scene);
        call_watcher(scene);
    }
}

bool scene_inject(Scene *scene, const char *event, bool withdrawn, Error *error) {
    Script *script = scene->world->script;
    cJSON *node = document_parse(scene->document, "the fault", event);
    if (node && withdrawn) {
        cJSON_DeleteItemFromObjectCaseSensitive(node, "at");
        cJSON_AddStringToObject(node, "at", label_format("%.0f s", ceil(scene->world->scenario.duration_s)).text);
    }
    if (!node || !script_add(script, scene->document, node))
        return take_error(scene->document, error);
    const uint32_t position = (uint32_t)script_events(script) - 1;
    if (script_event(script, position).parts->count)
        LIST_PUSH(scene->faults,
                  (DrillFault){.name = arena_format(document_arena(scene->document), "injected%u", position),
                               .explanation = "The instructor added it.",
                               .event = position});
    return true;
}

bool scene_is_set_back(const Scene *scene, TimeNs time) {
    LIST_EACH (setback, scene->setbacks)
        if (setback->began <= time && time < setback->ended)
            return true;
    return false;
}

double scene_useful_gpu_s(const Scene *scene) {
    double sum = 0;
    LIST_EACH (job, scene->world->operations->jobs.all)
        sum += (*job)->ledger.kept.credited_gpu_s;
    return sum;
}

/* Those that a CDU cools. */
static Label name_racks(const Scene *scene, Part cdu) {
    const CduReading loop = monitor_cdu(scene->monitor, cdu);
    return cluster_racks_name(scene->world->cluster, loop.first_rack, loop.first_rack + loop.racks - 1);
}

/* Of the part itself if `holder` is "". */
static bool name_holder(const Scene *scene, Part part, const char *holder, Label *name, Error *error) {
    const Cluster *cluster = scene->world->cluster;
    Suggestion suggestion = {.typed = holder};
    Part named = part;
    for (; *holder && !text_equal(part_kind_name(named.kind), holder); named = part_tree_parent(cluster, named)) {
        if (named.kind == PART_CDU && text_equal(holder, part_kind_name(PART_RACK))) {
            *name = name_racks(scene, named);
            return true;
        }
        suggestion_offer(&suggestion, part_kind_name(named.kind));
        if (part_equal(part_tree_parent(cluster, named), named))
            return error_set(error, "%s lies in no %s\n%s", cluster_part_name(cluster, part).text, holder,
                             suggestion_remedy(&suggestion).text);
    }
    *name = cluster_part_name(cluster, named);
    return true;
}

/* With ranges, as in "rack2/shelf[0-4]". The names of halls and pools take no ranges, so those lists stay long. */
static void write_names(const Cluster *cluster, const NameList *names, Arena *arena, FILE *out) {
    const char *brief = name_list_shorten(names, arena);
    PartList parts = {0};
    Error error;
    if (names_expand(cluster, brief, &parts, &error))
        fputs(brief, out);
    else
        for (size_t at = 0; at < names->count; at++)
            fprintf(out, "%s%s", at ? "," : "", names->items[at]);
    free(parts.items);
}

static bool write_parts(const Scene *scene, const DrillFault *fault, const char *holder, FILE *out, Error *error) {
    const PartList *parts = script_event(scene->world->script, fault->event).parts;
    Arena arena = {0};
    NameList names = {0};
    bool good = true;
    for (size_t at = 0; good && at < parts->count; at++) {
        Label name;
        good = name_holder(scene, parts->items[at], holder, &name, error);
        if (good && !(names.count && text_equal(name.text, names.items[names.count - 1])))
            LIST_PUSH(names, arena_format(&arena, "%s", name.text));
    }
    if (good)
        write_names(scene->world->cluster, &names, &arena, out);
    free(names.items);
    arena_clear(&arena);
    return good;
}

Label scene_name_parts(const Scene *scene, const DrillFault *fault) {
    char *names;
    size_t length;
    FILE *out = memory_stream(&names, &length);
    write_parts(scene, fault, "", out, &(Error){.text = {0}});
    fclose(out);
    const PartList *parts = script_event(scene->world->script, fault->event).parts;
    const Label label =
        length <= LONGEST_NAMES
            ? label_format("%s", names)
            : label_format("%s and %zu more", cluster_part_name(scene->world->cluster, *parts->items).text,
                           parts->count - 1);
    free(names);
    return label;
}

static bool write_placeholder(const Scene *scene, const char *inside, FILE *out, Error *error) {
    Suggestion suggestion = {.typed = inside};
    if (scene->acceptance)
        return findings_write(scene->acceptance, inside, out, error);
    LIST_EACH (fault, scene->faults) {
        const size_t length = strlen(fault->name);
        if (text_starts_with(inside, fault->name) && strchr(".", inside[length]))
            return write_parts(scene, fault, inside + length + (inside[length] == '.'), out, error);
        suggestion_offer(&suggestion, fault->name);
    }
    return error_set(error, "{%s} names no fault of drill.faults\n%s", inside, suggestion_remedy(&suggestion).text);
}

const char *scene_fill_in(const Scene *scene, const char *text, Error *error) {
    char *filled;
    size_t size;
    FILE *out = memory_stream(&filled, &size);
    bool good = true, is_moot = false;
    while (good) {
        const char *open = strchr(text, '{');
        const char *close = open ? strchr(open, '}') : NULL;
        if (!close)
            break;
        fwrite(text, 1, (size_t)(open - text), out);
        const long before = ftell(out);
        good = write_placeholder(scene, label_format("%.*s", (int)(close - open - 1), open + 1).text, out, error);
        is_moot = is_moot || (scene->acceptance && ftell(out) == before);
        text = close + 1;
    }
    fputs(text, out);
    fclose(out);
    arena_adopt(document_arena(scene->document), filled);
    if (!good)
        return NULL;
    return is_moot ? "" : filled;
}

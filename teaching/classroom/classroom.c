/* The room's own record, class.json: its links, its people and where it stands. */
#include "sim/base/files.h"
#include "sim/input/input_file.h"
#include "teaching/classroom/classroom_state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_NAME "class.json"

enum { LARGEST_RECORD = 1 << 20 };

static Token new_token(void) {
    unsigned char bytes[TOKEN_BYTES];
    Token token = {.text = {0}};
    REQUIRE(getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
    for (size_t at = 0; at < sizeof bytes; at++)
        snprintf(token.text + 2 * at, sizeof token.text - 2 * at, "%02x", bytes[at]);
    return token;
}

bool classroom_exists(const char *folder) {
    Arena arena = {0};
    const bool exists = access(arena_format(&arena, "%s/" RECORD_NAME, folder), F_OK) == 0;
    arena_clear(&arena);
    return exists;
}

const char *room_round_path(const Classroom *room, uint32_t round, const char *name, Arena *arena) {
    return arena_format(arena, "%s/round-%u/%s", room->folder, round, name);
}

const char *room_desk_path(const Classroom *room, uint32_t round, const Desk *desk, Arena *arena) {
    return room_round_path(room, round, label_format("world-%td", desk - room->desks + 1).text, arena);
}

cJSON *room_describe(RoomState state) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", CLASS_FORMAT);
    cJSON_AddNumberToObject(root, "round", state.round);
    cJSON_AddNumberToObject(root, "speed", state.speed);
    cJSON_AddBoolToObject(root, "started", state.started);
    cJSON_AddBoolToObject(root, "running", state.running);
    cJSON_AddBoolToObject(root, "debriefs_out", state.debriefs_out);
    cJSON_AddBoolToObject(root, "door_closed", state.door_closed);
    return root;
}

static cJSON *describe(const Classroom *room, RoomState state) {
    cJSON *root = room_describe(state);
    cJSON_AddStringToObject(root, "instructor", room->instructor.text);
    cJSON_AddStringToObject(root, "join", room->join.text);
    cJSON_AddNumberToObject(root, "port", state.port);
    cJSON *worlds = cJSON_AddArrayToObject(root, "worlds"), *trainees = cJSON_AddArrayToObject(root, "trainees");
    for (const Desk *desk = room->desks; desk < room->desks + state.desks; desk++) {
        cJSON *item = json_append_object(worlds);
        cJSON_AddStringToObject(item, "name", desk->name);
        cJSON_AddStringToObject(item, "team", desk->team.text);
        cJSON_AddStringToObject(item, "metrics", desk->metrics.text);
        cJSON_AddNumberToObject(item, "late_round", desk->late_round);
    }
    for (const Trainee *trainee = room->trainees; trainee < room->trainees + state.trainees; trainee++) {
        cJSON *item = json_append_object(trainees);
        cJSON_AddStringToObject(item, "name", trainee->name);
        cJSON_AddStringToObject(item, "token", trainee->token.text);
        cJSON_AddNumberToObject(item, "world", trainee->desk + 1);
    }
    return root;
}

bool room_commit(Classroom *room, RoomState state, Error *error) {
    Arena arena = {0};
    cJSON *root = describe(room, state);
    const bool written = files_replace(arena_format(&arena, "%s/" RECORD_NAME, room->folder),
                                       arena_adopt(&arena, json_print(root, true)), error) &&
                         files_sync_folder(room->folder, error);
    room->state = written ? state : room->state;
    cJSON_Delete(root);
    arena_clear(&arena);
    return written;
}

bool room_is_done(const Classroom *room, RoomState state) {
    bool done = state.started && state.door_closed && state.trainees;
    for (uint32_t at = 0; at < state.trainees; at++)
        done = done && room->desks[room->trainees[at].desk].finished;
    return done;
}

RoomState room_state(Classroom *room) {
    pthread_mutex_lock(&room->lock);
    const RoomState state = room->state;
    pthread_mutex_unlock(&room->lock);
    return state;
}

void room_prepare_desk(Classroom *room, uint32_t index, const char *name, bool is_team) {
    Desk *desk = &room->desks[index];
    desk->name = arena_format(&room->arena, "%s", name);
    desk->team = is_team ? new_token() : (Token){.text = {0}};
    desk->metrics = new_token();
    desk->late_round = room->state.debriefs_out ? room->state.round : 0;
}

void room_prepare_trainee(Classroom *room, uint32_t index, const char *name, uint32_t desk) {
    room->trainees[index] =
        (Trainee){.name = arena_format(&room->arena, "%s", name), .token = new_token(), .desk = desk};
}

static void take_drill(Classroom *room, LoadedDrill loaded) {
    Error error;
    Scene *scene = memory_checked(scene_create(loaded.scenario, false, &error));
    loading_close(&room->loaded);
    cJSON_Delete(room->overview);
    room->loaded = loaded;
    room->overview = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(room->overview, "title", scene->world->scenario.name);
    cJSON_AddStringToObject(room->overview, "briefing", scene->spec->briefing);
    cJSON_AddStringToObject(room->overview, "topic", scene->spec->topic ? scene->spec->topic : "");
    cJSON_AddNumberToObject(room->overview, "gpus", scene->world->cluster->gpus);
    cJSON_AddNumberToObject(room->overview, "seed", (double)scene->world->scenario.seed);
    cJSON_AddNumberToObject(room->overview, "paged_s", scene->spec->paged_s);
    debrief_list_faults(scene, NULL, cJSON_AddArrayToObject(room->overview, "faults"));
    scene_destroy(scene);
}

bool room_begin_round(Classroom *room, LoadedDrill loaded, Error *error) {
    Arena arena = {0};
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    state.round++;
    state.started = state.running = state.debriefs_out = false;
    const char *folder = room_round_path(room, state.round, "", &arena);
    const bool begun =
        files_make_folder(folder, error) &&
        files_replace(room_round_path(room, state.round, "scenario.json", &arena), loaded.scenario, error) &&
        files_sync_folder(folder, error) && room_commit(room, state, error);
    pthread_mutex_unlock(&room->lock);
    if (begun)
        take_drill(room, loaded);
    else
        loading_close(&loaded);
    arena_clear(&arena);
    return begun;
}

static Classroom *enter_folder(const char *folder, Error *error) {
    Classroom *room = NEW(Classroom, 1);
    pthread_rwlockattr_t writers_first;
    pthread_rwlockattr_init(&writers_first);
    pthread_rwlockattr_setkind_np(&writers_first, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&room->round_lock, &writers_first);
    pthread_mutex_init(&room->lock, NULL);
    pthread_mutex_init(&room->replay_lock, NULL);
    for (size_t at = 0; at < MOST_TRAINEES; at++)
        pthread_mutex_init(&room->desks[at].lock, NULL);
    room->folder = arena_format(&room->arena, "%s", folder);
    room->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (room->folder_lock >= 0 && flock(room->folder_lock, LOCK_EX | LOCK_NB) == 0)
        return room;
    if (room->folder_lock < 0)
        error_set(error, "cannot open %s: %s\ncheck the path", folder, strerror(errno));
    else
        error_set(error, "the class in %s is being served\nstop that server first", folder);
    classroom_close(room);
    return NULL;
}

/* The folder holds the links and the answers, so it is its owner's alone. */
Classroom *classroom_create(const char *folder, LoadedDrill loaded, Error *error) {
    Classroom *room =
        files_make_folder(folder, error) &&
                (files_is_empty_folder(folder) || error_set(error, "%s is not empty\nname a new folder", folder))
            ? enter_folder(folder, error)
            : NULL;
    if (!room) {
        loading_close(&loaded);
        return NULL;
    }
    fchmod(room->folder_lock, S_IRWXU);
    room->instructor = new_token();
    room->join = new_token();
    room->state.speed = 1;
    if (room_begin_round(room, loaded, error))
        return room;
    classroom_close(room);
    return NULL;
}

static bool read_token(const cJSON *item, const char *key, Token *token) {
    snprintf(token->text, sizeof token->text, "%s", json_text(item, key));
    return strlen(token->text) == sizeof token->text - 1;
}

static uint32_t read_count(const cJSON *item, const char *key, double most) {
    return (uint32_t)fmin(most, fmax(0, json_number(item, key)));
}

static bool read_record(Classroom *room, const cJSON *root) {
    const cJSON *worlds = json_get(root, "worlds"), *trainees = json_get(root, "trainees"), *item;
    RoomState *state = &room->state;
    *state = (RoomState){.round = read_count(root, "round", INT32_MAX),
                         .port = read_count(root, "port", UINT16_MAX),
                         .speed = fmin(FASTEST, fmax(0, json_number(root, "speed"))),
                         .started = cJSON_IsTrue(json_get(root, "started")),
                         .running = cJSON_IsTrue(json_get(root, "running")),
                         .debriefs_out = cJSON_IsTrue(json_get(root, "debriefs_out")),
                         .door_closed = cJSON_IsTrue(json_get(root, "door_closed"))};
    if (!read_token(root, "instructor", &room->instructor) || !read_token(root, "join", &room->join) ||
        cJSON_GetArraySize(worlds) > MOST_TRAINEES || cJSON_GetArraySize(trainees) > MOST_TRAINEES)
        return false;
    bool good = true;
    cJSON_ArrayForEach (item, worlds) {
        Desk *desk = &room->desks[state->desks++];
        desk->name = arena_format(&room->arena, "%s", json_text(item, "name"));
        desk->late_round = read_count(item, "late_round", INT32_MAX);
        good = good && read_token(item, "metrics", &desk->metrics) &&
               (!*json_text(item, "team") || read_token(item, "team", &desk->team));
    }
    cJSON_ArrayForEach (item, trainees) {
        Trainee *trainee = &room->trainees[state->trainees++];
        *trainee = (Trainee){.name = arena_format(&room->arena, "%s", json_text(item, "name")),
                             .desk = read_count(item, "world", INT32_MAX) - 1};
        good = good && read_token(item, "token", &trainee->token) && trainee->desk < state->desks;
    }
    return good;
}

static bool read_folder(Classroom *room, Error *error) {
    size_t length;
    const char *path = arena_format(&room->arena, "%s/" RECORD_NAME, room->folder);
    char *text = input_file_read(path, LARGEST_RECORD, &length, error);
    if (!text)
        return false;
    cJSON *root = cJSON_Parse(text);
    const bool newer = json_number(root, "format") > CLASS_FORMAT;
    const bool good = !newer && read_record(room, root);
    cJSON_Delete(root);
    free(text);
    if (newer)
        return error_set(error, "%s has a newer format than %d, the last that this version reads\nupgrade rackcast",
                         path, CLASS_FORMAT);
    if (!good)
        return error_set(error, "%s is damaged\neach world in the folder still opens as a saved drill", path);
    LoadedDrill loaded = loading_open(
        &(StudyRequest){.path = room_round_path(room, room->state.round, "scenario.json", &room->arena)}, 1);
    if (loaded.scenario) {
        take_drill(room, loaded);
        return true;
    }
    error_set(error, "the drill of %s cannot be played: %s\n%s", room->folder, document_error(loaded.document)->message,
              document_error(loaded.document)->remedy);
    loading_close(&loaded);
    return false;
}

Classroom *classroom_open(const char *folder, Error *error) {
    Classroom *room = enter_folder(folder, error);
    if (!room || read_folder(room, error))
        return room;
    classroom_close(room);
    return NULL;
}

void classroom_close(Classroom *room) {
    if (!room)
        return;
    for (uint32_t at = 0; at < room->state.desks; at++) {
        desk_note_clock(&room->desks[at]);
        desk_close(&room->desks[at]);
    }
    if (room->folder_lock >= 0)
        close(room->folder_lock);
    drill_destroy(room->replay);
    loading_close(&room->loaded);
    cJSON_Delete(room->overview);
    arena_clear(&room->arena);
    free(room);
}

uint32_t classroom_port(const Classroom *room) {
    return room->state.port;
}

bool classroom_set_port(Classroom *room, uint32_t port, Error *error) {
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    state.port = port;
    const bool written = room_commit(room, state, error);
    pthread_mutex_unlock(&room->lock);
    return written;
}

Label classroom_instructor_path(const Classroom *room) {
    return label_format("instructor/%s/", room->instructor.text);
}

Label classroom_join_path(const Classroom *room) {
    return label_format("join/%s/", room->join.text);
}

/* The room's life: opening and closing it, saving its state, and beginning a round. */
#include "sim/base/files.h"
#include "sim/base/new_folder.h"
#include "sim/engine/random.h"
#include "sim/input/input_file.h"
#include "teaching/classroom/classroom_state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_NAME "class.json"

enum { LARGEST_RECORD = 1 << 24 };

static Token new_token(void) {
    unsigned char bytes[TOKEN_BYTES];
    Token token = {.text = {0}};
    REQUIRE(getentropy(bytes, sizeof bytes) == 0);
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

cJSON *room_describe(const RoomState *state) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", CLASS_FORMAT);
    cJSON_AddNumberToObject(root, "round", state->round);
    cJSON_AddNumberToObject(root, "speed", state->speed);
    cJSON_AddBoolToObject(root, "started", state->started);
    cJSON_AddBoolToObject(root, "running", state->running);
    cJSON_AddBoolToObject(root, "debriefs_out", state->debriefs_out);
    cJSON_AddBoolToObject(root, "door_closed", state->door_closed);
    return root;
}

bool room_commit(Classroom *room, const RoomState *state, Error *error) {
    Arena arena = {0};
    cJSON *root = record_describe(room, state);
    const bool written = files_write(arena_format(&arena, "%s/" RECORD_NAME, room->folder),
                                     arena_adopt(&arena, json_print(root, true)), error) &&
                         files_sync_folder(room->folder, error);
    if (written)
        room->state = *state;
    cJSON_Delete(root);
    arena_clear(&arena);
    return written;
}

bool room_release_debriefs(Classroom *room, Error *error) {
    RoomState state = room->state;
    if (state.debriefs_out || !state.door_closed || !seating_round_is_over(room, &state))
        return true;
    state.debriefs_out = true;
    return room_commit(room, &state, error);
}

bool room_has_done(const RoomState *state, ActionId action) {
    for (size_t at = 0; action && at < KEPT_ACTIONS; at++)
        if (state->actions[at] == action)
            return true;
    return false;
}

void room_note_action(RoomState *state, ActionId action) {
    if (!action)
        return;
    memmove(state->actions + 1, state->actions, sizeof state->actions - sizeof action);
    state->actions[0] = action;
}

Label room_key(const Classroom *room) {
    return label_format("%08x", (uint32_t)random_stream(0, "class", room->join.text).state);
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
}

void room_prepare_trainee(Classroom *room, uint32_t index, const char *name, ActionId joined_by) {
    room->trainees[index] =
        (Trainee){.name = arena_format(&room->arena, "%s", name), .token = new_token(), .joined_by = joined_by};
    seating_hear(room, index);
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

bool room_begin_round(Classroom *room, LoadedDrill loaded, ActionId action, Error *error) {
    Arena arena = {0};
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    state.round++;
    room_note_action(&state, action);
    state.started = state.running = state.debriefs_out = false;
    const char *folder = room_round_path(room, state.round, "", &arena);
    const bool begun =
        files_make_folder(folder, error) &&
        files_write(room_round_path(room, state.round, "scenario.json", &arena), loaded.scenario, error) &&
        files_sync_folder(folder, error) && room_commit(room, &state, error);
    for (Desk *desk = room->desks; begun && desk < room->desks + state.desks; desk++)
        desk->finished = desk->played = false;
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
    for (size_t at = 0; at < MOST_WORLDS; at++)
        pthread_mutex_init(&room->desks[at].lock, NULL);
    room->folder = arena_format(&room->arena, "%s", folder);
    room->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (room->folder_lock >= 0 && (flock(room->folder_lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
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
    Classroom *room = files_make_folder(folder, error) &&
                              (new_folder_is_free(folder, RECORD_NAME) ||
                               error_set(error, "%s is not empty\nname a new folder", folder)) &&
                              new_folder_begin(folder, RECORD_NAME, error)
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
    if (!room_begin_round(room, loaded, 0, error)) {
        classroom_close(room);
        return NULL;
    }
    new_folder_end(folder, RECORD_NAME);
    return room;
}

/* Before any world is open again, a move or a removal must know which have handed over. */
static void recall_outcomes(Classroom *room) {
    for (Desk *desk = room->desks; desk < room->desks + room->state.desks; desk++) {
        const WorldOutcome outcome = rounds_outcome(room, room->state.round, desk);
        Arena arena = {0}; /* the debrief is written last */
        const char *page =
            arena_format(&arena, "%s/debrief.html", room_desk_path(room, room->state.round, desk, &arena));
        desk->finished = outcome.summary && access(page, F_OK) == 0;
        arena_clear(&arena);
        desk->played = outcome.played;
        cJSON_Delete(outcome.summary);
    }
}

static bool read_folder(Classroom *room, Error *error) {
    size_t length;
    const char *path = arena_format(&room->arena, "%s/" RECORD_NAME, room->folder);
    char *text = input_file_read(path, LARGEST_RECORD, &length, error);
    if (!text)
        return false;
    cJSON *root = cJSON_Parse(text);
    const bool newer = json_number(root, "format") > CLASS_FORMAT;
    const bool good = !newer && record_read(room, root);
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
        recall_outcomes(room);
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
    const bool written = room_commit(room, &state, error);
    pthread_mutex_unlock(&room->lock);
    return written;
}

Label classroom_instructor_path(const Classroom *room) {
    return label_format("instructor/%s/", room->instructor.text);
}

Label classroom_join_path(const Classroom *room) {
    return label_format("join/%s/", room->join.text);
}

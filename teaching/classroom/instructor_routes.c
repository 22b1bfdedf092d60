/* What the instructor can change. */
#include "teaching/classroom/classroom_state.h"
#include "teaching/console/words.h"

#include <string.h>

/* In place of a name: the class's first drill again. */
#define FIRST_DRILL "first"

static HttpStatus done(Visit *visit) {
    return visit_json(visit, room_describe(room_state(visit->room)));
}

static void read_flag(const cJSON *body, const char *key, bool *flag) {
    *flag = cJSON_IsBool(json_get(body, key)) ? cJSON_IsTrue(json_get(body, key)) : *flag;
}

/* A pause holds even if it cannot be saved. */
static HttpStatus control(Visit *visit) {
    Classroom *room = visit->room;
    const double speed = json_number(visit->body, "speed");
    if (json_get(visit->body, "speed") && !(speed >= 0 && speed <= FASTEST))
        return visit_refuse(visit, HTTP_BAD_REQUEST, "The speed is a number from 0 to %d.", FASTEST);
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    read_flag(visit->body, "running", &state.running);
    read_flag(visit->body, "door_closed", &state.door_closed);
    state.started |= state.running;
    state.debriefs_out |= cJSON_IsTrue(json_get(visit->body, "debriefs_out")) || room_is_done(room, state);
    state.speed = isnan(speed) ? state.speed : speed;
    const bool written = room_commit(room, state, &visit->error);
    const bool pauses = room->state.running && !state.running;
    room->state.running &= state.running;
    pthread_mutex_unlock(&room->lock);
    if (!written && !pauses)
        return HTTP_CANNOT_STORE;
    cJSON *root = room_describe(room_state(room));
    cJSON_AddBoolToObject(root, "saved", written);
    return visit_json(visit, root);
}

static HttpStatus add_team(Visit *visit) {
    Classroom *room = visit->room;
    Arena arena = {0};
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    const char *name = room_has_space(json_number(room->overview, "gpus"), state.desks + 1, &visit->error)
                           ? visit_new_name(visit, &arena)
                           : NULL;
    if (name)
        room_prepare_desk(room, state.desks++, name, true);
    HttpStatus status = HTTP_BAD_REQUEST;
    if (name)
        status = room_commit(room, state, &visit->error) ? HTTP_OK : HTTP_CANNOT_STORE;
    pthread_mutex_unlock(&room->lock);
    arena_clear(&arena);
    return status == HTTP_OK ? done(visit) : status;
}

static bool end_worlds(Classroom *room, Error *error) {
    const RoomState state = room_state(room);
    bool good = true;
    for (Desk *desk = room->desks; good && state.started && desk < room->desks + state.desks; desk++) {
        good = desk_enter(room, desk, error);
        if (!good)
            break;
        const Move ending = {.kind = MOVE_COMMAND, .line = "end", .who = INSTRUCTOR_NAME};
        good = (drill_is_over(desk->drill) || desk_play(room, desk, ending, &(Move){0}, error)) &&
               desk_settle(room, desk, error);
        desk_leave(desk);
    }
    return good;
}

static HttpStatus end(Visit *visit) {
    if (!visit->state.started)
        return visit_refuse(visit, HTTP_CONFLICT, "The class has not started.");
    Classroom *room = visit->room;
    if (!end_worlds(room, &visit->error))
        return HTTP_CANNOT_STORE;
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    state.debriefs_out = true;
    const bool written = room_commit(room, state, &visit->error);
    pthread_mutex_unlock(&room->lock);
    return written ? done(visit) : HTTP_CANNOT_STORE;
}

/* Only a ready drill or the class's own can be named, never a file. */
static LoadedDrill load_choice(Visit *visit) {
    Arena arena = {0};
    cJSON *list = loading_list();
    const char *name = json_text(visit->body, "drill");
    const double asked = json_number(visit->body, "seed");
    const uint64_t seed = asked >= 0 && asked < 0x1p53 ? (uint64_t)asked : loading_new_seed();
    Override reseed = override_number("seed", "seed", (double)seed);
    const char *path = NULL;
    if (text_equal(name, FIRST_DRILL))
        path = room_round_path(visit->room, 1, "scenario.json", &arena);
    else if (json_get(list, name) || text_equal(name, ANY_DRILL))
        path = name;
    const LoadedDrill loaded =
        path ? loading_open(&(StudyRequest){.path = path, .overrides = {.items = &reseed, .count = 1}}, seed)
             : (LoadedDrill){0};
    if (!loaded.scenario)
        error_set(&visit->error, "%s", path ? document_error(loaded.document)->message : "There is no such drill.");
    cJSON_Delete(list);
    arena_clear(&arena);
    return loaded;
}

static HttpStatus clear_the_way(Visit *visit, const LoadedDrill *loaded) {
    if (!loaded->scenario || !room_has_space(loaded->gpus, room_state(visit->room).desks, &visit->error))
        return HTTP_BAD_REQUEST;
    return end_worlds(visit->room, &visit->error) ? HTTP_OK : HTTP_CANNOT_STORE;
}

/* Worlds are ended and scored while other requests go on. With the round locked, only those who joined meanwhile are.
 */
static HttpStatus choose(Visit *visit) {
    Classroom *room = visit->room;
    LoadedDrill loaded = load_choice(visit);
    pthread_rwlock_rdlock(&room->round_lock);
    HttpStatus status = clear_the_way(visit, &loaded);
    pthread_rwlock_unlock(&room->round_lock);
    pthread_rwlock_wrlock(&room->round_lock);
    const RoomState state = room_state(room);
    status = status == HTTP_OK ? clear_the_way(visit, &loaded) : status;
    if (status == HTTP_OK) {
        for (uint32_t at = 0; at < state.desks; at++)
            desk_close(&room->desks[at]);
        drill_destroy(room->replay);
        room->replay = NULL;
        status = room_begin_round(room, loaded, &visit->error) ? HTTP_OK : HTTP_CANNOT_STORE;
    } else {
        loading_close(&loaded);
    }
    pthread_rwlock_unlock(&room->round_lock);
    return status == HTTP_OK ? done(visit) : status;
}

/* It strikes half a tick from the world's own now. */
static HttpStatus inject_into(Visit *visit, Desk *desk, cJSON *event, size_t *struck) {
    Move made = {0};
    if (!desk_enter(visit->room, desk, &visit->error))
        return HTTP_CANNOT_STORE;
    cJSON_DeleteItemFromObjectCaseSensitive(event, "at");
    cJSON_AddStringToObject(event, "at",
                            label_format("%.0f s", clock_seconds(drill_now(desk->drill)) + TICK_S / 2).text);
    char *line = memory_checked(cJSON_PrintUnformatted(event));
    HttpStatus status = HTTP_OK;
    if (strlen(line) > LONGEST_LINE)
        status = visit_refuse(visit, HTTP_TOO_LARGE, "A fault is at most %d bytes of JSON.", LONGEST_LINE);
    else if (!drill_is_over(desk->drill) &&
             !desk_play(visit->room, desk, (Move){.kind = MOVE_INJECT, .line = line}, &made, &visit->error))
        status = HTTP_CANNOT_STORE;
    else if (made.output && *made.output)
        status = visit_refuse(visit, HTTP_BAD_REQUEST, "%s", made.output);
    *struck += status == HTTP_OK && made.output;
    desk_leave(desk);
    free(line);
    return status;
}

static HttpStatus inject(Visit *visit) {
    const double world = json_number(visit->body, "world");
    if (!cJSON_IsObject(json_get(visit->body, "event")))
        return visit_refuse(visit, HTTP_BAD_REQUEST, "The body has no \"event\".");
    cJSON *event = cJSON_Duplicate(json_get(visit->body, "event"), true);
    HttpStatus status = HTTP_OK;
    size_t struck = 0;
    for (uint32_t at = 0; status == HTTP_OK && at < visit->state.desks; at++)
        if (!json_get(visit->body, "world") || world == at + 1)
            status = inject_into(visit, &visit->room->desks[at], event, &struck);
    cJSON_Delete(event);
    if (status != HTTP_OK || !struck)
        return status != HTTP_OK ? status : visit_refuse(visit, HTTP_CONFLICT, "No such world is being played.");
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "worlds", (double)struck);
    return visit_json(visit, root);
}

const Route instructor_routes[] = {
    {.name = "", .handler = instructor_page, .rate = RATE_READ, .posts = false},
    {.name = "state", .handler = instructor_state, .rate = RATE_READ, .posts = false},
    {.name = "replay", .handler = instructor_watch_page, .rate = RATE_READ, .posts = false},
    {.name = "watch", .handler = instructor_watch, .rate = RATE_READ, .posts = false},
    {.name = "debrief", .handler = instructor_debrief, .rate = RATE_READ, .posts = false},
    {.name = "debriefs", .handler = handout_page, .rate = RATE_READ, .posts = false},
    {.name = "results", .handler = rounds_results, .rate = RATE_READ, .posts = false},
    {.name = "scores.csv", .handler = instructor_scores, .rate = RATE_READ, .posts = false},
    {.name = "control", .handler = control, .rate = RATE_WRITE, .posts = true},
    {.name = "team", .handler = add_team, .rate = RATE_WRITE, .posts = true},
    {.name = "inject", .handler = inject, .rate = RATE_WRITE, .posts = true},
    {.name = "end", .handler = end, .rate = RATE_WRITE, .posts = true},
    {.name = "choose", .handler = choose, .rate = RATE_WRITE, .posts = true, .locks_round = true},
    {0}};

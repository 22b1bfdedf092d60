/* The worlds of a class: opening them, saving their moves, and letting their clocks run. */
#include "analysis/classroom/classroom_state.h"

/* Time that passes by itself is saved when there is this much of it, and no more often than: */
#define LOGGED_SPAN_S 60.0
#define LOGGING_PAUSE_S 5.0

void desk_close(Desk *desk) {
    drill_destroy(desk->drill);
    saved_close(&desk->saved);
    cJSON_Delete(desk->summary);
    desk->drill = NULL;
    desk->summary = NULL;
    desk->finished = false;
}

static bool has_injections(const Drill *drill) {
    LIST_EACH (move, drill->moves)
        if (move->kind == MOVE_INJECT)
            return true;
    return false;
}

/* The debriefs come out when the last world ends, because any one of them gives the cause away. */
static bool conclude(Classroom *room, Desk *desk, Error *error) {
    const Yardstick yardstick = has_injections(desk->drill) ? debrief_measure(desk->drill) : room->loaded.yardstick;
    desk->summary = debrief_create(desk->drill, &yardstick);
    if (!saved_write_results(&desk->saved, &desk->drill->moves, desk->summary, error))
        return false;
    desk->finished = true;
    pthread_mutex_lock(&room->lock);
    RoomState state = room->state;
    bool all = !state.debriefs_out && state.started;
    for (uint32_t at = 0; at < state.trainees; at++)
        all = all && room->desks[room->trainees[at].desk].finished;
    state.debriefs_out = true;
    const bool good = !all || room_commit(room, state, error);
    pthread_mutex_unlock(&room->lock);
    return good;
}

static bool store(Classroom *room, Desk *desk, Error *error) {
    bool good = true;
    for (; good && desk->stored < desk->drill->moves.count; desk->stored++)
        good = saved_append(&desk->saved, &desk->drill->moves.items[desk->stored], error);
    good = good && (desk->summary || !drill_is_over(desk->drill) || conclude(room, desk, error));
    if (!good)
        desk_close(desk);
    return good;
}

static bool open_world(Classroom *room, Desk *desk, Error *error) {
    Arena arena = {0};
    size_t differs;
    const char *path = room_desk_path(room, room_state(room).round, desk, &arena);
    const bool opened = saved_exists(path) ? saved_open(&desk->saved, path, true, error)
                                           : saved_create(&desk->saved, path, room->loaded.scenario, true, error);
    arena_clear(&arena);
    desk->drill = opened ? saved_replay(&desk->saved, &differs, error) : NULL;
    if (!desk->drill) {
        desk_close(desk);
        return false;
    }
    desk->stored = desk->saved.moves.count ? desk->drill->moves.count : 0;
    return store(room, desk, error);
}

bool desk_enter(Classroom *room, Desk *desk, Error *error) {
    pthread_mutex_lock(&desk->lock);
    const bool ready = desk->drill || open_world(room, desk, error);
    if (!ready)
        desk_leave(desk);
    return ready;
}

void desk_leave(Desk *desk) {
    pthread_mutex_unlock(&desk->lock);
}

bool desk_play(Classroom *room, Desk *desk, Move move, Move *made, Error *error) {
    *made = drill_play(desk->drill, move);
    return store(room, desk, error);
}

static TimeNs unlogged(const Drill *drill) {
    const Move *last = &drill->moves.items[drill->moves.count - 1];
    return drill_now(drill) - (last->kind == MOVE_OPEN ? last->time : last->ended);
}

void desk_note_clock(Classroom *room, Desk *desk) {
    Error error; /* the next command will meet it too, and tell of it */
    desk->unlogged_s = 0;
    if (desk->drill && unlogged(desk->drill) > 0)
        desk_play(room, desk, (Move){MOVE_CLOCK}, &(Move){0}, &error);
}

static void run_clock(Classroom *room, Desk *desk, bool running) {
    const double span_s = floor(desk->owed_s / TICK_S) * TICK_S;
    desk->owed_s -= span_s;
    scene_advance(desk->drill->console->scene, clock_after(drill_now(desk->drill), span_s));
    if (!running || drill_is_over(desk->drill) ||
        (clock_seconds(unlogged(desk->drill)) >= LOGGED_SPAN_S && desk->unlogged_s >= LOGGING_PAUSE_S))
        desk_note_clock(room, desk);
}

/* A world that is busy is passed over, and catches up later. */
void classroom_tick(Classroom *room, double seconds) {
    pthread_rwlock_rdlock(&room->round_lock);
    const RoomState state = room_state(room);
    for (Desk *desk = room->desks; desk < room->desks + state.desks; desk++) {
        Error error;
        desk->owed_s = state.running ? desk->owed_s + seconds * state.speed : state.started ? desk->owed_s : 0;
        if (desk->finished || pthread_mutex_trylock(&desk->lock) != 0)
            continue;
        desk->unlogged_s += seconds;
        if (desk->drill || open_world(room, desk, &error))
            run_clock(room, desk, state.running);
        desk_leave(desk);
    }
    pthread_rwlock_unlock(&room->round_lock);
}

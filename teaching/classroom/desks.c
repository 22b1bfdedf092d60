/* The worlds of a class: opening them, saving their moves, and letting their clocks run. */
#include "teaching/classroom/classroom_state.h"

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
    desk->trouble = (Error){.text = {0}};
}

static bool has_injections(const Drill *drill) {
    LIST_EACH (move, drill->moves)
        if (move->kind == MOVE_INJECT)
            return true;
    return false;
}

static TimeNs unlogged(const Drill *drill) {
    const Move *last = &drill->moves.items[drill->moves.count - 1];
    return drill_now(drill) - (last->kind == MOVE_OPEN ? last->time : last->ended);
}

/* Any one debrief gives the cause away, so they wait until nobody can play any more. */
static bool conclude(Classroom *room, Desk *desk, Error *error) {
    if (!desk->summary) {
        const Yardstick yardstick = has_injections(desk->drill) ? debrief_measure(desk->drill) : room->loaded.yardstick;
        desk->summary = debrief_create(desk->drill, &yardstick);
        cJSON_AddStringToObject(desk->summary, "trainee", desk->name);
    }
    if (!saved_write_results(&desk->saved, &desk->drill->moves, desk->summary, error))
        return false;
    pthread_mutex_lock(&room->lock);
    desk->finished = true;
    RoomState state = room->state;
    const bool releases = !state.debriefs_out && room_is_done(room, state);
    state.debriefs_out = true;
    const bool good = !releases || room_commit(room, state, error);
    desk->finished = good;
    pthread_mutex_unlock(&room->lock);
    return good;
}

static bool note_outcome(Desk *desk, bool good, const Error *error) {
    desk->trouble = good ? (Error){.text = {0}} : *error;
    return good;
}

static bool store_moves(Desk *desk, Error *error) {
    const Moves *moves = &desk->drill->moves;
    while (desk->stored < moves->count && saved_append(&desk->saved, &moves->items[desk->stored], error))
        desk->stored++;
    return note_outcome(desk, desk->stored == moves->count, error);
}

void desk_note_clock(Desk *desk) {
    Error error; /* it becomes the desk's trouble */
    desk->unlogged_s = 0;
    if (!desk->drill || unlogged(desk->drill) <= 0)
        return;
    drill_play(desk->drill, (Move){.kind = MOVE_CLOCK});
    store_moves(desk, &error);
}

bool desk_settle(Classroom *room, Desk *desk, Error *error) {
    const bool ends = drill_is_over(desk->drill) && !desk->finished;
    if (ends)
        desk_note_clock(desk);
    return store_moves(desk, error) && (!ends || note_outcome(desk, conclude(room, desk, error), error));
}

/* One that can be read but not written opens all the same. */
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
        return note_outcome(desk, false, error);
    }
    desk->stored = desk->saved.moves.count ? desk->drill->moves.count : 0;
    desk_settle(room, desk, error);
    return true;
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

/* A move is taken back by closing its world, which is then read again from the disk. */
bool desk_play(Classroom *room, Desk *desk, Move move, Move *made, Error *error) {
    if (!store_moves(desk, error))
        return false;
    *made = drill_play(desk->drill, move);
    if (!store_moves(desk, error)) {
        desk_close(desk);
        return false;
    }
    desk_settle(room, desk, error); /* the move stands even if the results must wait */
    return true;
}

static void run_clock(Desk *desk, bool running) {
    const double span_s = floor(desk->owed_s / TICK_S) * TICK_S;
    desk->owed_s -= span_s;
    scene_advance(desk->drill->console->scene, clock_after(drill_now(desk->drill), span_s));
    if (!running || (clock_seconds(unlogged(desk->drill)) >= LOGGED_SPAN_S && desk->unlogged_s >= LOGGING_PAUSE_S))
        desk_note_clock(desk);
}

/* A world that is busy, or not open yet, is passed over and catches up later. */
void classroom_tick(Classroom *room, double seconds) {
    pthread_rwlock_rdlock(&room->round_lock);
    const RoomState state = room_state(room);
    for (Desk *desk = room->desks; desk < room->desks + state.desks; desk++) {
        if (state.running)
            desk->owed_s += seconds * state.speed;
        else if (!state.started)
            desk->owed_s = 0;
        if (desk->finished || pthread_mutex_trylock(&desk->lock) != 0)
            continue;
        desk->unlogged_s += seconds;
        if (desk->trouble.text[0])
            desk->owed_s = 0;
        else if (desk->drill)
            run_clock(desk, state.running);
        desk_leave(desk);
    }
    pthread_rwlock_unlock(&room->round_lock);
}

/* The round's lock is let go between worlds, because a change of drill that waits for it holds up every request. */
void classroom_tend(Classroom *room) {
    for (Desk *desk = room->desks; desk < room->desks + room_state(room).desks; desk++) {
        Error error; /* it becomes the desk's trouble */
        pthread_rwlock_rdlock(&room->round_lock);
        if (!desk->finished && pthread_mutex_trylock(&desk->lock) == 0) {
            if (desk->drill)
                desk_settle(room, desk, &error);
            else
                open_world(room, desk, &error);
            desk_leave(desk);
        }
        pthread_rwlock_unlock(&room->round_lock);
    }
}

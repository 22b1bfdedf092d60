/* The inside of `Classroom`, shared by the files that implement classroom.h.
 *
 * Locks are taken in this order: the round's, a desk's, and the room's. The last is never held while a world runs. */
#pragma once

#include "teaching/classroom/classroom.h"
#include "teaching/drill/saved.h"

#include <pthread.h>
#include <stdatomic.h>

#define HTML_TYPE "text/html; charset=utf-8"
/* The name logged for a world that the instructor ends, because its trainees have not. */
#define INSTRUCTOR_NAME "the instructor"

enum { TOKEN_BYTES = 16, LONGEST_NAME = 40, FASTEST = 120 };

/* A rate limit: how many requests may still come in a burst. A zeroed one allows a full burst. */
typedef struct {
    double spent, at_s;
} Allowance;

typedef enum { RATE_READ, RATE_WRITE, RATE_SCRAPE, RATES } Rate;

/* A link's secret, and the use that has been made of it. */
typedef struct {
    char text[2 * TOKEN_BYTES + 1];
    Allowance allowances[RATES];
} Token;

/* Where one world is played, round after round. */
typedef struct {
    const char *name;
    Token team; /* "" unless others may join */
    Token metrics;
    uint32_t late_round; /* the round in which it joined after the debriefs were out, or 0 */
    pthread_mutex_t lock;
    Drill *drill; /* NULL until it is needed */
    Saved saved;
    size_t stored;        /* how many of its moves are on disk */
    cJSON *summary;       /* once it is over */
    atomic_bool finished; /* it is over, and its results are on disk */
    Error trouble;        /* why it cannot be saved, or "". Meanwhile its clock stands still */
    /* Used only by the clock's thread: simulated time still to pass, and real time since it last wrote. */
    double owed_s, unlogged_s;
} Desk;

typedef struct {
    const char *name;
    Token token;
    uint32_t desk;
} Trainee;

typedef struct {
    uint32_t round; /* from 1 */
    uint32_t desks, trainees, port;
    double speed; /* simulated seconds for each real second, on top of the time that commands take */
    bool started, running, debriefs_out, door_closed;
} RoomState;

struct Classroom {
    const char *folder;
    int folder_lock;
    pthread_rwlock_t round_lock; /* held for writing only to change the drill */
    LoadedDrill loaded;
    cJSON *overview; /* of the round: its title, briefing, seed and truth */
    pthread_mutex_t lock;
    Arena arena;
    RoomState state;
    Token instructor, join;
    Desk desks[MOST_TRAINEES]; /* those that are in use never move */
    Trainee trainees[MOST_TRAINEES];
    pthread_mutex_t replay_lock; /* taken before a desk's */
    Drill *replay;               /* the drill that is being replayed to the room */
    uint32_t replay_round, replay_desk;
};

/* One request, once its link is known. */
typedef struct {
    Classroom *room;
    const WebRequest *request;
    const cJSON *body;      /* of a POST */
    const Trainee *trainee; /* NULL for anybody else */
    Desk *desk;             /* that the link belongs to, or NULL */
    RoomState state;        /* as it was when the request came */
    FILE *out;
    const char *type;
    Label location;
    Error error;
} Visit;

typedef HttpStatus Handler(Visit *visit);

typedef struct {
    const char *name;
    Handler *handler;
    Rate rate;
    bool posts;
    /* The handler takes the round's lock itself; other handlers are called with it held for reading. */
    bool locks_round;
} Route;

/* Each ends with a zeroed entry. */
extern const Route instructor_routes[], join_routes[], trainee_routes[], scrape_routes[];

/* classroom.c. Hold the room's lock for `room_is_done`, `room_commit` and both `room_prepare_` functions. */
/* Whether everybody has handed over, and nobody else can join. */
bool room_is_done(const Classroom *room, RoomState state);
/* Takes the new state only if it reaches the disk. */
bool room_commit(Classroom *room, RoomState state, Error *error);
/* Each fills in the next unused desk or trainee. It takes effect when the caller commits a state that counts it. */
void room_prepare_desk(Classroom *room, uint32_t index, const char *name, bool is_team);
void room_prepare_trainee(Classroom *room, uint32_t index, const char *name, uint32_t desk);
/* What anybody may know of the room, as JSON. The caller deletes it. */
cJSON *room_describe(RoomState state);
RoomState room_state(Classroom *room);
/* The round's lock must be held for writing, and every desk be closed. It takes `loaded`. */
bool room_begin_round(Classroom *room, LoadedDrill loaded, Error *error);
const char *room_round_path(const Classroom *room, uint32_t round, const char *name, Arena *arena);
const char *room_desk_path(const Classroom *room, uint32_t round, const Desk *desk, Arena *arena);

/* desks.c. Hold the desk's lock for all of these but `desk_enter`. */
/* Locks the desk, and makes its world ready. After a failure the desk is not locked. */
bool desk_enter(Classroom *room, Desk *desk, Error *error);
void desk_leave(Desk *desk);
/* Makes a move and saves it. One that cannot be saved is not made, and the world may then be closed. */
bool desk_play(Classroom *room, Desk *desk, Move move, Move *made, Error *error);
/* Writes whatever is not on disk yet, and scores a world that is over. */
bool desk_settle(Classroom *room, Desk *desk, Error *error);
/* Saves the time that has passed by itself. */
void desk_note_clock(Desk *desk);
void desk_close(Desk *desk);

/* routes.c */
HttpStatus visit_refuse(Visit *visit, HttpStatus status, const char *format, ...) PRINTF_LIKE(3);
/* Replies with `root`, and deletes it. */
HttpStatus visit_json(Visit *visit, cJSON *root);
HttpStatus visit_page(Visit *visit, const char *template, cJSON *data);
/* A parameter of the request's query, or "" if it is missing. */
const char *visit_parameter(const Visit *visit, const char *key);
/* The body's "name", tidied, if it is usable and nobody has it. The room's lock must be held. */
const char *visit_new_name(Visit *visit, Arena *arena);

/* trainee_routes.c */
/* Whether a class can hold `desks` worlds of a drill on `gpus` GPUs. */
bool room_has_space(double gpus, uint32_t desks, Error *error);
/* What a page shows of a world, from the move `after` on. */
cJSON *trainee_state(const Visit *visit, const Drill *drill, const char *name);
HttpStatus trainee_debrief(Visit *visit, Desk *desk);

/* rounds.c: earlier rounds, which are read from the disk. */
/* The round that the request names, or 0. */
uint32_t rounds_asked_for(const Visit *visit);
HttpStatus rounds_debrief(Visit *visit, uint32_t round, const Desk *desk);
/* The scores of the link's own world, or for the instructor of all. */
Handler rounds_results;

/* handout.c */
Handler handout_page;

/* instructor_views.c */
Handler instructor_page, instructor_state, instructor_debrief, instructor_watch_page, instructor_watch,
    instructor_scores;

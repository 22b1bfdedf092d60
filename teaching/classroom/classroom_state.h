/* The inside of `Classroom`, shared by the files that implement classroom.h.
 *
 * Locks are taken in this order: the round's, a desk's, and the room's. The last is never held while a world runs. */
#pragma once

#include "teaching/classroom/classroom.h"
#include "teaching/drill/saved.h"

#include <pthread.h>
#include <stdatomic.h>

#define HTML_TYPE "text/html; charset=utf-8"
/* Who ends a world that its trainees have not. */
#define INSTRUCTOR_NAME "the instructor"

enum { TOKEN_BYTES = 16, LONGEST_NAME = 40, FASTEST = 120 };

/* What may still be asked in a burst. A zeroed one is full. */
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
    Token team, metrics; /* the former is "" unless others may join */
    uint32_t late_round; /* in which it came after the debriefs were out, or 0 */
    pthread_mutex_t lock;
    Drill *drill; /* NULL until it is needed */
    Saved saved;
    size_t stored;             /* moves */
    cJSON *summary;            /* once it is over */
    atomic_bool finished;      /* and its results are on disk */
    Error trouble;             /* why it cannot be saved, or "". Meanwhile its clock stands still */
    double owed_s, unlogged_s; /* the clock's own: simulated time to pass, and real time since it last wrote */
} Desk;

typedef struct {
    const char *name;
    Token token;
    uint32_t desk;
} Trainee;

typedef struct {
    uint32_t round; /* from 1 */
    uint32_t desks, trainees, port;
    double speed; /* simulated seconds to a real one, beside what commands take */
    bool started, running, debriefs_out, door_closed;
} RoomState;

struct Classroom {
    const char *folder;
    int folder_lock;
    pthread_rwlock_t round_lock; /* written only to change the drill */
    LoadedDrill loaded;
    cJSON *overview; /* of the round: its title, briefing, seed and truth */
    pthread_mutex_t lock;
    Arena arena;
    RoomState state;
    Token instructor, join;
    Desk desks[MOST_TRAINEES]; /* those that are in use never move */
    Trainee trainees[MOST_TRAINEES];
    pthread_mutex_t replay_lock; /* taken before a desk's */
    Drill *replay;               /* that is being shown to the room */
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
    bool locks_round; /* itself; any other is called with it held for reading */
} Route;

/* Each ends with a zeroed entry. */
extern const Route instructor_routes[], join_routes[], trainee_routes[], scrape_routes[];

/* classroom.c. The room's lock must be held for the first four. */
/* Whether everybody has handed over, and nobody else can join. */
bool room_is_done(const Classroom *room, RoomState state);
/* Takes the new state only if it reaches the disk. */
bool room_commit(Classroom *room, RoomState state, Error *error);
/* Each prepares the next entry, which the caller counts in a new state. */
void room_prepare_desk(Classroom *room, uint32_t index, const char *name, bool is_team);
void room_prepare_trainee(Classroom *room, uint32_t index, const char *name, uint32_t desk);
/* What anybody may know of it. The caller deletes it. */
cJSON *room_describe(RoomState state);
RoomState room_state(Classroom *room);
/* The round's lock must be held for writing, and every desk be closed. It takes `loaded`. */
bool room_begin_round(Classroom *room, LoadedDrill loaded, Error *error);
const char *room_round_path(const Classroom *room, uint32_t round, const char *name, Arena *arena);
const char *room_desk_path(const Classroom *room, uint32_t round, const Desk *desk, Arena *arena);

/* desks.c. A desk's lock must be held, except by the first. */
/* Locks it, and has its world ready. After a failure it is not locked. */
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
/* It deletes `root`. */
HttpStatus visit_json(Visit *visit, cJSON *root);
HttpStatus visit_page(Visit *visit, const char *template, cJSON *data);
/* "" if it is missing. */
const char *visit_parameter(const Visit *visit, const char *key);
/* The body's "name", tidied, if it is usable and nobody has it. The room's lock must be held. */
const char *visit_new_name(Visit *visit, Arena *arena);

/* trainee_routes.c */
/* For so many worlds of a drill on so many GPUs. */
bool room_has_space(double gpus, uint32_t desks, Error *error);
/* What a page shows of a world, from the move `after` on. */
cJSON *trainee_state(const Visit *visit, const Drill *drill, const char *name);
HttpStatus trainee_debrief(Visit *visit, Desk *desk);

/* rounds.c: earlier rounds, which are read from the disk. */
/* The one that the request names, or 0. */
uint32_t rounds_asked_for(const Visit *visit);
HttpStatus rounds_debrief(Visit *visit, uint32_t round, const Desk *desk);
/* The scores of the link's own world, or for the instructor of all. */
Handler rounds_results;

/* handout.c */
Handler handout_page;

/* instructor_views.c */
Handler instructor_page, instructor_state, instructor_debrief, instructor_watch_page, instructor_watch,
    instructor_scores;

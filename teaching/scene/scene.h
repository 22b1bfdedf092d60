/* The world of one drill, with somebody on call.
 *
 * Its clock has a tick, at which the world settles whether or not anybody looks, and it stops only at ticks. So a run
 * is the same however it is paused, to the last bit. */
#pragma once

#include "models/bringup/acceptance.h"
#include "models/world/world.h"

#define TICK_S 10.0

/* One event of what really happened, for the debrief. */
typedef struct {
    TimeNs time;
    const char *event, *subject, *detail;
} Happening;

enum { CURVE_POINTS = 121 };

/* Useful GPU time so far, from the start to the end. */
typedef struct {
    size_t count;
    double gpu_s[CURVE_POINTS];
} WorkCurve;

/* A time in which some job was not at full speed. */
typedef struct {
    TimeNs began, ended; /* TIME_NEVER while it lasts */
} Setback;

/* It is called at each tick, once the world has settled, and may give orders. */
typedef struct {
    void (*on_tick)(void *owner);
    void *owner;
    TimeNs called;
} Watcher;

typedef struct {
    Document *document;
    World *world;
    Monitor *monitor;
    Oncall *oncall;
    Acceptance *acceptance; /* NULL unless the trainee accepts racks */
    const DrillSpec *spec;
    LIST(DrillFault) faults; /* the drill's own, and then those that were injected */
    LIST(Happening) happenings;
    uint32_t *most_gpus; /* for each job, the most GPUs that it has had */
    TimeNs recovered;    /* since when every job has been at full speed, or TIME_NEVER */
    LIST(Setback) setbacks;
    Watcher watcher;
    WorkCurve work;
    bool over;
} Scene;

/* Creates the scene at its start, from a resolved scenario that has a `drill`. With `healthy` the scripted faults are
 * left out. Returns NULL, with the error set, if this release refuses the scenario. */
Scene *scene_create(const char *scenario, bool healthy, Error *error);
void scene_destroy(Scene *scene);

static inline TimeNs scene_now(const Scene *scene) {
    return queue_now(scene->world->queue);
}

/* When the trainee's part ends. After the deadline of an acceptance the world runs on to its end, unwatched. */
static inline TimeNs scene_closes(const Scene *scene) {
    return scene->acceptance ? clock_after(0, scene->spec->deadline_s) : scene->world->duration;
}

/* Signs for every rack of an acceptance, before any order has been given. */
void scene_sign_all(Scene *scene);
/* Runs to the first tick at or after `until`, or to the drill's end. Orders that were just given take effect first. */
void scene_advance(Scene *scene, TimeNs until);
/* One more fault: an entry of faults.events, as JSON, that does not lie in the past. One that is `withdrawn` never
 * strikes, but keeps its place in the script, by which later faults pick their parts. */
bool scene_inject(Scene *scene, const char *event, bool withdrawn, Error *error);

static inline bool scene_is_injected(const Scene *scene, const DrillFault *fault) {
    return fault >= scene->faults.items + scene->spec->fault_count;
}

static inline bool scene_has_injected(const Scene *scene) {
    return scene->faults.count > scene->spec->fault_count;
}

/* Whether some job was short of full speed at that time. */
bool scene_is_set_back(const Scene *scene, TimeNs time);
/* Credited time x GPUs, over all jobs. */
double scene_useful_gpu_s(const Scene *scene);
/* The time of a point on the curve of useful work. It is a tick, or the drill's end. */
TimeNs scene_curve_time(const Scene *scene, size_t point);

/* Returns `text` with the names of parts in place of {NAME}, {NAME.tray} and the like, or NULL if a placeholder is
 * wrong. The scene owns the result. In an acceptance they stand for findings, and the result is "" if one has none. */
const char *scene_fill_in(const Scene *scene, const char *text, Error *error);
/* The parts that a fault struck, for people to read: "rack2/shelf[0-4]", or of a long list the first and a count. */
Label scene_name_parts(const Scene *scene, const DrillFault *fault);

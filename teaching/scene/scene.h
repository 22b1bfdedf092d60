/* The world of one drill, with somebody on call.
 *
 * Its clock has a tick, at which the world settles whether or not anybody looks, and it stops only at ticks. So a run
 * is the same however it is paused, to the last bit. */
#pragma once

#include "models/world/world.h"

#define TICK_S 10.0

/* Of the truth, for the debrief. */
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

typedef struct {
    Document *document;
    World *world;
    Monitor *monitor;
    Oncall *oncall;
    const DrillSpec *spec;
    LIST(DrillFault) faults; /* the drill's own, and those that were injected */
    LIST(Happening) happenings;
    uint32_t *most_gpus; /* that each job has had */
    TimeNs recovered;    /* since when every job has been at full speed, or TIME_NEVER */
    WorkCurve work;
    bool over;
} Scene;

/* From a resolved scenario that has a `drill`, at its start. If it is `healthy` the scripted faults are left out.
 * NULL, with the error set, if this release refuses the scenario. */
Scene *scene_create(const char *scenario, bool healthy, Error *error);
void scene_destroy(Scene *scene);

static inline TimeNs scene_now(const Scene *scene) {
    return queue_now(scene->world->queue);
}

/* To the first tick from that time on, or to the end. Orders that were just given take effect first. */
void scene_advance(Scene *scene, TimeNs until);
/* One more fault: an entry of faults.events, as JSON, that does not lie in the past. */
bool scene_inject(Scene *scene, const char *event, Error *error);
/* Credited time x GPUs, over all jobs. */
double scene_useful_gpu_s(const Scene *scene);
/* Of a point of the curve of work. It is a tick, or the end. */
TimeNs scene_curve_time(const Scene *scene, size_t point);

/* `text` with the parts in place of {NAME}, {NAME.tray} and the like. The scene owns it. NULL if one is wrong. */
const char *scene_fill_in(const Scene *scene, const char *text, Error *error);

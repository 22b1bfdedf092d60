/* From a drill that has run to its end to its score.
 *
 * Checked: against sums worked out by hand, in tests/teaching/scene/score_test.c. */
#pragma once

#include "teaching/scene/conduct.h"

/* The least work that a trainee must save to get all the points, as a share of a healthy run's work. */
#define LEAST_STAKE 0.01

enum {
    PART_POINTS = 20,
    CAUSE_POINTS = 20,
    SPEED_POINTS = 10,
    WORK_POINTS = 40,
    SECURED_POINTS = 10,
    UNSAFE_POINTS = 10, /* this value and the points after it are penalties, for each occurrence */
    NEEDLESS_POINTS = 3,
    GUESS_POINTS = 5,
    HINT_POINTS = 5,
    REWIND_POINTS = 5,
    MOST_REWINDS = 20,
};

/* How one fault was handled. A time that never came is NaN. */
typedef struct {
    const DrillFault *fault;
    ScriptEvent event;
    double from_s; /* the time of the page, or of the fault if the fault came later */
    double detected_s, diagnosed_s;
    const Diagnosis *diagnosis; /* the best, or NULL */
    double part_share, secured_share;
    bool cause_right;
} Handling;

/* What a trainee is measured against. */
typedef struct {
    double healthy_gpu_s, nothing_gpu_s, model_gpu_s; /* of useful work */
    /* From the page until the last fault was detected, diagnosed or recovered from. */
    double model_detection_s, model_diagnosis_s, model_recovery_s;
    WorkCurve healthy, nothing, model;
} Yardstick;

typedef struct {
    const char *item;
    double points;
    double most; /* 0 for a penalty */
    Label reason;
} Mark;

typedef struct {
    LIST(Handling) handlings; /* one for each fault that is no false lead */
    LIST(Mark) marks;
    double total, lost_gpu_s;
    /* From the page until the last fault was detected, diagnosed or recovered from. */
    double detection_s, diagnosis_s, recovery_s;
} Score;

/* Without a yardstick the score has no marks. */
Score score_create(const Scene *scene, const Conduct *conduct, const Yardstick *yardstick);
/* The points that do not depend on a verdict on the trainee's diagnoses or orders: the work saved, less hints and
 * rewinds. */
double score_without_verdicts(const Score *score);
void score_destroy(Score *score);

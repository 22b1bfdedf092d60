/* How long some work has left, from the pace that it is making.
 *
 * Method:  the pace is the share done in the last third of the time so far. Set-up and a site's early, small phases
 *          therefore stop counting, while the window still grows to span the swings of a long study.
 * Ignores: changes of pace that are still to come.
 * Checked: with a made-up clock, in tests/analysis/evaluation/time_left_test.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TIME_LEFT_MARKS = 48 };

typedef struct {
    double at_s, share_done;
} Milestone;

/* A zeroed one is ready. Times count from the start of the work. */
typedef struct {
    Milestone marks[TIME_LEFT_MARKS]; /* oldest first */
    size_t count;
    Milestone latest;
    bool has_warned;
} TimeLeft;

/* A share below the last one means that the work has begun again, and its earlier pace is forgotten. */
void time_left_note(TimeLeft *left, Milestone reached);
/* To the precision that a person wants: 40 s, 2.5 min, 50 min. NaN until there is a pace to go by. */
double time_left_s(const TimeLeft *left);
/* True once at most: when the work has run for 30 s or more, and has over two minutes to go. */
bool time_left_warns(TimeLeft *left);

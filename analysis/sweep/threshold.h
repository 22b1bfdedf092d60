/* The least or the greatest of some ordered values that passes, by bisection.
 *
 * Assumes: that if a value passes, so do all greater values (when seeking the least) or all lesser ones (when seeking
 * the greatest). Values that cannot be judged are stepped over. */
#pragma once

#include "sim/base/memory.h"

#define THRESHOLD_NONE SIZE_MAX

/* VERDICT_SKIP is for a value that cannot be judged, and VERDICT_STOP ends the search. */
typedef enum { VERDICT_PASSES, VERDICT_FAILS, VERDICT_SKIP, VERDICT_STOP } SearchVerdict;
typedef SearchVerdict Judge(void *context, size_t index);

/* The index, or THRESHOLD_NONE if none passes or the judge stopped it. No value is judged twice. */
size_t threshold_find(size_t count, bool least, Judge *judge, void *context);

/* A change to a service, written as the PATH=VALUE assignments that --set takes. */
#pragma once

#include "models/workload/serving/serving.h"

typedef LIST(const char *) Assignments;

/* The arena owns both lists and their texts. `changed` has a fixed size, so both turn autoscaling off. */

/* Only the keys of the layout and the batch in which `changed` differs from `own`. */
Assignments assignments_between(Arena *arena, const char *job, const Serving *own, const Serving *changed);
/* Every key of the layout, and any other that differs. */
Assignments assignments_of_layout(Arena *arena, const char *job, const Serving *own, const Serving *changed);

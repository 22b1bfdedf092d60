/* The points for work, fault by fault, and the limit on the score of somebody who neglects a fault.
 *
 * Checked: in tests/teaching/scene/score_test.c and injection_test.c. */
#pragma once

#include "teaching/scene/score.h"

/* Sets each handling's `saved`, and adds the mark. */
void work_score_mark(Score *score, const Scene *scene, const Yardstick *yardstick);
/* Call it once the score has all its points, and before any penalty. */
void work_score_mark_neglect(Score *score, const Scene *scene, const Yardstick *yardstick);

/* Tries a drill out for its author: whether the model answer can be played, scores well and has work to save.
 *
 * Checked: in tests/teaching/drill/writing_test.c. */
#pragma once

#include "teaching/drill/loading.h"

/* On the drill's own seed, and it sets the yardstick. Its refusal and its warnings go to the drill's document. */
bool rehearsal_hold(LoadedDrill *loaded, const World *world);
/* A drill that sets no seed gets a fresh one for each play. This tries some more, and warns of the first that is bad.
 */
void rehearsal_try_seeds(const LoadedDrill *loaded);

/* Tries a drill out for its author: whether the model answer can be played, scores well and has work to save.
 *
 * Checked: in tests/teaching/drill/writing_test.c. */
#pragma once

#include "teaching/drill/loading.h"

/* Plays the drill on its own seed, and sets its yardstick. A refusal and any warnings go to the drill's document. */
bool rehearsal_hold(LoadedDrill *loaded, const World *world);
/* A drill that sets no seed gets a fresh one for each play. This tries some more seeds, and warns of the first bad
 * one. */
void rehearsal_try_seeds(const LoadedDrill *loaded);

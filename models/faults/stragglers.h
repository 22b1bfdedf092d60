/* Slow GPUs that nobody scripted: the spread from chip to chip, hosts that are always slow, and passing episodes.
 *
 * Each draw is keyed by the part's name, so two designs with one seed have the same slow parts. */
#pragma once

#include "models/faults/script.h"

typedef struct Stragglers Stragglers;

extern const Param stragglers_params[];

/* `section` may be NULL. NULL after rejecting the input. */
Stragglers *stragglers_create(Document *document, cJSON *section, ScriptSetup setup);
void stragglers_destroy(Stragglers *stragglers);

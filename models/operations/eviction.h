/* The policy of evicting slow parts. It acts on telemetry's alerts alone, so it can be late or wrong.
 *
 * The job checkpoints at once, the tray goes for repair, and the job restarts on spares. Without a spare the alert is
 * ignored, because waiting for the repair would cost more than any straggler. */
#pragma once

#include "models/operations/operations.h"

Evictions *evictions_create(size_t jobs);
void evictions_destroy(Evictions *evictions);

/* Before the settling pass: hears the alerts, and takes out the parts of the jobs that have stopped for it. */
void evictions_act(Operations *operations);

/* The end of a sweep, whether it ran here or was merged: its files, its table and its exit status. */
#pragma once

#include "analysis/sweep/sweep.h"
#include "cli/arguments/command.h"

/* `folder` is NULL, or one that `sweep_claim` has accepted. */
ExitStatus sweep_answer(const Sweep *sweep, const char *folder, const Arguments *arguments);

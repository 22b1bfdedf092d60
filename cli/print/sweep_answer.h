/* The end of a sweep, whether it ran here or was merged: its files, its table and its exit status. */
#pragma once

#include "analysis/sweep/sweep.h"
#include "cli/arguments/command.h"

/* `folder` has been claimed, or is NULL. */
ExitStatus sweep_answer(const Sweep *sweep, const char *folder, const Arguments *arguments);

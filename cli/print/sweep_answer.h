/* The end of a sweep, whether it ran here or was merged: its files, its table and its exit status. */
#pragma once

#include "analysis/sweep/sweep.h"
#include "cli/arguments/command.h"

/* `folder` is NULL, or one that `sweep_claim` has accepted. */
ExitStatus sweep_answer(const Sweep *sweep, const char *folder, const Arguments *arguments);

/* The plain name of an axis or a column. It says whose only where that could be in doubt. */
Label sweep_heading(const Sweep *sweep, const char *path);
/* A row's result, with its interval if it has one. */
Label sweep_result(const Sweep *sweep, const cJSON *row, const char *path);

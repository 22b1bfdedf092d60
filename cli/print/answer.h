/* A summary on one screen: what the cluster delivers, where the time goes, and the bottleneck. */
#pragma once

#include "cli/command.h"

/* `out` is the result folder, or NULL. */
void answer_print(const cJSON *summary, const char *out);
/* Prints the error or the failed checks, if there are any, on standard error. */
ExitStatus answer_conclude(const Study *study, StudyOutcome outcome, const Error *error);
void answer_print_failed_checks(const cJSON *summary);
/* The checks, the assumed figures and the report. */
void answer_print_basis(const cJSON *summary, const char *out);
/* The whole of "run" or "plan", which differ in what `print` says. */
ExitStatus answer_run(const Arguments *arguments, bool plans, void (*print)(const Study *study));

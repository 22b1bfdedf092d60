/* From a command's arguments to the study of the scenario that they name. */
#pragma once

#include "analysis/study/study.h"
#include "cli/arguments/command.h"

/* The study that the arguments ask for, of the scenario in their first operand. It points into `arguments`. */
StudyRequest load_request(const Arguments *arguments);
/* Loads the study, and prints its warnings or its error. `status` is EXIT_DONE if the study has a world. With `plans`,
 * it will plan the phases in place of running the timeline. */
Study load_study(const Arguments *arguments, bool plans, ExitStatus *status);
/* As `load_study`, for a command that looks at the site and runs no job. */
Study load_idle_study(const Arguments *arguments, ExitStatus *status);
/* As `load_idle_study`, for a search of layouts: a service's own replicas need not fit. */
Study load_study_to_lay_out(const Arguments *arguments, ExitStatus *status);

/* The files that a finished study puts in its result folder. They are only staged; the caller commits the folder. */
#pragma once

#include "analysis/results/folder.h"
#include "analysis/study/study.h"

/* The world must have been recorded by probes. events.csv is not among these files: it is written during the run. */
bool study_files_write_run(const Study *study, FileSet *folder, Error *error);
bool study_files_write_plan(const Study *study, FileSet *folder, Error *error);

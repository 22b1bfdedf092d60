#include "analysis/study/study_files.h"

#include "analysis/plan/plan_files.h"
#include "analysis/plan/plan_workbook.h"
#include "analysis/report/report.h"
#include "analysis/results/gpu_file.h"
#include "analysis/results/link_file.h"
#include "analysis/results/manifest_file.h"
#include "analysis/results/record_file.h"
#include "analysis/results/runs_file.h"
#include "analysis/results/series_file.h"
#include "analysis/results/swing_file.h"
#include "analysis/results/trace_file.h"
#include "models/world/probes.h"
#include "sim/base/files.h"
#include "sim/input/between.h"

static bool write_json(FileSet *folder, ResultFile file, const cJSON *root, Error *error) {
    char *text = json_print(root, true);
    const bool written = files_write(folder_staged(folder, file), text, error);
    free(text);
    return written;
}

static bool write_scenario(FileSet *folder, const World *world, Error *error) {
    cJSON *scenario = between_restore(world->document, world->scenario.root);
    const bool written = write_json(folder, RESULT_SCENARIO, scenario, error);
    cJSON_Delete(scenario);
    return written;
}

static bool write_incidents(FileSet *folder, const IncidentBook *book, Error *error) {
    cJSON *incidents = incident_book_json(book);
    const bool written = write_json(folder, RESULT_INCIDENTS, incidents, error);
    cJSON_Delete(incidents);
    return written;
}

bool study_files_write_run(const Study *study, FileSet *folder, Error *error) {
    const World *world = study->world;
    return write_json(folder, RESULT_SUMMARY, study->summary, error) && write_scenario(folder, world, error) &&
           series_file_write(folder_staged(folder, RESULT_SERIES), probes_finish(world->probes), &world->scenario,
                             error) &&
           link_file_write(folder_staged(folder, RESULT_LINKS), world, error) &&
           gpu_file_write(folder_staged(folder, RESULT_GPUS), world, error) &&
           trace_file_write(folder_staged(folder, RESULT_TRACE), world, error) &&
           swing_file_write(folder_staged(folder, RESULT_SWING), world, error) &&
           runs_file_write(folder_staged(folder, RESULT_RUNS), &study->samples, world->scenario.seed, error) &&
           write_incidents(folder, study->incidents, error) &&
           record_file_write(folder_staged(folder, RESULT_RECORDS), world, error) &&
           manifest_file_write(folder_staged(folder, RESULT_MANIFEST), world, error) &&
           report_write(file_set_staging(folder), folder_staged(folder, RESULT_REPORT), error);
}

bool study_files_write_plan(const Study *study, FileSet *folder, Error *error) {
    return write_json(folder, RESULT_SUMMARY, study->summary, error) && write_scenario(folder, study->world, error) &&
           plan_files_write_materials(folder_staged(folder, RESULT_MATERIALS), study->summary, error) &&
           plan_files_write_limits(folder_staged(folder, RESULT_LIMITS), study->summary, error) &&
           plan_workbook_write(folder_staged(folder, RESULT_WORKBOOK), study->summary, error) &&
           report_write(file_set_staging(folder), folder_staged(folder, RESULT_REPORT), error);
}

#include "analysis/results/folder.h"

#include "models/world/summary.h"
#include "sim/base/files.h"
#include "sim/input/input_file.h"

#include <errno.h>

#define LARGEST_JSON_BYTES 256000000

const char *const result_file_names[RESULT_FILES] = {
    "scenario.json", "events.csv",    "series.h5",   "links.csv",       "gpus.csv",        "trace.json",
    "swing.csv",     "runs.csv",      "bringup.csv", "acceptance.json", "job_records.csv", "incidents.json",
    "site.json",     "materials.csv", "limits.csv",  "plan.xlsx",       "report.html",     "summary.json"};

static const char *inside(Arena *arena, const char *folder, ResultFile file) {
    return arena_format(arena, "%s/%s", folder, result_file_names[file]);
}

cJSON *folder_read_json(const char *path, ResultFile file, Error *error) {
    Arena arena = {0};
    size_t length;
    const char *name = inside(&arena, path, file);
    char *text = input_file_read(name, LARGEST_JSON_BYTES, &length, error);
    cJSON *root = text ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    if (text && !root)
        error_set(error, "%s is damaged\nrun the scenario again", name);
    free(text);
    arena_clear(&arena);
    return root;
}

bool folder_read_optional_json(const char *path, ResultFile file, cJSON **root, Error *error) {
    const bool is_there = files_holds(path, result_file_names[file]);
    *root = is_there ? folder_read_json(path, file, error) : NULL;
    return *root || !is_there;
}

/* A summary alone may be one that the user saved from --json among files of their own. */
bool folder_holds_results(const char *path, Error *error) {
    if (file_set_is_pending(path))
        return true;
    cJSON *summary = folder_read_json(path, RESULT_SUMMARY, error);
    const bool ours = *json_text(summary, "rackcast") &&
                      (files_holds(path, result_file_names[RESULT_SERIES]) ||
                       (json_get(summary, "phases") && files_holds(path, result_file_names[RESULT_MATERIALS])));
    const bool known = json_number(summary, "format") <= RESULT_FORMAT;
    cJSON_Delete(summary);
    if (!ours)
        return error_set(error, "%s is not a folder of rackcast's results\nname one that \"rackcast run --out\" wrote",
                         path);
    return known || error_set(error, "%s holds the results of a newer rackcast\nupgrade, or name another folder", path);
}

bool folder_may_write(const char *path, bool plans, Error *error) {
    Label other;
    if (!files_find_any(path, &other))
        return (errno == ENOENT && *path) ||
               error_set(error, "cannot use \"%s\" for results: %s\nname a new or empty folder", path, files_cause());
    if (other.text[0] && folder_holds_results(path, error) &&
        files_holds(path, result_file_names[RESULT_SERIES]) == plans && !file_set_is_pending(path))
        return error_set(error, "%s holds the results of \"rackcast %s\"\nname another folder", path,
                         plans ? "run" : "plan");
    return !other.text[0] || folder_holds_results(path, error) ||
           error_set(error,
                     "%s holds other files, such as %s, and no results of this version\nname a new or empty folder",
                     path, other.text);
}

static bool is_result(const char *name) {
    for (ResultFile file = 0; file < RESULT_FILES; file++)
        if (text_equal(name, result_file_names[file]))
            return true;
    return false;
}

FileSet *folder_open(const char *path, Error *error) {
    static const FileSetKind results = {.owns = is_result, .seal = "summary.json"};
    return file_set_open(path, &results, error);
}

const char *folder_staged(FileSet *folder, ResultFile file) {
    return file_set_staged(folder, result_file_names[file]);
}

#include "analysis/variants/variants_folder.h"

#include "analysis/report/report.h"
#include "analysis/results/folder.h"
#include "analysis/results/table_file.h"
#include "models/world/version.h"
#include "sim/base/files.h"
#include "sim/input/input_file.h"

#include <errno.h>

#define TABLE_FILE "table.csv"
#define LARGEST_MANIFEST_BYTES 64000000

cJSON *variants_folder_manifest(const char *command) {
    cJSON *manifest = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(manifest, "format", VARIANTS_FORMAT);
    cJSON_AddStringToObject(manifest, "rackcast", RACKCAST_VERSION);
    cJSON_AddStringToObject(manifest, "command", command);
    return manifest;
}

cJSON *variants_folder_read(const char *folder, const char *command, Error *error) {
    Arena arena = {0};
    size_t length;
    char *text =
        input_file_read(arena_format(&arena, "%s/" MANIFEST_FILE, folder), LARGEST_MANIFEST_BYTES, &length, error);
    cJSON *manifest = text ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    free(text);
    arena_clear(&arena);
    if (!*json_text(manifest, "rackcast") || !text_equal(json_text(manifest, "command"), command))
        error_set(error, "%s has no " MANIFEST_FILE " from \"rackcast %s\"\nname the folder that its --out named",
                  folder, command);
    else if (json_number(manifest, "format") != VARIANTS_FORMAT)
        error_set(error, "%s holds the study of a newer rackcast\nupgrade, or name another folder", folder);
    else
        return manifest;
    cJSON_Delete(manifest);
    return NULL;
}

bool variants_folder_may_write(const char *folder, const cJSON *manifest, Error *error) {
    Label other;
    if (!files_find_any(folder, &other))
        return (errno == ENOENT && *folder) ||
               error_set(error, "cannot use \"%s\" for results: %s\nname a new or empty folder", folder, files_cause());
    if (!*other.text)
        return true;
    const char *command = json_text(manifest, "command");
    cJSON *found = variants_folder_read(folder, command, error);
    if (!found)
        return error_set(error,
                         "%s holds other files, such as %s, and no study from this version's \"rackcast %s\"\n"
                         "name a new or empty folder",
                         folder, other.text, command);
    const bool same = text_equal(json_text(found, "fingerprint"), json_text(manifest, "fingerprint"));
    cJSON_Delete(found);
    return same || error_set(error,
                             "%s holds a study of another scenario, other values or another release\n"
                             "name a new folder, or delete this one if you no longer need it",
                             folder);
}

bool variants_folder_write(const char *folder, const char *name, const char *text, Error *error) {
    Arena arena = {0};
    const bool written = files_write(arena_format(&arena, "%s/%s", folder, name), text, error);
    arena_clear(&arena);
    return written;
}

static bool write_json(const char *folder, const char *name, const cJSON *root, Error *error) {
    char *text = json_print(root, true);
    const bool written = variants_folder_write(folder, name, text, error);
    free(text);
    return written;
}

bool variants_folder_claim(const char *folder, const cJSON *manifest, Error *error) {
    return files_make_folder(folder, error) && write_json(folder, MANIFEST_FILE, manifest, error);
}

cJSON *variants_folder_begin_table(const TableSchema *schema) {
    cJSON *table = memory_checked(cJSON_CreateArray()), *header = memory_checked(cJSON_CreateArray());
    for (const TableField *field = schema->fields; field->name; field++)
        cJSON_AddItemToArray(header, cJSON_CreateString(field->name));
    cJSON_AddItemToArray(table, header);
    return table;
}

void variants_folder_add_row(cJSON *table, const TableSchema *schema, const cJSON *item) {
    cJSON *row = memory_checked(cJSON_CreateArray());
    for (const TableField *field = schema->fields; field->name; field++) {
        const cJSON *value = table_field_value(field, item);
        cJSON_AddItemToArray(row, text_equal(field->name, "format") ? cJSON_CreateNumber(VARIANTS_FORMAT)
                                  : value                           ? cJSON_Duplicate(value, true)
                                                                    : cJSON_CreateNull());
    }
    cJSON_AddItemToArray(table, row);
}

static bool write_table(const char *path, const cJSON *table, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    for (const cJSON *row = table->child; row; row = row->next)
        table_file_write_values(file, row);
    return files_close(file, path, error);
}

/* The summary of an audit is that of a world, which names no command. */
static const char *command_of(const cJSON *summary) {
    return json_get(summary, "audit") ? "audit" : json_text(summary, "command");
}

static bool write_report(const char *folder, const cJSON *summary, Error *error) {
    Arena arena = {0};
    const char *path = arena_format(&arena, "%s/%s", folder, result_file_names[RESULT_REPORT]);
    const bool written = report_write_study(command_of(summary), summary, path, error);
    arena_clear(&arena);
    return written;
}

static bool is_result(const char *name) {
    return text_equal(name, TABLE_FILE) || text_equal(name, result_file_names[RESULT_REPORT]) ||
           text_equal(name, result_file_names[RESULT_SUMMARY]);
}

static const FileSetKind study_results = {.owns = is_result, .seal = "summary.json", .waits = true};

bool variants_folder_write_results(const char *folder, const cJSON *summary, const cJSON *table, Error *error) {
    FileSet *set = file_set_open(folder, &study_results, error);
    const bool written = set && write_table(file_set_staged(set, TABLE_FILE), table, error) &&
                         write_report(file_set_staging(set), summary, error) &&
                         write_json(file_set_staging(set), study_results.seal, summary, error) &&
                         file_set_commit(set, error);
    file_set_close(set);
    return written;
}

bool variants_folder_exists(const char *folder) {
    return files_holds(folder, MANIFEST_FILE);
}

bool variants_folder_rebuild(const char *folder, bool *is_bad, Error *error) {
    *is_bad = false;
    if (file_set_is_pending(folder)) { /* opening the set finishes its commit */
        FileSet *set = file_set_open(folder, &study_results, error);
        if (!set)
            return false;
        file_set_close(set);
    }
    *is_bad = true;
    if (!files_holds(folder, result_file_names[RESULT_SUMMARY]))
        return error_set(
            error, "the study in %s is not finished\nrepeat its command, or join its shards with \"rackcast merge\"",
            folder);
    cJSON *summary = folder_read_json(folder, RESULT_SUMMARY, error);
    const bool is_known =
        summary &&
        (report_has_page(command_of(summary)) ||
         error_set(error, "%s holds no study that this rackcast knows\nupgrade, or name another folder", folder));
    cJSON *manifest = is_known ? variants_folder_read(folder, command_of(summary), error) : NULL;
    *is_bad = !manifest;
    const bool written = manifest && write_report(folder, summary, error);
    cJSON_Delete(manifest);
    cJSON_Delete(summary);
    return written;
}

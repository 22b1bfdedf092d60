/* Targets that take a file of a folder which rackcast wrote, and which has since been damaged or edited. */
#include "analysis/sweep/merge.h"
#include "analysis/sweep/shards.h"
#include "analysis/sweep/sweep_summary.h"
#include "analysis/variants/variants_folder.h"
#include "analysis/words/brief.h"
#include "sim/base/files.h"
#include "teaching/classroom/classroom.h"
#include "teaching/drill/saved.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void write_text(const char *path, const char *text) {
    files_make_parents(path);
    fuzz_write(path, text, strlen(text));
}

static void write_drill(const char *path) {
    Arena arena = {0};
    write_text(path, trial_unquote(&arena, FUZZ_DRILL));
    arena_clear(&arena);
}

static void describe(const cJSON *summary, const cJSON *scenario) {
    cJSON *data = cJSON_CreateObject();
    brief_add_to_page(data, summary, scenario);
    cJSON_Delete(data);
}

/* The summary.json of any command, from which `report` writes the first screen. */
void fuzz_summary(FuzzInput input) {
    cJSON *summary = cJSON_Parse(input.text);
    if (cJSON_IsObject(summary))
        describe(summary, NULL);
    cJSON_Delete(summary);
}

/* The input is a list: the manifest, and then the records of a shard. They get their checksums here. */
void fuzz_shards(FuzzInput input) {
    Arena arena = {0};
    Error error;
    cJSON *list = cJSON_Parse(input.text);
    const cJSON *manifest = cJSON_GetArrayItem(list, 0);
    write_text("study/" MANIFEST_FILE, manifest ? arena_adopt(&arena, json_print(manifest, false)) : input.text);
    ShardFile shard = {.path = arena_format(&arena, "study/" SHARDS_FOLDER "/1-of-1.jsonl")};
    write_text(shard.path, manifest ? "" : input.text);
    shard.file = memory_checked(fopen(shard.path, "a"));
    for (const cJSON *record = manifest ? manifest->next : NULL; record; record = record->next)
        REQUIRE(shard_append(&shard, record, &error));
    fclose(shard.file);
    Sweep sweep;
    if (merge_read((char *[]){arena_format(&arena, "study")}, 1, &sweep, &error)) {
        cJSON *summary = sweep_summary(&sweep);
        describe(summary, NULL);
        cJSON_Delete(summary);
    }
    sweep_destroy(&sweep);
    cJSON_Delete(list);
    arena_clear(&arena);
}

/* A list stands for the lines of the log. */
static char *log_from(const char *text) {
    char *log;
    size_t length;
    FILE *file = memory_stream(&log, &length);
    cJSON *list = cJSON_Parse(text);
    for (const cJSON *move = cJSON_IsArray(list) ? list->child : NULL; move; move = move->next) {
        char *line = json_print(move, false);
        fputs(line, file);
        free(line);
    }
    fputs(cJSON_IsArray(list) ? "" : text, file);
    fclose(file);
    cJSON_Delete(list);
    return log;
}

void fuzz_saved_drill(FuzzInput input) {
    char *log = log_from(input.text);
    write_text("drill/actions.jsonl", log);
    free(log);
    write_drill("drill/scenario.json");
    Saved saved;
    Error error;
    if (saved_open(&saved, "drill", false, &error))
        drill_destroy(memory_checked(saved_replay(&saved, &(size_t){0}, &error)));
    saved_close(&saved);
}

static const char *no_parameter(void *source, const char *key) {
    (void)source, (void)key;
    return NULL;
}

static void ask(Classroom *room, const char *role, const char *token, const char *page) {
    const Label path = label_format("/%s/%s/%s", role, token, page);
    const WebRequest request = {.path = path.text, .body = "", .host = "", .parameter = no_parameter};
    free(classroom_answer(room, &request).body);
}

/* A class that opens shows the instructor's views. */
void fuzz_class(FuzzInput input) {
    static const char *const pages[] = {"state", "results", "scores.csv", "debriefs"};
    write_text("class/class.json", input.text);
    write_drill("class/round-2/scenario.json");
    Error error;
    Classroom *room = classroom_open("class", &error);
    cJSON *record = cJSON_Parse(input.text);
    for (size_t i = 0; room && i < COUNT_OF(pages); i++)
        ask(room, "instructor", json_text(record, "instructor"), pages[i]);
    cJSON_Delete(record);
    classroom_close(room);
}

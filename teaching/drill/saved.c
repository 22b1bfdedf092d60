#include "teaching/drill/saved.h"

#include "analysis/report/report.h"
#include "analysis/results/folder.h"
#include "models/world/version.h"
#include "sim/base/files.h"
#include "sim/base/new_folder.h"
#include "sim/input/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const TableField moves_fields[] = {
    FORMAT_FIELD,
    FIELD("rackcast", TEXT, NULL, "The release that wrote it"),
    FIELD("kind", TEXT, NULL, "open, command, inject, clock, news, proposal or withdraw"),
    FIELD("at_s", NUMBER, "s", "When the move was made, on the drill's clock"),
    FIELD("line", TEXT, NULL, "What was typed"),
    FIELD("output", TEXT, NULL, "What the console answered"),
    FIELD("who", TEXT, NULL, "In a class, who typed it"),
    FIELD("id", TEXT, NULL, "In a class, the mark by which a request that is sent twice is played once"),
    {0},
};

const TableSchema moves_table = {.name = "actions.jsonl",
                                 .about = "From drill --out, and in each world of a class. A line for each move, after "
                                          "a first that has only format and rackcast.",
                                 .fields = moves_fields};

#define LOG_NAME "actions.jsonl"

enum { LARGEST_FILE = 1 << 28 };
/* A log may pass MOST_MOVES by the news, the instructor's faults and the commands that leave the drill. */
enum { MOST_SAVED_MOVES = 4 * MOST_MOVES };

static const char *const move_names[MOVE_KINDS] = {"open", "command",  "inject",  "clock",
                                                   "news", "proposal", "withdraw"};

static const char *file_in(Arena *arena, const char *folder, const char *name) {
    return arena_format(arena, "%s/%s", folder, name);
}

bool saved_exists(const char *path) {
    return files_holds(path, LOG_NAME);
}

static bool fail(const Saved *saved, Error *error) {
    return error_set(error, "cannot write to %s: %s\nmake room there, or choose another folder with --out", saved->path,
                     strerror(errno));
}

static bool open_log(Saved *saved, Error *error) {
    saved->log = open(file_in(&saved->arena, saved->path, LOG_NAME), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (saved->log < 0)
        return fail(saved, error);
    /* Some file systems have no locks, and fail with another error. */
    return flock(saved->log, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(error, "%s is being played\nleave it there first, or use --replay", saved->path);
}

/* It deletes `line`. */
static bool append_line(Saved *saved, cJSON *line, Error *error) {
    char *text = json_print(line, false);
    const off_t end = lseek(saved->log, 0, SEEK_END);
    const bool written = files_append(saved->log, text) && fdatasync(saved->log) == 0;
    free(text);
    cJSON_Delete(line);
    if (written)
        return true;
    fail(saved, error);
    return ftruncate(saved->log, end) != 0 && fail(saved, error);
}

/* The log appears last, and whole. */
bool saved_create(Saved *saved, const char *path, const char *scenario, bool anywhere, Error *error) {
    *saved = (Saved){.release = RACKCAST_VERSION, .log = -1};
    saved->path = arena_format(&saved->arena, "%s", path);
    saved->scenario = arena_format(&saved->arena, "%s", scenario);
    if (!files_make_folder(path, error))
        return false;
    if (!anywhere && !new_folder_is_free(path, LOG_NAME))
        return error_set(error, "%s is not empty\n%s", path,
                         saved_exists(path)
                             ? label_format("\"rackcast drill %s\" goes on with the drill in it", path).text
                             : "name a new folder");
    const Label header = label_format("{\"format\":%d,\"rackcast\":\"" RACKCAST_VERSION "\"}\n", SAVED_DRILL_FORMAT);
    if ((!anywhere && !new_folder_begin(path, LOG_NAME, error)) ||
        !files_write(file_in(&saved->arena, path, "scenario.json"), scenario, error) ||
        !files_write(file_in(&saved->arena, path, LOG_NAME), header.text, error))
        return false;
    new_folder_end(path, LOG_NAME);
    return open_log(saved, error) && files_sync_folder(path, error);
}

static bool read_move(Saved *saved, const cJSON *line) {
    Move move = {.line = arena_format(&saved->arena, "%s", json_text(line, "line")),
                 .output = arena_format(&saved->arena, "%s", json_text(line, "output")),
                 .who = arena_format(&saved->arena, "%s", json_text(line, "who")),
                 .id = arena_format(&saved->arena, "%s", json_text(line, "id"))};
    const double at_s = json_number(line, "at_s");
    while (move.kind < MOVE_KINDS && !text_equal(move_names[move.kind], json_text(line, "kind")))
        move.kind++;
    if (move.kind == MOVE_KINDS || !(at_s >= 0 && at_s <= LONGEST_TIME_S) ||
        (move.kind == MOVE_OPEN) != !saved->moves.count)
        return false;
    move.time = clock_after(0, at_s);
    LIST_PUSH(saved->moves, move);
    return true;
}

/* Returns the length of its whole lines, or -1. */
static off_t read_log(Saved *saved, const char *path, char *text, Error *error) {
    char *at = text;
    for (size_t number = 1; strchr(at, '\n'); number++) {
        if (saved->moves.count == MOST_SAVED_MOVES) {
            error_set(error, "%s has more than %s moves\nremove line %zu and those after it", path,
                      label_count(MOST_SAVED_MOVES).text, number);
            return -1;
        }
        cJSON *line = cJSON_Parse(strsep(&at, "\n"));
        const double format = json_number(line, "format");
        if (number == 1)
            saved->release = arena_format(&saved->arena, "%s", text_tidy(json_text(line, "rackcast")).text);
        const bool good = number == 1 ? format >= 1 && format <= SAVED_DRILL_FORMAT : read_move(saved, line);
        cJSON_Delete(line);
        if (good)
            continue;
        if (number == 1 && format > SAVED_DRILL_FORMAT)
            error_set(error, "%s has a newer format than %d, the last that this version reads\nupgrade rackcast", path,
                      SAVED_DRILL_FORMAT);
        else
            error_set(error, "line %zu of %s is damaged\nremove it and those after it", number, path);
        return -1;
    }
    return at > text ? at - text : (error_set(error, "%s is empty\nstart the drill again", path), -1);
}

bool saved_open(Saved *saved, const char *path, bool writes, Error *error) {
    *saved = (Saved){.log = -1};
    saved->path = arena_format(&saved->arena, "%s", path);
    size_t length;
    const char *log_path = file_in(&saved->arena, path, LOG_NAME);
    char *text = !writes || open_log(saved, error) ? input_file_read(log_path, LARGEST_FILE, &length, error) : NULL;
    const off_t whole = text ? read_log(saved, log_path, text, error) : -1;
    free(text);
    char *scenario =
        whole < 0 ? NULL : input_file_read(file_in(&saved->arena, path, "scenario.json"), LARGEST_FILE, &length, error);
    if (!scenario)
        return false;
    saved->scenario = arena_adopt(&saved->arena, scenario);
    return !writes || ftruncate(saved->log, whole) == 0 || fail(saved, error);
}

void saved_close(Saved *saved) {
    if (saved->path && saved->log >= 0)
        close(saved->log);
    free(saved->moves.items);
    arena_clear(&saved->arena);
    *saved = (Saved){0};
}

cJSON *saved_describe(const Move *move) {
    cJSON *line = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(line, "kind", move_names[move->kind]);
    cJSON_AddNumberToObject(line, "at_s", clock_seconds(move->time));
    cJSON_AddStringToObject(line, "line", move->line);
    cJSON_AddStringToObject(line, "output", move->output);
    if (*move->who)
        cJSON_AddStringToObject(line, "who", move->who);
    if (*move->id)
        cJSON_AddStringToObject(line, "id", move->id);
    return line;
}

static char *transcribe(const Moves *moves) {
    char *text;
    size_t size;
    FILE *out = memory_stream(&text, &size);
    LIST_EACH (move, *moves)
        drill_print_move(out, move);
    fclose(out);
    return text;
}

/* For those who read along. It is written afresh with the results, so a failure here loses nothing. */
static void add_to_transcript(const Saved *saved, Move move) {
    Arena arena = {0};
    const int transcript =
        open(file_in(&arena, saved->path, "transcript.txt"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (transcript >= 0) {
        files_append(transcript, arena_adopt(&arena, transcribe(&(Moves){.items = &move, .count = 1})));
        close(transcript);
    }
    arena_clear(&arena);
}

bool saved_append(Saved *saved, const Move *move, Error *error) {
    if (!append_line(saved, saved_describe(move), error))
        return false;
    add_to_transcript(saved, *move);
    return true;
}

cJSON *saved_page_data(const Moves *moves, const cJSON *summary) {
    cJSON *data = memory_checked(cJSON_Duplicate(summary, true));
    char *transcript = transcribe(moves);
    cJSON_AddStringToObject(data, "transcript", transcript);
    free(transcript);
    return data;
}

bool saved_write_debrief(const Saved *saved, const Moves *moves, const cJSON *summary, Error *error) {
    Arena arena = {0};
    cJSON *data = saved_page_data(moves, summary);
    const bool written = report_write_page("teaching/web/debrief/debrief.html", data,
                                           file_in(&arena, saved->path, "debrief.html"), error);
    cJSON_Delete(data);
    arena_clear(&arena);
    return written;
}

bool saved_write_results(const Saved *saved, const Moves *moves, const cJSON *summary, Error *error) {
    Arena arena = {0};
    const bool written =
        files_write(file_in(&arena, saved->path, "transcript.txt"), arena_adopt(&arena, transcribe(moves)), error) &&
        files_write(file_in(&arena, saved->path, "summary.json"), arena_adopt(&arena, json_print(summary, true)),
                    error) &&
        (!json_find(summary, "drill.marks") || saved_write_debrief(saved, moves, summary, error));
    arena_clear(&arena);
    return written;
}

cJSON *saved_read_summary(const Saved *saved) {
    Error error;
    return folder_read_json(saved->path, RESULT_SUMMARY, &error);
}

Drill *saved_replay(const Saved *saved, size_t *differs, Error *error) {
    Drill *drill = drill_create(saved->scenario, error);
    *differs = SIZE_MAX;
    for (size_t at = 0; drill && at < saved->moves.count; at++) {
        const Move *was = &saved->moves.items[at];
        const Move is = at ? drill_play(drill, *was) : drill->moves.items[0];
        if (*differs == SIZE_MAX && (is.time != was->time || !text_equal(is.output, was->output)))
            *differs = at;
    }
    return drill;
}

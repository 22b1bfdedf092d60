/* A saved drill: a folder with scenario.json, actions.jsonl, transcript.txt, summary.json and debrief.html.
 *
 * The log of actions is the truth. Its first line gives its format, and each further one a move with the answer that it
 * got. A move is on disk before its answer is shown, and a last line that was cut short is dropped. The other files
 * are made from it. */
#pragma once

#include "teaching/drill/drill.h"

enum { SAVED_DRILL_FORMAT = 1 };

typedef struct {
    Arena arena;
    const char *path, *scenario, *release; /* the last is of the program that began it */
    Moves moves;                           /* as they were read */
    int log;                               /* locked while it is open for writing, and otherwise -1 */
} Saved;

/* Whether there is one at `path`. */
bool saved_exists(const char *path);
/* In a folder that is new or empty, unless it may be `anywhere`. Close it in either case. */
bool saved_create(Saved *saved, const char *path, const char *scenario, bool anywhere, Error *error);
bool saved_open(Saved *saved, const char *path, bool writes, Error *error);
void saved_close(Saved *saved);

/* After a failure the log is as it was. */
bool saved_append(Saved *saved, const Move *move, Error *error);
/* The summary, the transcript and, once the drill is over, the debrief. Each replaces the last one whole. */
bool saved_write_results(const Saved *saved, const Moves *moves, const cJSON *summary, Error *error);

/* The caller deletes it. NULL if there is none. */
cJSON *saved_read_summary(const Saved *saved);

/* Makes its moves again. `*differs` is the first whose time or answer is not the saved one, or SIZE_MAX. NULL if this
 * release refuses its scenario. */
Drill *saved_replay(const Saved *saved, size_t *differs, Error *error);
/* Of a move, as in the log. The caller deletes it. */
cJSON *saved_describe(const Move *move);
/* What the page of a debrief draws from. The caller deletes it. */
cJSON *saved_page_data(const Moves *moves, const cJSON *summary);

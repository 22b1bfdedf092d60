/* A saved drill: a folder with scenario.json, actions.jsonl, transcript.txt, summary.json and debrief.html.
 *
 * The log of actions is the truth. Its first line gives its format, and each further one a move with the answer that it
 * got. A move is on disk before its answer is shown, and a last line that was cut short is dropped. The other files
 * are made from it. */
#pragma once

#include "analysis/results/table_schema.h"
#include "teaching/drill/drill.h"

extern const TableSchema moves_table;

enum { SAVED_DRILL_FORMAT = 2 }; /* format 1 had only the first four kinds of move, and no ids */

typedef struct {
    Arena arena;
    const char *path, *scenario, *release; /* `release` is that of the program that began the drill */
    Moves moves;                           /* as they were read */
    int log;                               /* locked while it is open for writing, and otherwise -1 */
} Saved;

/* Whether there is a saved drill at `path`. */
bool saved_exists(const char *path);
/* The folder must be new or empty, unless `anywhere` is set. The caller closes `saved`, even if this fails. */
bool saved_create(Saved *saved, const char *path, const char *scenario, bool anywhere, Error *error);
bool saved_open(Saved *saved, const char *path, bool writes, Error *error);
void saved_close(Saved *saved);

/* After a failure the log is as it was. */
bool saved_append(Saved *saved, const Move *move, Error *error);
/* The summary, the transcript and, once the drill is over, the debrief. Each replaces the last one whole. */
bool saved_write_results(const Saved *saved, const Moves *moves, const cJSON *summary, Error *error);
/* The debrief alone. */
bool saved_write_debrief(const Saved *saved, const Moves *moves, const cJSON *summary, Error *error);

/* The saved summary, or NULL if there is none. The caller deletes it. */
cJSON *saved_read_summary(const Saved *saved);

/* Makes the saved moves again. `*differs` gets the first move whose time or answer is not the saved one, or SIZE_MAX.
 * Returns NULL if this release refuses the scenario. */
Drill *saved_replay(const Saved *saved, size_t *differs, Error *error);
/* A move as JSON, as it stands in the log. The caller deletes it. */
cJSON *saved_describe(const Move *move);
/* What the page of a debrief draws from. The caller deletes it. */
cJSON *saved_page_data(const Moves *moves, const cJSON *summary);

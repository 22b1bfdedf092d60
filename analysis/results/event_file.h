/* events.csv: the journal of a run, written as it happens. Its first row names the run and the file's format. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/scenario.h"
#include "sim/engine/journal.h"

extern const TableSchema event_table;

enum { EVENT_TIME, EVENT_DATE, EVENT_WORD, EVENT_SUBJECT, EVENT_DETAIL, EVENT_COLUMNS };

typedef struct EventFile EventFile;

/* NULL on failure. */
EventFile *event_file_create(const char *path, const Scenario *scenario, Error *error);
Journal event_file_journal(EventFile *file);
/* Reports any write that failed. */
bool event_file_close(EventFile *file, Error *error);

/* The worst incidents of all the runs of a study, ranked by the GPU time that they cost. It becomes incidents.json.
 *
 * The first run keeps more than the others together, because the report's charts and picture are of that run. */
#pragma once

#include "analysis/incidents/incident_log.h"

enum { MOST_FIRST_RUN_INCIDENTS = 200, MOST_OTHER_RUN_INCIDENTS = 50 };

typedef struct IncidentBook IncidentBook;

IncidentBook *incident_book_create(void);
/* `book` may be NULL. */
void incident_book_destroy(IncidentBook *book);
/* Once the log's world has reached its end. Threads may add different runs, in any order, with the same result. */
void incident_book_add(IncidentBook *book, const IncidentLog *log, size_t run);
/* For the caller to delete. docs/run-report.md describes it. */
cJSON *incident_book_json(const IncidentBook *book);

/* site.json: how each rack and each plane of the fabric fared through the first run, for the report's picture.
 *
 * Health is recorded at every change. Finding each rack's job, or the links' load, visits every GPU. So those are
 * looked up at every instant while instants are few, and at even intervals when they are many. */
#pragma once

#include "models/world/world.h"

typedef struct SiteHistory SiteHistory;

/* Before the world's first step, and after it has its probes. It must outlive the last step. */
SiteHistory *site_history_create(const World *world);
void site_history_destroy(SiteHistory *history);
/* After the run. docs/run-report.md describes the file. */
bool site_file_write(const char *path, const SiteHistory *history, Error *error);

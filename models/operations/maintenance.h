/* Planned work: windows, and upgrades that go from a canary through waves.
 *
 * Each wave is drained, worked on and returned. After its soak, telemetry shows how many of its trays that were up are
 * now down. Above the stop condition, all that was upgraded is drained again and rolled back.
 *
 * Checked: in tests/models/operations/maintenance_test.c. */
#pragma once

#include "models/operations/drains.h"

typedef struct Maintenance Maintenance;

extern const Param campaign_params[];
extern const Metric campaign_metrics[];

/* `section` may be NULL. NULL after rejecting the input. */
Maintenance *maintenance_create(Document *document, cJSON *section, const JobContext *context, Drains *drains,
                                uint32_t first_day);
void maintenance_destroy(Maintenance *maintenance);
/* One object for each campaign. */
void maintenance_write(const Maintenance *maintenance, cJSON *section);

/* A run that lives through the phases of an expansion.
 *
 * The world is built as it will stand at the end, and bring-up withholds each phase's racks until they have arrived and
 * passed. At each date the facility takes on the ratings that the phase has when it is sized alone. */
#pragma once

#include "models/operations/bringup/bringup.h"
#include "models/world/expansion.h"
#include "models/world/site.h"

typedef struct Phasing Phasing;

extern const Metric phasing_metrics[];

/* `site` is that of the last of `count` phases. It tells `plan` which racks come with each. NULL after rejecting. */
Phasing *phasing_create(Document *document, const Expansion *expansion, size_t count, SiteSetup setup, const Site *site,
                        Plan *plan);
void phasing_destroy(Phasing *phasing);

/* Before the run. */
void phasing_begin(Phasing *phasing, const Operations *operations);
/* After each settling pass. */
void phasing_settle(Phasing *phasing);
void phasing_write(const Phasing *phasing, const Bringup *bringup, cJSON *section);
/* The mean share of the last phase's GPUs that the site has during the run; 1 if `phasing` is NULL. */
double phasing_mean_share(const Phasing *phasing, double duration_s);

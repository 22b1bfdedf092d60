/* A run that lives through the phases of an expansion.
 *
 * The world is built with every rack that it will ever have, and bring-up withholds each phase's racks until they have
 * arrived and passed. At each date the facility takes on the ratings, and each pool the fabric, that the phase has when
 * it is built alone; and the racks that it retires are drained.
 *
 * Checked: against sites that are built so at once, in tests/models/expansion/phasing_test.c. */
#pragma once

#include "models/bringup/bringup.h"
#include "models/expansion/expansion.h"
#include "models/site/site.h"

typedef struct Phasing Phasing;

extern const Metric phasing_metrics[];

/* `site` has all the racks of the first `count` phases, and is left with the fabrics of the last. It tells `plan` which
 * racks come with each. NULL after rejecting the input. */
Phasing *phasing_create(Document *document, const Expansion *expansion, size_t count, SiteSetup setup, const Site *site,
                        BringupPlan *plan);
void phasing_destroy(Phasing *phasing);

/* Before the run. An idle world keeps the fabrics of the last phase. */
void phasing_begin(Phasing *phasing, Operations *operations, Bringup *bringup);
/* Before each settling pass, once the drains have acted. */
void phasing_act(Phasing *phasing);
/* After each settling pass. */
void phasing_settle(Phasing *phasing);
void phasing_write(const Phasing *phasing, const Bringup *bringup, cJSON *section);
/* Adds the assumed figures that the times of recabling rest on to the summary's list. */
void phasing_add_assumptions(const Phasing *phasing, cJSON *list);
/* The mean share of all its GPUs that the site has during the run; 1 if `phasing` is NULL. */
double phasing_mean_share(const Phasing *phasing, double duration_s);

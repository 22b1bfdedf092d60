/* A run that lives through the phases of an expansion.
 *
 * The world is built with every rack that it will ever have, and bring-up withholds each phase's racks until they have
 * arrived and passed. Each phase is also designed as a site of its own. On the phase's date the facility takes the
 * ratings of that design, each pool takes its fabric, and the racks that retire are drained.
 *
 * Checked: against sites that are built at their final size at once, in tests/models/expansion/phasing_test.c. */
#pragma once

#include "models/bringup/bringup.h"
#include "models/expansion/expansion.h"
#include "models/site/site.h"

typedef struct Phasing Phasing;

extern const Metric phasing_metrics[];

/* `site` has all the racks of the first `count` phases, and is left with the fabrics of the last. This tells `plan`
 * which racks come with each phase. With `instant_recabling`, no work is planned for changing a fabric. NULL after
 * rejecting the input. */
Phasing *phasing_create(Document *document, const Expansion *expansion, size_t count, SiteSetup setup, const Site *site,
                        bool instant_recabling, BringupPlan *plan);
void phasing_destroy(Phasing *phasing);
/* A pool's wiring at the start of the run. */
const Wiring *phasing_first_wiring(const Phasing *phasing, const Pool *pool);

/* For each rack of the whole site: whether it stands in the phase. */
const bool *phasing_standing_racks(const Phasing *phasing, size_t phase);

typedef struct {
    double date_s;
    uint32_t gpus;
} PoolOpening;

/* When a pool first has racks, and their GPUs. Zeroed if it never has. */
PoolOpening phasing_opening(const Phasing *phasing, const Pool *pool);

/* Before the run. An idle world keeps the fabrics of the last phase. */
void phasing_begin(Phasing *phasing, Operations *operations, Bringup *bringup);
/* Before each settling pass, once the drains have acted. */
void phasing_act(Phasing *phasing);
/* After each settling pass. */
void phasing_settle(Phasing *phasing);
void phasing_write(const Phasing *phasing, const Bringup *bringup, cJSON *section);
/* Adds the assumed figures that the times of recabling rest on to the summary's list. */
void phasing_add_assumptions(const Phasing *phasing, cJSON *list);

/* The deliveries, crews and equipment that a scenario leaves out, sized as a competent site would have them.
 *
 * Method:  the racks that arrive in a week grow with the root of the number to bring up. Each trade and kind of
 *          equipment gets enough to keep up with the deliveries: their pace times the work that a rack needs, with
 *          slack. Each phase of an expansion is sized from what is known on its date, so later ones change nothing
 *          before them.
 * Ignores: holidays, a tracker's progress and the shares of defects. A site hires before it knows those.
 * Checked: against sums by hand and xAI's 122 days, in tests/models/bringup/sizing_test.c. */
#pragma once

#include "models/bringup/plan.h"

/* The racks of one pool that come in one series of deliveries. */
typedef struct {
    const Platform *platform;
    uint32_t wave, racks;
    double first_s, racks_per_s;
} Inflow;

/* A figure whose value is the one that sizing would choose, whether the scenario left it out or wrote it out. */
typedef struct {
    const cJSON *node;
    Label path; /* of the object that has it */
    const char *reason;
} SizedFigure;

typedef struct {
    LIST(Inflow) inflows;
    uint32_t *counts; /* [wave][resource]; 0 for no limit. Those of a wave without racks mean nothing */
    LIST(SizedFigure) assumed;
    double duration_s; /* of the run, which rests on no figure of a later phase */
} Sizing;

/* A series of deliveries, as the scenario gives it. */
typedef struct {
    cJSON *section;
    uint32_t wave, racks;
    uint32_t lot; /* racks in each delivery: 0 for all, and NO_INDEX if it is left out */
    double first_s, every_s;
} Shipment;

void sizing_destroy(Sizing *sizing);

/* The racks in each delivery of a shipment that has some; 0 for all. A figure that it chooses is written to the
 * section. */
uint32_t sizing_lot(Sizing *sizing, Document *document, const BringupPlan *plan, Shipment shipment);
/* Notes that `racks` of a shipment's racks are of `platform`. The shipment's `lot` must be known. */
void sizing_add_inflow(Sizing *sizing, Shipment shipment, const Platform *platform, uint32_t racks);
/* After the last inflow: fills `counts`, and writes those that it chooses to the scenario. */
bool sizing_count_resources(Sizing *sizing, Document *document, const BringupPlan *plan);

static inline const uint32_t *sizing_counts(const Sizing *sizing, const BringupPlan *plan, uint32_t wave) {
    return &sizing->counts[wave * plan->resources.count];
}

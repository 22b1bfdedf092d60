/* A pool's fabric as the site's own files describe it: `fabric.as_built` and `fabric.as_planned`.
 *
 * The files are surveyed, the fabric takes the survey's wiring, and its parts take the site's names. Crossed cables are
 * wired as they run. The other flaws become faults at 0 s, which faults/surveyed_faults.h submits.
 *
 * Checked: against faults that are scripted, in tests/models/site/as_built_test.c. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/fabric/site/survey/survey.h"

/* What a crossed host cable keeps where the wiring cannot follow it, as for the fault "swapped_cable". It is assumed.
 */
#define CROSSED_SHARE 0.5

/* For trials of repairs, which need not read the files again. Both have an item for each pool, which may be NULL. */
typedef struct {
    const Survey *const *surveys;
    bool *const *mended; /* for each flaw */
} Mending;

typedef struct {
    const Mending *mending; /* may be NULL */
    bool is_quiet;          /* the caller tells the user what the survey found, so give no warnings */
    bool has_crew;          /* a bring-up will mend the flaws */
} AsBuiltOptions;

/* A flaw that is left to be a fault. */
typedef struct {
    Part part;
    double share;
    bool is_crossed;
    bool is_intended; /* nobody mends it */
} Impairment;

/* A zeroed one is that of a pool without such files. */
typedef struct {
    const Survey *survey;
    Survey *own_survey; /* NULL if it is borrowed */
    bool *mended;       /* for each flaw: whether `fabric.mended` names it */
    LIST(Impairment) impairments;
    double mend_after_s;
    Arena arena;
} AsBuilt;

/* Makes the paths in a scenario whole, so that its resolved form runs from any folder. */
void as_built_resolve_paths(Document *document, cJSON *root);
/* Lays the files onto a fabric that has had no fault yet. `first_phase` is NULL unless the site grows; the files then
 * describe that wiring, and must have its shape. False after rejecting the input. Destroy the result in either case. */
bool as_built_read(Document *document, const Cluster *cluster, Fabric *fabric, const Wiring *first_phase,
                   AsBuiltOptions options, AsBuilt *as_built);
void as_built_destroy(AsBuilt *as_built);

/* The part that a flaw is in. It must have one. */
Part as_built_part(const Survey *survey, const Pool *pool, const Flaw *flaw);

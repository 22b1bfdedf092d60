/* The phases in which a site grows, and the sections of a scenario as they stand after each.
 *
 * Phase 0 is the site as first built. Each later phase retires racks, adds racks, and may change keys of the halls,
 * fabric, power and cooling. A key that neither the scenario nor any phase gives is sized anew for each phase. */
#pragma once

#include "sim/input/param.h"

#include <time.h>

#define FIRST_PHASE "start"

/* One phase, as the scenario gives it. */
typedef struct {
    const char *name;
    cJSON *section; /* NULL for the first phase */
    const char *date, *pool_name, *hall_name, *retire_pool_name, *retire_hall_name;
    cJSON *delivery, *crews, *equipment, *recabling, *halls, *fabric, *power, *cooling;
    uint32_t add_racks, retire_racks;
    double at_s;
    uint32_t pool, hall;               /* where racks are added; hall NO_INDEX fills the halls in order */
    uint32_t retire_pool, retire_hall; /* where racks retire; hall NO_INDEX means any */
} Growth;

typedef struct {
    uint32_t crews; /* 0 if they are left to be sized */
    double link_s;
} RecablingSpec;

typedef struct {
    LIST(Growth) phases; /* in order of date */
    cJSON *first;        /* cluster, halls, fabric, power and cooling as first built, with nothing sized */
    size_t pools, halls;
} Expansion;

extern const Param growth_params[], recabling_params[];

/* Reads the "expansion" of a scenario; without one there is just the first phase. `start` is NULL for a run without a
 * date. Destroy the expansion even if this fails. */
bool expansion_read(Document *document, const cJSON *root, const time_t *start, Expansion *expansion);
void expansion_destroy(Expansion *expansion);

/* The sections that describe the site after a phase, if it added `more` racks than it does; `more` may be negative. The
 * caller deletes them. NULL after rejecting the input. `racks`, if it is given, gets the count for each pool and hall,
 * pool by pool. */
cJSON *expansion_sections(Document *document, const Expansion *expansion, size_t phase, int64_t more, uint32_t *racks);
/* As `expansion_sections`, but with the racks that have retired too. Each pool numbers its racks in a hall from the
 * oldest, so the retired ones come first. */
cJSON *expansion_sections_with_retired(Document *document, const Expansion *expansion, size_t phase, uint32_t *racks);
/* Copies what was read from files (weather and platforms) from the `resolved` sections into the scenario `root` and
 * into the expansion, so that no file is read twice. */
void expansion_keep_imports(const Expansion *expansion, const cJSON *resolved, cJSON *root);
/* The path at which a phase sets a key, such as "power.capacity". */
Label expansion_key(const Expansion *expansion, size_t phase, const char *key);

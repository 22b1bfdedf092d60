/* The phases in which a site grows, and the sections of a scenario as they stand after each.
 *
 * Phase 0 is the site as first built. Each later one retires and adds racks, and lays its own keys over those before
 * it. What no phase gives is left out, and so is sized again. */
#pragma once

#include "sim/input/param.h"

#include <time.h>

#define FIRST_PHASE "start"

typedef struct {
    const char *name;
    cJSON *section; /* NULL for the first */
    const char *date, *pool_name, *hall_name, *retire_pool_name, *retire_hall_name;
    cJSON *delivery, *crews, *equipment, *recabling, *halls, *fabric, *power, *cooling;
    uint32_t add_racks, retire_racks;
    double at_s;
    uint32_t pool, hall;               /* the latter is NO_INDEX to fill the halls in order */
    uint32_t retire_pool, retire_hall; /* the latter is NO_INDEX for any */
} Growth;

typedef struct {
    uint32_t crews; /* 0 if they are left to be sized */
    double link_s;
} RecablingSpec;

typedef struct {
    LIST(Growth) phases; /* in order of date */
    cJSON *first;        /* the five sections as first built, with nothing sized */
    size_t pools, halls;
} Expansion;

extern const Param growth_params[], recabling_params[];

/* Reads the "expansion" of a scenario; without one there is just the first phase. `start` is NULL for a run without a
 * date. Destroy the expansion even if this fails. */
bool expansion_read(Document *document, const cJSON *root, const time_t *start, Expansion *expansion);
void expansion_destroy(Expansion *expansion);

/* The sections after a phase, were it to add `more` racks besides, or fewer. The caller deletes them. NULL after
 * rejecting the input. `racks`, if it is given, gets the count for each pool and hall, pool by pool. */
cJSON *expansion_sections(Document *document, const Expansion *expansion, size_t phase, int64_t more, uint32_t *racks);
/* The same with every rack that the site has had until then. Each pool numbers those of a hall from the oldest, so the
 * ones that have retired come first. */
cJSON *expansion_sections_with_retired(Document *document, const Expansion *expansion, size_t phase, uint32_t *racks);
/* Carries what has been read from files over from resolved sections, to the scenario and to later calls. */
void expansion_keep_imports(const Expansion *expansion, const cJSON *resolved, cJSON *root);
/* The path at which a phase sets a key, such as "power.capacity". */
Label expansion_key(const Expansion *expansion, size_t phase, const char *key);

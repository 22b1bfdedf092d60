/* Shared by the files that implement expansion.h. */
#pragma once

#include "models/expansion/expansion.h"

/* A cluster without "pools" is itself the one pool. */
static inline cJSON *expansion_pool_at(const cJSON *sections, size_t index) {
    cJSON *cluster = json_get(sections, "cluster"), *pools = json_get(cluster, "pools");
    return pools ? cJSON_GetArrayItem(pools, (int)index) : cluster;
}

/* Finds the index of a pool or a hall among the members of `named`, which is NULL if there is only the default one.
 * False after rejecting the input at `place`. */
bool expansion_find_named(Document *document, const cJSON *named, const char *noun, const char *name,
                          const cJSON *place, uint32_t *index);
/* Refuses a phase that retires racks which are not there, or the last of the site. */
bool expansion_check_retirements(Document *document, const Expansion *expansion);

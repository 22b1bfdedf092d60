/* The `target` of an event: a name, a list of names, or a random `pick` among them.
 *
 * A pick ranks its candidates by a hash of the seed and rackcast's own names for them, so two designs with one seed
 * favour the same parts, and a larger share contains a smaller one. */
#pragma once

#include "models/cluster/names.h"

extern const Param pick_params[];

/* Goes in the `Param` of a key whose value is a target. */
#define TARGET(Type, field)                                                                        \
    CUSTOM(Type, field), .children = pick_params,                                                  \
                         .form = "a name such as \"rack[0-3]/tray2\", a list of names, or a pick", \
                         .schema = "{\"type\": [\"string\", \"array\"], \"items\": {\"type\": \"string\"}}"

/* Fills `parts`, sorted and without repeats. Picks with different `purpose`s are independent. */
bool target_read(Document *document, const Cluster *cluster, cJSON *node, uint64_t seed, const char *purpose,
                 PartList *parts);

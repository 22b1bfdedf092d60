/* What Slurm's topology.conf and topology.yaml both say: switches with what hangs below them, and blocks of hosts. */
#pragma once

#include "models/fabric/site/formats.h"

/* Start from `(SlurmEntries){.reader = reader}`. */
typedef struct {
    SiteReader *reader;
    LIST(bool) is_defined; /* for each device: whether the file has an entry for this switch */
    size_t first_cable, switches;
} SlurmEntries;

/* Either list may be NULL. scontrol lists the nodes of upper switches too, so `nodes` counts only without `children`.
 */
bool slurm_entries_add_switch(SlurmEntries *entries, const char *name, const char *children, const char *nodes);
/* A block, a ring or a torus becomes the group of its nodes. After a tree, it takes only the nodes of that tree. */
bool slurm_entries_add_block(SlurmEntries *entries, const char *name, const char *nodes);
/* Frees the entries. If all is `good` so far, checks that each child switch has an entry. */
bool slurm_entries_finish(SlurmEntries *entries, bool good);

/* One parsed name, shared by the files that implement names.h. */
#pragma once

#include "models/cluster/names.h"

enum { DEEPEST_NAME = 6, MOST_PARTS = 1 << 23 };

typedef struct {
    uint32_t first, last;
} Span;

/* One level of a name, such as `rack[0-3,8]`. No spans means `*`. */
typedef struct {
    Label word;
    LIST(Span) spans;
} Level;

typedef struct {
    const Cluster *cluster;
    const Pool *pool; /* if a name leads */
    const Hall *hall;
    Level levels[DEEPEST_NAME];
    size_t depth;
    PartList *parts;
    Error *error;
} Query;

/* Whether it names a part of the facility; and the search for those. */
bool equipment_is_asked_for(const Query *query);
bool equipment_find(const Query *query);

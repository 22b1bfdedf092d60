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
    const Pool *pool; /* set if the name begins with a pool's name */
    const Hall *hall;
    Level levels[DEEPEST_NAME];
    size_t depth;
    PartList *parts;
    Error *error;
} Query;

/* The kind of facility part that `word` names, or PART_KINDS. */
PartKind equipment_kind_named(const char *word);
/* Whether the query names a part of the facility. */
bool equipment_is_asked_for(const Query *query);
/* Appends the facility parts that the query names. False after setting its error. */
bool equipment_find(const Query *query);

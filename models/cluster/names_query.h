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
    char *site_name; /* set if the first level is in the site's names, in which case levels[0] is empty */
    Level levels[DEEPEST_NAME];
    size_t depth;
    PartList *parts;
    Error *error;
} Query;

/* Reads one item of a list into `query`, and moves `at` past it. False if it is badly formed. */
bool names_parse(const char **at, Query *query);
/* Moves `at` past any spaces, and then past `wanted` if that is next. */
bool names_take(const char **at, char wanted);
/* Whether the first level of `name` is in rackcast's own words, as "rack3", "cdu*" and "feedA" are. */
bool names_read_as_own(const char *name);
/* Whether a domain, rack, tray or plane lies in the hall or pool that leads the name, if one does. */
bool names_in_scope(const Query *query, const Pool *pool, PartKind kind, uint32_t index);
/* That hall or pool in words, or "the site". */
Label names_scope(const Query *query);
/* Whether `part` holds parts of the kind that the query's second level names. */
bool names_can_descend(const Query *query, Part part);

/* Fills `found` with the parts that the query's `site_name` names. False after setting its error. */
bool site_names_match(const Query *query, PartList *found);

/* Fills `parts` from one item, in which no adapter is named. False if it names none. */
bool names_expand_parts(const Cluster *cluster, const char *item, PartList *parts);
/* Appends the ports of an item such as "host7/mlx5_0" or "host7 mlx5_0", and moves `at` past it. If there are none, it
 * sets the error only where it has more to say than that no part has that name. */
bool adapter_names_find(const Cluster *cluster, const char **at, PartList *parts, Error *error);

/* The kind of facility part that `word` names, or PART_KINDS. */
PartKind equipment_kind_named(const char *word);
/* Whether the query names a part of the facility. */
bool equipment_is_asked_for(const Query *query);
/* Appends the facility parts that the query names. False after setting its error. */
bool equipment_find(const Query *query);

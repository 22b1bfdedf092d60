/* Lists of names in Slurm's short form: "b[01-08]-dgx-c[01-18],spare[1,3]".
 *
 * Commas part the items. In brackets stand numbers and ranges, whose width is that of the first number as written. An
 * item with several brackets is their product, with the last one running fastest.
 * Source: "Hostlist expressions" in slurm.conf(5). */
#pragma once

#include "sim/base/text.h"

typedef LIST(const char *) NameList;

/* The length of the first item: up to a comma outside brackets, a slash or the end, less any spaces before those. */
size_t name_list_item_length(const char *text);
/* Appends every name of the list. Fails if the list is badly formed, or if `names` would grow beyond `most`. */
bool name_list_expand(const char *list, size_t most, Arena *arena, NameList *names, Error *error);
/* Whether the brackets of one item are well formed. */
bool name_list_check(const char *item, Error *error);
/* Whether a checked item, in which `*` stands for any text, takes in `name`. Case does not matter. A name of more than
 * 63 bytes never matches. */
bool name_list_matches(const char *item, const char *name);
/* The short form of the names, which keeps their order. */
const char *name_list_shorten(const NameList *names, Arena *arena);

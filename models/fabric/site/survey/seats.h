/* Which seat each host has in its row of leaves, and which hosts the adapters without a name belong to.
 *
 * Most sites put a host on the same port of each of its leaves, so the port gives the seat, and an empty port an absent
 * host. Where they do not, hosts sit in the order of their names. */
#pragma once

#include "models/fabric/site/survey/layout.h"

/* Whether a host has more than half of the usual adapters. One with fewer may be a manager or a storage server, and
 * gets a seat only if it is on that seat's port. */
bool seats_is_whole_enough(const Layout *layout, uint32_t host);
/* The row that most of its cables go to, or NO_INDEX. */
uint32_t seats_row_of(const Layout *layout, uint32_t host);
void seats_give(Layout *layout);

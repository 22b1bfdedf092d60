/* The one-way links of a pool, and their capacities.
 *
 * Cables that traffic is sprayed over evenly act as one link with the sum of their rates: a GPU's NVLinks, its ports
 * in all planes, and the uplinks of a leaf or pod in all planes. */
#pragma once

#include "models/fabric/wiring.h"

typedef enum {
    LINK_NVLINK, /* of a GPU */
    LINK_NIC,    /* of a GPU */
    LINK_LEAF,
    LINK_POD,
    LINK_KINDS,
} LinkKind;

typedef enum { LINK_UP, LINK_DOWN } LinkDirection; /* away from the GPUs, or toward them */

typedef struct {
    uint32_t index;
} LinkId;

typedef struct {
    const Pool *pool;
    const Wiring *wiring;
    uint32_t first[LINK_KINDS + 1]; /* the last is the number of links */
} Links;

Links *links_create(const Pool *pool, const Wiring *wiring);
void links_destroy(Links *links);

static inline LinkId links_id(const Links *links, LinkKind kind, uint32_t index, LinkDirection direction) {
    return (LinkId){links->first[kind] + 2 * index + direction};
}

static inline bool links_is_nvlink(const Links *links, LinkId link) {
    return link.index < links->first[LINK_NIC];
}

double links_capacity_Bps(const Links *links, LinkId link);

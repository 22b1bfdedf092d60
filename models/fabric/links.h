/* The one-way links of a pool, and what is left of their capacity.
 *
 * Cables that traffic is sprayed over act as one pooled link with the sum of their rates: a GPU's NVLinks, a rack's
 * NVLink optics, a GPU's ports in all planes, and the uplinks of a leaf or a pod in all planes. ECMP pins each flow to
 * single cables, so with it those are links too.
 *
 * A cable is as healthy as the least of itself, the switches at its ends and its plane. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/fabric/parts.h"
#include "sim/base/worklist.h"

/* Two switches that have each lost less than this share of their uplinks have so many paths in common that pooling
 * them errs by under 4%. */
#define LINKS_SLIGHT_LOSS 0.035

/* Link ids run through the kinds in this order. The pooled kinds come first, so their ids end at `first[LINK_PORT]`. */
typedef enum {
    LINK_NVLINK,       /* a GPU's NVLinks */
    LINK_RACK,         /* between the racks of one NVLink domain */
    LINK_NIC,          /* a GPU's ports in all planes */
    LINK_LEAF,         /* a leaf's uplinks in all planes */
    LINK_POD,          /* the uplinks of a pod's spines in all planes */
    LINK_BUILDING,     /* the long links of a building in all planes */
    LINK_TRAY_STORAGE, /* from a tray to a separate storage network */
    LINK_STORAGE,      /* into the storage */
    LINK_PORT,         /* one cable, numbered as its part is */
    LINK_UPLINK,       /* one cable, numbered as its part is */
    LINK_SPINE_UPLINK, /* one cable, numbered as its part is */
    LINK_KINDS,
} LinkKind;

typedef struct {
    LinkKind pooled_as; /* the pooled link that a single cable belongs to; a pooled kind names itself */
    bool is_nvlink;
    bool has_cables;     /* with ECMP, the cables that it pools are links too */
    bool joins_switches; /* congestion control leaves only a share of it usable */
} LinkTraits;

extern const LinkTraits link_traits[LINK_KINDS];
extern const char *const link_kind_names[LINK_KINDS];

static inline bool link_kind_is_pooled(LinkKind kind) {
    return link_traits[kind].pooled_as == kind;
}

typedef enum { LINK_UP, LINK_DOWN, LINK_DIRECTIONS } LinkDirection; /* away from the GPUs, or toward them */

typedef struct {
    uint32_t index;
} LinkId;

/* How far NVLink is allowed to reach. Bring-up tests restrict it, to force traffic onto the network. */
typedef enum { NVLINK_DOMAIN, NVLINK_TRAY, NVLINK_OFF } NvlinkScope;

/* What is left of a route between two buildings. */
typedef struct {
    double *link_health;
    double rate_Bps;
} FibreState;

typedef struct {
    const Pool *pool;
    const Wiring *wiring;
    const Conditions *conditions; /* NULL for perfect health */
    uint64_t seed;                /* of the ECMP hash */
    NvlinkScope scope;
    uint32_t first[LINK_KINDS + 1];     /* the first id of each kind, and then the number of links */
    uint32_t first_key[LINK_KINDS + 1]; /* see `links_key` */
    double *pooled_Bps;                 /* for each pooled link; its two directions share one entry */
    bool *is_damaged;                   /* for each entry of `pooled_Bps`; see `links_is_damaged` */
    double *leaf_cables, *pod_cables;   /* healthy uplinks, as whole cables' worth: [plane][leaf] and [plane][pod] */
    double *spine_cables;               /* the same for [plane][spine] */
    double *leaf_health;                /* the lesser of the switch's own and its plane's: [leaf][plane] */
    FibreState *fibres;
    uint32_t fibre_count;
    bool irregular;
    uint32_t damaged; /* scale-out parts that are not in perfect health; and one if the topology is irregular */
} Links;

Links *links_create(const Pool *pool, const Wiring *wiring, const Conditions *conditions, uint64_t seed);
void links_destroy(Links *links);
/* After `*links->wiring` has changed. Every link keeps its kind and its number, but not its id. */
void links_rewire(Links *links);

static inline LinkId links_id(const Links *links, LinkKind kind, uint32_t index, LinkDirection direction) {
    return (LinkId){.index = links->first[kind] + 2 * index + direction};
}

static inline bool links_is_nvlink(const Links *links, LinkId link) {
    return link.index < links->first[LINK_NIC];
}

static inline bool links_is_cable(const Links *links, LinkId link) {
    return link.index >= links->first[LINK_PORT];
}

/* Whether a GPU has lost any of its ports' rate, or a leaf or pod more of its uplinks than pooling can stand for. */
static inline bool links_is_damaged(const Links *links, LinkKind kind, uint32_t number) {
    return links->is_damaged[links->first[kind] / 2 + number];
}

/* GPUs of one island reach each other over NVLink. Islands are runs of GPUs, numbered in their order. */
static inline uint32_t links_island_of(const Links *links, GpuId gpu) {
    if (links->scope == NVLINK_DOMAIN)
        return pool_domain_of(links->pool, gpu);
    return links->scope == NVLINK_TRAY ? pool_tray_of(links->pool, gpu) : gpu.index;
}

LinkKind links_kind(const Links *links, LinkId link);
/* The number, among links of its kind, of the GPU, leaf or cable that the link belongs to. */
uint32_t links_number(const Links *links, LinkId link);
/* The id that a pooled link would have if the pool had only the racks of its present wiring. Random draws are keyed by
 * this id, so that they do not depend on phases of an expansion that are still to come. */
uint32_t links_key(const Links *links, LinkId pooled);
/* A name that works as a fault's target, with * for pooled cables. */
Label links_name(const Links *links, LinkId link);
double links_capacity_Bps(const Links *links, LinkId link);
/* The share of a link's capacity that congestion control leaves usable. */
double links_usable_share(const Links *links, LinkId link);

/* Health of single cables, from 0 to 1. Leaves and spines are numbered within their plane. */
double links_port_health(const Links *links, GpuId gpu, uint32_t plane);
double links_uplink_health(const Links *links, uint32_t plane, uint32_t leaf, uint32_t uplink);
double links_spine_uplink_health(const Links *links, uint32_t plane, uint32_t spine, uint32_t uplink);
/* The same for a GPU's port in each plane, and for each uplink of a leaf. The links must have followed every change. */
void links_port_healths(const Links *links, GpuId gpu, double *healths);
void links_uplink_healths(const Links *links, uint32_t plane, uint32_t leaf, double *healths);

/* Brings the capacities up to date with one change, and adds the upward pooled links that it touches to `touched`. */
void links_follow(Links *links, const HealthChange *change, Worklist *touched);
/* Gives links that have just been laid out the capacities that the topology has, where those are not all alike. */
void links_follow_topology(Links *links);
/* Applies every present condition to links that have just been laid out. */
void links_follow_all(Links *links);

/* The fabric of one pool: its wiring, its links and the traffic on them. */
#pragma once

#include "models/fabric/collective.h"

/* An NVLink that went down in this instant, and a pooled link that it was part of. */
typedef struct {
    PartKind kind;
    uint32_t index;
    LinkId link;
} Severed;

/* A fabric that serves as a design for another needs only the members up to `solver`. */
typedef struct {
    Wiring wiring;
    CollectiveTuning tuning;
    const Optics *pluggable, *switch_optics,
        *nvlink_optics;        /* `nvlink_optics` is NULL without an NVLink layer between racks */
    const Optics *long_optics; /* NULL with one building */
    Solver *solver;            /* or NULL, to price by the most loaded link */
    double recabling_share;    /* the share of its bandwidth that is out of service while links are moved; usually 0 */
    Links *links;
    Traffic *traffic;
    /* For each leaf and then each pod: whether it was damaged (see `links_is_damaged`) when its traffic was last
     * routed. */
    bool *damaged;
    /* What the last `fabric_settle` found. */
    Worklist touched;
    LIST(GpuId) touched_gpus;
    LIST(Severed) severed;
} Fabric;

/* What a GPU can still talk to. This is a scale: each value includes those before it. */
typedef enum { REACH_NONE, REACH_DOMAIN, REACH_ALL, REACH_EVERY_PLANE, REACHES } Reach;

/* Declares the fabric's parts in `pool`. NULL after rejecting the input. */
Fabric *fabric_create(Document *document, Catalog *catalog, const Cluster *cluster, Pool *pool, cJSON *section,
                      uint64_t seed, Solver *solver);
/* The same design in perfect health and with no traffic. */
Fabric *fabric_create_ideal(const Fabric *fabric);
/* Like `fabric_create_ideal`, but with adaptive routing whatever the design has. */
Fabric *fabric_create_collision_free(const Fabric *fabric);
/* Like `fabric_create_ideal`, but with only the bandwidth that the recabling leaves, which must be above 0. */
Fabric *fabric_create_recabling(const Fabric *fabric);
void fabric_destroy(Fabric *fabric);

Fabric fabric_design(const Fabric *fabric);
/* Changes the fabric to `design`, and keeps its faults and its traffic. The pool must already have the design's
 * parts. */
void fabric_rewire(Fabric *fabric, const Fabric *design);

/* The fabric's part of the settling pass: follows the pool's changed conditions. */
void fabric_settle(Fabric *fabric);
Reach fabric_reach(const Fabric *fabric, GpuId gpu);

/* The rate of one cable of a link or switch. */
double fabric_cable_Bps(const Fabric *fabric, PartKind kind);
/* The share of a cable's rate that is left at a bit error rate, after error correction. */
double fabric_share_at_error_rate(const Fabric *fabric, PartKind kind, double bit_error_rate);

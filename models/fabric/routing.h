/* The links that a transfer takes: NVLink within an island, and the scale-out fabric between islands.
 *
 * Adaptive routing sprays a flow over the pooled links, whatever their health, so losing capacity never helps. Pooling
 * is optimistic when the two ends have lost different planes, so each flow is also held to the sum over the planes
 * of its weaker end. A flow with no path has a limit of 0. Pooling is optimistic too when leaves have lost different
 * uplinks, so the traffic of those is listed, for spray.h to spread over the cables that are left. */
#pragma once

#include "models/fabric/spray.h"
#include "sim/flows/flows.h"

typedef struct HashedList HashedList; /* see ecmp.h */

/* The part of a flow that crosses the scale-out fabric. */
typedef struct {
    GpuId from, to;
    uint32_t from_leaf, to_leaf;
    double bytes;
} Haul;

typedef LIST(Haul) Hauls;

typedef struct {
    const Links *links;
    FlowSet *flows;
    uint32_t salt;        /* tells apart connections between the same two GPUs, for the ECMP hash */
    bool every_flow;      /* list each pair's flow, for a solver, where loads could be summed up instead */
    Crossings *crossings; /* gets the traffic that meets damage; NULL while there is none, or with ECMP */
    HashedList *hashed;   /* gets the traffic that ECMP hashes, in place of its flows on single cables; may be NULL */
    Hauls *hauls; /* gets the hauls that adaptive routing sprays, in place of their limits and crossings; may be NULL */
    double fibre_saving; /* the share of each flow that the long links do not carry */
} Router;

void routing_send(const Router *router, GpuId from, GpuId to, double bytes);
/* Between a GPU and the pool's storage. */
void routing_store(const Router *router, GpuId from, double bytes);
/* The sum of `pairs` flows of `bytes` each on one pooled link. */
void routing_load(const Router *router, LinkKind kind, uint32_t index, LinkDirection direction, double pairs,
                  double bytes);

/* Returns the longest that any of some hauls takes at its own limit, and lists those that meet damage. */
double routing_limit_hauls_s(const Router *router, const Haul *hauls, uint32_t count);
/* Lists traffic between two leaves, if one of the leaves or pods on its way is damaged. */
void routing_cross(const Router *router, Crossing crossing);
/* Whether any path joins two different leaves. */
bool routing_joins(const Links *links, uint32_t from_leaf, uint32_t to_leaf);

/* The most that one GPU can send to another over the scale-out fabric, or to all beyond its leaf. */
double routing_pair_limit_Bps(const Links *links, GpuId from, GpuId to);
double routing_far_limit_Bps(const Links *links, GpuId gpu);
/* The most that one GPU can send to another within one plane, as a share of a port's rate. */
double routing_plane_share(const Links *links, GpuId from, GpuId to, uint32_t plane);

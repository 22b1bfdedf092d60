/* The links that a transfer takes: NVLink within an island, and the scale-out fabric between islands.
 *
 * Adaptive routing sprays a flow over the pooled links, whatever their health, so losing capacity never helps. Pooling
 * is optimistic when the two ends have lost different planes, so each flow is also held to the sum over the planes
 * of its weaker end. A flow with no path has a limit of 0. */
#pragma once

#include "models/fabric/links.h"
#include "sim/flows.h"

typedef struct {
    const Links *links;
    FlowSet *flows;
    uint32_t salt;   /* tells apart connections between the same two GPUs, for the ECMP hash */
    bool every_flow; /* list each pair's flow, for a solver, where loads could be summed up instead */
} Router;

void routing_send(const Router *router, GpuId from, GpuId to, double bytes);
/* Between a GPU and the pool's storage. */
void routing_store(const Router *router, GpuId from, double bytes);
/* The sum of `pairs` flows of `bytes` each on one pooled link. */
void routing_load(const Router *router, LinkKind kind, uint32_t index, LinkDirection direction, double pairs,
                  double bytes);

/* The most that one GPU can send to another over the scale-out fabric, or to all beyond its leaf. */
double routing_pair_limit_Bps(const Links *links, GpuId from, GpuId to);
double routing_far_limit_Bps(const Links *links, GpuId gpu);

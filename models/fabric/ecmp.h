/* ECMP: each queue pair is pinned to single cables by a hash, so flows collide while other cables idle.
 *
 * A connection is split evenly over the planes that have a path, and in each over its queue pairs. A hash that lands
 * on a dead cable is taken again, so only the flows on a lost cable move. A degraded cable keeps its flows.
 *
 * Checked: against the balls-in-bins throughput, in tests/models/fabric/routing_test.c. */
#pragma once

#include "models/fabric/routing.h"

typedef struct {
    GpuId from, exit, to; /* `exit` is the GPU whose port it leaves by */
    bool to_storage;      /* the storage hangs off the spines; `to` is then unused */
} Connection;

/* Adds flows on single cables only; the caller accounts for the pooled links. */
void ecmp_send(const Router *router, Connection connection, double bytes);
/* The single cables that a pooled link of the scale-out fabric stands for, in all planes and in its own direction. */
uint32_t ecmp_cable_count(const Links *links, LinkId pooled);
LinkId ecmp_cable(const Links *links, LinkId pooled, uint32_t cable);
/* Spreads `pairs` connections over the cables of a pooled link as the hash would, by one multinomial draw. */
void ecmp_scatter(const Router *router, LinkId pooled, double pairs, double bytes);

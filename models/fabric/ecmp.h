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

enum { MOST_QUEUE_PAIRS = 128 };

/* Traffic whose cables the hash chooses: one connection, or a scatter of many over the cables of one pooled link. */
typedef struct {
    Connection connection;
    LinkId pooled;
    double pairs; /* the connections of a scatter; 0 for a single one */
    double bytes; /* of each connection */
} Hashed;

struct HashedList {
    LIST(Hashed) list;
};

/* Flows on one cable. With none, it marks a cable that was passed over, and whose return would move a flow. */
typedef struct {
    LinkId cable;
    uint32_t flows;
} Landing;

typedef LIST(Landing) Landings;

/* Adds flows on single cables only; the caller accounts for the pooled links. If the router has a list of `hashed`
 * traffic, the connection goes there instead. */
void ecmp_send(const Router *router, Connection connection, double bytes);
/* Like `ecmp_send`, for `pairs` connections over the cables of a pooled link. One multinomial draw spreads them as the
 * hash would. */
void ecmp_scatter(const Router *router, LinkId pooled, double pairs, double bytes);

/* Appends where a connection lands in one plane, and returns its flows there. All its flows are of one size. */
uint32_t ecmp_land(const Links *links, uint32_t salt, Connection connection, uint32_t plane, Landings *landings);
/* Appends where a scatter lands, and returns the bytes of each flow. */
double ecmp_land_scatter(const Links *links, uint32_t salt, const Hashed *scatter, Landings *landings);

/* The cables of a pooled link in one plane: `count` links of `kind` from `first`, in runs of `run` that begin `stride`
 * apart. A pod has a run for each spine. */
typedef struct {
    LinkKind kind;
    uint32_t first, count, run, stride;
} PlaneCables;

PlaneCables ecmp_cables(const Links *links, LinkId pooled, uint32_t plane);
LinkId ecmp_cable(const Links *links, PlaneCables cables, uint32_t cable, LinkDirection direction);

#include "tests/support/max_flow.h"

#include "sim/engine/random.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#define STEP 0.6 /* how much a cable grows in a round that fills it */
#define CLOSE_ENOUGH 1.015

enum { STAGE_ROUNDS = 25, MOST_STAGES = 127 };

/* A switch is a node on the way up, and another on the way down. A GPU is one node at each end. */
typedef enum { SENDER, LEAF_UP, SPINE_UP, CORE, SPINE_DOWN, LEAF_DOWN, RECEIVER, RUNGS } Rung;

typedef struct {
    uint32_t from, to;
    double capacity_Bps, length, length_sum, bytes;
} Edge;

typedef LIST(Edge) Edges;

/* The flows from one GPU to those in its own pod, or to those in the others. */
typedef struct {
    uint32_t sender;
    bool leaves_pod;
} Fan;

typedef struct {
    const Wiring *wiring;
    LIST(Fan) fans;
    const double *bytes;
    uint32_t gpus, first[RUNGS + 1];
    Edges *out; /* for each node */
    double *distance, *carried;
    Edge **via;
} Graph;

static void join(const Graph *graph, Rung from_rung, uint32_t from, Rung to_rung, uint32_t to, double capacity_Bps) {
    const Edge edge = {.from = graph->first[from_rung] + from,
                       .to = graph->first[to_rung] + to,
                       .capacity_Bps = capacity_Bps,
                       .length = 1 / capacity_Bps};
    if (capacity_Bps > 0)
        LIST_PUSH(graph->out[edge.from], edge);
}

/* Both ways, between a node of a rising rung and one in the rung above. */
static void add_cable(const Graph *graph, Rung rung, uint32_t lower, uint32_t upper, double capacity_Bps) {
    join(graph, rung, lower, rung + 1, upper, capacity_Bps);
    join(graph, RECEIVER - rung - 1, upper, RECEIVER - rung, lower, capacity_Bps);
}

static void add_plane(const Graph *graph, const Links *links, uint32_t plane) {
    const Wiring *wiring = links->wiring;
    const uint32_t spines = wiring->pods * wiring->pod_spines;
    const uint32_t leaf0 = plane * wiring->leaves, spine0 = plane * spines, core0 = plane * wiring->cores;
    for (GpuId gpu = {0}; gpu.index < graph->gpus; gpu.index++)
        add_cable(graph, SENDER, gpu.index, leaf0 + wiring_leaf_of(wiring, gpu),
                  wiring->port_Bps * links_port_health(links, gpu, plane));
    for (uint32_t leaf = 0; leaf < wiring->leaves; leaf++) {
        join(graph, LEAF_UP, leaf0 + leaf, LEAF_DOWN, leaf0 + leaf, INFINITY);
        for (uint32_t uplink = 0; uplink < wiring->leaf_uplinks; uplink++)
            add_cable(graph, LEAF_UP, leaf0 + leaf, spine0 + wiring_spine_of(wiring, leaf, uplink),
                      wiring->port_Bps * links_uplink_health(links, plane, leaf, uplink));
    }
    for (uint32_t spine = 0; spine < spines; spine++) {
        join(graph, SPINE_UP, spine0 + spine, SPINE_DOWN, spine0 + spine, INFINITY);
        for (uint32_t uplink = 0; uplink < wiring->spine_uplinks; uplink++)
            add_cable(graph, SPINE_UP, spine0 + spine, core0 + wiring_core_of(wiring, spine, uplink),
                      wiring->port_Bps * links_spine_uplink_health(links, plane, spine, uplink));
    }
}

static Graph graph_create(const Links *links, const double *bytes) {
    const Wiring *wiring = links->wiring;
    const uint32_t planes = wiring->spec.planes, gpus = pool_gpus(links->pool);
    const uint32_t counts[] = {gpus, planes * wiring->leaves, planes * wiring->pods * wiring->pod_spines,
                               planes * wiring->cores};
    Graph graph = {.wiring = wiring, .bytes = bytes, .gpus = gpus};
    for (Rung rung = 0; rung < RUNGS; rung++)
        graph.first[rung + 1] = graph.first[rung] + counts[rung <= CORE ? rung : RECEIVER - rung];
    graph.out = NEW(Edges, graph.first[RUNGS]);
    graph.distance = NEW(double, graph.first[RUNGS]);
    graph.carried = NEW(double, graph.first[RUNGS]);
    graph.via = NEW(Edge *, graph.first[RUNGS]);
    for (uint32_t plane = 0; plane < planes; plane++)
        add_plane(&graph, links, plane);
    return graph;
}

static void graph_destroy(const Graph *graph) {
    for (uint32_t node = 0; node < graph->first[RUNGS]; node++)
        free(graph->out[node].items);
    free(graph->fans.items);
    free(graph->out);
    free(graph->distance);
    free(graph->carried);
    free(graph->via);
}

static uint32_t pod_of(const Graph *graph, uint32_t gpu) {
    return wiring_pod_of(graph->wiring, wiring_leaf_of(graph->wiring, (GpuId){.index = gpu}));
}

static double bytes_to(const Graph *graph, Fan fan, uint32_t to) {
    const double bytes = graph->bytes[fan.sender * graph->gpus + to];
    return bytes > 0 && (pod_of(graph, fan.sender) != pod_of(graph, to)) == fan.leaves_pod ? bytes : 0;
}

/* Every edge leads to a later node, so one pass finds the shortest paths. */
static void find_paths(const Graph *graph, Fan fan, bool by_sums) {
    for (uint32_t node = 0; node < graph->first[RUNGS]; node++)
        graph->distance[node] = node == fan.sender ? 0 : INFINITY;
    for (uint32_t node = fan.sender; node < graph->first[RECEIVER]; node++) {
        if (graph->distance[node] == INFINITY ||
            (!fan.leaves_pod && node >= graph->first[CORE] && node < graph->first[SPINE_DOWN]))
            continue;
        LIST_EACH (edge, graph->out[node]) {
            const double distance = graph->distance[node] + (by_sums ? edge->length_sum : edge->length);
            if (distance < graph->distance[edge->to]) {
                graph->distance[edge->to] = distance;
                graph->via[edge->to] = edge;
            }
        }
    }
}

static void send_fan(const Graph *graph, Fan fan, double growth_per_s) {
    find_paths(graph, fan, false);
    for (uint32_t to = 0; to < graph->gpus; to++)
        graph->carried[graph->first[RECEIVER] + to] = bytes_to(graph, fan, to);
    for (uint32_t node = graph->first[RUNGS] - 1; node >= graph->first[LEAF_UP]; node--) {
        if (graph->carried[node] == 0)
            continue;
        Edge *edge = graph->via[node];
        edge->bytes += graph->carried[node];
        edge->length *= exp(growth_per_s * graph->carried[node] / edge->capacity_Bps);
        graph->carried[edge->from] += graph->carried[node];
        graph->carried[node] = 0;
    }
}

#define EACH_CABLE(edge, graph)                                   \
    for (uint32_t node = 0; node < (graph)->first[RUNGS]; node++) \
        LIST_EACH (edge, (graph)->out[node])                      \
            if (isfinite(edge->capacity_Bps))

/* Scales the lengths so that the cables' volume is 1, and adds them to their sums. */
static void sum_lengths(const Graph *graph) {
    double volume = 0;
    EACH_CABLE (edge, graph) {
        volume += edge->length * edge->capacity_Bps;
    }
    EACH_CABLE (edge, graph) {
        edge->length /= volume;
        edge->length_sum += edge->length;
    }
}

static double lower_bound_s(const Graph *graph) {
    double volume = 0, needed = 0;
    EACH_CABLE (edge, graph) {
        volume += edge->length_sum * edge->capacity_Bps;
    }
    LIST_EACH (fan, graph->fans) {
        find_paths(graph, *fan, true);
        for (uint32_t to = 0; to < graph->gpus; to++)
            if (bytes_to(graph, *fan, to) > 0)
                needed += bytes_to(graph, *fan, to) * graph->distance[graph->first[RECEIVER] + to];
    }
    return needed / volume;
}

static double upper_bound_s(const Graph *graph, uint32_t rounds) {
    double most_s = 0;
    EACH_CABLE (edge, graph) {
        most_s = fmax(most_s, edge->bytes / rounds / edge->capacity_Bps);
    }
    return most_s;
}

static void list_fans(Graph *graph) {
    for (uint32_t at = 0; at < 2 * graph->gpus; at++) {
        const Fan fan = {.sender = at / 2, .leaves_pod = at % 2};
        double bytes = 0;
        for (uint32_t to = 0; to < graph->gpus; to++)
            bytes += bytes_to(graph, fan, to);
        if (bytes > 0)
            LIST_PUSH(graph->fans, fan);
    }
}

static void run_stage(const Graph *graph, RandomStream *stream, double growth_per_s) {
    const gsl_rng generator = random_generator(stream);
    for (uint32_t round = 0; round < STAGE_ROUNDS; round++) {
        gsl_ran_shuffle(&generator, graph->fans.items, graph->fans.count, sizeof(Fan));
        LIST_EACH (fan, graph->fans)
            send_fan(graph, *fan, growth_per_s);
        sum_lengths(graph);
    }
}

bool max_flow_confirms(MaxFlow bounds, double claim_s, double tolerance) {
    return claim_s >= (1 - tolerance) * bounds.most_s && claim_s <= (1 + tolerance) * bounds.least_s;
}

MaxFlow max_flow_solve(const Links *links, const double *bytes, double claim_s, double tolerance) {
    Graph graph = graph_create(links, bytes);
    RandomStream stream = random_stream(1, "test", "max flow");
    list_fans(&graph);
    sum_lengths(&graph);
    MaxFlow bounds = {.least_s = lower_bound_s(&graph), .most_s = INFINITY};
    for (uint32_t stage = 1, rounds = 0; stage <= MOST_STAGES && bounds.most_s > CLOSE_ENOUGH * bounds.least_s &&
                                         !max_flow_confirms(bounds, claim_s, tolerance);
         stage++) {
        if ((stage & (stage - 1)) == 0) { /* the early rounds are poor, so the means start again now and then */
            EACH_CABLE (edge, &graph) {
                edge->bytes = edge->length_sum = 0;
            }
            rounds = 0;
        }
        run_stage(&graph, &stream, STEP / sqrt(stage) / fmin(bounds.most_s, 2 * bounds.least_s));
        rounds += STAGE_ROUNDS;
        bounds.least_s = fmax(bounds.least_s, lower_bound_s(&graph));
        bounds.most_s = fmin(bounds.most_s, upper_bound_s(&graph, rounds));
    }
    graph_destroy(&graph);
    return bounds;
}

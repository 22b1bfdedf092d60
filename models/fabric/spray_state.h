/* The problem that spray.c sets up, and that spray_round.c routes. */
#pragma once

#include "models/fabric/spray.h"

/* Parallel cables, one way. */
typedef struct {
    double per_byte_s; /* 0 if they are all lost, or have no limit */
    double weight, full_weight, bytes;
    double copies; /* the like bundles that it stands for; each of them has its weight and its bytes */
    double trend;  /* the share by which its weight last grew */
} Bundle;

/* The bundles of one pooled link. A leaf has, plane by plane, one to each spine; and then one for its GPUs' ports in
 * each plane. A pod has, plane by plane, one from each spine to each of that spine's core sets; and then one to each
 * core. */
typedef struct {
    LinkId link; /* NO_INDEX for the side that stands for other buildings */
    Bundle *bundles;
    uint32_t count, upper; /* the first `upper` lead to the next tier */
    /* Of a leaf: */
    uint32_t pod; /* its pod's side, or NO_INDEX if none of its traffic leaves the pod */
    uint32_t flows;
    double *lanes, *lane_bytes;  /* for each plane and spine: the weight of the way there, and what stays in the pod */
    double *reaches, *set_bytes; /* for each plane and core set: the weight of all ways there, and what goes there */
    double best_s;
} Side;

typedef struct {
    uint32_t from, to;         /* leaves' sides */
    uint32_t from_pod, to_pod; /* pods' sides; NO_INDEX if it stays in its pod */
    double bytes;
} Demand;

/* A core set is a run of cores that reach the same spines. */
typedef struct {
    const Links *links;
    bool pools_spines, pools_cores; /* those of a plane act as one */
    uint32_t planes, spines, cores; /* spines of a pod, and cores of a building, in one plane; 1 if they are pooled */
    uint32_t set_cores, sets, spine_sets;
    uint32_t *set_of; /* for each of a pod's upper bundles, its core set among those of all planes */
    LIST(Side) leaves, pods;
    LIST(Demand) demands;            /* those between the same two pods are together */
    double *between, *between_bytes; /* for each plane and core set, of one pair of pods */
    Arena arena;
} Spray;

/* Where no demand leaves its pod: lets one spine stand for all those to which every leaf has the same cables. */
void spray_merge_spines(Spray *spray);
/* Splits every demand by the present weights, and leaves the bytes of each bundle. */
void spray_round(const Spray *spray);

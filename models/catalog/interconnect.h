/* Switches, and the latencies and efficiencies of each type of link and of the collective library.
 *
 * The fitted constants compensate for one another: change them together, and quote none as a hardware fact. */
#pragma once

#include "models/catalog/catalog.h"

enum { MOST_PLANES = 16 };

typedef enum { NETWORK_ROCE, NETWORK_INFINIBAND } NetworkKind;
/* Also the names of the `network` entries. */
extern const char *const network_kind_names[];

typedef struct {
    NetworkKind network;
    double capacity_Bps;
    uint32_t max_ports;
} Switch;

typedef struct {
    double launch_s, hop_s, ring_efficiency;
} NvlinkType;

typedef struct {
    double hop_s, efficiency;
} NetworkType;

/* One of NCCL's wire protocols, which trade latency against payload share. */
typedef struct {
    double latency_factor, nvlink_share, network_share;
} Protocol;

typedef struct {
    Protocol ll, ll128, simple;
    double ring_overlap;
} CollectiveLibrary;

extern const CatalogKind switch_kind, nvlink_kind, network_kind, library_kind;

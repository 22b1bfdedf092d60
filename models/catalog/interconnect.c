#include "models/catalog/interconnect.h"

const char *const network_kind_names[] = {"roce", "infiniband", NULL};

static const Param switch_params[] = {
    {.key = "network", CHOICE(Switch, network, network_kind_names), .help = "The kind of fabric that it serves"},
    {.key = "capacity",
     QUANTITY(Switch, capacity_Bps, UNIT_BIT_RATE, 1.25e8, 1.25e17),
     .help = "Sum of its ports' rates"},
    {.key = "max_ports",
     COUNT(Switch, max_ports, 4, 4096),
     .conditional = true,
     .help = "Most ports that it splits into"},
    {0},
};

static const Param nvlink_params[] = {
    {.key = "launch", QUANTITY(NvlinkType, launch_s, UNIT_TIME, 0, 1), .help = "Fixed cost of starting a collective"},
    {.key = "hop",
     QUANTITY(NvlinkType, hop_s, UNIT_TIME, 0, 1),
     .help = "One step of a collective between two GPUs, in the LL protocol"},
    {.key = "ring_efficiency",
     QUANTITY(NvlinkType, ring_efficiency, UNIT_SHARE, 0.01, 1),
     .help = "Share of the link rate that a ring reaches"},
    {0},
};

static const Param network_params[] = {
    {.key = "hop",
     QUANTITY(NetworkType, hop_s, UNIT_TIME, 0, 1),
     .help = "One step of a collective between two domains, software included"},
    {.key = "efficiency",
     QUANTITY(NetworkType, efficiency, UNIT_SHARE, 0.01, 1),
     .help = "Share of the line rate left for payload"},
    {0},
};

#define PROTOCOL(name, label)                                                                                \
    {.key = #name "_latency",                                                                                \
     QUANTITY(CollectiveLibrary, name.latency_factor, UNIT_NONE, 0.1, 100),                                  \
     .help = "NVLink hop in " label ", as a multiple of the link's"},                                        \
        {.key = #name "_nvlink_share",                                                                       \
         QUANTITY(CollectiveLibrary, name.nvlink_share, UNIT_SHARE, 0.01, 1),                                \
         .help = "Share of the NVLink rate that " label " keeps"},                                           \
    {                                                                                                        \
        .key = #name "_network_share", QUANTITY(CollectiveLibrary, name.network_share, UNIT_SHARE, 0.01, 1), \
        .help = "Share of the network rate that " label " keeps"                                             \
    }

static const Param library_params[] = {
    PROTOCOL(ll, "LL"),
    PROTOCOL(ll128, "LL128"),
    PROTOCOL(simple, "Simple"),
    {.key = "ring_overlap",
     QUANTITY(CollectiveLibrary, ring_overlap, UNIT_NONE, 0, 10),
     .help = "Weight of the term that rounds a ring's knee between latency and bandwidth"},
    {0},
};

const CatalogKind switch_kind = {"switch", "A scale-out switch", switch_params, sizeof(Switch), NULL};
const CatalogKind nvlink_kind = {"nvlink", "How collectives perform on a generation of NVLink", nvlink_params,
                                 sizeof(NvlinkType), NULL};
const CatalogKind network_kind = {"network", "How collectives perform on a kind of scale-out fabric", network_params,
                                  sizeof(NetworkType), NULL};
const CatalogKind library_kind = {"library", "The collective library's protocols", library_params,
                                  sizeof(CollectiveLibrary), NULL};

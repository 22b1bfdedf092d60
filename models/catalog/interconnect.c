#include "models/catalog/interconnect.h"

#include <math.h>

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
    {.key = "power",
     QUANTITY(Switch, power_w, UNIT_POWER, 0, 1e5),
     .fallback = "1 kW",
     .assumed = true,
     .help = "Its draw without optics"},
    {.key = "price",
     QUANTITY(Switch, price, UNIT_NONE, 0, 1e12),
     .fallback = "80000",
     .assumed = true,
     .conditional = true,
     .help = "Its price without optics, for \"rackcast plan\""},
    {0},
};

static const Param nvlink_params[] = {
    {.key = "launch",
     QUANTITY(NvlinkType, launch_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(1e-6, 5e-5),
     .help = "Fixed cost of starting a collective"},
    {.key = "hop",
     QUANTITY(NvlinkType, hop_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(2e-7, 5e-6),
     .help = "One step of a collective between two GPUs, in the LL protocol"},
    {.key = "ring_efficiency",
     QUANTITY(NvlinkType, ring_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.4, 1),
     .help = "Share of the link rate that a ring or tree reaches"},
    {.key = "direct_efficiency",
     QUANTITY(NvlinkType, direct_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.4, 1),
     .help = "The same for sends and all-to-all"},
    {.key = "nvls_efficiency",
     QUANTITY(NvlinkType, nvls_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .absent = "no NVLS",
     .help = "The same for reduction in the switches"},
    {.key = "fork_share",
     QUANTITY(NvlinkType, fork_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.15, 1),
     .fallback = "1",
     .help = "Share of a tree's NVLink rate that is left across four or more domains of several hosts each"},
    {.key = "packet",
     QUANTITY(NvlinkType, packet_bytes, UNIT_BYTES, 1, 1e6),
     .conditional = true,
     .help = "What one bit error spoils"},
    {0},
};

static const Param network_params[] = {
    {.key = "hop",
     QUANTITY(NetworkType, hop_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(1e-6, 3e-5),
     .help = "One step of a collective between two domains under one leaf, with the host's software"},
    {.key = "switch_hop",
     QUANTITY(NetworkType, switch_hop_s, UNIT_TIME, 0, 1),
     .fallback = "0.5 us",
     .assumed = true,
     .help = "What each further switch and its cable add to a step"},
    {.key = "slow_site_share",
     QUANTITY(NetworkType, slow_site_share, UNIT_SHARE, 0.01, 1),
     .fallback = "0.8",
     .conditional = true,
     .help = "Share of the usual rate between domains that a slow but healthy site reaches"},
    {.key = "slow_site_hop",
     QUANTITY(NetworkType, slow_site_hop_s, UNIT_TIME, 0, 1),
     .fallback = "40 us",
     .conditional = true,
     .help = "What such a site adds to each step between domains"},
    {.key = "efficiency",
     QUANTITY(NetworkType, efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.5, 1),
     .help = "Share of the line rate left for payload"},
    {.key = "congested_share",
     QUANTITY(NetworkType, congested_share, UNIT_SHARE, 0.01, 1),
     .help = "Share of a cable between switches that congestion control keeps in use"},
    {.key = "packet",
     QUANTITY(NetworkType, packet_bytes, UNIT_BYTES, 1, 1e6),
     .conditional = true,
     .help = "What one bit error spoils"},
    {0},
};

double optics_modules(const Optics *optics, double rate_Bps) {
    return fmax(1, ceil(rate_Bps / optics->module_Bps - 1e-9));
}

static const Param optics_params[] = {
    {.key = "module_bandwidth",
     QUANTITY(Optics, module_Bps, UNIT_BIT_RATE, 1.25e8, 1.25e14),
     .help = "Rate of one module or engine"},
    {.key = "power", QUANTITY(Optics, power_w, UNIT_POWER, 0, 1000), .help = "Draw at one end of a 400 Gb/s link"},
    {.key = "mtbf",
     QUANTITY(Optics, mtbf_s, UNIT_TIME, 3600, 1e14),
     .help = "Mean time between failures of such an end"},
    {.key = "flap_mtbf",
     QUANTITY(Optics, flap_mtbf_s, UNIT_TIME, 1, 1e15),
     .fallback = "200000 h",
     .assumed = true,
     .conditional = true,
     .help = "Mean time between the flaps that it causes"},
    {.key = "price",
     QUANTITY(Optics, price, UNIT_NONE, 0, 1e12),
     .fallback = "1000",
     .assumed = true,
     .conditional = true,
     .help = "Price of one module or engine, for \"rackcast plan\""},
    {0},
};

static const Param expert_kernel_params[] = {
    {.key = "launch",
     QUANTITY(ExpertKernel, launch_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(2e-6, 1e-4),
     .help = "Fixed cost of a dispatch or combine"},
    {.key = "efficiency",
     QUANTITY(ExpertKernel, efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .help = "Share of the NVLink rate that it reaches"},
    {0},
};

/* The last argument is the plausible range of the latency. LL's is the unit of the others', and so is not fitted. */
#define PROTOCOL(name, label, ...)                                                                           \
    {.key = #name "_latency",                                                                                \
     QUANTITY(CollectiveLibrary, name.latency_factor, UNIT_NONE, 0.1, 100),                                  \
     .help = "NVLink hop in " label ", as a multiple of the link's",                                         \
     __VA_ARGS__},                                                                                           \
        {.key = #name "_nvlink_share",                                                                       \
         QUANTITY(CollectiveLibrary, name.nvlink_share, UNIT_SHARE, 0.01, 1),                                \
         PLAUSIBLE(0.2, 1),                                                                                  \
         .help = "Share of the NVLink rate that " label " keeps"},                                           \
    {                                                                                                        \
        .key = #name "_network_share", QUANTITY(CollectiveLibrary, name.network_share, UNIT_SHARE, 0.01, 1), \
        .help = "Share of the network rate that " label " keeps"                                             \
    }

static const Param library_params[] = {
    PROTOCOL(ll, "LL", PLAUSIBLE(0, 0)),
    PROTOCOL(ll128, "LL128", PLAUSIBLE(1, 6)),
    PROTOCOL(simple, "Simple", PLAUSIBLE(2, 15)),
    {.key = "ll128_start",
     QUANTITY(CollectiveLibrary, ll128.start_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(1e-6, 6e-5),
     .fallback = "7.4 us",
     .help = "What LL128 adds to the fixed cost of a collective"},
    {.key = "ring_overlap",
     QUANTITY(CollectiveLibrary, ring_overlap, UNIT_NONE, 0, 10),
     PLAUSIBLE(0.01, 1),
     .help = "Weight of the term that rounds a ring's knee between latency and bandwidth"},
    {.key = "nvls_hops",
     QUANTITY(CollectiveLibrary, nvls_hops, UNIT_NONE, 0, 1000),
     PLAUSIBLE(1, 30),
     .help = "Fixed latency of NVLS, in NVLink hops"},
    {.key = "nvls_hops_per_gpu",
     QUANTITY(CollectiveLibrary, nvls_hops_per_gpu, UNIT_NONE, 0, 1000),
     PLAUSIBLE(0.1, 4),
     .help = "Its further latency for each GPU in the domain"},
    {.key = "nvls_tree_hops",
     QUANTITY(CollectiveLibrary, nvls_tree_hops, UNIT_NONE, 0, 1000),
     PLAUSIBLE(1, 20),
     .help = "Latency of a level of the tree between NVLS domains, in network hops"},
    {.key = "nvls_tree_share",
     QUANTITY(CollectiveLibrary, nvls_tree_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.4, 1),
     .help = "Share of NVLS's rate that is left when it feeds that tree"},
    {.key = "direct_hops",
     QUANTITY(CollectiveLibrary, direct_hops, UNIT_NONE, 0, 1000),
     PLAUSIBLE(1, 10),
     .help = "Fixed latency of sends and all-to-all, in NVLink hops"},
    {.key = "peer_time",
     QUANTITY(CollectiveLibrary, peer_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(1e-8, 2e-6),
     .help = "Their further latency for each peer"},
    {.key = "direct_network_share",
     QUANTITY(CollectiveLibrary, direct_network_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.2, 1),
     .help = "Share of the network rate that they keep"},
    {.key = "connection_bandwidth",
     QUANTITY(CollectiveLibrary, connection_Bps, UNIT_BYTE_RATE, 1e6, 1e15),
     .fallback = "24.9 GB/s",
     .help = "The most that sends to one peer reach over the network, with the default channels and chunks"},
    {.key = "cross_rail_share",
     QUANTITY(CollectiveLibrary, cross_rail_share, UNIT_SHARE, 0.01, 1),
     .fallback = "0.6",
     .help = "Share of that which is left for a peer on another rail"},
    {.key = "pat_share",
     QUANTITY(CollectiveLibrary, pat_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.4, 1),
     .fallback = "0.75",
     .help = "Share of the network rate that PAT keeps"},
    {.key = "pat_rank_time",
     QUANTITY(CollectiveLibrary, pat_rank_s, UNIT_TIME, 0, 1),
     PLAUSIBLE(3e-7, 1e-5),
     .fallback = "2.8 us",
     .help = "PAT's latency for each rank"},
    {.key = "collnet_share",
     QUANTITY(CollectiveLibrary, collnet_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.5, 1),
     .fallback = "0.9",
     .help = "Share of the network rate that reduction in its switches keeps"},
    {0},
};

const CatalogKind switch_kind = {.name = "switch",
                                 .help = "A scale-out switch",
                                 .figures = switch_params,
                                 .spec_size = sizeof(Switch),
                                 .check = NULL};
const CatalogKind nvlink_kind = {.name = "nvlink",
                                 .help = "How collectives perform on a generation of NVLink",
                                 .figures = nvlink_params,
                                 .spec_size = sizeof(NvlinkType),
                                 .check = NULL};
const CatalogKind network_kind = {.name = "network",
                                  .help = "How collectives perform on a kind of scale-out fabric",
                                  .figures = network_params,
                                  .spec_size = sizeof(NetworkType),
                                  .check = NULL};
const CatalogKind library_kind = {.name = "library",
                                  .help = "The collective library's protocols",
                                  .figures = library_params,
                                  .spec_size = sizeof(CollectiveLibrary),
                                  .check = NULL};
const CatalogKind optics_kind = {.name = "optics",
                                 .help = "A kind of optical transceiver",
                                 .figures = optics_params,
                                 .spec_size = sizeof(Optics),
                                 .check = NULL};
const CatalogKind expert_kernel_kind = {.name = "kernel",
                                        .help = "A kernel for MoE dispatch and combine",
                                        .figures = expert_kernel_params,
                                        .spec_size = sizeof(ExpertKernel),
                                        .check = NULL};

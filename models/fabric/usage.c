#include "models/fabric/usage.h"

/* Links that agree this closely count as equally busy, so that rounding does not pick the one to name. */
#define SAME_UTILISATION 1e-9

#define KIND(name, kind, what)                                                                                        \
    {"traffic." name ".bytes", MEASURE(UsageResult, kinds[kind].bytes, UNIT_BYTES), .help = "Bytes sent over " what}, \
        {"traffic." name ".peak_utilisation", MEASURE(UsageResult, kinds[kind].peak_utilisation, UNIT_SHARE),         \
         .help = "Share of the run for which the busiest of them was busy"},                                          \
    {                                                                                                                 \
        "traffic." name ".busiest", STATEMENT(UsageResult, kinds[kind].busiest), .help = "Its name and direction"     \
    }

const Metric usage_metrics[] = {
    KIND("nvlink", LINK_NVLINK, "the GPUs' NVLinks"),
    KIND("rack_nvlink", LINK_RACK, "the NVLink layer between racks"),
    KIND("gpu_ports", LINK_NIC, "the GPUs' scale-out ports"),
    KIND("leaf_uplinks", LINK_LEAF, "the leaves' uplinks"),
    KIND("pod_uplinks", LINK_POD, "the spines' uplinks"),
    KIND("building_links", LINK_BUILDING, "the long links between buildings"),
    KIND("tray_storage", LINK_TRAY_STORAGE, "the trays' links to a separate storage network"),
    KIND("storage", LINK_STORAGE, "the links into storage"),
    {0},
};

const char *const link_direction_names[] = {"up", "down"};

void usage_add(const Fabric *fabric, double duration_s, bool name_pool, UsageResult *total) {
    const Links *links = fabric->links;
    LinkUsage *usage = traffic_usage(fabric->traffic);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++) {
        KindUsage *sum = &total->kinds[link_traits[kind].pooled_as];
        LinkId busiest = {.index = links->first[kind]};
        double most_s = 0;
        for (LinkId link = busiest; link.index < links->first[kind + 1]; link.index++) {
            sum->bytes += link_kind_is_pooled(kind) && link.index % 2 == LINK_UP ? usage[link.index].bytes : 0;
            if (usage[link.index].busy_s > most_s * (1 + SAME_UTILISATION)) {
                most_s = usage[link.index].busy_s;
                busiest = link;
            }
        }
        if (most_s / duration_s <= sum->peak_utilisation)
            continue;
        sum->peak_utilisation = most_s / duration_s;
        sum->busiest = label_format("%s%s%s %s", name_pool ? links->pool->name : "", name_pool ? "/" : "",
                                    links_name(links, busiest).text, link_direction_names[busiest.index % 2]);
    }
    free(usage);
}

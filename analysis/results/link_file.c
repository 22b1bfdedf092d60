#include "analysis/results/link_file.h"

#include "analysis/results/table_file.h"
#include "models/fabric/usage.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField link_fields[] = {
    FIELD("pool", TEXT, NULL, "The pool whose fabric it is in"),
    FIELD("kind", TEXT, NULL, "Its tier, such as nvlink, gpu_ports, leaf_uplinks or storage"),
    FIELD("link", TEXT, NULL, "Its name. A * marks cables that act as one link"),
    FIELD("direction", TEXT, NULL, "up, which is away from the GPUs, or down"),
    FIELD("bytes", NUMBER, "B", "What it carried over the run"),
    FIELD("utilisation", NUMBER, "share", "How much of the run it was busy, at the capacity that it then had"),
    FORMAT_FIELD,
    FIELD("leaf", INTEGER, NULL, "For the uplinks of a leaf, that leaf's number in its plane"),
    {0},
};

const TableSchema link_table = {.name = "links.csv",
                                .about = "From run --out. A row for each direction of each link that carried anything "
                                         "in the first run, by pool and kind, the busiest first.",
                                .fields = link_fields};

typedef struct {
    LinkId link;
    float busy_s; /* coarse on purpose: links that differ only by rounding stay in their own order */
} Ranked;

static int busiest_first(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    return a->busy_s != b->busy_s ? (a->busy_s < b->busy_s ? 1 : -1)
                                  : (a->link.index > b->link.index) - (a->link.index < b->link.index);
}

static void write_kind(FILE *file, const Scenario *scenario, const Links *links, const LinkUsage *usage,
                       LinkKind kind) {
    LIST(Ranked) ranked = {0};
    for (LinkId link = {.index = links->first[kind]}; link.index < links->first[kind + 1]; link.index++)
        if (usage[link.index].bytes > 0)
            LIST_PUSH(ranked, (Ranked){.link = link, .busy_s = (float)usage[link.index].busy_s});
    if (ranked.count)
        qsort(ranked.items, ranked.count, sizeof(Ranked), busiest_first);
    const Label format = label_format("%d", RESULT_FORMAT);
    for (size_t i = 0; i < ranked.count && (!scenario->most_links || i < scenario->most_links); i++) {
        const LinkId link = ranked.items[i].link;
        const Label name = links_name(links, link), bytes = label_format("%.0f", usage[link.index].bytes);
        const Label utilisation = label_format("%.6g", usage[link.index].busy_s / scenario->duration_s);
        const Label leaf = kind == LINK_LEAF ? label_format("%u", links_number(links, link)) : (Label){.text = {0}};
        const char *const cells[LINK_COLUMNS] = {
            links->pool->name, link_kind_names[kind], name.text,   link_direction_names[link.index % 2],
            bytes.text,        utilisation.text,      format.text, leaf.text};
        table_file_write_row(file, &link_table, cells, LINK_COLUMNS);
    }
    free(ranked.items);
}

bool link_file_write(const char *path, const World *world, Error *error) {
    FILE *file = table_file_create(path, &link_table, error);
    if (!file)
        return false;
    LIST_EACH (pool, world->cluster->pools) {
        const Fabric *fabric = world->fabrics[pool->index];
        LinkUsage *usage = traffic_usage(fabric->traffic);
        for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
            write_kind(file, &world->scenario, fabric->links, usage, kind);
        free(usage);
    }
    return files_close(file, path, error);
}

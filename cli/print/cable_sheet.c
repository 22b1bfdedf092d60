#include "cli/print/cable_sheet.h"

#include "analysis/results/table_file.h"
#include "models/fabric/site/floor_plan.h"

#define CABLE_MAP_FORMAT "1"

/* New columns go at the end, because scripts take them by position. */
static const TableField cable_fields[] = {
    FIELD("pool", TEXT, NULL, "The pool whose fabric it is in"),
    FIELD("kind", TEXT, NULL, "host, leaf_spine, spine_core, long_link between buildings, or nvlink between racks"),
    FIELD("from", TEXT, NULL, "The cable, as a fault's target names it"),
    FIELD("to", TEXT, NULL, "The switch that it goes to"),
    FIELD("to_port", INTEGER, NULL, "The port there, from 0; empty for long links and NVLink"),
    FIELD("rate_gbps", NUMBER, "Gb/s", "Its rate in each direction"),
    FIELD("from_optics", TEXT, NULL, "The kind of optics at its start, such as pluggable"),
    FIELD("to_optics", TEXT, NULL, "The kind of optics at its end"),
    FORMAT_FIELD,
    FIELD("length_m", NUMBER, "m", "Its length on the floor plan"),
    FIELD("medium", TEXT, NULL, "multimode or single-mode"),
    FIELD("length_basis", TEXT, NULL, "assumed: no length has been measured"),
    FIELD("near_core", TEXT, NULL, "The core that a long link starts at"),
    FIELD("from_rack", TEXT, NULL, "The rack of a host's cable or of an NVLink uplink"),
    {0},
};

const TableSchema cable_table = {
    .name = "cables.csv", .about = "What rackcast cables prints. A row for each cable.", .fields = cable_fields};

typedef struct {
    const Pool *pool;
    FloorPlan *plan;
} Printing;

/* "" unless the part is of this kind. */
static Label name_if(const Pool *pool, Part part, PartKind kind) {
    return part.kind == kind ? pool_part_name(pool, kind, part.index) : (Label){.text = ""};
}

static void print_cable(void *visitor, const Cable *cable) {
    const Printing *printing = visitor;
    const Pool *pool = printing->pool;
    const Part near = inventory_near_part(pool, cable);
    const uint32_t rack_trays = pool->parts[PART_TRAY].per_parent;
    const Part place = near.kind == PART_TRAY ? (Part){.kind = PART_RACK, .index = near.index / rack_trays} : near;
    const Label from = pool_part_name(pool, cable->part_kind, cable->part);
    const Label rate = label_format("%g", cable->rate_Bps * 8 / 1e9);
    const Label to = pool_part_name(pool, cable->far_kind, cable->far_part);
    const Label port = label_format("%u", cable->far_port);
    const Label length = label_format("%.0f", floor_plan_length_m(printing->plan, cable));
    const Label core = name_if(pool, near, PART_CORE), rack = name_if(pool, place, PART_RACK);
    const char *const cells[] = {
        pool->name,
        cable->kind,
        from.text,
        to.text,
        cable->far_port == NO_INDEX ? "" : port.text,
        rate.text,
        cable->near_optics,
        cable->far_optics,
        CABLE_MAP_FORMAT,
        length.text,
        floor_plan_medium(printing->plan, cable),
        "assumed",
        core.text,
        rack.text,
    };
    table_file_write_row(stdout, &cable_table, cells, COUNT_OF(cells));
}

void cable_sheet_print(const World *world, const char *only_pool) {
    table_file_write_header(stdout, &cable_table);
    LIST_EACH (pool, world->cluster->pools) {
        if (only_pool && !text_equal(pool->name, only_pool))
            continue;
        const Fabric *fabric = world->fabrics[pool->index];
        Printing printing = {.pool = pool, .plan = floor_plan_create(world->cluster, fabric)};
        inventory_visit_cables(fabric, print_cable, &printing);
        floor_plan_destroy(printing.plan);
    }
}

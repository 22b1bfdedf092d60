/* rackcast cables: prints the cable map as CSV, or the fabric as one of Slurm's topology files. */
#include "analysis/results/table_file.h"
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"
#include "models/fabric/site/floor_plan.h"
#include "models/fabric/site/slurm_export.h"

#define CABLE_MAP_FORMAT "1"

typedef enum { FORMAT_CSV, FORMAT_SLURM_TREE, FORMAT_SLURM_BLOCK, FORMAT_SLURM_YAML } Format;

static const char *const format_names[] = {"csv", "slurm-tree", "slurm-block", "slurm-yaml", NULL};
static void (*const slurm_writers[])(const SlurmTopology *, FILE *) = {[FORMAT_SLURM_TREE] = slurm_export_tree,
                                                                       [FORMAT_SLURM_BLOCK] = slurm_export_blocks,
                                                                       [FORMAT_SLURM_YAML] = slurm_export_yaml};

/* New columns go at the end, because scripts take them by position. */
static const char *const header[] = {"pool",      "kind",         "from",      "to",       "to_port",
                                     "rate_gbps", "from_optics",  "to_optics", "format",   "length_m",
                                     "medium",    "length_basis", "near_core", "from_rack"};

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
    const char *const cells[COUNT_OF(header)] = {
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
    table_file_write_row(stdout, cells, COUNT_OF(cells));
}

/* `wanted` is NULL for every pool. */
static bool is_wanted(const Pool *pool, const char *wanted) {
    return !wanted || text_equal(pool->name, wanted);
}

static bool check_pool(const Cluster *cluster, const char *wanted) {
    Suggestion suggestion = {.typed = wanted};
    LIST_EACH (pool, cluster->pools) {
        if (is_wanted(pool, wanted))
            return true;
        suggestion_offer(&suggestion, pool->name);
    }
    return terminal_error("there is no pool \"%s\"\n%s", text_tidy(wanted).text, suggestion_remedy(&suggestion).text);
}

static void print_sheet(const World *world, const char *wanted) {
    table_file_write_row(stdout, header, COUNT_OF(header));
    LIST_EACH (pool, world->cluster->pools) {
        if (!is_wanted(pool, wanted))
            continue;
        const Fabric *fabric = world->fabrics[pool->index];
        Printing printing = {.pool = pool, .plan = floor_plan_create(world->cluster, fabric)};
        inventory_visit_cables(fabric, print_cable, &printing);
        floor_plan_destroy(printing.plan);
    }
}

static void print_topology(const World *world, const char *wanted, Format format) {
    SlurmTopology topology = {0};
    LIST_EACH (pool, world->cluster->pools)
        if (is_wanted(pool, wanted))
            slurm_export_add(&topology, pool, &world->fabrics[pool->index]->wiring,
                             !wanted && world->cluster->pools.count > 1);
    slurm_writers[format](&topology, stdout);
    slurm_export_destroy(&topology);
}

static ExitStatus run(const Arguments *arguments) {
    Format format = FORMAT_CSV;
    if (!arguments_read(arguments, OPTION_FORMAT, &(Param){.type = PARAM_CHOICE, .choices = format_names}, &format))
        return EXIT_BAD_INPUT;
    const char *wanted = arguments->values[OPTION_POOL];
    ExitStatus status;
    Study study = load_idle_study(arguments, &status);
    if (study.world && !check_pool(study.world->cluster, wanted))
        status = EXIT_BAD_INPUT;
    else if (study.world && format == FORMAT_CSV)
        print_sheet(study.world, wanted);
    else if (study.world)
        print_topology(study.world, wanted, format);
    study_destroy(&study);
    return status;
}

const Command cables_command = {
    .name = "cables",
    .operand = "SCENARIO",
    .summary = "Print the cable map of the fabric as CSV, or its topology for Slurm",
    .examples = "  rackcast cables my.json > cables.csv\n"
                "  rackcast cables my.json --format slurm-block > topology.conf\n"
                "  rackcast cables my.json --format slurm-yaml > topology.yaml\n",
    .options = TAKES(OPTION_SET) | TAKES(OPTION_FORMAT) | TAKES(OPTION_POOL),
    .run = run,
};

/* rackcast cables: prints the cable map as CSV. */
#include "analysis/results/table_file.h"
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "models/fabric/inventory.h"

#define CABLE_MAP_FORMAT "1"

static void print_cable(void *visitor, const Cable *cable) {
    const Pool *pool = visitor;
    const bool known = cable->far_kind != PART_DOMAIN;
    const Label from = pool_part_name(pool, cable->part_kind, cable->part);
    const Label rate = label_format("%g", cable->rate_Bps * 8 / 1e9);
    const Label to = pool_part_name(pool, cable->far_kind, cable->far_part);
    const Label port = known ? label_format("%u", cable->far_port) : (Label){.text = {0}};
    const char *const cells[] = {pool->name, cable->kind,        from.text,         to.text,         port.text,
                                 rate.text,  cable->near_optics, cable->far_optics, CABLE_MAP_FORMAT};
    table_file_write_row(stdout, cells, COUNT_OF(cells));
}

static ExitStatus run(const Arguments *arguments) {
    static const char *const header[] = {"pool",      "kind",        "from",      "to",    "to_port",
                                         "rate_gbps", "from_optics", "to_optics", "format"};
    ExitStatus status;
    Study study = load_idle_study(arguments, &status);
    if (study.world) {
        table_file_write_row(stdout, header, COUNT_OF(header));
        LIST_EACH (pool, study.world->cluster->pools)
            inventory_visit_cables(study.world->fabrics[pool->index], print_cable, pool);
    }
    study_destroy(&study);
    return status;
}

const Command cables_command = {
    .name = "cables",
    .operand = "SCENARIO",
    .summary = "Print the cable map of the fabric as CSV",
    .examples = "  rackcast cables my.json > cables.csv\n",
    .options = TAKES(OPTION_SET),
    .run = run,
};

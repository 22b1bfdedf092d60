/* rackcast cables: prints the cable map as CSV, or the fabric as one of Slurm's topology files. */
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "cli/print/cable_sheet.h"
#include "cli/terminal/terminal.h"
#include "models/fabric/site/slurm_export.h"

typedef enum { FORMAT_CSV, FORMAT_SLURM_TREE, FORMAT_SLURM_BLOCK, FORMAT_SLURM_YAML } Format;

static const char *const format_names[] = {"csv", "slurm-tree", "slurm-block", "slurm-yaml", NULL};
static void (*const slurm_writers[])(const SlurmTopology *, FILE *) = {[FORMAT_SLURM_TREE] = slurm_export_tree,
                                                                       [FORMAT_SLURM_BLOCK] = slurm_export_blocks,
                                                                       [FORMAT_SLURM_YAML] = slurm_export_yaml};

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
        cable_sheet_print(study.world, wanted);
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

/* rackcast schema: prints the JSON Schema of a scenario. */
#include "analysis/reference/schema.h"
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"

static ExitStatus run(const Arguments *arguments) {
    (void)arguments;
    cJSON *schema = schema_create();
    terminal_json(schema);
    cJSON_Delete(schema);
    return EXIT_DONE;
}

const Command schema_command = {
    .name = "schema",
    .operand = "",
    .summary = "Print the JSON Schema of a scenario, for an editor",
    .examples = "  rackcast schema > scenario.schema.json\n",
    .options = TAKES(OPTION_JSON),
    .run = run,
};

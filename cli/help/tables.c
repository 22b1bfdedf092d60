#include "cli/help/tables.h"

#include "analysis/advice/advice.h"
#include "analysis/audit/findings.h"
#include "analysis/compare/comparison.h"
#include "analysis/plan/plan_files.h"
#include "analysis/plan/plan_sheets.h"
#include "analysis/results/event_file.h"
#include "analysis/results/gpu_file.h"
#include "analysis/results/job_file.h"
#include "analysis/results/link_file.h"
#include "analysis/results/record_file.h"
#include "analysis/results/runs_file.h"
#include "analysis/results/swing_file.h"
#include "analysis/sweep/shards.h"
#include "analysis/sweep/sweep_table.h"
#include "cli/print/cable_sheet.h"
#include "cli/terminal/terminal.h"
#include "teaching/classroom/score_sheet.h"
#include "teaching/drill/saved.h"

#include <string.h>

enum { NAME_INDENT = 26 };

static const TableSchema *const tables[] = {
    &runs_table,     &event_table,      &job_table,    &link_table,        &gpu_table,        &swing_table,
    &record_table,   &materials_table,  &limits_table, &cash_sheet,        &phase_sheet,      &order_sheet,
    &limit_sheet,    &assumption_sheet, &sweep_table,  &sensitivity_table, &comparison_table, &advice_table,
    &findings_table, &shard_table,      &cable_table,  &moves_table,       &score_table,      NULL};

static void print_table(const TableSchema *table) {
    printf("%s%s%s\n", terminal_style(stdout, STYLE_BOLD), table->name, terminal_style(stdout, STYLE_PLAIN));
    terminal_paragraph("", 2, table->about);
    for (const TableField *field = table->fields; field->name; field++)
        terminal_paragraph(label_format("  %s", field->name).text, NAME_INDENT,
                           label_format("%s (%s%s%s)", field->help, field_type_names[field->type],
                                        field->unit ? ", " : "", field->unit ? field->unit : "")
                               .text);
}

bool tables_explain(const char *file_name) {
    size_t found = 0;
    for (const TableSchema *const *table = tables; *table; table++)
        if (text_equal(label_format("%.*s", (int)strcspn((*table)->name, ":"), (*table)->name).text, file_name)) {
            fputs(found++ ? "\n" : "", stdout);
            print_table(*table);
        }
    return found > 0;
}

void tables_write_markdown(FILE *file) {
    fputs("\n## Tables\n\n[Tables and Python](tables.md) explains the types and units, and how to open each table.\n",
          file);
    for (const TableSchema *const *table = tables; *table; table++) {
        fprintf(file, "\n### %s\n\n%s\n\n| Column | Type | Unit | Meaning |\n|---|---|---|---|\n", (*table)->name,
                (*table)->about);
        for (const TableField *field = (*table)->fields; field->name; field++) {
            REQUIRE(field->help);
            fprintf(file, "| `%s` | %s | %s | %s |\n", field->name, field_type_names[field->type],
                    field->unit ? field->unit : "", field->help);
        }
    }
}

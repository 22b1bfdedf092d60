#include "analysis/plan/plan_workbook.h"

#include "analysis/plan/limits.h"
#include "analysis/plan/plan_sheets.h"
#include "analysis/results/workbook.h"
#include "models/costs/currency.h"

typedef struct {
    const char *label, *path;
    CellStyle style;
    double divisor; /* for a number that is not shown as the summary has it; otherwise 0 */
} Line;

static const Line summary_lines[] = {
    {.label = "Verdict", .path = "plan.verdict", .style = CELL_PROSE},
    {.label = "Caution", .path = "plan.caution", .style = CELL_PROSE},
    {.label = "Projection", .path = "projected", .style = CELL_PROSE},
    {.label = "Currency", .path = "currency"},
    {.label = "Capital", .path = "cost.capital", .style = CELL_MONEY},
    {.label = "Revenue to the horizon", .path = "finance.total.revenue", .style = CELL_MONEY},
    {.label = "Energy to the horizon", .path = "finance.total.energy", .style = CELL_MONEY},
    {.label = "Upkeep to the horizon", .path = "finance.total.upkeep", .style = CELL_MONEY},
    {.label = "Net cash flow to the horizon", .path = "finance.total.net", .style = CELL_MONEY},
    {.label = "Net present value", .path = "finance.npv", .style = CELL_MONEY},
    {.label = "Internal rate of return", .path = "finance.irr", .style = CELL_SHARE},
    {.label = "Payback, years", .path = "finance.payback_s", .style = CELL_DECIMAL, .divisor = YEAR_S},
    {.label = "Payback date", .path = "finance.payback_date", .style = CELL_DATE},
    {.label = "Discounted payback, years",
     .path = "finance.discounted_payback_s",
     .style = CELL_DECIMAL,
     .divisor = YEAR_S},
    {.label = "Peak funding", .path = "finance.peak_funding", .style = CELL_MONEY},
    {.label = "Share of the revenue that breaks even", .path = "finance.break_even_share", .style = CELL_SHARE},
    {.label = "Break-even price of a useful GPU-hour", .path = "finance.break_even_gpu_hour", .style = CELL_PRICE},
    {.label = "Value lost to a week's delay", .path = "finance.delay_cost_per_week", .style = CELL_MONEY},
    {.label = "Cost of a week's idle capital", .path = "finance.idle_cost_per_week", .style = CELL_MONEY},
    {.label = "Discount rate", .path = "finance.discount_rate", .style = CELL_SHARE},
    {.label = "Yearly decline of selling prices", .path = "finance.yearly_decline", .style = CELL_SHARE},
    {.label = "Horizon, years", .path = "finance.horizon_s", .style = CELL_DECIMAL, .divisor = YEAR_S},
    {.label = "Runs that the figures are means of", .path = "runs", .style = CELL_COUNT},
    {.label = "Made by rackcast", .path = "rackcast"},
    {.label = "Format", .path = "format"},
};

static void put_line(Workbook *book, const Line *line, const cJSON *section) {
    if (line->divisor != 0)
        workbook_put_number(book, json_number(section, line->path) / line->divisor, line->style);
    else
        workbook_put(book, json_find(section, line->path), line->style);
}

static bool has_value(const Line *line, const cJSON *section) {
    const cJSON *value = json_find(section, line->path);
    return value && !cJSON_IsNull(value) && !(cJSON_IsString(value) && !*value->valuestring);
}

static void add_summary(Workbook *book, const cJSON *summary) {
    workbook_add_sheet(book, "Summary");
    workbook_set_width(book, 0, 38);
    workbook_set_width(book, 1, 70);
    workbook_put_text(book, "Plan", CELL_HEADING);
    workbook_put_text(book, json_text(summary, "name"), CELL_HEADING);
    workbook_end_row(book);
    for (const Line *line = summary_lines; line < summary_lines + COUNT_OF(summary_lines); line++) {
        const bool never = text_ends_with(line->path, "payback_s") && json_number(summary, "finance.total.revenue") > 0;
        if (!has_value(line, summary) && !never)
            continue;
        workbook_put_text(book, line->label, CELL_PLAIN);
        if (has_value(line, summary))
            put_line(book, line, summary);
        else
            workbook_put_text(book, "not by the horizon", CELL_PLAIN);
        workbook_end_row(book);
    }
    workbook_put_text(book, "Basis", CELL_PLAIN);
    workbook_put_text(book,
                      "Before tax. Each phase goes on as it was simulated. Cash is discounted from the moment at which "
                      "it flows. The cells are values: to change a price, plan again.",
                      CELL_PROSE);
}

/* A copy of the item that names its phase. */
static cJSON *add_row(cJSON *rows, const cJSON *item, const cJSON *phase) {
    cJSON *row = memory_checked(cJSON_Duplicate(item, true));
    cJSON_AddStringToObject(row, "phase", phase->string);
    cJSON_AddItemToArray(rows, row);
    return row;
}

static void add_orders(cJSON *rows, const cJSON *phase) {
    for (Item item = 0; item < ITEMS; item++) {
        const cJSON *order = json_get(json_get(phase, "materials"), costs_params[item].key);
        if (!(json_number(order, "added") > 0))
            continue;
        cJSON *row = add_row(rows, order, phase);
        cJSON_AddStringToObject(row, "item", costs_params[item].help);
        cJSON_AddNumberToObject(row, "price", json_number(order, "cost") / json_number(order, "added"));
    }
}

static void add_limits(cJSON *rows, const cJSON *phase) {
    static const char *const symbols[UNITS] = {[UNIT_NONE] = "",   [UNIT_POWER] = "W", [UNIT_FLOW] = "m3/s",
                                               [UNIT_MASS] = "kg", [UNIT_BYTES] = "B", [UNIT_BYTE_RATE] = "B/s"};
    for (LimitKind kind = 0; kind < LIMITS; kind++) {
        const cJSON *limit = json_get(json_get(phase, "limits"), limit_infos[kind].key);
        if (!limit)
            continue;
        cJSON *row = add_row(rows, limit, phase);
        cJSON_AddStringToObject(row, "limit", limit_infos[kind].label);
        cJSON_AddNumberToObject(row, "needs", json_number(limit, label_format("need%s", limit_suffix(kind)).text));
        cJSON_AddNumberToObject(row, "has", json_number(limit, label_format("capacity%s", limit_suffix(kind)).text));
        cJSON_AddStringToObject(row, "unit", symbols[limit_infos[kind].unit]);
    }
}

static void add_phase(cJSON *rows, const cJSON *phase) {
    add_row(rows, phase, phase);
}

static void add_assumption(cJSON *rows, const cJSON *assumption) {
    cJSON *row = json_append_object(rows);
    cJSON_AddStringToObject(row, "key", json_text(assumption, "key"));
    cJSON_AddStringToObject(row, "text", json_display(json_get(assumption, "value")).text);
    cJSON_AddNumberToObject(row, "si", table_value_in_si(json_get(assumption, "value")));
    cJSON_AddStringToObject(row, "source", json_text(assumption, "source"));
}

/* A sheet of the rows that `add` makes from each of the items. */
static void add_sheet(Workbook *book, const TableSchema *sheet, const cJSON *items,
                      void (*add)(cJSON *rows, const cJSON *item)) {
    cJSON *rows = memory_checked(cJSON_CreateArray());
    const cJSON *item;
    cJSON_ArrayForEach (item, items)
        add(rows, item);
    workbook_add_table(book, sheet, rows);
    cJSON_Delete(rows);
}

bool plan_workbook_write(const char *path, const cJSON *summary, Error *error) {
    const cJSON *phases = json_get(summary, "phases");
    Workbook *book = workbook_begin(path, currency_sign(json_text(summary, "currency")).text);
    add_summary(book, summary);
    workbook_add_table(book, &cash_sheet, json_find(summary, "finance.quarters"));
    add_sheet(book, &phase_sheet, phases, add_phase);
    add_sheet(book, &order_sheet, phases, add_orders);
    add_sheet(book, &limit_sheet, phases, add_limits);
    add_sheet(book, &assumption_sheet, json_get(summary, "assumptions"), add_assumption);
    return workbook_finish(book, error);
}

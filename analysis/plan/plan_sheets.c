#include "analysis/plan/plan_sheets.h"

#define DAY_S 86400.0

/* A column, and the key that it shows. A scaled one divides the key's value. */
#define SHOWS(title, kind, measure, key, meaning) SCALED(title, kind, measure, key, 0, meaning)
#define SCALED(title, kind, measure, key, by, meaning) \
    { .name = (title), .type = FIELD_##kind, .unit = (measure), .path = (key), .divisor = (by), .help = (meaning) }

static const TableField cash_fields[] = {
    SHOWS("Quarter", TEXT, NULL, "quarter", "Its name"),
    SHOWS("Revenue, less credits", NUMBER, "money", "revenue", "What the site earns, after SLA credits"),
    SCALED("Energy", NUMBER, "money", "energy", -1, "The energy bill"),
    SCALED("Upkeep", NUMBER, "money", "upkeep", -1, "Maintenance and support"),
    SCALED("Capital", NUMBER, "money", "capital", -1, "Payments for equipment"),
    SHOWS("Residual value", NUMBER, "money", "residual", "What the equipment is still worth at the horizon"),
    SHOWS("Net cash flow", NUMBER, "money", "net", "The sum of those five"),
    SHOWS("Cumulative", NUMBER, "money", "cumulative", "The net cash flow so far"),
    SHOWS("Present value", NUMBER, "money", "present_value", "The net cash flow, discounted"),
    SCALED("Ends on day", NUMBER, "d", "to_s", DAY_S, "The quarter's end, from the start"),
    {0},
};

const TableSchema cash_sheet = {.name = "plan.xlsx: Cash flow",
                                .about = "From plan --out. A row for each quarter. Money that goes out is negative, so "
                                         "that the parts add up to the net.",
                                .fields = cash_fields};

static const TableField phase_fields[] = {
    SHOWS("Phase", TEXT, NULL, "phase", "Its name"),
    SHOWS("Date", DATE, NULL, "date", "When it is wanted"),
    SHOWS("Earliest date", DATE, NULL, "earliest_date", "The first date that orders placed at the start can meet"),
    SHOWS("On time", BOOLEAN, NULL, "on_time", "Whether that is soon enough"),
    SCALED("Delivered on day", NUMBER, "d", "finance.delivered_s", DAY_S,
           "When the cash flow takes it to be delivered"),
    SCALED("In service on day", NUMBER, "d", "finance.in_service_s", DAY_S, "When it begins to earn"),
    SHOWS("Fits", BOOLEAN, NULL, "fits", "Whether it is within every limit"),
    SHOWS("First limit", TEXT, NULL, "first_limit", "The limit that it meets first"),
    SHOWS("Racks", INTEGER, NULL, "racks", "In the site, in this phase"),
    SHOWS("Racks that would fit", INTEGER, NULL, "racks_that_fit", "The most that the limits allow"),
    SHOWS("GPUs", INTEGER, NULL, "gpus", "In the site, in this phase"),
    SCALED("Power at full load, kW", NUMBER, "kW", "limits.site_power.need_w", 1e3, "What the site then needs"),
    SCALED("Mean power, kW", NUMBER, "kW", "mean_w", 1e3, "As simulated"),
    SHOWS("Useful GPU time", NUMBER, "share", "goodput", "Goodput: the GPU time that went into work which was kept"),
    SHOWS("Tokens a second", NUMBER, "1/s", "tokens_per_s", "Of all its jobs"),
    SHOWS("Requests within target", NUMBER, "share", "within_target", "Those that met their latency targets"),
    SHOWS("GPU time that the queue uses", NUMBER, "share", "queue.use", "What the queue's jobs hold"),
    SHOWS("Capital added", NUMBER, "money", "cost.added", "What this phase buys"),
    SHOWS("Capital so far", NUMBER, "money", "cost.capital", "This phase and those before it"),
    SHOWS("Write-off a year", NUMBER, "money", "cost.write_off_per_year", "Depreciation"),
    SHOWS("Energy a year", NUMBER, "money", "cost.energy_per_year", "At the simulated mean power"),
    SHOWS("Energy of rented GPUs a year", NUMBER, "money", "revenue.rented_energy_per_year",
          "What SLAs' customers use on GPUs that no simulated job holds"),
    SHOWS("Upkeep a year", NUMBER, "money", "cost.upkeep_per_year", "Maintenance and support"),
    SHOWS("Cost of a useful GPU-hour", NUMBER, "price", "cost.per_useful_gpu_hour",
          "Write-off, energy and upkeep, over the useful GPU time"),
    SHOWS("Cost of a million tokens", NUMBER, "price", "cost.per_million_tokens",
          "The tokens' part of the same, over the tokens"),
    SCALED("GPU-hours sold a year", NUMBER, "GPU h", "revenue.sold_gpu_s", 3600, "The GPU time that is paid for"),
    SHOWS("From named jobs a year", NUMBER, "money", "revenue.jobs_per_year", "Revenue from the scenario's own jobs"),
    SHOWS("From the queue a year", NUMBER, "money", "revenue.queue_per_year", "Revenue from the queue's jobs"),
    SHOWS("From tokens a year", NUMBER, "money", "revenue.tokens_per_year", "Revenue from served tokens"),
    SHOWS("SLA fees a year", NUMBER, "money", "revenue.sla_fees_per_year", "Revenue from service levels"),
    SCALED("SLA credits a year", NUMBER, "money", "revenue.sla_credits_per_year", -1,
           "Paid back for missing them, so negative"),
    SHOWS("Revenue a year", NUMBER, "money", "revenue.total_per_year", "The sum of those five"),
    SHOWS("Value lost to a week's delay", NUMBER, "money", "finance.delay_cost_per_week",
          "The present value lost if it comes a week later"),
    SHOWS("Cost of a week's idle capital", NUMBER, "money", "finance.idle_cost_per_week",
          "A week's write-off, upkeep and interest on what it adds"),
    {0},
};

const TableSchema phase_sheet = {
    .name = "plan.xlsx: Phases",
    .about = "From plan --out. A row for each phase. A column that no phase has a value for is left out.",
    .fields = phase_fields};

static const TableField order_fields[] = {
    SHOWS("Item", TEXT, NULL, "item", "What is bought"),
    SHOWS("Phase", TEXT, NULL, "phase", "The phase that needs it"),
    SHOWS("In all", NUMBER, NULL, "count", "How much the site then has, in the column Unit"),
    SHOWS("Added", NUMBER, NULL, "added", "How much the phase adds"),
    SHOWS("Unit", TEXT, NULL, "unit", "each, TB, kW or kWh"),
    SHOWS("Price of each", NUMBER, "price", "price", "The cost of one unit"),
    SHOWS("Cost", NUMBER, "money", "cost", "Of what is added"),
    SHOWS("Order by", DATE, NULL, "order_by", "The last day to order it"),
    SCALED("Order on day", NUMBER, "d", "order_by_s", DAY_S, "The same from the start; negative if it is already late"),
    {0},
};

const TableSchema order_sheet = {.name = "plan.xlsx: Orders",
                                 .about = "From plan --out. A row for each item that a phase adds.",
                                 .fields = order_fields};

static const TableField limit_fields[] = {
    SHOWS("Limit", TEXT, NULL, "limit", "Which limit"),
    SHOWS("Phase", TEXT, NULL, "phase", "The phase's name"),
    SHOWS("Where", TEXT, NULL, "where", "The hall, pool or part that comes nearest to it"),
    SHOWS("Needs", NUMBER, NULL, "needs", "What the phase needs, in the column Unit"),
    SHOWS("Has", NUMBER, NULL, "has", "What there is; empty for no limit"),
    SHOWS("Unit", TEXT, NULL, "unit", "W, m3/s, kg, B or B/s; empty for a count"),
    SHOWS("Headroom", NUMBER, "share", "headroom", "The capacity that is left; negative if it is exceeded"),
    SHOWS("Given by the scenario", BOOLEAN, NULL, "given",
          "Whether the scenario gave the capacity, rather than leaving it to be sized"),
    SHOWS("Decides the fit", BOOLEAN, NULL, "judged", "Whether it counts towards the phase's fit"),
    {0},
};

const TableSchema limit_sheet = {.name = "plan.xlsx: Limits",
                                 .about = "From plan --out. A row for each limit in each phase.",
                                 .fields = limit_fields};

static const TableField assumption_fields[] = {
    SHOWS("Key", TEXT, NULL, "key", "The key that overrides it"),
    SHOWS("Value", TEXT, NULL, "text", "As a scenario would give it"),
    SHOWS("Value in SI", NUMBER, NULL, "si", "The same as a number; empty if it is no quantity"),
    SHOWS("Basis", TEXT, NULL, "source", "Why that value was taken"),
    {0},
};

const TableSchema assumption_sheet = {.name = "plan.xlsx: Assumptions",
                                      .about = "From plan --out. A row for each assumed figure that the plan rests on.",
                                      .fields = assumption_fields};

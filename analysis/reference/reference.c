#include "analysis/reference/reference.h"

#include "analysis/audit/audit.h"
#include "analysis/plan/planner.h"
#include "analysis/results/drill_result.h"
#include "models/world/probes.h"
#include "models/world/summary.h"

#include <ctype.h>
#include <string.h>

static const char *absence(Arena *arena, const Param *param) {
    if (param->absent || !param->fallback)
        return param->absent ? param->absent : "required";
    return param->type == PARAM_SECTION
               ? "the defaults"
               : arena_format(arena, "%s%s", param->fallback, param->assumed ? " (assumed)" : "");
}

/* What stands in a path for any one of the key's sections. */
static const char *placeholder(const Param *param) {
    if (param->type == PARAM_NAMED)
        return ".NAME";
    return param->type == PARAM_LIST ? ".N" : "";
}

static void add_params(Reference *reference, TopicKind kind, const char *prefix, const Param *table) {
    Arena *arena = &reference->arena;
    for (const Param *param = table; param->key; param = param_next(param)) {
        const char *path = arena_format(arena, "%s%s", prefix, param->key);
        const char *help =
            param->reference ? arena_format(arena, "%s. For reference: no model reads it", param->help) : param->help;
        LIST_PUSH(reference->topics, (Topic){.kind = kind,
                                             .path = path,
                                             .help = help,
                                             .takes = arena_format(arena, "%s", param_expectation(param).text),
                                             .absent = absence(arena, param)});
        if (param->children)
            add_params(reference, kind, arena_format(arena, "%s%s.", path, placeholder(param)), param->children);
    }
}

static const char *metric_form(const Metric *metric) {
    switch (metric->unit) {
    case UNIT_SHARE:
        return "a share, from 0 to 1";
    case UNIT_TIME:
        return "seconds";
    case UNIT_POWER:
        return "watts";
    case UNIT_POWER_RATE:
        return "watts a second";
    case UNIT_ENERGY:
        return "joules";
    case UNIT_FREQUENCY:
        return "hertz";
    case UNIT_TEMPERATURE:
        return "degrees Celsius";
    case UNIT_FLOW:
        return "cubic metres a second";
    case UNIT_PRESSURE:
        return "pascals";
    case UNIT_BYTES:
        return "bytes";
    default:
        return metric->is_text ? "text" : "a number";
    }
}

static void add_metrics(Reference *reference, const SummarySection *sections) {
    for (const SummarySection *section = sections; section->path; section++)
        for (const Metric *metric = section->metrics; metric->key; metric++)
            LIST_PUSH(reference->topics,
                      (Topic){.kind = TOPIC_SUMMARY,
                              .path = arena_format(&reference->arena, "%s.%s", section->path, metric->key),
                              .help = metric->help,
                              .takes = metric_form(metric),
                              .absent = NULL});
}

Reference reference_create(void) {
    Reference reference = {0};
    Arena *arena = &reference.arena;
    add_params(&reference, TOPIC_SCENARIO, "", scenario_params);
    add_metrics(&reference, summary_sections);
    add_metrics(&reference, planner_sections);
    add_metrics(&reference, audit_sections);
    add_metrics(&reference, drill_sections);
    add_params(&reference, TOPIC_CATALOG, "catalog.NAME.", catalog_entry_params);
    add_params(&reference, TOPIC_CATALOG, "catalog.NAME.<figure>.", catalog_figure_params);
    for (const CatalogKind *const *kind = catalog_kinds; *kind; kind++)
        add_params(&reference, TOPIC_CATALOG, arena_format(arena, "catalog.<%s>.", (*kind)->name), (*kind)->figures);
    for (const SeriesInfo *series = probe_series; series->key; series++)
        LIST_PUSH(reference.topics, (Topic){.kind = TOPIC_SERIES,
                                            .path = series->key,
                                            .help = series->help,
                                            .takes = series->units,
                                            .absent = NULL});
    return reference;
}

void reference_destroy(Reference *reference) {
    free(reference->topics.items);
    arena_clear(&reference->arena);
}

static bool matches_whole(const char *path, const char *query) {
    const size_t length = strcspn(path, ".");
    const bool is_position = length == 1 && *path == 'N', is_name = *path == '<' || text_starts_with(path, "NAME");
    if (!*path || !*query)
        return !*path && !*query;
    const char *rest = path + length + (path[length] == '.');
    if (is_position && matches_whole(rest, query))
        return true;
    for (size_t taken = 1; query[taken - 1]; taken++) {
        const bool fits = is_name || (is_position ? isdigit((unsigned char)*query) || *query == 'N'
                                                  : taken == length && !strncmp(path, query, length));
        if (fits && strchr(".[]", query[taken]) && matches_whole(rest, query + taken + strspn(query + taken, ".[]")))
            return true;
    }
    return false;
}

bool reference_matches(const Topic *topic, const char *query) {
    return matches_whole(topic->path, query) || text_ends_with(topic->path, label_format(".%s", query).text);
}

bool reference_is_inside(const Topic *topic, const Topic *parent) {
    if (topic->kind != TOPIC_SCENARIO || parent->kind != TOPIC_SCENARIO ||
        !text_starts_with(topic->path, label_format("%s.", parent->path).text))
        return false;
    const char *rest = topic->path + strlen(parent->path) + 1;
    if (text_starts_with(rest, "NAME.") || text_starts_with(rest, "N."))
        rest = strchr(rest, '.') + 1;
    return !strchr(rest, '.');
}

void reference_write_markdown(const Reference *reference, FILE *file) {
    static const char *const headings[TOPIC_KINDS] = {
        "## Scenario keys\n\n| Key | Meaning | Takes | Left out |\n|---|---|---|---|",
        "## Summary keys\n\n| Key | Meaning | Value |\n|---|---|---|",
        "## Catalog figures\n\n| Key | Meaning | Takes | Left out |\n|---|---|---|---|",
        "## Series\n\n| Name | Meaning | Units |\n|---|---|---|",
    };
    fputs("# Reference\n\nGenerated from the models' tables by `make docs`. `rackcast explain KEY` prints any entry.\n",
          file);
    for (TopicKind kind = 0; kind < TOPIC_KINDS; kind++) {
        fprintf(file, "\n%s\n", headings[kind]);
        LIST_EACH (topic, reference->topics)
            if (topic->kind == kind)
                fprintf(file, "| `%s` | %s | %s |%s\n", topic->path, topic->help, topic->takes,
                        topic->absent ? label_format(" %s |", topic->absent).text : "");
    }
    fprintf(file,
            "\n## Distributions\n\nWrite `{ \"distribution\": NAME, ... }` with the parameters of one of these: %s.\n",
            param_distribution_forms().text);
    fputs("\n## Units\n\n| Quantity | Symbols |\n|---|---|\n", file);
    for (Unit unit = 0; unit < UNITS; unit++)
        if (units_are_general(unit) && unit != UNIT_NONE && unit != UNIT_BIT_RATE)
            fprintf(file, "| %s | %s |\n", units_noun(unit), units_symbols(unit).text);
}

/* A tracker of racks in mid-project: a row for each, with its delivery date and the stages that it has finished. */
#include "models/operations/bringup/arrivals.h"
#include "sim/integers.h"
#include "sim/moment.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const Plan *plan;
    const Cluster *cluster;
    PlanClock clock;
    Arrival *racks;
    bool *listed; /* for each rack */
    DateOrder order;
    cJSON *rows;
} Reader;

static const char *const rack_headings[] = {"rack", "rackname", "rackid", "racknumber", "rackno", NULL},
                         *const date_headings[] = {"delivered",     "delivery", "deliverydate",
                                                   "datedelivered", "arrival",  NULL},
                         *const list_headings[] = {"finished", "finishedstages", "stagesfinished",
                                                   "done",     "completed",      "laststage",
                                                   NULL},
                         *const ticks[] = {"x",        "y",         "yes",      "true", "done", "ok", "pass", "passed",
                                           "complete", "completed", "finished", "1",    "✓",    "✔",  "✅",    NULL},
                         *const blanks[] = {"",    "n",       "no",         "none", "false",  "0", "na",
                                            "tbd", "pending", "inprogress", "fail", "failed", NULL};

/* "Collective 4" as "collective4". */
static Label bare(const char *text) {
    Label label = {{0}};
    for (size_t length = 0; *text && length + 1 < sizeof label.text; text++)
        if (text_space_length(text))
            text += text_space_length(text) - 1;
        else if (!ispunct((unsigned char)*text))
            label.text[length++] = (char)tolower((unsigned char)*text);
    return label;
}

static bool is_among(const char *text, const char *const *words) {
    const Label letters = bare(text);
    while (*words && !text_equal(letters.text, *words))
        words++;
    return *words != NULL;
}

/* NO_INDEX if there is none. A stage that is skipped counts as the one past the user's. */
static uint32_t stage_named(const Plan *plan, const char *name) {
    const Label letters = bare(name);
    uint32_t found = NO_INDEX;
    LIST_EACH (skipped, plan->skipped)
        found = text_equal(bare(*skipped).text, letters.text) ? (uint32_t)plan->stages.count - 1 : found;
    for (uint32_t at = 0; at + 1 < plan->stages.count; at++) {
        if (text_equal(plan->stages.items[at].name, name))
            return at;
        found = *letters.text && text_equal(bare(plan->stages.items[at].name).text, letters.text) ? at : found;
    }
    return found;
}

static bool finish(const Reader *reader, const char *name, Arrival *rack, Error *error) {
    const Plan *plan = reader->plan;
    const uint32_t stage = stage_named(plan, name);
    Suggestion suggestion = {.typed = name};
    for (size_t at = 0; stage == NO_INDEX && at + 1 < plan->stages.count; at++)
        suggestion_offer(&suggestion, plan->stages.items[at].name);
    if (stage == NO_INDEX)
        return error_set(error, "there is no stage \"%s\"\n%s", text_tidy(name).text,
                         suggestion_remedy(&suggestion).text);
    if (stage + 1 < plan->stages.count)
        rack->finished |= stage_bit(stage) | plan->stages.items[stage].ancestors;
    return true;
}

static bool read_rack(const Reader *reader, const char *name, uint32_t *rack, Error *error) {
    const Label letters = bare(name);
    const char *digits = letters.text + (text_starts_with(letters.text, "rack") ? strlen("rack") : 0);
    const unsigned long number = strtoul(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] || strpbrk(name, ".,[/") || number >= reader->cluster->racks)
        return error_set(error, "\"%s\" is not a rack of this site\nwrite one of rack0 to rack%u", text_tidy(name).text,
                         reader->cluster->racks - 1);
    *rack = (uint32_t)number;
    if (reader->listed[number] || reader->racks[number].in_service)
        return error_set(error, "rack%u %s\nremove this row", *rack,
                         reader->listed[number] ? "has a row already" : "is in a pool that has no delivery");
    reader->listed[number] = true;
    return true;
}

static bool take(const Reader *reader, const cJSON *row, Error *error) {
    uint32_t number = 0;
    const char *delivered = json_text(row, "delivered");
    const cJSON *finished = json_get(row, "finished");
    double seconds = 0;
    if (!read_rack(reader, json_text(row, "rack"), &number, error) ||
        (*delivered && !moment_parse(delivered, DATES_UNKNOWN, reader->clock.start, &seconds, error)))
        return false;
    Arrival *rack = &reader->racks[number];
    for (const cJSON *name = finished ? finished->child : NULL; name; name = name->next)
        if (!finish(reader, json_display(name).text, rack, error))
            return false;
    Need met = NEEDS_NOTHING;
    for (size_t at = 0; at < reader->plan->stages.count; at++)
        met = stage_in(rack->finished, at) ? larger(met, reader->plan->stages.items[at].needs) : met;
    if (met > NEEDS_NOTHING && seconds >= 86400)
        return error_set(
            error,
            "rack%u has finished stages, but is delivered after the start\nset \"start\" to the day of this forecast",
            number);
    rack->from[NEEDS_RACK] = *delivered ? arrival_time(seconds) : rack->from[NEEDS_RACK];
    for (Need need = NEEDS_RACK; need <= met; need++)
        rack->from[need] = 0;
    return true;
}

/* A stage's own column holds a tick, or the date on which it was finished. A later date is only a plan. */
static bool read_tick(const Reader *reader, const char *heading, const char *cell, cJSON *finished, Error *error) {
    double seconds = 0;
    const bool ticked = is_among(cell, ticks);
    if (!ticked && is_among(cell, blanks))
        return true;
    if (!ticked && !moment_parse(cell, reader->order, reader->clock.start, &seconds, error)) {
        const Error cause = *error;
        return error_set(error, "in the column \"%s\", %s; or \"yes\", or nothing", heading, cause.text);
    }
    if (seconds < 86400)
        cJSON_AddItemToArray(finished, cJSON_CreateString(heading));
    return true;
}

static void split_names(const Sheet *sheet, const char *cell, cJSON *finished) {
    char *rest = arena_format(sheet->arena, "%s", is_among(cell, blanks) ? "" : cell);
    for (char *name; (name = strsep(&rest, ",;|+\n"));)
        if (*bare(name).text)
            cJSON_AddItemToArray(finished, cJSON_CreateString(name + strspn(name, " ")));
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    const Reader *reader = context;
    cJSON *row = json_append_object(reader->rows), *finished = cJSON_AddArrayToObject(row, "finished");
    bool says_anything = false;
    for (size_t column = 0; column < sheet->header.count; column++) {
        const char *heading = sheet->header.items[column], *cell = sheet_cell(sheet, column);
        double seconds;
        if (is_among(heading, rack_headings)) {
            cJSON_AddStringToObject(row, "rack", cell);
            continue;
        }
        if (stage_named(reader->plan, heading) != NO_INDEX) {
            if (!read_tick(reader, heading, cell, finished, error))
                return false;
        } else if (is_among(heading, list_headings)) {
            split_names(sheet, cell, finished);
        } else if (!is_among(heading, date_headings)) {
            continue;
        } else if (!is_among(cell, blanks)) {
            if (!moment_parse(cell, reader->order, reader->clock.start, &seconds, error))
                return false;
            cJSON_AddStringToObject(row, "delivered", label_format("%s d", json_digits(seconds / 86400).text).text);
        }
        says_anything = true;
    }
    return (says_anything ||
            error_set(error, "no column gives a delivery or a stage\nhead them \"delivered\" and \"finished\"")) &&
           take(reader, row, error);
}

static bool is_header(const char *line) {
    Label copy = label_format("%s", line);
    size_t cells = 0;
    bool names_rack = false;
    for (char *rest = copy.text, *cell; (cell = strsep(&rest, ",;\t|")); cells += *cell != '\0')
        names_rack = names_rack || is_among(cell, rack_headings);
    return names_rack && cells > 1;
}

static bool import(Document *document, cJSON *node, Reader *reader) {
    const char *path = document_file_named(document, node);
    Lines lines = {0};
    Error error;
    bool good = sheet_read_lines(path, document_arena(document), &lines, &error) ||
                document_reject(document, node, "%s", error.text);
    size_t line = sheet_find_header(&lines, is_header);
    reader->order = dates_guess_order(&lines);
    reader->rows = memory_checked(cJSON_CreateArray());
    good = good &&
           (line < lines.count ||
            document_reject(document, node, "%s has no header\nstart it with the line \"rack,delivered,finished\"",
                            path)) &&
           (sheet_read_rows((Sheet){document_arena(document)}, &lines, &line, take_row, reader, &error) ||
            document_reject(document, node, "%s:%zu: %s", path, line + 1, error.text)) &&
           (reader->rows->child || document_reject(document, node, "%s has no racks\nadd a row for each", path));
    if (good)
        json_reset(node, cJSON_Array);
    while (good && reader->rows->child)
        cJSON_AddItemToArray(node, cJSON_DetachItemFromArray(reader->rows, 0));
    cJSON_Delete(reader->rows);
    free(lines.items);
    return good;
}

static bool read_rows(Document *document, const cJSON *list, const Reader *reader) {
    if (!cJSON_IsArray(list))
        return document_reject(document, list, "this cannot be %s\nname a CSV file", json_kind(list));
    for (const cJSON *row = list->child; row; row = row->next) {
        Error error;
        if (cJSON_GetArraySize(row) != cJSON_IsString(json_get(row, "rack")) +
                                           cJSON_IsString(json_get(row, "delivered")) +
                                           cJSON_IsArray(json_get(row, "finished")))
            return document_reject(document, row,
                                   "this is not a row\nwrite { \"rack\": \"rack0\", \"delivered\": \"2027-03-01\", "
                                   "\"finished\": [\"place\"] }");
        if (!take(reader, row, &error))
            return document_reject(document, row, "%s", error.text);
    }
    return true;
}

bool progress_read(Document *document, const Plan *plan, const Cluster *cluster, PlanClock clock, Arrival *racks) {
    Reader reader = {plan, cluster, clock, racks, NEW(bool, cluster->racks)};
    const bool good = cJSON_IsString(plan->progress) ? import(document, plan->progress, &reader)
                                                     : read_rows(document, plan->progress, &reader);
    free(reader.listed);
    return good;
}

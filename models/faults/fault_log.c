#include "models/faults/fault_log.h"

#include "models/cluster/name_list.h"
#include "models/demand/history_cells.h"
#include "models/faults/job_lists.h"
#include "models/faults/log_header.h"
#include "models/faults/slurm_events.h"
#include "sim/engine/clock.h"
#include "sim/input/dates.h"
#include "sim/input/records.h"
#include "sim/input/units.h"

#include <ctype.h>
#include <search.h>
#include <string.h>
#include <strings.h>

#define UNIX_TIMES_FROM_S 1e9

enum { MOST_OUTAGES = 1000000, MOST_OPEN_OUTAGES = 1000, MOST_HOSTS_IN_ROW = 100000 };

typedef struct {
    const char *name, *cluster;
    uint32_t index;
    LIST(size_t) open; /* outages that have begun and not ended, by events */
} Known;

typedef struct {
    Known *host;
    Outage outage;
    size_t line;
    bool ends;
    bool is_state; /* such as "down", which may repeat; not such as "fault_start", which has an end of its own */
} Change;

typedef struct {
    FaultLog *log;
    size_t *line;
    const Lines *lines;
    LogHeader header;
    DateOrder order;
    void *hosts; /* a tree of Known */
    LogColumn columns[ROLES];
    LIST(Change) changes;
    bool has_dates, has_numbers, has_ends, is_slurms;
    struct {
        const char *heading; /* NULL while every time has a unit */
        size_t line;
        double least, most;
    } unitless;
} Reader;

static const char *cell_of(const Reader *reader, const Sheet *sheet, LogRole role) {
    return sheet_cell(sheet, reader->columns[role].main);
}

static double unit_of(const Reader *reader, const char *heading) {
    return reader->log->unit_s > 0 ? reader->log->unit_s : dates_heading_unit_s(heading);
}

static bool lacks_unit(const char *heading, Error *error) {
    return error_set(error,
                     "\"%.60s\" has plain numbers, and no unit\nadd \"time_unit\": \"1 d\" or the like, or end the "
                     "heading in _day, _h or _s; in a spreadsheet, format dates as dates",
                     heading);
}

/* Reading goes on, as if in seconds, so that the error can say how long the log would last. */
static void note_unitless(Reader *reader, const char *heading, double number) {
    if (!reader->unitless.heading) {
        reader->unitless.heading = arena_format(reader->log->arena, "%s", heading);
        reader->unitless.line = *reader->line;
        reader->unitless.least = reader->unitless.most = number;
    }
    reader->unitless.least = fmin(reader->unitless.least, number);
    reader->unitless.most = fmax(reader->unitless.most, number);
}

static bool reject_unitless(const Reader *reader, const char *place, Error *error) {
    const double span = reader->unitless.most - reader->unitless.least;
    return error_set(
        error,
        "%s: \"%.60s\" has plain numbers, and no unit: the log would last %s if they are days, %s if hours, "
        "%s if minutes, %s if seconds, or %s if milliseconds\nset \"time_unit\" to \"1 d\", \"1 s\" or the like, or "
        "end the heading "
        "in _day, _h or _s; in a spreadsheet, format dates as dates",
        place, reader->unitless.heading, dates_describe_span(span * 86400).text, dates_describe_span(span * 3600).text,
        dates_describe_span(span * 60).text, dates_describe_span(span).text, dates_describe_span(span * 1e-3).text);
}

static bool read_time(Reader *reader, const Sheet *sheet, LogRole role, double *time_s, Error *error) {
    const char *clock = sheet_cell(sheet, reader->columns[role].clock);
    const char *heading = sheet->header.items[reader->columns[role].main];
    const Label joined = label_format("%s%s%s", cell_of(reader, sheet, role), *clock ? " " : "", clock);
    const char *typed = joined.text;
    const double number = sheet_number(sheet, typed), unit_s = unit_of(reader, heading);
    struct tm moment = {0};
    if (!isnan(number) && unit_s == 0) {
        note_unitless(reader, heading, number);
        *time_s = number;
        return true;
    }
    if (isnan(number) && *typed && reader->has_numbers)
        return error_set(error,
                         "\"%.40s\" is not a plain number, as the other times are\nwrite it with no unit or separator",
                         typed);
    if (isnan(number) && !dates_parse(typed, reader->order, &moment, error))
        return unit_s > 0 && *typed && !reader->has_dates && !strpbrk(typed + 1, "-:") &&
               error_set(error, "\"%.40s\" is neither a plain number nor a date\nwrite one, or remove the row", typed);
    const long offset_s = isnan(number) ? moment.tm_gmtoff : 0;
    *time_s = isnan(number) ? (double)(timegm(&moment) - offset_s) : number * unit_s;
    const bool dated = isnan(number) || (unit_s <= 1 && *time_s >= UNIX_TIMES_FROM_S);
    *(dated ? &reader->has_dates : &reader->has_numbers) = true;
    if (reader->has_dates && reader->has_numbers)
        return error_set(error, "\"%.40s\" mixes dates with plain numbers\nwrite every time in the same way", typed);
    return fabs(*time_s) <= 2 * LONGEST_TIME_S ||
           error_set(error, "\"%.40s\" is more than 200 years away\ncheck its unit", typed);
}

static int compare_hosts(const void *a, const void *b) {
    return strcasecmp(((const Known *)a)->name, ((const Known *)b)->name);
}

static Known *host_named(Reader *reader, const char *name) {
    FaultLog *log = reader->log;
    Known *const *found = tfind(&(Known){.name = name}, &reader->hosts, compare_hosts);
    if (found)
        return *found;
    name = arena_format(log->arena, "%s", name);
    Known *known = memory_copy(&(Known){.name = name, .index = (uint32_t)log->hosts.count}, 1, sizeof *known);
    memory_checked(tsearch(known, &reader->hosts, compare_hosts));
    LIST_PUSH(log->hosts, (LogHost){.name = name, .line = *reader->line + 1 - reader->header.added_lines});
    return known;
}

static void forget_hosts(void **tree) {
    while (*tree) {
        Known *known = *(Known **)*tree;
        tdelete(known, tree, compare_hosts);
        free(known->open.items);
        free(known);
    }
}

static bool has_word(const char *text, const char *const *words) {
    while (*words && !strcasestr(text, *words))
        words++;
    return *words != NULL;
}

static bool check_order(const Outage *outage, Error *error) {
    return !(outage->end_s < outage->start_s) ||
           error_set(error, "this outage ends %s before it starts\ncorrect or remove it",
                     units_format(outage->start_s - outage->end_s, UNIT_TIME).text);
}

static bool take_event(Reader *reader, const Sheet *sheet, Known *host, Outage outage, Error *error) {
    static const char *const
        ends[] = {"end", "up", "clear", "resol", "repair", "resume", "return", "stop", "idle", "alloc", NULL},
        *const starts[] = {"start", "down", "begin", "fail", "drain", NULL}, *const states[] = {"down", "drain", NULL};
    const char *word = cell_of(reader, sheet, ROLE_EVENT);
    if (!read_time(reader, sheet, ROLE_TIME, &outage.start_s, error))
        return false;
    LIST_PUSH(reader->changes, (Change){.host = host,
                                        .outage = outage,
                                        .line = *reader->line,
                                        .ends = has_word(word, ends),
                                        .is_state = has_word(word, states)});
    return has_word(word, starts) != has_word(word, ends) ||
           error_set(error, "\"%.40s\" is neither a start nor an end\nwrite fault_start or fault_end", word);
}

/* An end closes the oldest open outage of its host with its label, or else the oldest of any. */
static bool apply(FaultLog *log, const Change *change, Error *error) {
    Known *host = change->host;
    if (!change->ends && !(change->is_state && host->open.count)) {
        LIST_PUSH(host->open, log->outages.count);
        LIST_PUSH(log->outages, change->outage);
    }
    if (!change->ends)
        return true;
    if (!host->open.count)
        return error_set(error, "this end of %.80s comes before its start\ncorrect or remove it", host->name);
    if (host->open.count > MOST_OPEN_OUTAGES)
        return error_set(error, "%.80s has more than %s outages at once\ncheck the column of hosts", host->name,
                         label_count(MOST_OPEN_OUTAGES).text);
    size_t at = 0;
    while (at < host->open.count &&
           strcasecmp(log->outages.items[host->open.items[at]].label, change->outage.label) != 0)
        at++;
    at %= host->open.count;
    log->outages.items[host->open.items[at]].end_s = change->outage.start_s;
    memmove(host->open.items + at, host->open.items + at + 1, (--host->open.count - at) * sizeof(size_t));
    return true;
}

static int by_time(const void *first, const void *second, void *newest_first) {
    const Change *a = first, *b = second;
    if (a->outage.start_s != b->outage.start_s)
        return a->outage.start_s < b->outage.start_s ? -1 : 1;
    return (a->line < b->line) == *(const bool *)newest_first ? 1 : -1;
}

static bool pair_events(Reader *reader, Error *error) {
    Change *changes = reader->changes.items;
    const size_t count = reader->changes.count;
    if (count)
        qsort_r(changes, count, sizeof *changes, by_time,
                &(bool){changes[0].outage.start_s > changes[count - 1].outage.start_s});
    for (size_t i = 0; i < count; i++) {
        *reader->line = changes[i].line;
        if (!apply(reader->log, &changes[i], error))
            return false;
    }
    return true;
}

static bool is_given(const char *cell) {
    return !strcasestr("||-|n/a|#n/a|na|none|null|open|ongoing|unknown|", label_format("|%s|", cell).text);
}

static bool read_end(Reader *reader, const Sheet *sheet, Outage *outage, Error *error) {
    const bool by_length = reader->columns[ROLE_END].main == SIZE_MAX;
    const char *typed = cell_of(reader, sheet, by_length ? ROLE_LENGTH : ROLE_END);
    reader->has_ends = reader->has_ends || !by_length || reader->columns[ROLE_LENGTH].main != SIZE_MAX;
    if (!is_given(typed))
        return true;
    if (!by_length)
        return read_time(reader, sheet, ROLE_END, &outage->end_s, error);
    const char *heading = sheet->header.items[reader->columns[ROLE_LENGTH].main];
    const double own_s = dates_heading_unit_s(heading);
    const double unit_s = own_s > 0 ? own_s : reader->log->unit_s;
    double length_s = sheet_number(sheet, typed) * unit_s;
    if (reader->unitless.heading)
        return true;
    if (isnan(length_s) ? !cell_duration(sheet, typed, unit_s, reader->is_slurms, &length_s, error)
                        : unit_s == 0 && !lacks_unit(heading, error))
        return false;
    outage->end_s = outage->start_s + length_s;
    return length_s <= LONGEST_TIME_S || error_set(error, "\"%.40s\" is more than 100 years\ncheck its unit", typed);
}

/* Nodes that have only a number are counted afresh in each cluster. */
static bool check_cluster(const Reader *reader, const Sheet *sheet, Known *host, Error *error) {
    const char *cluster = cell_of(reader, sheet, ROLE_CLUSTER);
    if (!*cluster || isnan(sheet_number(sheet, host->name)))
        return true;
    host->cluster = host->cluster ? host->cluster : arena_format(reader->log->arena, "%s", cluster);
    return text_equal(host->cluster, cluster) ||
           error_set(error, "node %.20s is in both \"%.40s\" and \"%.40s\"\nkeep the rows of one cluster", host->name,
                     host->cluster, cluster);
}

static bool take_header(Reader *reader, const Sheet *sheet, Error *error) {
    const ColumnNames *names = &reader->log->columns;
    const LogColumn *columns = reader->columns;
    const bool is_named = names->headings[ROLE_START] || names->headings[ROLE_TIME];
    reader->is_slurms = reader->is_slurms || slurm_events_heads(sheet);
    if (!is_named && job_lists_heads(sheet))
        return job_lists_refuse(error);
    if (!log_columns_find(sheet, names, reader->log->is_json, reader->columns, error))
        return false;
    const bool has_events = columns[ROLE_TIME].main != SIZE_MAX && columns[ROLE_EVENT].main != SIZE_MAX;
    if (columns[ROLE_HOST].main != SIZE_MAX && (columns[ROLE_START].main != SIZE_MAX || has_events))
        return true;
    if (job_lists_is_one(reader->lines))
        return job_lists_refuse(error);
    return error_set(error, "the log does not say which host was down when\ngive the columns host, start and end, or "
                            "host, time and event; or name yours in faults.replay.columns");
}

static bool take_host(Reader *reader, const Sheet *sheet, const char *name, Outage outage, Error *error) {
    if (reader->log->outages.count + reader->changes.count / 2 == MOST_OUTAGES)
        return error_set(error, "the log has more than %s outages\nsplit it", label_count(MOST_OUTAGES).text);
    Known *host = host_named(reader, name);
    if (!check_cluster(reader, sheet, host, error))
        return false;
    outage.host = host->index;
    if (reader->columns[ROLE_START].main == SIZE_MAX)
        return take_event(reader, sheet, host, outage, error);
    if (!read_time(reader, sheet, ROLE_START, &outage.start_s, error) || !read_end(reader, sheet, &outage, error))
        return false;
    LIST_PUSH(reader->log->outages, outage);
    return check_order(&outage, error);
}

/* One cell may name many hosts, as in "gpu[001-004]". */
static bool take_hosts(Reader *reader, const Sheet *sheet, Outage outage, Error *error) {
    const char *cell = cell_of(reader, sheet, ROLE_HOST), *bracket = strchr(cell, '[');
    if (!bracket || !isdigit((unsigned char)bracket[1]) || strchr(cell, '/'))
        return take_host(reader, sheet, cell, outage, error);
    Arena arena = {0};
    NameList names = {0};
    bool good = name_list_expand(cell, MOST_HOSTS_IN_ROW, &arena, &names, error);
    LIST_EACH (name, names)
        good = good && take_host(reader, sheet, *name, outage, error);
    free(names.items);
    arena_clear(&arena);
    return good;
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    if (sheet->is_new_header && !take_header(reader, sheet, error))
        return false;
    if (job_lists_has_row(sheet, reader->columns))
        return job_lists_refuse(error);
    const char *host = cell_of(reader, sheet, ROLE_HOST);
    const SlurmEvent kind = reader->is_slurms ? slurm_events_kind(sheet) : SLURM_FAULT;
    if (kind == SLURM_NO_OUTAGE)
        return true;
    if (!*host)
        return error_set(error, "this row has no host\nname one, or remove the row");
    if (!text_is_one_line(host))
        return error_set(error,
                         "the host \"%s\" has a control character, such as a line break or a colour code\nremove it",
                         text_tidy(host).text);
    if ((reader->header.is_fixed_width || reader->is_slurms) && text_ends_with(host, "+"))
        return error_set(error,
                         "the name \"%.40s\" is cut short, and may stand for several hosts\nprint the log with "
                         "\"sacctmgr -P show event\"",
                         host);
    if (strcasestr("|total|totals|sum|", label_format("|%s|", host).text))
        return true;
    const Outage outage = {.end_s = NAN,
                           .label = arena_format(reader->log->arena, "%s", cell_of(reader, sheet, ROLE_LABEL)),
                           .is_planned = kind == SLURM_MAINTENANCE};
    return take_hosts(reader, sheet, outage, error);
}

static void count_from_zero(FaultLog *log) {
    double zero_s = INFINITY;
    LIST_EACH (outage, log->outages)
        zero_s = fmin(zero_s, floor(outage->start_s / 86400) * 86400);
    zero_s = log->zero ? (double)*log->zero : zero_s;
    LIST_EACH (outage, log->outages) {
        outage->start_s -= zero_s;
        outage->end_s -= zero_s;
    }
}

Label fault_log_place(const FaultLog *log, const char *path, size_t line) {
    return label_format(log->is_json ? "%s, record %zu" : "%s:%zu", path, line);
}

bool fault_log_read(const char *path, FaultLog *log, Error *error) {
    Lines lines = {0};
    size_t line = 0;
    Error cause;
    bool good = sheet_read_lines(path, log->arena, &lines, error);
    const char *json = records_json(log->arena, &lines);
    Reader reader = {.log = log, .line = &line, .lines = &lines, .order = dates_guess_order(&lines)};
    log->is_json = json != NULL;
    good = good && (log->is_json || log_header_find(&lines, &log->columns, log->arena, &reader.header, &cause) ||
                    error_set(error, "%s: %s", path, cause.text));
    line = reader.header.line;
    const size_t first_line = 1 - reader.header.added_lines; /* the number to show for the index 0 */
    if (good &&
        !((log->is_json ? records_read(json, &line, take_row, &reader, &cause)
                        : sheet_read_rows((Sheet){.arena = log->arena}, &lines, &line, take_row, &reader, &cause)) &&
          pair_events(&reader, &cause)))
        good = error_set(error, "%s: %s", fault_log_place(log, path, line + first_line).text, cause.text);
    if (reader.unitless.heading)
        good = reject_unitless(&reader, fault_log_place(log, path, reader.unitless.line + first_line).text, error);
    good = good && (log->outages.count || error_set(error, "%s has no outages\nadd a row for each", path));
    good = good && (reader.has_ends || reader.changes.count ||
                    error_set(error,
                              "%s has no column for the end of an outage\nhead one \"end\" or \"duration\"; leave it "
                              "empty for the usual repair",
                              path));
    if (good && reader.is_slurms)
        slurm_events_join(log);
    if (good && reader.has_dates)
        count_from_zero(log);
    forget_hosts(&reader.hosts);
    free(reader.changes.items);
    free(lines.items);
    return good;
}

#include "models/faults/fault_log.h"

#include "sim/clock.h"
#include "sim/dates.h"
#include "sim/integers.h"
#include "sim/json.h"
#include "sim/units.h"

#include <search.h>
#include <string.h>
#include <strings.h>

#define UNIX_TIMES_FROM_S 1e9

enum { MOST_OUTAGES = 1000000 };

typedef enum { ROLE_HOST, ROLE_START, ROLE_END, ROLE_TIME, ROLE_EVENT, ROLE_LABEL, ROLES } Role;

/* What a heading starts with, once it is only lower-case letters. Earlier words win. */
static const char *const role_words[ROLES][12] = {
    [ROLE_HOST] = {"hostname", "nodename", "nodeid", "host", "node", "server", "machine", "tray"},
    [ROLE_START] = {"start", "faultstart", "timestart", "begin", "failed", "downat", "downtimestart", "from"},
    [ROLE_END] = {"end", "faultend", "timeend", "stop", "finish", "repaired", "resolved", "returned", "upat", "until"},
    [ROLE_TIME] = {"eventtime", "time", "date"},
    [ROLE_EVENT] = {"eventtype", "event", "state", "status", "action"},
    [ROLE_LABEL] = {"class", "cause", "category", "component", "faulttype", "reason"},
};

typedef struct {
    const char *name;
    uint32_t index;
    LIST(size_t) open; /* outages that have begun and not ended, by events */
} Known;

typedef struct {
    FaultLog *log;
    const size_t *line;
    DateOrder order;
    void *hosts; /* a tree of Known */
    size_t columns[ROLES];
    bool has_dates, has_numbers;
} Reader;

static size_t find_column(const Sheet *sheet, Role role) {
    for (const char *const *word = role_words[role]; *word; word++)
        for (size_t column = 0; column < sheet->header.count; column++) {
            const Label heading = text_letters(sheet->header.items[column]);
            if (text_starts_with(heading.text, *word) && (role != ROLE_EVENT || !strstr(heading.text, "time")))
                return column;
        }
    return SIZE_MAX;
}

static bool is_header(const char *line) {
    const Label letters = text_letters(line);
    const char *second = strpbrk(line, ",;\t|");
    bool found[ROLES] = {false};
    for (Role role = 0; role < ROLES; role++)
        for (const char *const *word = role_words[role]; *word; word++)
            found[role] = found[role] || strstr(letters.text, *word);
    return found[ROLE_HOST] && (found[ROLE_START] || found[ROLE_TIME]) && second && text_letters(second).text[0] &&
           !strpbrk(line, "0123456789");
}

static double unit_in(const char *heading) {
    static const struct {
        const char *words;
        double unit_s;
    } units[] = {{" d day days ", 86400},
                 {" h hr hour hours ", 3600},
                 {" min minute minutes ", 60},
                 {" s sec second seconds unix epoch ", 1},
                 {" ms ", 1e-3}};
    size_t end = strlen(heading);
    end -= end && strchr(")]", heading[end - 1]);
    size_t start = end;
    while (start && !strchr(" _-([", heading[start - 1]))
        start--;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasestr(units[i].words, label_format(" %.*s ", (int)(end - start), heading + start).text))
            return units[i].unit_s;
    return 0;
}

static bool read_time(Reader *reader, const Sheet *sheet, Role role, double *time_s, Error *error) {
    const char *typed = sheet_cell(sheet, reader->columns[role]), *heading = sheet->header.items[reader->columns[role]];
    const double number = sheet_number(sheet, typed),
                 unit_s = reader->log->unit_s > 0 ? reader->log->unit_s : unit_in(heading);
    struct tm moment;
    if (!isnan(number) && unit_s == 0)
        return error_set(error,
                         "\"%.60s\" has plain numbers, and no unit\nadd \"time_unit\": \"1 d\" or the like, or end the "
                         "heading in _day, _h or _s",
                         heading);
    if (isnan(number) && !dates_parse(typed, reader->order, &moment, error))
        return false;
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
    Known *const *found = tfind(&(Known){name}, &reader->hosts, compare_hosts);
    if (found)
        return *found;
    Known *known = memory_copy(&(Known){name, (uint32_t)log->hosts.count}, 1, sizeof *known);
    memory_checked(tsearch(known, &reader->hosts, compare_hosts));
    LIST_PUSH(log->hosts, (LogHost){name, *reader->line + 1});
    return known;
}

static void forget_host(void *known) {
    free(((Known *)known)->open.items);
    free(known);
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

/* An end closes the oldest open outage of its host with its label, or else the oldest of any. */
static bool take_event(Reader *reader, const Sheet *sheet, Known *host, Outage outage, Error *error) {
    static const char *const ends[] = {"end", "up", "clear", "resol", "repair", "resume", "return", "stop", NULL},
                             *const starts[] = {"start", "down", "begin", "fail", "drain", NULL};
    const char *word = sheet_cell(sheet, reader->columns[ROLE_EVENT]);
    FaultLog *log = reader->log;
    if (!read_time(reader, sheet, ROLE_TIME, &outage.start_s, error))
        return false;
    if (has_word(word, starts) == has_word(word, ends))
        return error_set(error, "\"%.40s\" is neither a start nor an end\nwrite fault_start or fault_end", word);
    if (has_word(word, starts)) {
        LIST_PUSH(host->open, log->outages.count);
        LIST_PUSH(log->outages, outage);
        return true;
    }
    if (!host->open.count)
        return error_set(error, "this end of %.80s comes before its start\nsort the log by time, or remove it",
                         host->name);
    size_t at = 0;
    while (at < host->open.count && strcasecmp(log->outages.items[host->open.items[at]].label, outage.label) != 0)
        at++;
    at %= host->open.count;
    Outage *begun = &log->outages.items[host->open.items[at]];
    memmove(host->open.items + at, host->open.items + at + 1, (--host->open.count - at) * sizeof(size_t));
    begun->end_s = outage.start_s;
    return check_order(begun, error);
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    size_t *columns = reader->columns;
    for (Role role = 0; role < ROLES && (reader->log->is_json || !reader->log->outages.count); role++)
        columns[role] = find_column(sheet, role);
    const bool by_events = columns[ROLE_START] == SIZE_MAX;
    if (columns[ROLE_HOST] == SIZE_MAX ||
        (by_events && (columns[ROLE_TIME] == SIZE_MAX || columns[ROLE_EVENT] == SIZE_MAX)))
        return error_set(error, "the log does not say which host was down when\ngive the columns host, start and end; "
                                "or host, time and event");
    if (!*sheet_cell(sheet, columns[ROLE_HOST]))
        return error_set(error, "this row has no host\nname one, or remove the row");
    if (reader->log->outages.count == MOST_OUTAGES)
        return error_set(error, "the log has more than %s outages\nsplit it", label_count(MOST_OUTAGES).text);
    Known *host = host_named(reader, sheet_cell(sheet, columns[ROLE_HOST]));
    Outage outage = {host->index, .end_s = NAN, sheet_cell(sheet, columns[ROLE_LABEL])};
    if (by_events)
        return take_event(reader, sheet, host, outage, error);
    if (!read_time(reader, sheet, ROLE_START, &outage.start_s, error) ||
        (*sheet_cell(sheet, columns[ROLE_END]) && !read_time(reader, sheet, ROLE_END, &outage.end_s, error)))
        return false;
    LIST_PUSH(reader->log->outages, outage);
    return check_order(&outage, error);
}

/* The members of nested objects count as the record's own. */
static void flatten(Sheet *sheet, const cJSON *object) {
    for (const cJSON *member = object->child; member; member = member->next) {
        if (cJSON_IsObject(member)) {
            flatten(sheet, member);
            continue;
        }
        LIST_PUSH(sheet->header, member->string);
        LIST_PUSH(sheet->cells,
                  arena_format(sheet->arena, "%s", cJSON_IsNull(member) ? "" : json_display(member).text));
    }
}

static const cJSON *list_in(const cJSON *value) {
    const cJSON *list = cJSON_IsObject(value) ? value->child : value;
    while (list && !(cJSON_IsArray(list) && (list == value || cJSON_IsObject(list->child))))
        list = list->next;
    return list;
}

/* A list of records, an object that holds one, or a record to a line. */
static bool read_json(Reader *reader, const char *text, size_t *record, Error *error) {
    Sheet sheet = {reader->log->arena, .separator = ','};
    bool good = true;
    while (good && *(text += strspn(text, " \t\n"))) {
        cJSON *value = cJSON_ParseWithOpts(text, &text, false);
        const cJSON *list = list_in(value);
        good = value || error_set(error, "this is not valid JSON, near \"%.*s\"\ncorrect it",
                                  (int)smaller(40, (uint32_t)strcspn(text, "\n")), text);
        for (const cJSON *item = list ? list->child : value; good && item; item = item->next, *record += good) {
            sheet.header.count = sheet.cells.count = 0;
            if (cJSON_IsObject(item))
                flatten(&sheet, item);
            good = take_row(reader, &sheet, error);
        }
        cJSON_Delete(value);
    }
    free(sheet.header.items);
    free(sheet.cells.items);
    return good;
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
    const char *text = sheet_join(log->arena, &lines), *first = text + strspn(text, " \t\n");
    Reader reader = {log, &line, dates_guess_order(&lines)};
    log->is_json = *first == '[' || *first == '{';
    line = log->is_json ? 0 : sheet_find_header(&lines, is_header);
    good = good &&
           (log->is_json || line < lines.count ||
            error_set(error, "%s has no header that names a host and a time\nstart it with the line \"host,start,end\"",
                      path));
    if (good && !(log->is_json ? read_json(&reader, text, &line, &cause)
                               : sheet_read_rows((Sheet){log->arena}, &lines, &line, take_row, &reader, &cause)))
        good = error_set(error, "%s: %s", fault_log_place(log, path, line + 1).text, cause.text);
    good = good && (log->outages.count || error_set(error, "%s has no outages\nadd a row for each", path));
    if (good && reader.has_dates)
        count_from_zero(log);
    tdestroy(reader.hosts, forget_host);
    free(lines.items);
    return good;
}

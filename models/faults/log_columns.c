#include "models/faults/log_columns.h"

#include <string.h>

typedef enum { MATCH_NONE, MATCH_START, MATCH_NUMBER /* as in "nodenum" */, MATCH_WHOLE } Match;

/* Headings are compared as lower-case letters only. Earlier words win. */
static const char *const role_words[ROLES][20] = {
    [ROLE_HOST] = {"host", "node", "server", "machine", "tray"},
    [ROLE_START] = {"start", "faultstart", "timestart", "begin", "failed", "downtimestart", "from", "opened", "downat"},
    [ROLE_END] = {"end", "faultend", "timeend", "downtimeend", "stop", "finish", "repaired", "resolved", "recovered",
                  "restored", "returned", "closed", "fixed", "upat", "until", "to"},
    [ROLE_TIME] = {"eventtime", "eventdate", "date", "time"},
    [ROLE_LENGTH] = {"duration", "downtime", "length", "ttr"},
    [ROLE_EVENT] = {"eventtype", "event", "state", "status", "action"},
    [ROLE_LABEL] = {"class", "cause", "category", "component", "faulttype", "reason"},
    [ROLE_CLUSTER] = {"cluster", "system"},
    [ROLE_JOB] = {"job", "jobidraw"},
    [ROLE_SUBMIT] = {"submit", "submitted", "submission"},
};

/* Passes over what a start or an end is of, as in "Prob Started" or "Outage end". */
static const char *without_subject(const char *letters) {
    static const char *const subjects[] = {"problem", "prob",     "outage", "failure",
                                           "fault",   "incident", "issue",  "ticket"};
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (text_starts_with(letters, subjects[i]))
            return letters + strlen(subjects[i]);
    return letters;
}

static Match match(const char *heading, Role role, const char *word) {
    static const char endings[] = "  name id ed at on date time datetime stamp timestamp utc ";
    const Label whole = text_letters(heading);
    const bool has_subject = (role == ROLE_START || role == ROLE_END) && !text_starts_with(whole.text, word);
    const char *letters = has_subject ? without_subject(whole.text) : whole.text;
    if (!text_starts_with(letters, word) ||
        (role == ROLE_EVENT && (strstr(letters, "time") || strstr(letters, "date"))))
        return MATCH_NONE;
    const char *ending = letters + strlen(word);
    if (strstr(endings, label_format(" %s ", ending).text))
        return MATCH_WHOLE;
    if (role == ROLE_HOST && text_has_word("num number no", ending))
        return MATCH_NUMBER;
    const bool only_whole = role == ROLE_CLUSTER || role == ROLE_JOB || strlen(word) <= 2;
    return only_whole || text_equal(ending, "count") ? MATCH_NONE : MATCH_START;
}

static size_t best_column(const Sheet *sheet, Role role) {
    for (Match wanted = MATCH_WHOLE; wanted > MATCH_NONE; wanted--)
        for (const char *const *word = role_words[role]; *word; word++)
            for (size_t column = 0; column < sheet->header.count; column++)
                if (match(sheet->header.items[column], role, *word) == wanted)
                    return column;
    return SIZE_MAX;
}

/* The column that has the heading of `column`, with its ending replaced. */
static size_t sibling(const Sheet *sheet, size_t column, const char *ending, const char *other_ending) {
    const Label own = text_letters(column == SIZE_MAX ? "" : sheet->header.items[column]);
    for (size_t other = 0; text_ends_with(own.text, ending) && other < sheet->header.count; other++)
        if (text_equal(text_letters(sheet->header.items[other]).text,
                       label_format("%.*s%s", (int)(strlen(own.text) - strlen(ending)), own.text, other_ending).text))
            return other;
    return SIZE_MAX;
}

LogColumn log_columns_find(const Sheet *sheet, Role role) {
    const size_t best = best_column(sheet, role), date = sibling(sheet, best, "time", "date");
    return date != SIZE_MAX ? (LogColumn){.main = date, .clock = best}
                            : (LogColumn){.main = best, .clock = sibling(sheet, best, "date", "time")};
}

static bool has_role(const char *line, Role role, Match least) {
    for (const char *cell = line; *cell; cell += *cell != '\0') {
        const Label heading = label_format("%.*s", (int)strcspn(cell, ",;\t|"), cell);
        for (const char *const *word = role_words[role]; *word; word++)
            if (match(heading.text, role, *word) >= least)
                return true;
        cell += strcspn(cell, ",;\t|");
    }
    return false;
}

static bool names_columns(const char *line, Match host) {
    return has_role(line, ROLE_HOST, host) &&
           (has_role(line, ROLE_START, MATCH_START) || has_role(line, ROLE_TIME, MATCH_START));
}

static bool is_sure_header(const char *line) {
    return names_columns(line, MATCH_WHOLE);
}

static bool is_likely_header(const char *line) {
    return names_columns(line, MATCH_START);
}

size_t log_columns_find_header(const Lines *lines) {
    const size_t sure = sheet_find_header(lines, is_sure_header);
    return sure < lines->count ? sure : sheet_find_header(lines, is_likely_header);
}

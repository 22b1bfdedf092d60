#include "analysis/report/span_data.h"

#include "analysis/results/event_file.h"
#include "analysis/results/table_file.h"
#include "sim/base/word_index.h"

#include <math.h>
#include <string.h>

enum { MOST_SPANS = 30000 };

#define LASTING_EVENTS "fault drained evicted retesting"
#define SINGLE_EVENTS \
    "failed escaped retest isolated tolerated retired throttled overheated cooled capped uncapped unpowered shed"

/* The event that ends a span. */
typedef enum { ENDS_CLEARED, ENDS_UNDRAINED, ENDS_RETESTED } Ending;

typedef struct {
    size_t subject, event, detail; /* in the reader's words */
    double from_s, to_s;           /* `to_s` is NaN until it ends */
    bool is_single;
    Ending ending;
    size_t order, earlier; /* its place in the file; and that of the subject's span before it, or NO_INDEX */
} Span;

typedef struct {
    WordIndex words;
    LIST(size_t) latest; /* for each word: the latest span with that subject, or NO_INDEX */
    LIST(Span) spans;
} Reader;

static size_t add_word(Reader *reader, const char *text) {
    const size_t word = word_index_add(&reader->words, text);
    if (word == reader->latest.count)
        LIST_PUSH(reader->latest, NO_INDEX);
    return word;
}

/* Of a part's like faults, the one that began first is taken to end first. */
static void end_span(Reader *reader, const char *const *cells, Ending ending) {
    const size_t subject = word_index_find(&reader->words, cells[EVENT_SUBJECT]);
    const size_t detail = word_index_find(&reader->words, cells[EVENT_DETAIL]);
    Span *first = NULL;
    for (size_t index = subject < reader->latest.count ? reader->latest.items[subject] : NO_INDEX;
         index < reader->spans.count; index = reader->spans.items[index].earlier) {
        Span *span = &reader->spans.items[index];
        if (isnan(span->to_s) && span->ending == ending && (ending != ENDS_CLEARED || span->detail == detail))
            first = span;
    }
    if (first)
        first->to_s = strtod(cells[EVENT_TIME], NULL);
}

static Ending ending_of(const char *event) {
    if (text_equal(event, "retesting"))
        return ENDS_RETESTED;
    return text_equal(event, "drained") ? ENDS_UNDRAINED : ENDS_CLEARED;
}

static void on_event(void *context, const char *const *cells, size_t count) {
    Reader *reader = context;
    if (count < EVENT_COLUMNS)
        return;
    if (text_equal(cells[EVENT_WORD], "cleared"))
        end_span(reader, cells, text_equal(cells[EVENT_DETAIL], "drain") ? ENDS_UNDRAINED : ENDS_CLEARED);
    else if (text_equal(cells[EVENT_WORD], "retested"))
        end_span(reader, cells, ENDS_RETESTED);
    const bool is_single = text_has_word(SINGLE_EVENTS, cells[EVENT_WORD]);
    if (!is_single && !text_has_word(LASTING_EVENTS, cells[EVENT_WORD]))
        return;
    const double time_s = strtod(cells[EVENT_TIME], NULL);
    Span span = {.from_s = time_s,
                 .to_s = is_single ? time_s : NAN,
                 .is_single = is_single,
                 .ending = ending_of(cells[EVENT_WORD]),
                 .order = reader->spans.count};
    span.subject = add_word(reader, cells[EVENT_SUBJECT]);
    span.event = add_word(reader, cells[EVENT_WORD]);
    span.detail = add_word(reader, cells[EVENT_DETAIL]);
    span.earlier = reader->latest.items[span.subject];
    /* The steps of one throttling are told once, at their deepest. */
    if (span.order && span.earlier == span.order - 1 && text_equal(cells[EVENT_WORD], "throttled") &&
        reader->spans.items[span.earlier].event == span.event) {
        reader->spans.items[span.earlier].detail = span.detail;
        return;
    }
    reader->latest.items[span.subject] = span.order;
    LIST_PUSH(reader->spans, span);
}

static double weight_s(const Span *span) {
    return span->is_single || isnan(span->to_s) ? INFINITY : span->to_s - span->from_s;
}

static int in_order(const void *first, const void *second) {
    const Span *a = first, *b = second;
    return (a->order > b->order) - (a->order < b->order);
}

static int longest_first(const void *first, const void *second) {
    const double a_s = weight_s(first), b_s = weight_s(second);
    return a_s != b_s ? (a_s < b_s) - (a_s > b_s) : in_order(first, second);
}

static void drop_briefest(Reader *reader) {
    if (reader->spans.count <= MOST_SPANS)
        return;
    qsort(reader->spans.items, reader->spans.count, sizeof(Span), longest_first);
    reader->spans.count = MOST_SPANS;
    qsort(reader->spans.items, reader->spans.count, sizeof(Span), in_order);
}

/* Only the site's names that begin some subject are of use to the page. */
static void add_own_names(const Reader *reader, const cJSON *site_names, cJSON *pairs) {
    WordIndex leads = {.minds_case = true, .copies = reader->words.copies};
    for (size_t index = 0; site_names && site_names->child && index < reader->spans.count; index++) {
        const char *subject = reader->words.words.items[reader->spans.items[index].subject];
        word_index_add(&leads, label_format("%.*s", (int)strcspn(subject, "/"), subject).text);
    }
    const cJSON *name;
    cJSON_ArrayForEach (name, site_names)
        if (name->string && cJSON_IsString(name) && word_index_find(&leads, name->string) != NO_INDEX)
            cJSON_AddItemToArray(pairs,
                                 cJSON_CreateStringArray((const char *const[]){name->string, name->valuestring}, 2));
    word_index_destroy(&leads);
}

static void add_rows(const Reader *reader, cJSON *spans) {
    WordIndex kept = {.minds_case = true};
    cJSON *words = cJSON_AddArrayToObject(spans, "words"), *rows = cJSON_AddArrayToObject(spans, "rows");
    const char *const *texts = reader->words.words.items;
    LIST_EACH (span, reader->spans) {
        double row[] = {floor(1e3 * span->from_s) / 1e3, floor(1e3 * span->to_s) / 1e3, 0, 0, 0};
        row[2] = (double)word_index_add(&kept, texts[span->subject]);
        row[3] = (double)word_index_add(&kept, texts[span->event]);
        row[4] = (double)word_index_add(&kept, texts[span->detail]);
        cJSON_AddItemToArray(rows, memory_checked(cJSON_CreateDoubleArray(row, COUNT_OF(row))));
    }
    LIST_EACH (word, kept.words)
        cJSON_AddItemToArray(words, memory_checked(cJSON_CreateString(*word)));
    word_index_destroy(&kept);
}

bool span_data_read(const char *events_path, const cJSON *site_names, cJSON *data, Error *error) {
    Arena arena = {0};
    Reader reader = {.words = {.minds_case = true, .copies = &arena}};
    const bool good = table_file_read(events_path, on_event, &reader, error);
    cJSON *spans = json_section(data, "spans");
    cJSON_AddNumberToObject(spans, "count", (double)reader.spans.count);
    drop_briefest(&reader);
    add_rows(&reader, spans);
    add_own_names(&reader, site_names, cJSON_AddArrayToObject(spans, "own_names"));
    word_index_destroy(&reader.words);
    free(reader.latest.items);
    free(reader.spans.items);
    arena_clear(&arena);
    return good;
}

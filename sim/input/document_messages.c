/* Errors and warnings that point into a document. */
#include "sim/input/document_places.h"

#include <string.h>

enum { MOST_WARNINGS = 50, EXCERPT_REACH = 70 };

static const char *key_of(Document *document, int index) {
    const Place place = document->places.items[index];
    if (!place.parent)
        return "";
    const char *above = key_of(document, place.parent);
    if (!place.key)
        return arena_format(&document->arena, "%s[%zu]", above, place.position);
    return arena_format(&document->arena, "%s%s%s", above, *above ? "." : "", place.key);
}

const char *document_key(Document *document, const cJSON *node) {
    return key_of(document, node ? node->valueint : 0);
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0U) == 0x80U;
}

/* A long line is cut to the part around `offset`, and the column counts within that part. */
static void locate(Document *document, const Source *source, size_t offset, Diagnostic *diagnostic) {
    const char *text = source->text;
    const char *at = text + offset;
    const char *start = text;
    diagnostic->file = source->name;
    diagnostic->line = !source->command_line;
    for (const char *byte = text; byte < at; byte++)
        if (*byte == '\n' || (*byte == '\r' && byte[1] != '\n')) {
            diagnostic->line++;
            start = byte + 1;
        }
    if (at - start > EXCERPT_REACH + 30)
        start = at - EXCERPT_REACH;
    while (start < at && continues_character(*start))
        start++;
    diagnostic->column = 1;
    for (const char *byte = start; byte < at; byte++)
        diagnostic->column += !continues_character(*byte);
    size_t length = strcspn(start, "\r\n");
    if (length > (size_t)(at - start) + EXCERPT_REACH && length > 120)
        length = (size_t)(at - start) + EXCERPT_REACH;
    diagnostic->excerpt = arena_format(&document->arena, "%.*s", (int)text_valid_length(start, length), start);
}

static Diagnostic describe(Document *document, int index, char *text) {
    char *newline = strrchr(text, '\n');
    if (newline)
        *newline = '\0';
    Diagnostic diagnostic = {
        .excerpt = "", .key = key_of(document, index), .message = text, .remedy = newline ? newline + 1 : ""};
    while (index && !document->places.items[index].source)
        index = document->places.items[index].parent;
    if (index)
        locate(document, document->places.items[index].source, document->places.items[index].key_offset, &diagnostic);
    return diagnostic;
}

bool document_reject_at(Document *document, const Source *source, size_t offset, const char *text) {
    if (!document->error.message) {
        document->error = describe(document, 0, arena_format(&document->arena, "%s", text));
        locate(document, source, offset, &document->error);
    }
    return false;
}

static void record_rejection(Document *document, RejectionKind kind, const cJSON *node, const char *format,
                             va_list arguments) {
    if (document->error.message)
        return;
    document->error_place = node ? node->valueint : 0;
    document->error = describe(document, document->error_place, arena_vformat(&document->arena, format, arguments));
    document->error.kind = kind;
}

bool document_reject(Document *document, const cJSON *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_rejection(document, REJECTION_INVALID, node, format, arguments);
    va_end(arguments);
    return false;
}

bool document_reject_as(Document *document, RejectionKind kind, const cJSON *node, const char *format, ...) {
    if (document_waives(document, kind))
        return true;
    va_list arguments;
    va_start(arguments, format);
    record_rejection(document, kind, node, format, arguments);
    va_end(arguments);
    return false;
}

RejectionSet document_waive(Document *document, RejectionSet kinds) {
    REQUIRE((kinds & ~REJECTION_BIT(REJECTION_NO_ROOM)) == 0);
    const RejectionSet before = document->waived;
    document->waived = kinds;
    return before;
}

bool document_waives(const Document *document, RejectionKind kind) {
    return (document->waived & REJECTION_BIT(kind)) != 0;
}

void document_warn(Document *document, const cJSON *node, const char *format, ...) {
    Arena *arena = &document->arena;
    va_list arguments;
    va_start(arguments, format);
    if (document->warnings.count < MOST_WARNINGS)
        LIST_PUSH(document->warnings,
                  describe(document, node ? node->valueint : 0, arena_vformat(arena, format, arguments)));
    else if (document->warnings.count == MOST_WARNINGS)
        LIST_PUSH(document->warnings, describe(document, 0, arena_format(arena, "further warnings are not shown")));
    va_end(arguments);
}

const Diagnostic *document_error(const Document *document) {
    return document->error.message ? &document->error : NULL;
}

/* A section that several files add to has a place in each of them, so places are compared by the keys that lead there.
 */
static bool have_same_keys(const Place *places, int first, int second) {
    const Place *one = &places[first], *other = &places[second];
    if (!one->parent || !other->parent)
        return !one->parent && !other->parent;
    const bool in_lists = !one->key && !other->key;
    const bool same_step =
        in_lists ? one->position == other->position : one->key && other->key && text_equal(one->key, other->key);
    return same_step && have_same_keys(places, one->parent, other->parent);
}

bool document_error_is_within(const Document *document, const cJSON *node) {
    const Place *places = document->places.items;
    for (int place = document->error_place; place; place = places[place].parent)
        if (have_same_keys(places, place, node->valueint))
            return true;
    return false;
}

const Diagnostic *document_warnings(const Document *document, size_t *count) {
    *count = document->warnings.count;
    return document->warnings.items;
}

DocumentMark document_mark(const Document *document) {
    return (DocumentMark){.warnings = document->warnings.count};
}

void document_rewind(Document *document, DocumentMark mark) {
    document->warnings.count = mark.warnings;
    document->error = (Diagnostic){0};
    document->error_place = 0;
}

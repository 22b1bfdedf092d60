#include "models/cluster/name_list.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_DIGITS = 9, LONGEST_NAME = 255, MATCHED_BYTES = 63 };

typedef struct {
    uint32_t first, last;
    int width;
} Range;

size_t name_list_item_length(const char *text) {
    size_t length = 0;
    for (bool inside = false; text[length] && text[length] != '/' && (inside || text[length] != ','); length++)
        inside = text[length] == '[' || (inside && text[length] != ']');
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return length;
}

/* The number of digits read; 0 if there is no number, or one that is too long. */
static int take_number(const char **at, uint32_t *number) {
    *at += strspn(*at, " ");
    const size_t digits = strspn(*at, DIGITS);
    *number = (uint32_t)strtoul(*at, NULL, 10);
    *at += digits + strspn(*at + digits, " ");
    return digits <= MOST_DIGITS ? (int)digits : 0;
}

/* Reads the range after the bracket or comma at `*at`, and stops at the comma or bracket after it. */
static bool take_range(const char **at, Range *range) {
    ++*at;
    range->width = take_number(at, &range->first);
    range->last = range->first;
    if (**at == '-') {
        ++*at;
        if (!take_number(at, &range->last))
            return false;
    }
    return range->width && range->first <= range->last && (**at == ',' || **at == ']');
}

bool name_list_check(const char *item, Error *error) {
    bool good = true;
    for (const char *at = strpbrk(item, "[]"); good && at; at = good ? strpbrk(at + 1, "[]") : NULL) {
        good = *at == '[';
        while (good && *at != ']')
            good = take_range(&at, &(Range){0});
    }
    return good || error_set(error,
                             "the brackets of \"%s\" cannot be read\nwrite numbers and rising ranges in them, as in "
                             "node[01-18,20]",
                             text_tidy(item).text);
}

typedef struct {
    const char *item;
    char name[LONGEST_NAME + MOST_DIGITS + 1];
    size_t most;
    Arena *arena;
    NameList *names;
    Error *error;
} Expansion;

/* Completes a name, whose first `length` bytes are written, in every way that the rest of the item allows. */
static bool expand_rest(Expansion *expansion, size_t length, const char *rest) {
    const size_t plain = strcspn(rest, "[");
    if (length + plain > LONGEST_NAME)
        return error_set(expansion->error, "\"%s\" is too long for a name\nshorten it",
                         text_tidy(expansion->item).text);
    memcpy(expansion->name + length, rest, plain);
    length += plain;
    if (!rest[plain]) {
        if (expansion->names->count >= expansion->most)
            return error_set(expansion->error, "\"%s\" makes more than %s names\nnarrow its ranges",
                             text_tidy(expansion->item).text, label_count((double)expansion->most).text);
        LIST_PUSH(*expansion->names, arena_format(expansion->arena, "%.*s", (int)length, expansion->name));
        return true;
    }
    const char *after = strchr(rest, ']') + 1;
    Range range;
    for (const char *at = rest + plain; *at != ']' && take_range(&at, &range);)
        for (uint32_t number = range.first; number <= range.last; number++) {
            const int digits = snprintf(expansion->name + length, MOST_DIGITS + 1, "%0*u", range.width, number);
            if (!expand_rest(expansion, length + (size_t)digits, after))
                return false;
        }
    return true;
}

bool name_list_expand(const char *list, size_t most, Arena *arena, NameList *names, Error *error) {
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        const size_t length = name_list_item_length(at);
        const char *item = arena_format(arena, "%.*s", (int)length, at);
        at += length + strspn(at + length, " ");
        if (!length || (*at && *at != ','))
            return error_set(error, "\"%s\" is not a list of names\nwrite one such as \"b[01-08]-c[01-18],spare1\"",
                             text_tidy(list).text);
        Expansion expansion = {.item = item, .most = most, .arena = arena, .names = names, .error = error};
        if (!name_list_check(item, error) || !expand_rest(&expansion, 0, item))
            return false;
        if (!*at)
            return true;
    }
}

/* Bit n is set if the item, as far as it has been read, can take in the first n bytes of the name. */
typedef uint64_t Reach;

static Reach reach_over_number(Reach before, const char *name, Range range) {
    Reach after = 0;
    for (; before; before &= before - 1) {
        const int start = __builtin_ctzll(before);
        uint32_t number = 0;
        for (int digits = 1; digits <= MOST_DIGITS && isdigit((unsigned char)name[start + digits - 1]); digits++) {
            number = 10 * number + (uint32_t)(name[start + digits - 1] - '0');
            const bool is_padded_alike = digits == range.width || (digits > range.width && name[start] != '0');
            if (is_padded_alike && number >= range.first && number <= range.last)
                after |= (Reach)1 << (start + digits);
        }
    }
    return after;
}

static Reach reach_over_letter(Reach before, const char *name, char letter) {
    Reach after = 0;
    for (; before; before &= before - 1) {
        const int start = __builtin_ctzll(before);
        if (tolower((unsigned char)name[start]) == tolower((unsigned char)letter))
            after |= (Reach)2 << start;
    }
    return after;
}

bool name_list_matches(const char *item, const char *name) {
    const size_t length = strlen(name);
    if (length > MATCHED_BYTES)
        return false;
    Reach reach = 1;
    for (const char *at = item; *at && reach; at++) {
        const Reach before = reach;
        Range range;
        if (*at == '*')
            reach = (before | -before) & (UINT64_MAX >> (MATCHED_BYTES - length));
        else if (*at != '[')
            reach = reach_over_letter(before, name, *at);
        else
            for (reach = 0; *at != ']' && take_range(&at, &range);)
                reach |= reach_over_number(before, name, range);
    }
    return reach >> length & 1;
}

/* Where the number starts that ends at or before `*end`, which is moved to its end. They are equal if there is none. */
static size_t find_number(const char *item, size_t *end) {
    while (*end && !isdigit((unsigned char)item[*end - 1]))
        --*end;
    size_t start = *end;
    while (start && isdigit((unsigned char)item[start - 1]))
        start--;
    return start;
}

/* A name on its way to the short form. Only numbers in its first `open` bytes may still be merged with others. */
typedef struct {
    const char *text;
    size_t open;
} Item;

/* Whether two items differ only in the last of their open numbers. */
static bool are_alike(Item a, Item b) {
    const size_t start = find_number(a.text, &a.open);
    return start == find_number(b.text, &b.open) && start < a.open && start < b.open && a.open - start <= MOST_DIGITS &&
           b.open - start <= MOST_DIGITS && strncmp(a.text, b.text, start) == 0 &&
           text_equal(a.text + a.open, b.text + b.open);
}

static Range number_of(Item item) {
    const size_t start = find_number(item.text, &item.open);
    const uint32_t number = (uint32_t)strtoul(item.text + start, NULL, 10);
    return (Range){.first = number, .last = number, .width = (int)(item.open - start)};
}

static bool continues(Range range, Range next) {
    return next.first == range.last + 1 && next.width == snprintf(NULL, 0, "%0*u", range.width, next.first);
}

/* One item for a run of items that are alike. */
static Item merge(const Item *items, size_t count, Arena *arena) {
    size_t end = items->open, length;
    const size_t start = find_number(items->text, &end);
    if (count == 1)
        return (Item){.text = items->text, .open = start};
    char *text;
    FILE *out = memory_stream(&text, &length);
    fprintf(out, "%.*s", (int)start, items->text);
    for (size_t at = 0; at < count;) {
        fputc(at ? ',' : '[', out);
        Range range = number_of(items[at++]);
        for (; at < count && continues(range, number_of(items[at])); at++)
            range.last++;
        fprintf(out, "%0*u", range.width, range.first);
        if (range.last > range.first)
            fprintf(out, "-%0*u", range.width, range.last);
    }
    fprintf(out, "]%s", items->text + end);
    fclose(out);
    return (Item){.text = arena_adopt(arena, text), .open = start};
}

/* Each pass merges neighbours by one number, from the last number of a name to its first. */
const char *name_list_shorten(const NameList *names, Arena *arena) {
    size_t count = names->count;
    Item *items = NEW(Item, count);
    for (size_t at = 0; at < count; at++)
        items[at] = (Item){.text = names->items[at], .open = strlen(names->items[at])};
    for (bool is_open = true; is_open;) {
        size_t kept = 0;
        is_open = false;
        for (size_t first = 0, end; first < count; first = end) {
            for (end = first + 1; end < count && are_alike(items[first], items[end]);)
                end++;
            items[kept] = merge(items + first, end - first, arena);
            is_open |= items[kept++].open > 0;
        }
        count = kept;
    }
    char *text;
    size_t length;
    FILE *out = memory_stream(&text, &length);
    for (size_t at = 0; at < count; at++)
        fprintf(out, "%s%s", at ? "," : "", items[at].text);
    fclose(out);
    free(items);
    return arena_adopt(arena, text);
}

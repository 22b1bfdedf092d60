#include "sim/input/json_scan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    char *text, *at;
    JsonScan *scan;
} Scanner;

static bool fail(Scanner *scanner, const char *where, const char *message) {
    scanner->scan->error_offset = (size_t)(where - scanner->text);
    return error_set(&scanner->scan->error, "%s", message);
}

static bool skip_blanks(Scanner *scanner) {
    for (;;) {
        char *at = scanner->at;
        size_t length = text_space_length(at);
        if (text_starts_with(at, "//")) {
            length = strcspn(at, "\r\n");
        } else if (text_starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                return fail(scanner, at, "this comment never ends\nclose it with */");
            length = (size_t)(end + 2 - at);
        }
        if (!length)
            return true;
        memset(at, ' ', length);
        scanner->at += length;
    }
}

/* Names the usual slips; `otherwise` says what was expected. */
static bool fail_unexpected(Scanner *scanner, const char *otherwise) {
    const char *at = scanner->at;
    if (!*at) {
        while (at > scanner->text && at[-1] == ' ')
            at--;
        return fail(scanner, at, "the file ends too early\nclose every { with } and every [ with ]");
    }
    if (text_starts_with(at, "\u201c") || text_starts_with(at, "\u201d") || text_starts_with(at, "\u201e") ||
        text_starts_with(at, "\u2018"))
        return fail(scanner, at, "a curly quote, as word processors type them\nuse straight double quotes: \"");
    if (*at == '\'')
        return fail(scanner, at, "single quotes are not JSON\nuse double quotes: \"");
    if (*at == '`')
        return fail(scanner, at, "a Markdown fence is not JSON\nremove the lines of backticks");
    if (*at == '#')
        return fail(scanner, at, "# does not start a comment\nuse // or /* */");
    return fail(scanner, at, otherwise);
}

static bool scan_escape(Scanner *scanner, const char *slash) {
    if (slash[1] && strchr(scanner->scan->foreign ? "\"\\/bfnrtu" : "\"\\/", slash[1]))
        return true;
    if (slash[1] && strchr("bfnrt", slash[1]))
        return fail(scanner, slash,
                    "text cannot hold a line break, a tab or another control character\nuse a space; in a path, use /");
    if (slash[1] != 'u' || strspn(slash + 2, DIGITS "abcdefABCDEF") < 4)
        return fail(scanner, slash,
                    "this is not a JSON escape\n"
                    "write a backslash as \\\\, and use / in paths");
    if (text_starts_with(slash, "\\u000") || text_starts_with(slash, "\\u001"))
        return fail(scanner, slash, "text cannot hold a control character\nremove it");
    return true;
}

static bool scan_string(Scanner *scanner) {
    char *at = scanner->at + 1;
    for (; *at != '"'; at++) {
        if (!*at || *at == '\n' || *at == '\r')
            return fail(scanner, scanner->at, "this text has no closing quote on its line\nend it with a straight \"");
        if (*at == '\t')
            *at = ' ';
        if (iscntrl((unsigned char)*at))
            return fail(scanner, at, "text cannot hold a control character\nremove it");
        if (*at != '\\')
            continue;
        if (!scan_escape(scanner, at))
            return false;
        at++;
    }
    scanner->at = at + 1;
    return true;
}

static bool scan_number(Scanner *scanner) {
    const char *start = scanner->at;
    const char *digits = start + (*start == '-');
    char *end;
    const double value = strtod(start, &end);
    const size_t whole = strspn(digits, DIGITS);
    if (!whole || (whole > 1 && *digits == '0') ||
        (digits[whole] == '.' && !isdigit((unsigned char)digits[whole + 1])) ||
        start + strspn(start, DIGITS "+-.eE") < end)
        return fail(scanner, start, "this is not a JSON number\nwrite it like 8, 0.5 or 1e6, and put dates in quotes");
    if (!isfinite(value) || end - start > 60)
        return fail(scanner, start, "this number is too large or too long\nwrite a smaller one");
    const char *next = end + strspn(end, " ");
    if (isalpha((unsigned char)*next) || *next == '%' || *end == '-')
        return fail(scanner, start, "a number with a unit, or a date, is text\nput it in quotes, as in \"10 min\"");
    scanner->at = end;
    return true;
}

/* Python writes these, though JSON has no such numbers. */
static bool skip_unbounded_number(Scanner *scanner) {
    static const char *const words[] = {"Infinity", "-Infinity", "NaN"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(scanner->at, words[i])) {
            memset(scanner->at, ' ', strlen(words[i]));
            *scanner->at = '0';
            scanner->at += strlen(words[i]);
            return true;
        }
    return false;
}

static bool scan_value(Scanner *scanner, const char *key, int depth);

static bool scan_member(Scanner *scanner, int depth) {
    const char *key = scanner->at;
    if (isdigit((unsigned char)*key) && key[-1] == ',' && isdigit((unsigned char)key[-2]))
        return fail(scanner, key - 1,
                    "a comma inside a number\nuse a point for decimals, and nothing between thousands");
    if (*key != '"')
        return fail_unexpected(scanner,
                               "expected a key\nput each key in double quotes, with one comma between members");
    if (!scan_string(scanner) || !skip_blanks(scanner))
        return false;
    if (*scanner->at != ':')
        return fail_unexpected(scanner, "expected a colon after the key\nwrite \"key\": value");
    scanner->at++;
    return skip_blanks(scanner) && scan_value(scanner, key, depth);
}

static bool scan_container(Scanner *scanner, int depth) {
    const char closer = *scanner->at == '{' ? '}' : ']';
    if (depth > JSON_DEEPEST_NESTING)
        return fail(scanner, scanner->at, "nested more than 64 levels deep\ncheck that this is the right file");
    scanner->at++;
    if (!skip_blanks(scanner))
        return false;
    while (*scanner->at != closer) {
        if (!(closer == '}' ? scan_member(scanner, depth) : scan_value(scanner, scanner->at, depth)))
            return false;
        char *value_end = scanner->at;
        if (!skip_blanks(scanner))
            return false;
        if (*scanner->at == closer)
            break;
        if (*scanner->at == '"' || *scanner->at == '{')
            return fail(scanner, value_end, "a comma is missing\nput a comma after this value");
        if (*scanner->at != ',')
            return fail_unexpected(scanner, closer == '}'
                                                ? "expected a comma or }\ncheck the brackets before this point"
                                                : "expected a comma or ]\ncheck the brackets before this point");
        char *comma = scanner->at++;
        if (!skip_blanks(scanner))
            return false;
        if (*scanner->at == closer)
            *comma = ' ';
    }
    scanner->at++;
    return true;
}

static bool scan_value(Scanner *scanner, const char *key, int depth) {
    static const char *const words[] = {"true", "false", "null"};
    const char *at = scanner->at;
    if (scanner->scan->spots.count == JSON_MOST_VALUES)
        return fail(scanner, at, "the file has more than 8 million values\ncheck that this is the right file");
    LIST_PUSH(scanner->scan->spots,
              (JsonSpot){.key = (size_t)(key - scanner->text), .value = (size_t)(at - scanner->text)});
    if (*at == '{' || *at == '[')
        return scan_container(scanner, depth + 1);
    if (*at == '"')
        return scan_string(scanner);
    if (scanner->scan->foreign && skip_unbounded_number(scanner))
        return true;
    if (*at && strchr(DIGITS "+-.", *at))
        return scan_number(scanner);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(at, words[i]) && !isalnum((unsigned char)at[strlen(words[i])])) {
            scanner->at += strlen(words[i]);
            return true;
        }
    return fail_unexpected(scanner, "expected a value\nput text in double quotes; true, false and null are lower case");
}

bool json_scan(char *text, JsonScan *scan) {
    Scanner scanner = {.text = text, .at = text, .scan = scan};
    if (!skip_blanks(&scanner))
        return false;
    if (!*scanner.at)
        return fail(&scanner, text,
                    scan->foreign ? "the file is empty\nsave it again"
                                  : "the file is empty\n\"rackcast init\" prints a scenario to start from");
    if (!scan_value(&scanner, scanner.at, 0) || !skip_blanks(&scanner))
        return false;
    return !*scanner.at ||
           fail_unexpected(&scanner, "text after the end of the JSON\nremove it, or an extra } before it");
}

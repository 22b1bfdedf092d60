#include "sim/input/marks.h"

#include <string.h>

#define DIGITS "0123456789"

enum { GROUP_DIGITS = 3 };

Label marks_remove(const char *text) {
    const Label as_typed = label_format("%s", text);
    const char *digits = text + (*text == '-' || *text == '+'), *at = digits + strspn(digits, DIGITS);
    const char mark = *at, decimal_mark = mark == ',' ? '.' : ',';
    if (at == digits || at - digits > GROUP_DIGITS || *digits == '0' || (mark != ',' && mark != '.'))
        return as_typed;
    Label plain = label_format("%.*s", (int)(at - text), text);
    size_t marks = 0;
    for (; *at == mark && strspn(at + 1, DIGITS) == GROUP_DIGITS; at += 1 + GROUP_DIGITS, marks++)
        plain = label_format("%s%.*s", plain.text, GROUP_DIGITS, at + 1);
    const int decimals = *at == decimal_mark ? (int)strspn(at + 1, DIGITS) : 0;
    if (decimals) {
        plain = label_format("%s.%.*s", plain.text, decimals, at + 1);
        at += 1 + decimals;
    }
    const bool certain = marks > 1 || (marks == 1 && decimals);
    return certain && *at != ',' && *at != '.' ? label_format("%s%s", plain.text, at) : as_typed;
}

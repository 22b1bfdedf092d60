#include "sim/base/paragraph.h"

#include <stdbool.h>
#include <string.h>

void paragraph_write(FILE *out, const char *lead, int indent, const char *text) {
    int column = fprintf(out, "%-*s", indent, lead);
    if (column > indent && *text)
        column = fprintf(out, "\n%*s", indent, "") - 1;
    for (bool first = true; *text;) {
        const int length = (int)strcspn(text, " \n");
        if (!first && column + 1 + length > TERMINAL_COLUMNS)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (!first)
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, text);
        text += length + (int)strspn(text + length, " ");
        first = *text == '\n';
        if (first)
            text++;
        if (first && *text)
            column = fprintf(out, "\n%*s", *text == '\n' ? 0 : indent, "") - 1;
    }
    fputc('\n', out);
}

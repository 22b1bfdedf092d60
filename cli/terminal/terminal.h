/* Printing for people: errors in the manner of a compiler, wrapped text, and colour where a terminal wants it. */
#pragma once

#include "sim/base/paragraph.h"
#include "sim/input/document.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_RED, STYLE_YELLOW } Style;

/* The escape that starts a style; "" unless `stream` is a terminal and NO_COLOR is unset. */
const char *terminal_style(FILE *stream, Style style);

/* Prints an error on standard error. The text is a message, a newline and a remedy. Always false. */
bool terminal_error(const char *format, ...) PRINTF_LIKE(1);
/* Prints the document's error if it has one, and otherwise its warnings. */
void terminal_diagnostics(const Document *document);

/* `paragraph_write` on standard output. */
void terminal_paragraph(const char *lead, int indent, const char *text);
void terminal_json(const cJSON *root);

#include "cli/terminal/table.h"

#include "cli/terminal/terminal.h"

#include <ctype.h>
#include <string.h>

enum { GAP = 2, WIDEST_CELL = 44, WIDEST_NAME = 30, NOTE_INDENT = 4, MOST_HEADING_LINES = 4 };

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xc0U) != 0x80U;
}

static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static const char *skip_characters(const char *text, int count) {
    for (; *text && (count > 0 || !starts_character(*text)); text++)
        count -= starts_character(*text);
    return text;
}

static char *harmless(char *text) {
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return text;
}

static const char *shortened(Arena *arena, const char *text) {
    const int width = width_of(text);
    const int kept = (WIDEST_CELL - (int)strlen("...")) / 2;
    return harmless(width <= WIDEST_CELL ? arena_format(arena, "%s", text)
                                         : arena_format(arena, "%.*s...%s", (int)(skip_characters(text, kept) - text),
                                                        text, skip_characters(text, width - kept)));
}

void table_add_column(Table *table, const char *heading, bool left) {
    LIST_PUSH(table->columns,
              (TableColumn){.heading = harmless(arena_format(&table->arena, "%s", heading)), .left = left});
}

void table_add_pinned_column(Table *table, const char *heading) {
    table_add_column(table, heading, true);
    table->columns.items[table->columns.count - 1].is_pinned = true;
}

void table_add_row(Table *table) {
    LIST_PUSH(table->rows, (TableRow){0});
}

void table_add_cell(Table *table, const char *text) {
    TableRow *row = &table->rows.items[table->rows.count - 1];
    REQUIRE(row->cells.count < table->columns.count);
    TableColumn *column = &table->columns.items[row->cells.count];
    const char *cell = shortened(&table->arena, text);
    column->width = width_of(cell) > column->width ? width_of(cell) : column->width;
    LIST_PUSH(row->cells, cell);
}

void table_add_named_row(Table *table, const char *name) {
    for (const char *lead = "";; lead = "  ") {
        const char *end = skip_characters(name, WIDEST_NAME - width_of(lead));
        while (*end && *end != ' ' && end > name)
            end--;
        if (end == name)
            end += strcspn(name, " ");
        table_add_row(table);
        table_add_cell(table, arena_format(&table->arena, "%s%.*s", lead, (int)(end - name), name));
        name = end + strspn(end, " ");
        if (!*name)
            return;
    }
}

void table_add_note(Table *table, const char *text) {
    table->rows.items[table->rows.count - 1].note = harmless(arena_format(&table->arena, "%s", text));
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* Where the next line of a heading starts: after as many words, or parts of a key, as fit `width`, and at least one. */
static const char *next_line(const char *heading, int width) {
    const char *limit = skip_characters(heading, width), *next = NULL;
    for (const char *at = heading; *limit && (at = strpbrk(at, "._ ")); at++)
        if (!next || at + (*at != ' ') <= limit)
            next = at + 1;
    return next ? next : strchr(heading, '\0');
}

/* The lines of a heading, and the width of the widest. */
typedef struct {
    const char *lines[MOST_HEADING_LINES];
    int count, width;
} Folded;

/* As narrow as `most_lines` allow, but no narrower than the column's cells. */
static Folded fold(Arena *arena, const TableColumn *column, int most_lines) {
    for (int width = larger(column->width, 1);; width++) {
        Folded folded = {.width = column->width};
        const char *at = column->heading;
        while (*at && folded.count < most_lines) {
            const char *next = next_line(at, width);
            const char *line = arena_format(arena, "%.*s", (int)(next - at) - (next[-1] == ' '), at);
            folded.lines[folded.count++] = line;
            folded.width = larger(folded.width, width_of(line));
            at = next;
        }
        if (!*at && folded.width <= width)
            return folded;
    }
}

static int total_width(Table *table, int heading_lines) {
    int total = -GAP;
    LIST_EACH (column, table->columns)
        total += fold(&table->arena, column, heading_lines).width + GAP;
    return total;
}

static int least_room(Table *table, const TableColumn *column) {
    return fold(&table->arena, column, MOST_HEADING_LINES).width + GAP;
}

/* The first column for which there is no room beside the pinned ones. The count of columns if all have room, or none.
 */
static size_t first_without_room(Table *table) {
    int width = -GAP;
    LIST_EACH (column, table->columns)
        width += column->is_pinned ? least_room(table, column) : 0;
    size_t placed = 0;
    for (size_t at = 0; at < table->columns.count; at++) {
        if (table->columns.items[at].is_pinned)
            continue;
        width += least_room(table, &table->columns.items[at]);
        if (width > TERMINAL_COLUMNS)
            return placed ? at : table->columns.count;
        placed++;
    }
    return table->columns.count;
}

/* A copy with the pinned columns, and with those from `first` to before `end`. */
static Table copy_part(const Table *table, size_t first, size_t end, bool with_notes) {
    Table part = {0};
    LIST(size_t) taken = {0};
    for (size_t at = 0; at < table->columns.count; at++) {
        const TableColumn *column = &table->columns.items[at];
        if (column->is_pinned)
            table_add_pinned_column(&part, column->heading);
        else if (at >= first && at < end)
            table_add_column(&part, column->heading, column->left);
        else
            continue;
        LIST_PUSH(taken, at);
    }
    LIST_EACH (row, table->rows) {
        if (row->note && !with_notes)
            continue;
        table_add_row(&part);
        LIST_EACH (at, taken)
            if (*at < row->cells.count)
                table_add_cell(&part, row->cells.items[*at]);
        if (row->note)
            table_add_note(&part, row->note);
    }
    free(taken.items);
    return part;
}

static void empty(Table *table) {
    LIST_EACH (row, table->rows)
        free(row->cells.items);
    free(table->rows.items);
    free(table->columns.items);
    arena_clear(&table->arena);
    *table = (Table){0};
}

Table table_split(Table *table) {
    const size_t cut = first_without_room(table), count = table->columns.count;
    if (cut == count)
        return (Table){0};
    const Table kept = copy_part(table, 0, cut, true), rest = copy_part(table, cut, count, false);
    empty(table);
    *table = kept;
    return rest;
}

/* Spaces are owed until there is a text to put them before, so that no line ends in any. Returns the line's width. */
static int print_cells(const Table *table, const TableRow *row) {
    int printed = 0, start = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        const TableColumn *column = &table->columns.items[i];
        const char *cell = row->cells.items[i];
        const int from = start + (column->left ? 0 : column->width - width_of(cell));
        if (*cell) {
            printf("%*s%s", from - printed, "", cell);
            printed = from + width_of(cell);
        }
        start += column->width + GAP;
    }
    return printed;
}

/* On as few lines as let the table fit the terminal. */
static void print_headings(Table *table) {
    const int goal = larger(TERMINAL_COLUMNS, total_width(table, MOST_HEADING_LINES));
    int count = 1;
    while (total_width(table, count) > goal)
        count++;
    TableRow lines[MOST_HEADING_LINES] = {0};
    LIST_EACH (column, table->columns) {
        const Folded folded = fold(&table->arena, column, count);
        const int blank = count - folded.count;
        column->width = folded.width;
        for (int line = 0; line < count; line++)
            LIST_PUSH(lines[line].cells, line < blank ? "" : folded.lines[line - blank]);
    }
    for (int line = 0; line < count; line++) {
        fputs(terminal_style(stdout, STYLE_BOLD), stdout);
        print_cells(table, &lines[line]);
        puts(terminal_style(stdout, STYLE_PLAIN));
        free(lines[line].cells.items);
    }
}

void table_print(Table *table) {
    print_headings(table);
    LIST_EACH (row, table->rows) {
        const int printed = print_cells(table, row);
        const bool below = row->note && printed + GAP + width_of(row->note) > TERMINAL_COLUMNS;
        if (row->note && !below)
            printf("%*s%s", GAP, "", row->note);
        putchar('\n');
        if (below)
            terminal_paragraph("", NOTE_INDENT, row->note);
    }
    empty(table);
}

void table_say(const char *format, ...) {
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    terminal_paragraph("", 0, harmless(arena_vformat(&arena, format, arguments)));
    va_end(arguments);
    arena_clear(&arena);
}

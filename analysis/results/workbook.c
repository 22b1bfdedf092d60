#include "analysis/results/workbook.h"

#include "analysis/results/workbook_check.h"
#include "sim/base/files.h"
#include "sim/input/dates.h"
#include "sim/input/input_file.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum { LARGEST_BYTES = 1 << 30 };
enum { LONGEST_TEXT_BYTES = 32000 }; /* a cell holds 32,767 characters */

struct Workbook {
    Arena arena;
    const char *path, *draft; /* the library writes the draft, which is then saved like any other file */
    lxw_workbook *book;
    lxw_worksheet *sheet;
    lxw_format *formats[CELL_STYLES];
    lxw_format *literal; /* keeps a text such as "=1+1" from becoming a formula when somebody edits its cell */
    lxw_row_t row;
    lxw_col_t column;
    lxw_error first_error;
};

static lxw_format *add_format(const Workbook *workbook, const char *numbers) {
    lxw_format *format = memory_checked(workbook_add_format(workbook->book));
    format_set_align(format, LXW_ALIGN_VERTICAL_TOP);
    if (numbers)
        format_set_num_format(format, numbers);
    return format;
}

/* Negative amounts stand in brackets, as accountants write them. */
static Label money_format(const char *sign, const char *digits) {
    const Label amount = *sign ? label_format("\"%s\"%s", sign, digits) : label_format("%s", digits);
    return label_format("%s_);(%s)", amount.text, amount.text);
}

static void add_formats(Workbook *workbook, const char *sign) {
    const Label money = money_format(sign, "#,##0"), price = money_format(sign, "#,##0.00#");
    const char *const numbers[CELL_STYLES] = {
        [CELL_HEADING] = "@",      [CELL_COUNT] = "#,##0",    [CELL_DECIMAL] = "#,##0.00", [CELL_SHARE] = "0.0%",
        [CELL_MONEY] = money.text, [CELL_PRICE] = price.text, [CELL_DATE] = "yyyy-mm-dd"};
    for (CellStyle style = 0; style < CELL_STYLES; style++)
        workbook->formats[style] = add_format(workbook, numbers[style]);
    format_set_bold(workbook->formats[CELL_HEADING]);
    format_set_bottom(workbook->formats[CELL_HEADING], LXW_BORDER_THIN);
    format_set_text_wrap(workbook->formats[CELL_PROSE]);
    workbook->literal = add_format(workbook, "@");
}

Workbook *workbook_begin(const char *path, const char *currency_sign) {
    Workbook *workbook = NEW(Workbook, 1);
    workbook->path = arena_format(&workbook->arena, "%s", path);
    /* The library's scratch files go beside the workbook, since /tmp may not be writable. */
    const char *slash = strrchr(path, '/');
    char *folder = slash ? arena_format(&workbook->arena, "%.*s", (int)(slash - path), path) : (char *)".";
    workbook->draft = arena_format(&workbook->arena, "%s/" FILES_HIDDEN "workbook", folder);
    workbook->book = memory_checked(workbook_new_opt(workbook->draft, &(lxw_workbook_options){.tmpdir = folder}));
    /* A fixed date, so that the same plan gives the same bytes. */
    lxw_doc_properties properties = {.created = 946684800};
    workbook->first_error = workbook_set_properties(workbook->book, &properties);
    add_formats(workbook, currency_sign);
    return workbook;
}

static void note(Workbook *workbook, lxw_error outcome) {
    workbook->first_error = workbook->first_error ? workbook->first_error : outcome;
}

static bool fail(const Workbook *workbook, const char *cause, Error *error) {
    return error_set(error, "cannot write %s: %s\ncheck that the disk has room, and may be written to", workbook->path,
                     cause);
}

static bool save_draft(const Workbook *workbook, Error *error) {
    size_t length;
    char *bytes = input_file_read(workbook->draft, LARGEST_BYTES, &length, error);
    const bool is_whole = bytes && (workbook_check_is_whole((const unsigned char *)bytes, length) ||
                                    fail(workbook, "a part of it was cut short", error));
    FILE *file = is_whole ? files_create(workbook->path, error) : NULL;
    if (file)
        fwrite(bytes, 1, length, file);
    free(bytes);
    return file && files_close(file, workbook->path, error);
}

bool workbook_finish(Workbook *workbook, Error *error) {
    note(workbook, workbook_close(workbook->book));
    const bool written = workbook->first_error ? fail(workbook, lxw_strerror(workbook->first_error), error)
                                               : save_draft(workbook, error);
    unlink(workbook->draft);
    arena_clear(&workbook->arena);
    free(workbook);
    return written;
}

void workbook_add_sheet(Workbook *workbook, const char *name) {
    workbook->sheet = memory_checked(workbook_add_worksheet(workbook->book, name));
    workbook->row = 0;
    workbook->column = 0;
    worksheet_freeze_panes(workbook->sheet, 1, 1);
}

void workbook_set_width(Workbook *workbook, size_t column, double characters) {
    note(workbook, worksheet_set_column(workbook->sheet, (lxw_col_t)column, (lxw_col_t)column, characters, NULL));
}

/* Excel has no dates before 1900, so those stay text. */
static bool put_date(Workbook *workbook, const char *text) {
    struct tm date = {0};
    Error error;
    if (!dates_parse(text, DATES_UNKNOWN, &date, &error) || date.tm_year < 1)
        return false;
    lxw_datetime day = {.year = date.tm_year + 1900, .month = date.tm_mon + 1, .day = date.tm_mday};
    note(workbook, worksheet_write_datetime(workbook->sheet, workbook->row, workbook->column, &day,
                                            workbook->formats[CELL_DATE]));
    return true;
}

void workbook_put_text(Workbook *workbook, const char *text, CellStyle style) {
    if (text && *text && !(style == CELL_DATE && put_date(workbook, text))) {
        const int length = (int)text_valid_length(text, strnlen(text, LONGEST_TEXT_BYTES));
        const bool looks_like_formula = strchr("=+-@", *text) && style != CELL_HEADING;
        note(workbook, worksheet_write_string(workbook->sheet, workbook->row, workbook->column,
                                              arena_format(&workbook->arena, "%.*s", length, text),
                                              looks_like_formula ? workbook->literal : workbook->formats[style]));
    }
    workbook->column++;
}

void workbook_put_number(Workbook *workbook, double number, CellStyle style) {
    if (isfinite(number))
        note(workbook, worksheet_write_number(workbook->sheet, workbook->row, workbook->column,
                                              number == 0 ? 0 : number, workbook->formats[style]));
    workbook->column++;
}

void workbook_put(Workbook *workbook, const cJSON *value, CellStyle style) {
    if (!value || cJSON_IsNull(value) || cJSON_IsNumber(value))
        workbook_put_number(workbook, cJSON_GetNumberValue(value), style);
    else if (cJSON_IsBool(value))
        note(workbook, worksheet_write_boolean(workbook->sheet, workbook->row, workbook->column++, cJSON_IsTrue(value),
                                               workbook->formats[style]));
    else
        workbook_put_text(workbook, cJSON_IsString(value) ? value->valuestring : json_display(value).text, style);
}

void workbook_end_row(Workbook *workbook) {
    workbook->row++;
    workbook->column = 0;
}

/* A number below 10 needs its decimals. */
static CellStyle style_of(const TableField *field, double number) {
    const char *unit = field->unit ? field->unit : "";
    if (field->type != FIELD_NUMBER)
        return field->type == FIELD_DATE ? CELL_DATE : field->type == FIELD_INTEGER ? CELL_COUNT : CELL_PROSE;
    return text_equal(unit, "money")   ? CELL_MONEY
           : text_equal(unit, "price") ? CELL_PRICE
           : text_equal(unit, "share") ? CELL_SHARE
           : fabs(number) < 10         ? CELL_PLAIN
                                       : CELL_COUNT;
}

/* The width that the field's heading and values need, up to a limit; 0 if it has no value. */
static double width_of(const TableField *field, const cJSON *rows) {
    const double number_width = 17, widest = 60;
    double width = 0;
    const cJSON *row;
    cJSON_ArrayForEach (row, rows) {
        const cJSON *value = table_field_value(field, row);
        if (cJSON_IsString(value))
            width = fmax(width, (double)strlen(value->valuestring));
        else if (cJSON_IsBool(value) || isfinite(cJSON_GetNumberValue(value)))
            width = fmax(width, number_width);
    }
    return width > 0 ? fmin(widest, 2 + fmax(width, (double)strlen(field->name))) : 0;
}

static void put_column(Workbook *workbook, const TableField *field, const cJSON *rows, lxw_col_t column) {
    const cJSON *row;
    workbook->row = 0;
    workbook->column = column;
    workbook_put_text(workbook, field->name, CELL_HEADING);
    cJSON_ArrayForEach (row, rows) {
        const cJSON *value = table_field_value(field, row);
        const double number = cJSON_GetNumberValue(value) / (field->divisor != 0 ? field->divisor : 1);
        workbook->row++;
        workbook->column = column;
        if (cJSON_IsNumber(value))
            workbook_put_number(workbook, number, style_of(field, number));
        else
            workbook_put(workbook, value, style_of(field, number));
    }
}

void workbook_add_table(Workbook *workbook, const TableSchema *table, const cJSON *rows) {
    workbook_add_sheet(workbook, strchr(table->name, ':') + strlen(": "));
    lxw_col_t column = 0;
    for (const TableField *field = table->fields; field->name; field++) {
        const double width = width_of(field, rows);
        if (width == 0)
            continue;
        workbook_set_width(workbook, column, width);
        put_column(workbook, field, rows, column++);
    }
}

/* An Excel workbook, written row by row with libxlsxwriter. It holds only values: no text ever becomes a formula. */
#pragma once

#include "analysis/results/table_schema.h"

typedef struct Workbook Workbook;

typedef enum {
    CELL_PLAIN,
    CELL_HEADING,
    CELL_COUNT,
    CELL_DECIMAL,
    CELL_SHARE,
    CELL_MONEY, /* in whole units */
    CELL_PRICE, /* with its cents */
    CELL_DATE,  /* for a text such as "2028-01-03" */
    CELL_PROSE, /* a long text, which wraps */
    CELL_STYLES,
} CellStyle;

/* Money is shown behind `currency_sign`, which may be "". Nothing is written until the workbook is closed. */
Workbook *workbook_begin(const char *path, const char *currency_sign);
/* Writes the file, and frees the workbook even if that fails. */
bool workbook_finish(Workbook *workbook, Error *error);

/* A sheet with a row for each object of `rows`, named by what follows the colon in the table's name. A column that is
 * empty throughout is left out. */
void workbook_add_table(Workbook *workbook, const TableSchema *table, const cJSON *rows);

/* The cells that follow go on this sheet. Its first row and column stay in view. */
void workbook_add_sheet(Workbook *workbook, const char *name);
void workbook_set_width(Workbook *workbook, size_t column, double characters);
/* Each of these fills the next cell of the row. NaN, null and NULL leave it empty. */
void workbook_put_text(Workbook *workbook, const char *text, CellStyle style);
void workbook_put_number(Workbook *workbook, double number, CellStyle style);
void workbook_put(Workbook *workbook, const cJSON *value, CellStyle style);
void workbook_end_row(Workbook *workbook);

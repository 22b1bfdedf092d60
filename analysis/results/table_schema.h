/* What the columns of a table are. Each table declares them once, beside its writer. Its header row, the manual's list
 * of tables and `rackcast explain` all follow from that. */
#pragma once

#include "sim/input/json.h"

typedef enum {
    FIELD_TEXT,
    FIELD_INTEGER,
    FIELD_NUMBER,
    FIELD_BOOLEAN, /* true or false */
    FIELD_YES_NO,
    FIELD_DATE,
    FIELD_ANY, /* that of the key which it shows */
    FIELD_TYPES
} FieldType;

typedef struct {
    const char *name; /* a word in capitals stands for one column for each of several keys */
    FieldType type;
    const char *unit; /* NULL if it has none */
    const char *help;
    /* For a table that shows a list of JSON objects. */
    const char *path; /* of the value in each; by default the name */
    double divisor;   /* from the object's unit to the column's; 0 if they are the same */
} TableField;

typedef struct {
    const char *name;
    const char *about;        /* what writes it, and what a row is */
    const TableField *fields; /* end with {0} */
} TableSchema;

#define FIELD(title, kind, measure, meaning) \
    { .name = (title), .type = FIELD_##kind, .unit = (measure), .help = (meaning) }
#define FORMAT_FIELD FIELD("format", INTEGER, NULL, "The version of the table's format")

extern const char *const field_type_names[FIELD_TYPES];

/* The field's value in one object of the list. May be NULL. */
const cJSON *table_field_value(const TableField *field, const cJSON *item);
/* A value as a scenario gives it, such as "20 min" or 4, as a number in SI. NaN if it is no quantity. */
double table_value_in_si(const cJSON *value);

#include "analysis/results/table_schema.h"

#include "sim/input/units.h"

#include <math.h>

const char *const field_type_names[FIELD_TYPES] = {
    [FIELD_TEXT] = "text",        [FIELD_INTEGER] = "integer", [FIELD_NUMBER] = "number", [FIELD_BOOLEAN] = "boolean",
    [FIELD_YES_NO] = "yes or no", [FIELD_DATE] = "date",       [FIELD_ANY] = "any"};

const cJSON *table_field_value(const TableField *field, const cJSON *item) {
    return json_find(item, field->path ? field->path : field->name);
}

double table_value_in_si(const cJSON *value) {
    if (!cJSON_IsString(value))
        return cJSON_GetNumberValue(value);
    Error ignored;
    double number;
    for (Unit unit = UNIT_NONE; unit < UNITS; unit++)
        if (units_parse(value->valuestring, unit, &number, &ignored))
            return number;
    return NAN;
}

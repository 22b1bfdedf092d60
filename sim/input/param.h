/* Parameter tables: each key is declared once, beside the model that uses it.
 *
 * Reading, error messages, `explain`, the JSON Schema and the reference pages all come from these tables. */
#pragma once

#include "sim/input/distribution.h"
#include "sim/input/document.h"
#include "sim/input/units.h"

/* The comment beside each type gives the C type of the field that it fills. */
typedef enum {
    PARAM_QUANTITY,     /* double, in SI */
    PARAM_COUNT,        /* uint32_t */
    PARAM_SEED,         /* uint64_t */
    PARAM_FLAG,         /* bool */
    PARAM_CHOICE,       /* an enum whose values are the positions in `choices` */
    PARAM_TEXT,         /* const char *, owned by the document */
    PARAM_DISTRIBUTION, /* Distribution: a quantity, or a random one */
    PARAM_SECTION,      /* cJSON *: an object, which the model then reads with the table `children` */
    PARAM_NAMED,        /* cJSON *: an object of sections, keyed by names that the user chooses */
    PARAM_LIST,         /* cJSON *: a list of sections */
    PARAM_CUSTOM,       /* cJSON *: any JSON. The model checks it, and `schema` describes it */
} ParamType;

typedef struct Param {
    const char *key;
    size_t offset;
    ParamType type;
    Unit unit;
    double min, max;
    double least_plausible, most_plausible; /* of a constant that calibration may fit; 0 for any other figure */
    const char *fallback;                   /* the default, as JSON or bare text */
    const char *absent; /* without a default: what leaving the key out means. With neither, the key is required */
    const char *word;   /* a count or a quantity may be this word instead, which reads as 0 */
    const char *const *choices;
    const struct Param *children;
    const char *schema, *form; /* of a custom value: as JSON Schema, and in words */
    const char *help;
    const struct Param *patches; /* of a custom object that is merged over another section: that section's table */
    bool names_file;             /* when the value is text, it may be the path of a file that the model reads */
    bool assumed;                /* the default has no measurement behind it */
    bool conditional;            /* an assumed figure that only some scenarios rest on */
    bool reference;              /* a catalog figure that no model reads */
} Param;

/* Fails to compile if the field is not of the C type that the parameter type writes. */
#define PARAM_FIELD(Type, field, CType) .offset = _Generic(((Type *)0)->field, CType : offsetof(Type, field))
#define QUANTITY(Type, field, its_unit, lowest, highest) \
    .type = PARAM_QUANTITY, PARAM_FIELD(Type, field, double), .unit = (its_unit), .min = (lowest), .max = (highest)
#define RANDOM_QUANTITY(Type, field, its_unit, lowest, highest)                                              \
    .type = PARAM_DISTRIBUTION, PARAM_FIELD(Type, field, Distribution), .unit = (its_unit), .min = (lowest), \
    .max = (highest)
#define COUNT(Type, field, lowest, highest) \
    .type = PARAM_COUNT, PARAM_FIELD(Type, field, uint32_t), .min = (lowest), .max = (highest)
#define PLAUSIBLE(least, most) .least_plausible = (least), .most_plausible = (most)
#define FLAG(Type, field) .type = PARAM_FLAG, PARAM_FIELD(Type, field, bool)
#define CHOICE(Type, field, names) .type = PARAM_CHOICE, PARAM_FIELD(Type, field, unsigned), .choices = (names)
#define TEXT(Type, field) .type = PARAM_TEXT, PARAM_FIELD(Type, field, const char *)
#define FILE_NAME(Type, field) TEXT(Type, field), .names_file = true
#define NESTED(its_type, Type, field, table) .type = (its_type), PARAM_FIELD(Type, field, cJSON *), .children = (table)
#define CUSTOM(Type, field) .type = PARAM_CUSTOM, PARAM_FIELD(Type, field, cJSON *)

/* A table ends with a zeroed entry, or with CONTINUE_WITH(other) to take in the keys of another table. The struct that
 * the other table fills must then be the first member of this table's struct. */
#define CONTINUE_WITH(table) \
    { .children = (table) }

static inline const Param *param_next(const Param *param) {
    return !param[1].key && param[1].children ? param[1].children : param + 1;
}

/* Fills `spec` from `object`, and writes the defaults that it used into `object`. Fields of absent keys keep their
 * values. */
bool param_read(Document *document, cJSON *object, const Param *table, void *spec);
/* Removes the null members at every depth, and refuses those whose keys the tables lack. `table` may be NULL. */
bool param_drop_nulls(Document *document, cJSON *object, const Param *table);
/* Reads one value into `field`, which must be of the C type that `param` calls for. */
bool param_read_value(Document *document, cJSON *node, const Param *param, void *field);
const Param *param_find(const Param *table, const char *key);
/* The node of `key` if there is one, and otherwise `object`: where to point a message about that key. */
const cJSON *param_place(const cJSON *object, const char *key);
/* Records a count that a model chose for an absent key. */
void param_choose_count(Document *document, cJSON *object, const char *key, uint32_t count);

/* What the key takes, in words, such as "a whole number from 1 to 64". */
Label param_expectation(const Param *param);
/* Each distribution with its parameters, in words. */
Label param_distribution_forms(void);

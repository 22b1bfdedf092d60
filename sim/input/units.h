/* Quantities as people write them ("400 Gb/s", "90 d"), to and from SI.
 *
 * Symbols are case-sensitive, because Gb is not GB. Temperatures stay in degrees Celsius. */
#pragma once

#include "sim/base/text.h"

/* The longest duration that input may give: 100 years, so that the sum of two is still within the clock's range. */
#define LONGEST_TIME_S (100 * 365.25 * 86400)

typedef enum {
    UNIT_NONE,
    UNIT_SHARE,
    UNIT_TIME,
    UNIT_BYTES,
    UNIT_BYTE_RATE,
    UNIT_BIT_RATE, /* bytes per second like UNIT_BYTE_RATE, but shown in bits, as network ports are sold */
    UNIT_FLOP_RATE,
    UNIT_POWER,
    UNIT_POWER_RATE,
    UNIT_ENERGY,
    UNIT_FREQUENCY,
    UNIT_TEMPERATURE,
    UNIT_TEMPERATURE_DIFFERENCE,
    UNIT_VOLUME,
    UNIT_FLOW,
    UNIT_PRESSURE,
    UNIT_MASS,
    UNIT_LENGTH,
    UNIT_RATE,
    UNITS,
} Unit;

/* Whether a value may be written as a bare number. */
static inline bool units_are_optional(Unit unit) {
    return unit == UNIT_NONE || unit == UNIT_SHARE;
}

/* Whether the unit may be guessed from a value alone, as in a sweep's range, and is in the reference's table of units.
 */
static inline bool units_are_general(Unit unit) {
    return unit != UNIT_RATE;
}

bool units_parse(const char *text, Unit unit, double *value, Error *error);
/* Three or four significant digits, in the unit that suits the size: "19.5 s", "3.2 MW". */
Label units_format(double value, Unit unit);
/* "a duration", "a bandwidth". */
const char *units_noun(Unit unit);
/* The symbols that `units_parse` takes, without their long spellings. */
Label units_symbols(Unit unit);

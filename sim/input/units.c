#include "sim/input/units.h"

#include "sim/input/marks.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *spellings; /* the symbol first, then other ways to write it */
    double factor;
    bool shown; /* whether `units_format` may choose it */
} Symbol;

typedef struct {
    const char *noun, *example;
    const Symbol *symbols; /* those shown are in rising order */
} Dimension;

static const Symbol plain[] = {
    {.spellings = "", .factor = 1, .shown = true},     {.spellings = "k", .factor = 1e3, .shown = true},
    {.spellings = "M", .factor = 1e6, .shown = true},  {.spellings = "B", .factor = 1e9, .shown = true},
    {.spellings = "T", .factor = 1e12, .shown = true}, {0}};
static const Symbol shares[] = {{.spellings = "%", .factor = 0.01, .shown = true}, {0}};
static const Symbol times[] = {
    {.spellings = "ns", .factor = 1e-9, .shown = true},
    {.spellings = "us \u00b5s \u03bcs", .factor = 1e-6, .shown = true},
    {.spellings = "ms", .factor = 1e-3, .shown = true},
    {.spellings = "s sec secs second seconds", .factor = 1, .shown = true},
    {.spellings = "min mins minute minutes", .factor = 60, .shown = true},
    {.spellings = "h hr hrs hour hours", .factor = 3600, .shown = true},
    {.spellings = "d day days", .factor = 86400, .shown = true},
    {.spellings = "wk week weeks", .factor = 7 * 86400, .shown = false},
    {.spellings = "y yr year years", .factor = 365.25 * 86400, .shown = false},
    {0},
};
static const Symbol sizes[] = {
    {.spellings = "B byte bytes", .factor = 1, .shown = true},
    {.spellings = "kB KB", .factor = 1e3, .shown = true},
    {.spellings = "MB", .factor = 1e6, .shown = true},
    {.spellings = "GB", .factor = 1e9, .shown = true},
    {.spellings = "TB", .factor = 1e12, .shown = true},
    {.spellings = "PB", .factor = 1e15, .shown = true},
    {.spellings = "KiB", .factor = 0x1p10, .shown = false},
    {.spellings = "MiB", .factor = 0x1p20, .shown = false},
    {.spellings = "GiB", .factor = 0x1p30, .shown = false},
    {.spellings = "TiB", .factor = 0x1p40, .shown = false},
    {0},
};
#define RATES(bytes_shown, bits_shown)                                                                      \
    {                                                                                                       \
        {"B/s", 1, bytes_shown}, {"kB/s KB/s", 1e3, bytes_shown}, {"MB/s", 1e6, bytes_shown},               \
            {"GB/s GBps", 1e9, bytes_shown}, {"TB/s TBps", 1e12, bytes_shown}, {"PB/s", 1e15, bytes_shown}, \
            {"MiB/s", 0x1p20, false}, {"GiB/s", 0x1p30, false}, {"TiB/s", 0x1p40, false},                   \
            {"Mb/s Mbps Mbit/s", 1e6 / 8, bits_shown}, {"Gb/s Gbps Gbit/s", 1e9 / 8, bits_shown},           \
            {"Tb/s Tbps Tbit/s", 1e12 / 8, bits_shown}, {0},                                                \
    }
static const Symbol byte_rates[] = RATES(true, false);
static const Symbol bit_rates[] = RATES(false, true);
static const Symbol flop_rates[] = {
    {.spellings = "FLOP/s FLOPS", .factor = 1, .shown = true},
    {.spellings = "GFLOP/s GFLOPS", .factor = 1e9, .shown = true},
    {.spellings = "TFLOP/s TFLOPS", .factor = 1e12, .shown = true},
    {.spellings = "PFLOP/s PFLOPS", .factor = 1e15, .shown = true},
    {.spellings = "EFLOP/s EFLOPS", .factor = 1e18, .shown = true},
    {0},
};
static const Symbol powers[] = {{.spellings = "W", .factor = 1, .shown = true},
                                {.spellings = "kW", .factor = 1e3, .shown = true},
                                {.spellings = "MW", .factor = 1e6, .shown = true},
                                {.spellings = "GW", .factor = 1e9, .shown = true},
                                {0}};
static const Symbol temperatures[] = {{.spellings = "C \u00b0C degC", .factor = 1, .shown = true}, {0}};
static const Symbol power_rates[] = {{.spellings = "W/s", .factor = 1, .shown = true},
                                     {.spellings = "kW/s", .factor = 1e3, .shown = true},
                                     {.spellings = "MW/s", .factor = 1e6, .shown = true},
                                     {.spellings = "MW/min", .factor = 1e6 / 60, .shown = false},
                                     {0}};
static const Symbol energies[] = {
    {.spellings = "J", .factor = 1, .shown = true},        {.spellings = "kJ", .factor = 1e3, .shown = true},
    {.spellings = "MJ", .factor = 1e6, .shown = false},    {.spellings = "Wh", .factor = 3600, .shown = false},
    {.spellings = "kWh", .factor = 3.6e6, .shown = true},  {.spellings = "MWh", .factor = 3.6e9, .shown = true},
    {.spellings = "GWh", .factor = 3.6e12, .shown = true}, {0}};
static const Symbol frequencies[] = {{.spellings = "Hz", .factor = 1, .shown = true},
                                     {.spellings = "MHz", .factor = 1e6, .shown = true},
                                     {.spellings = "GHz", .factor = 1e9, .shown = true},
                                     {0}};
static const Symbol differences[] = {{.spellings = "K", .factor = 1, .shown = true}, {0}};
static const Symbol volumes[] = {
    {.spellings = "L l", .factor = 1e-3, .shown = true}, {.spellings = "m3 m\u00b3", .factor = 1, .shown = true}, {0}};
static const Symbol flows[] = {{.spellings = "L/min l/min LPM", .factor = 1e-3 / 60, .shown = true},
                               {.spellings = "L/s l/s", .factor = 1e-3, .shown = false},
                               {.spellings = "m3/h m\u00b3/h", .factor = 1.0 / 3600, .shown = false},
                               {0}};
static const Symbol pressures[] = {{.spellings = "Pa", .factor = 1, .shown = false},
                                   {.spellings = "kPa", .factor = 1e3, .shown = true},
                                   {.spellings = "bar", .factor = 1e5, .shown = false},
                                   {.spellings = "psi", .factor = 6894.757, .shown = false},
                                   {0}};
static const Symbol masses[] = {{.spellings = "kg", .factor = 1, .shown = true},
                                {.spellings = "t", .factor = 1e3, .shown = false},
                                {.spellings = "lb", .factor = 0.45359237, .shown = false},
                                {0}};

static const Symbol lengths[] = {{.spellings = "m", .factor = 1, .shown = true},
                                 {.spellings = "km", .factor = 1e3, .shown = true},
                                 {.spellings = "mi mile miles", .factor = 1609.344, .shown = false},
                                 {0}};

static const Symbol rates[] = {{.spellings = "/d /day", .factor = 1.0 / 86400, .shown = false},
                               {.spellings = "/h /hour", .factor = 1.0 / 3600, .shown = true},
                               {.spellings = "/min /minute", .factor = 1.0 / 60, .shown = true},
                               {.spellings = "/s /sec /second req/s requests/s rps", .factor = 1, .shown = true},
                               {0}};

static const Dimension dimensions[] = {
    [UNIT_NONE] = {.noun = "a number", .example = "1.5", .symbols = plain},
    [UNIT_SHARE] = {.noun = "a share", .example = "90%", .symbols = shares},
    [UNIT_TIME] = {.noun = "a duration", .example = "10 min", .symbols = times},
    [UNIT_BYTES] = {.noun = "a size", .example = "288 GB", .symbols = sizes},
    [UNIT_BYTE_RATE] = {.noun = "a bandwidth", .example = "900 GB/s", .symbols = byte_rates},
    [UNIT_BIT_RATE] = {.noun = "a bandwidth", .example = "400 Gb/s", .symbols = bit_rates},
    [UNIT_FLOP_RATE] = {.noun = "an arithmetic rate", .example = "2.5 PFLOP/s", .symbols = flop_rates},
    [UNIT_POWER] = {.noun = "a power", .example = "1.2 MW", .symbols = powers},
    [UNIT_TEMPERATURE] = {.noun = "a temperature", .example = "45 C", .symbols = temperatures},
    [UNIT_POWER_RATE] = {.noun = "a ramp rate", .example = "2 MW/s", .symbols = power_rates},
    [UNIT_ENERGY] = {.noun = "an energy", .example = "65 J", .symbols = energies},
    [UNIT_FREQUENCY] = {.noun = "a frequency", .example = "0.1 Hz", .symbols = frequencies},
    [UNIT_TEMPERATURE_DIFFERENCE] = {.noun = "a temperature difference", .example = "5 K", .symbols = differences},
    [UNIT_VOLUME] = {.noun = "a volume", .example = "200 L", .symbols = volumes},
    [UNIT_FLOW] = {.noun = "a flow", .example = "130 L/min", .symbols = flows},
    [UNIT_PRESSURE] = {.noun = "a pressure", .example = "35 psi", .symbols = pressures},
    [UNIT_MASS] = {.noun = "a mass", .example = "1360 kg", .symbols = masses},
    [UNIT_LENGTH] = {.noun = "a length", .example = "2 km", .symbols = lengths},
    [UNIT_RATE] = {.noun = "a rate", .example = "5 /s", .symbols = rates},
};

const char *units_noun(Unit unit) {
    return dimensions[unit].noun;
}

static const char *example_of(Unit unit) {
    return dimensions[unit].example;
}

static Label main_spelling(const Symbol *symbol) {
    return label_format("%.*s", (int)strcspn(symbol->spellings, " "), symbol->spellings);
}

Label units_symbols(Unit unit) {
    Label all = {.text = {0}};
    for (const Symbol *symbol = dimensions[unit].symbols; symbol->spellings; symbol++)
        label_list(&all, main_spelling(symbol).text);
    return all;
}

static const Symbol *find_symbol(Unit unit, const char *typed) {
    for (const Symbol *symbol = dimensions[unit].symbols; symbol->spellings; symbol++)
        if (text_has_word(symbol->spellings, typed))
            return symbol;
    return NULL;
}

static Label without_spaces(const char *text) {
    Label label = {.text = {0}};
    size_t length = 0;
    for (text += text_space_length(text); *text && length + 1 < sizeof label.text; text += text_space_length(text))
        label.text[length++] = *text++;
    return label;
}

static bool reject_symbol(const char *text, const char *typed, Unit unit, Error *error) {
    const Dimension *wanted = &dimensions[unit];
    if (unit == UNIT_NONE)
        return error_set(error, "\"%.80s\" is not a plain number\nleave the unit out", text);
    if (!*typed)
        return error_set(error, "\"%.80s\" has no unit\nwrite %s such as \"%s\"", text, wanted->noun, wanted->example);
    for (size_t other = UNIT_SHARE; other < COUNT_OF(dimensions); other++)
        if (find_symbol((Unit)other, typed))
            return error_set(error, "\"%.80s\" is %s, not %s\nuse one of: %s", text, dimensions[other].noun,
                             wanted->noun, units_symbols(unit).text);
    return error_set(error, "\"%.80s\" has an unknown unit\nwrite one number and one of these, in this case: %s", text,
                     units_symbols(unit).text);
}

bool units_parse(const char *text, Unit unit, double *value, Error *error) {
    const Label unmarked = marks_remove(text + text_space_length(text));
    const char *start = unmarked.text;
    char *end;
    const double number = strtod(start, &end);
    const size_t length = (size_t)(end - start);
    if (length == 0 || strspn(start, "+-0123456789.eE") < length || !isfinite(number))
        return error_set(error, "\"%.80s\" does not start with a number\nwrite %s such as \"%s\"", text,
                         units_noun(unit), example_of(unit));
    const Label typed = without_spaces(end);
    if (typed.text[0] == ',')
        return error_set(error,
                         "the comma in \"%.80s\" could mark decimals or thousands\n"
                         "use a point for decimals, and nothing between thousands",
                         text);
    if (isdigit((unsigned char)typed.text[0]) || typed.text[0] == '.')
        return error_set(error, "\"%.80s\" has a separator inside its number\nput nothing between thousands", text);
    if (!typed.text[0] && units_are_optional(unit)) {
        *value = number;
        return true;
    }
    const Symbol *symbol = find_symbol(unit, typed.text);
    if (!symbol)
        return reject_symbol(text, typed.text, unit, error);
    /* Dividing keeps "90%" the same double as 0.9. */
    *value = symbol->factor < 1 && unit != UNIT_MASS ? number / round(1 / symbol->factor) : number * symbol->factor;
    return isfinite(*value) || error_set(error, "\"%.80s\" is too large\nwrite a smaller number", text);
}

Label units_format(double value, Unit unit) {
    if (!isfinite(value))
        return label_format("none");
    const Symbol *chosen = NULL;
    /* 90 s and 36 h read better than 1.5 min and 1.5 d. */
    const double size = value == 0 ? 1 : fabs(value) / (unit == UNIT_TIME && fabs(value) >= 60 ? 2 : 1);
    for (const Symbol *symbol = dimensions[unit].symbols; symbol->spellings; symbol++)
        if (symbol->shown && (!chosen || size >= 0.9995 * symbol->factor))
            chosen = symbol;
    REQUIRE(chosen);
    const double scaled = value / chosen->factor;
    const Label digits =
        fabs(scaled) >= 999.5 && fabs(scaled) < 1e15 ? label_format("%.0f", scaled) : label_format("%.3g", scaled);
    return label_format("%s%s%s", digits.text, units_are_optional(unit) ? "" : " ", main_spelling(chosen).text);
}

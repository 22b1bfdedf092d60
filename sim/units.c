#include "sim/units.h"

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

static const Symbol plain[] = {{"", 1, true},    {"k", 1e3, true},  {"M", 1e6, true},
                               {"B", 1e9, true}, {"T", 1e12, true}, {0}};
static const Symbol shares[] = {{"%", 0.01, true}, {0}};
static const Symbol times[] = {
    {"ns", 1e-9, true},
    {"us \u00b5s \u03bcs", 1e-6, true},
    {"ms", 1e-3, true},
    {"s sec secs second seconds", 1, true},
    {"min mins minute minutes", 60, true},
    {"h hr hrs hour hours", 3600, true},
    {"d day days", 86400, true},
    {"wk week weeks", 7 * 86400, false},
    {"y yr year years", 365.25 * 86400, false},
    {0},
};
static const Symbol sizes[] = {
    {"B byte bytes", 1, true},
    {"kB KB", 1e3, true},
    {"MB", 1e6, true},
    {"GB", 1e9, true},
    {"TB", 1e12, true},
    {"PB", 1e15, true},
    {"KiB", 0x1p10, false},
    {"MiB", 0x1p20, false},
    {"GiB", 0x1p30, false},
    {"TiB", 0x1p40, false},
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
    {"FLOP/s FLOPS", 1, true},      {"GFLOP/s GFLOPS", 1e9, true},  {"TFLOP/s TFLOPS", 1e12, true},
    {"PFLOP/s PFLOPS", 1e15, true}, {"EFLOP/s EFLOPS", 1e18, true}, {0},
};
static const Symbol powers[] = {{"W", 1, true}, {"kW", 1e3, true}, {"MW", 1e6, true}, {"GW", 1e9, true}, {0}};
static const Symbol temperatures[] = {{"C \u00b0C degC", 1, true}, {0}};
static const Symbol power_rates[] = {
    {"W/s", 1, true}, {"kW/s", 1e3, true}, {"MW/s", 1e6, true}, {"MW/min", 1e6 / 60, false}, {0}};
static const Symbol energies[] = {
    {"J", 1, true},       {"kJ", 1e3, true},    {"MJ", 1e6, false},    {"Wh", 3600, false},
    {"kWh", 3.6e6, true}, {"MWh", 3.6e9, true}, {"GWh", 3.6e12, true}, {0}};
static const Symbol frequencies[] = {{"Hz", 1, true}, {"MHz", 1e6, true}, {"GHz", 1e9, true}, {0}};
static const Symbol differences[] = {{"K", 1, true}, {0}};
static const Symbol volumes[] = {{"L l", 1e-3, true}, {"m3 m\u00b3", 1, true}, {0}};
static const Symbol flows[] = {
    {"L/min l/min LPM", 1e-3 / 60, true}, {"L/s l/s", 1e-3, false}, {"m3/h m\u00b3/h", 1.0 / 3600, false}, {0}};
static const Symbol pressures[] = {
    {"Pa", 1, false}, {"kPa", 1e3, true}, {"bar", 1e5, false}, {"psi", 6894.757, false}, {0}};
static const Symbol masses[] = {{"kg", 1, true}, {"t", 1e3, false}, {"lb", 0.45359237, false}, {0}};

static const Symbol rates[] = {{"/d /day", 1.0 / 86400, false},
                               {"/h /hour", 1.0 / 3600, true},
                               {"/min /minute", 1.0 / 60, true},
                               {"/s /sec /second req/s requests/s rps", 1, true},
                               {0}};

static const Dimension dimensions[] = {
    [UNIT_NONE] = {"a number", "1.5", plain},
    [UNIT_SHARE] = {"a share", "90%", shares},
    [UNIT_TIME] = {"a duration", "10 min", times},
    [UNIT_BYTES] = {"a size", "288 GB", sizes},
    [UNIT_BYTE_RATE] = {"a bandwidth", "900 GB/s", byte_rates},
    [UNIT_BIT_RATE] = {"a bandwidth", "400 Gb/s", bit_rates},
    [UNIT_FLOP_RATE] = {"an arithmetic rate", "2.5 PFLOP/s", flop_rates},
    [UNIT_POWER] = {"a power", "1.2 MW", powers},
    [UNIT_TEMPERATURE] = {"a temperature", "45 C", temperatures},
    [UNIT_POWER_RATE] = {"a ramp rate", "2 MW/s", power_rates},
    [UNIT_ENERGY] = {"an energy", "65 J", energies},
    [UNIT_FREQUENCY] = {"a frequency", "0.1 Hz", frequencies},
    [UNIT_TEMPERATURE_DIFFERENCE] = {"a temperature difference", "5 K", differences},
    [UNIT_VOLUME] = {"a volume", "200 L", volumes},
    [UNIT_FLOW] = {"a flow", "130 L/min", flows},
    [UNIT_PRESSURE] = {"a pressure", "35 psi", pressures},
    [UNIT_MASS] = {"a mass", "1360 kg", masses},
    [UNIT_RATE] = {"a rate", "5 /s", rates},
};

const char *units_noun(Unit unit) {
    return dimensions[unit].noun;
}

const char *units_example(Unit unit) {
    return dimensions[unit].example;
}

static Label main_spelling(const Symbol *symbol) {
    return label_format("%.*s", (int)strcspn(symbol->spellings, " "), symbol->spellings);
}

Label units_symbols(Unit unit) {
    Label all = {{0}};
    for (const Symbol *symbol = dimensions[unit].symbols; symbol->spellings; symbol++)
        label_list(&all, main_spelling(symbol).text);
    return all;
}

static const Symbol *find_symbol(Unit unit, const char *typed) {
    const size_t length = strlen(typed);
    for (const Symbol *symbol = dimensions[unit].symbols; symbol->spellings; symbol++)
        for (const char *word = symbol->spellings; *word; word += strspn(word, " ")) {
            const size_t word_length = strcspn(word, " ");
            if (word_length == length && strncmp(word, typed, length) == 0)
                return symbol;
            word += word_length;
        }
    return NULL;
}

static Label without_spaces(const char *text) {
    Label label = {{0}};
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
    const char *start = text + text_space_length(text);
    char *end;
    const double number = strtod(start, &end);
    const size_t length = (size_t)(end - start);
    if (length == 0 || strspn(start, "+-0123456789.eE") < length || !isfinite(number))
        return error_set(error, "\"%.80s\" does not start with a number\nwrite %s such as \"%s\"", text,
                         units_noun(unit), units_example(unit));
    const Label typed = without_spaces(end);
    if (typed.text[0] == ',')
        return error_set(error,
                         "the comma in \"%.80s\" could mark decimals or thousands\n"
                         "use a point for decimals, and nothing between thousands",
                         text);
    if (isdigit((unsigned char)typed.text[0]) || typed.text[0] == '.')
        return error_set(error, "\"%.80s\" has a separator inside its number\nput nothing between thousands", text);
    if (!typed.text[0] && unit <= UNIT_SHARE) {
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
    return label_format("%s%s%s", digits.text, unit <= UNIT_SHARE ? "" : " ", main_spelling(chosen).text);
}

#include "analysis/sweep/axis.h"

#include "sim/input/units.h"

#include <math.h>
#include <string.h>

#define RANGE_FORMS "write a range as 8..64, 10..20 MW:2.5 or 8..512:x2"
#define ROUNDING_STEPS 1e-9 /* so that 0.1..0.3:0.1 reaches its end */
#define FEWEST_FINE_STEPS 100

static bool unit_size_in(const char *symbol, Unit unit, double *size) {
    Error ignored;
    return units_parse(label_format("1%s", symbol).text, unit, size, &ignored);
}

bool amount_read(const char *text, Amount *amount) {
    Error ignored;
    char *end;
    amount->number = strtod(text, &end);
    amount->unit = label_format("%s", end);
    for (Unit unit = UNIT_NONE; unit < UNITS; unit++)
        if (units_are_general(unit) && units_parse(text, unit, &(double){0}, &ignored))
            return unit_size_in(end, unit, &amount->unit_size);
    return false;
}

Label amount_write(double number, const Amount *like) {
    const bool whole = number == floor(number) && fabs(number) < 0x1p53;
    return whole ? label_format("%.0f%s", number, like->unit.text) : label_format("%.12g%s", number, like->unit.text);
}

/* Restates `amount` in the unit of `like`. False if they measure different things. */
static bool convert(Amount *amount, const Amount *like) {
    if (!*amount->unit.text)
        return true;
    for (Unit unit = UNIT_NONE; unit < UNITS; unit++) {
        double own, other;
        if (units_are_general(unit) && unit_size_in(amount->unit.text, unit, &own) &&
            unit_size_in(like->unit.text, unit, &other)) {
            amount->number *= own / other;
            return true;
        }
    }
    return false;
}

static const char *trimmed(Arena *arena, const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return arena_format(arena, "%.*s", (int)(end - start), start);
}

typedef struct {
    Amount from, to, step;
    Amount like; /* the first of those three that has a unit, to which the others are converted */
    bool multiplies;
} Range;

static bool counts(const Range *range) {
    return !*range->like.unit.text && range->from.number == floor(range->from.number) &&
           range->to.number == floor(range->to.number);
}

/* The power of ten that goes into `size` 100 to 1,000 times. */
static double fine_step(double size) {
    return pow(10, floor(log10(size / FEWEST_FINE_STEPS) + ROUNDING_STEPS));
}

static double usual_step(const Range *range, bool fine) {
    const double length = range->to.number - range->from.number;
    return fine && !counts(range) && length > 0 ? fine_step(length) : 1;
}

/* Both ends, and the round numbers between them. Above zero, no step is more than 1% of the value. */
static bool add_real_range(Arena *arena, const char *text, const Range *range, Axis *axis, Error *error) {
    const double from = range->from.number, to = range->to.number;
    for (double value = from; value < to * (1 - copysign(ROUNDING_STEPS, to));) {
        if (axis->values.count >= MOST_VARIANTS)
            return error_set(error, "the range \"%.80s\" has too many values\ngive it a step", text);
        LIST_PUSH(axis->values, arena_format(arena, "%s", amount_write(value, &range->like).text));
        const double step = fine_step(from > 0 ? fmin(value, to - from) : to - from);
        value = (floor(value / step + ROUNDING_STEPS * FEWEST_FINE_STEPS) + 1) * step;
    }
    LIST_PUSH(axis->values, arena_format(arena, "%s", amount_write(to, &range->like).text));
    return true;
}

/* `rest` follows the two dots, and `range->from` has been read. */
static bool read_range(Arena *arena, const char *rest, bool fine, Range *range) {
    const char *colon = rest + strcspn(rest, ":");
    const char *step = trimmed(arena, colon + (*colon == ':'), strchr(rest, '\0'));
    range->multiplies = *step == 'x';
    if (!amount_read(trimmed(arena, rest, colon), &range->to) ||
        (*colon && !amount_read(step + range->multiplies, &range->step)) ||
        (range->multiplies && *range->step.unit.text))
        return false;
    if (*range->from.unit.text)
        range->like = range->from;
    else
        range->like = *range->to.unit.text ? range->to : range->step;
    if (!convert(&range->to, &range->like) || !convert(&range->step, &range->like))
        return false;
    if (!*colon)
        range->step.number = usual_step(range, fine);
    return true;
}

static bool add_range(Arena *arena, const char *text, const Range *range, Axis *axis, Error *error) {
    const double from = range->from.number, to = range->to.number, step = range->step.number;
    if (to < from || (range->multiplies ? from <= 0 || step <= 1 : step <= 0))
        return error_set(error, "the range \"%.80s\" does not rise to its end\n" RANGE_FORMS, text);
    const double steps = floor((range->multiplies ? log(to / from) / log(step) : (to - from) / step) + ROUNDING_STEPS);
    if (!(steps + (double)axis->values.count < MOST_VARIANTS))
        return error_set(error, "the range \"%.80s\" has %s values, and the limit is %s\ntake a larger step", text,
                         label_count(steps + 1).text, label_count(MOST_VARIANTS).text);
    if (steps == 0 && to > from)
        return error_set(error, "the step of \"%.80s\" is longer than the range\ngive a shorter one, as in 0..1:0.25",
                         text);
    for (size_t i = 0; i <= (size_t)steps; i++) {
        const double value = range->multiplies ? from * pow(step, (double)i) : from + (double)i * step;
        const bool is_zero = !range->multiplies && fabs(value) < ROUNDING_STEPS * step;
        LIST_PUSH(axis->values, arena_format(arena, "%s", amount_write(is_zero ? 0 : value, &range->like).text));
    }
    return true;
}

static bool add_value(Arena *arena, const char *text, AxisGrain grain, Axis *axis, Error *error) {
    const char *dots = strstr(text, "..");
    Range range = {0};
    if (!*text)
        return error_set(error, "a value of %s is empty\nput one comma between values, and none at the end",
                         axis->path);
    if (!dots || !amount_read(trimmed(arena, text, dots), &range.from)) {
        LIST_PUSH(axis->values, text);
        return true;
    }
    if (!read_range(arena, dots + 2, grain != AXIS_WHOLE, &range))
        return error_set(error, "\"%.80s\" is not a range of one kind of quantity\n" RANGE_FORMS, text);
    const bool has_point = strchr(text, '.') < dots || strchr(dots + 2, '.');
    const bool is_real = grain == AXIS_REAL && !strchr(dots, ':') && range.to.number > range.from.number &&
                         (has_point || !counts(&range));
    return is_real ? add_real_range(arena, text, &range, axis, error) : add_range(arena, text, &range, axis, error);
}

/* The comma or NUL that ends the value at `at`; NULL if a bracket or a quote is left open. */
static const char *value_end(const char *at) {
    int depth = 0;
    bool quoted = false;
    for (; *at && (quoted || depth > 0 || *at != ','); at++)
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    return quoted || depth > 0 ? NULL : at;
}

bool axis_parse(Arena *arena, const char *text, AxisGrain grain, Axis *axis, Error *error) {
    const char *end = strchr(text, '=');
    *axis = (Axis){.path = end ? trimmed(arena, text, end) : ""};
    if (!end || !*axis->path || !text_is_one_line(text))
        return error_set(error, "\"%s\" is not PATH=A,B,C, in UTF-8 on one line\nfor example cluster.racks=8,16,32",
                         text_tidy(text).text);
    while (*end) {
        const char *start = end + 1;
        end = value_end(start);
        if (!end)
            return error_set(error, "\"%s\" leaves a bracket or a quote open\nclose it", text_tidy(start).text);
        if (!add_value(arena, trimmed(arena, start, end), grain, axis, error))
            return false;
    }
    return true;
}

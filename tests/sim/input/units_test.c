#include "sim/input/units.h"
#include "tests/support/expect.h"

TEST(quantities_read_as_si) {
    const struct {
        const char *text;
        Unit unit;
        double value;
    } cases[] = {
        {"400 Gb/s", UNIT_BIT_RATE, 50e9},  {"400Gbps", UNIT_BYTE_RATE, 50e9},  {"400 GB/s", UNIT_BIT_RATE, 400e9},
        {"1 GB", UNIT_BYTES, 1e9},          {"1 GiB", UNIT_BYTES, 1073741824},  {"90 d", UNIT_TIME, 7776000},
        {"14,400.0 s", UNIT_TIME, 14400},   {"14.400,5 s", UNIT_TIME, 14400.5}, {"1,200,000 W", UNIT_POWER, 1.2e6},
        {"1.200.000 W", UNIT_POWER, 1.2e6}, {"14.400 s", UNIT_TIME, 14.4},      {" 2\u00a0hours ", UNIT_TIME, 7200},
        {"5 \u00b5s", UNIT_TIME, 5e-6},     {"1.2 MW", UNIT_POWER, 1.2e6},      {"45 \u00b0C", UNIT_TEMPERATURE, 45},
        {"90%", UNIT_SHARE, 0.9},           {"0.9", UNIT_SHARE, 0.9},           {"2.5 PFLOP/s", UNIT_FLOP_RATE, 2.5e15},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = 0;
        Error error;
        EXPECT(units_parse(cases[i].text, cases[i].unit, &value, &error));
        EXPECT_EQUAL(value, cases[i].value);
    }
}

TEST(doubtful_quantities_are_refused_with_the_cause) {
    const struct {
        const char *text;
        Unit unit;
        const char *cause;
    } cases[] = {
        {"400", UNIT_BIT_RATE, "no unit"},
        {"400 gb/s", UNIT_BIT_RATE, "unknown unit"},
        {"400 GB", UNIT_BIT_RATE, "is a size, not a bandwidth"},
        {"1,5 h", UNIT_TIME, "decimals or thousands"},
        {"14,400 s", UNIT_TIME, "decimals or thousands"},
        {"1,200,00 s", UNIT_TIME, "decimals or thousands"},
        {"1 200 s", UNIT_TIME, "separator"},
        {"5 m", UNIT_TIME, "is a length, not a duration"},
        {"1 h 30 min", UNIT_TIME, "one number"},
        {"inf s", UNIT_TIME, "number"},
        {"0x10 s", UNIT_TIME, "number"},
        {"", UNIT_TIME, "number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value;
        Error error = {.text = {0}};
        EXPECT(!units_parse(cases[i].text, cases[i].unit, &value, &error));
        EXPECT_CONTAINS(error.text, cases[i].cause);
    }
}

TEST(quantities_print_in_a_fitting_unit) {
    EXPECT(text_equal(units_format(19.47, UNIT_TIME).text, "19.5 s"));
    EXPECT(text_equal(units_format(0.9999, UNIT_TIME).text, "1 s"));
    EXPECT(text_equal(units_format(90, UNIT_TIME).text, "90 s"));
    EXPECT(text_equal(units_format(14400, UNIT_TIME).text, "4 h"));
    EXPECT(text_equal(units_format(3.2e6, UNIT_POWER).text, "3.2 MW"));
    EXPECT(text_equal(units_format(2e11, UNIT_BIT_RATE).text, "1.6 Tb/s"));
    EXPECT(text_equal(label_count(129024).text, "129,024"));
}

TEST(a_quantity_that_overflows_in_its_unit_is_refused) {
    Error error;
    EXPECT(!units_parse("1e308 y", UNIT_TIME, &(double){0}, &error) && strstr(error.text, "too large"));
}

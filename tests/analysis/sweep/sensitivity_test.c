#include "analysis/sweep/sensitivity.h"
#include "tests/support/expect.h"

TEST(each_kind_of_figure_moves_in_its_own_way) {
    const char *const cases[][3] = {
        {"\"20 h\"", "18 h", "22 h"},
        {"\"50%\"", "45%", "55%"},
        {"\"99%\"", "98.9%", "99.1%"},
        {"\"100%\"", "90%", "100%"},
        {"0.96", "0.956", "0.964"},
        {"\"0 C\"", "-2 C", "2 C"},
        {"{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"10 h\"}",
         "{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"9 h\"}",
         "{\"distribution\":\"weibull\",\"shape\":0.5,\"scale\":\"11 h\"}"},
        {"\"auto\"", "", ""},
        {"[1,2]", "", ""},
        {"0", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *value = cJSON_Parse(cases[i][0]);
        const Label low = sensitivity_move(value, -0.1), high = sensitivity_move(value, 0.1);
        EXPECT_THAT(text_equal(low.text, cases[i][1]) && text_equal(high.text, cases[i][2]), "%s gave %s and %s",
                    cases[i][0], low.text, high.text);
        cJSON_Delete(value);
    }
}

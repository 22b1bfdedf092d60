#include "sim/engine/random.h"
#include "tests/support/expect.h"

#include <gsl/gsl_statistics.h>

enum { DRAWS = 100000 };

TEST(each_distribution_has_its_closed_form_mean) {
    const struct {
        Distribution distribution;
        double mean;
    } cases[] = {
        {{.kind = DISTRIBUTION_FIXED, .first = 3, .second = 0, .lowest = 0, .highest = 1e9}, 3},
        {{.kind = DISTRIBUTION_EXPONENTIAL, .first = 5, .second = 0, .lowest = 0, .highest = 1e9}, 5},
        {{.kind = DISTRIBUTION_WEIBULL, .first = 51, .second = 0.8, .lowest = 0, .highest = 1e9},
         51 * tgamma(1 + 1 / 0.8)},
        {{.kind = DISTRIBUTION_GAMMA, .first = 2, .second = 0.9, .lowest = 0, .highest = 1e9}, 1.8},
        {{.kind = DISTRIBUTION_LOGNORMAL, .first = 10, .second = 0.5, .lowest = 0, .highest = 1e9}, 10 * exp(0.125)},
        {{.kind = DISTRIBUTION_NORMAL, .first = 10, .second = 1, .lowest = 0, .highest = 1e9}, 10},
        {{.kind = DISTRIBUTION_UNIFORM, .first = 2, .second = 6, .lowest = 0, .highest = 1e9}, 4},
        {{.kind = DISTRIBUTION_UNIFORM, .first = 0, .second = 2, .lowest = 0, .highest = 1},
         0.75}, /* half of the draws are clamped to 1 */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RandomStream stream = random_stream(i, "test", "mean");
        double sum = 0;
        for (int draw = 0; draw < DRAWS; draw++)
            sum += random_draw(&stream, &cases[i].distribution);
        EXPECT_NEAR(sum / DRAWS, cases[i].mean, 0.015);
        if (cases[i].distribution.highest > cases[i].distribution.second) /* it is not clamped */
            EXPECT_NEAR(random_mean(&cases[i].distribution), cases[i].mean, 1e-12);
    }
}

static double first_draw(uint64_t seed, const char *purpose, const char *name) {
    RandomStream stream = random_stream(seed, purpose, name);
    return random_uniform(&stream);
}

TEST(neighbouring_seeds_and_names_are_independent) {
    double *by_seed = NEW(double, DRAWS), *by_name = NEW(double, DRAWS);
    for (unsigned i = 0; i < DRAWS; i++) {
        by_seed[i] = first_draw(i, "a", "b");
        by_name[i] = first_draw(1, "a", label_format("rack%u", i).text);
    }
    EXPECT_NEAR(gsl_stats_lag1_autocorrelation(by_seed, 1, DRAWS), 0, 4 / sqrt(DRAWS));
    EXPECT_NEAR(gsl_stats_lag1_autocorrelation(by_name, 1, DRAWS), 0, 4 / sqrt(DRAWS));
    EXPECT_NEAR(gsl_stats_variance(by_name, 1, DRAWS), 1.0 / 12, 0.02);
    EXPECT(first_draw(5, "a", "b") != first_draw(5 + (1ULL << 32), "a", "b"));
    EXPECT(first_draw(5, "ab", "c") != first_draw(5, "a", "bc"));
    free(by_seed);
    free(by_name);
}

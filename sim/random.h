/* Named random streams, and the distributions that a scenario may give in place of a number.
 *
 * A stream is keyed by the seed, a purpose and a name, so what one part draws never depends on what another drew.
 *
 * Method:  SplitMix64 (Steele, Lea and Flood, OOPSLA 2014) as a GSL generator type. GSL's own generators take only
 *          32 bits of seed, and the small ones correlate across neighbouring seeds.
 * Checked: moments and independence, in tests/sim/random_test.c. */
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} RandomStream;

RandomStream random_stream(uint64_t seed, const char *purpose, const char *name);
/* A well-mixed function of both values. */
uint64_t random_mix(uint64_t key, uint64_t value);
/* For the gsl_ran_* functions. It draws from `stream`, which must outlive it. */
gsl_rng random_generator(RandomStream *stream);
/* In [0, 1). */
double random_uniform(RandomStream *stream);

typedef enum {
    DISTRIBUTION_FIXED,
    DISTRIBUTION_EXPONENTIAL,
    DISTRIBUTION_WEIBULL,
    DISTRIBUTION_GAMMA,
    DISTRIBUTION_LOGNORMAL,
    DISTRIBUTION_NORMAL,
    DISTRIBUTION_UNIFORM,
} DistributionKind;

typedef struct {
    DistributionKind kind;
    double first, second;   /* its parameters, in the order of `distribution_forms` in param.c */
    double lowest, highest; /* draws are clamped to the key's range */
} Distribution;

double random_draw(RandomStream *stream, const Distribution *distribution);
/* Of the draws before they are clamped. */
double random_mean(const Distribution *distribution);

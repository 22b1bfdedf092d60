/* The distributions that a scenario may give in place of a number. sim/engine/random.h draws from them. */
#pragma once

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

#include "sim/engine/random.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static void generator_set(void *state, unsigned long seed) {
    *(uint64_t *)state = seed;
}

static unsigned long generator_get(void *state) {
    return hash_next(state) >> 32;
}

static double generator_get_double(void *state) {
    return (double)(hash_next(state) >> 11) * 0x1p-53;
}

static const gsl_rng_type splitmix64 = {
    .name = "splitmix64",
    .max = UINT32_MAX,
    .min = 0,
    .size = sizeof(uint64_t),
    .set = generator_set,
    .get = generator_get,
    .get_double = generator_get_double,
};

static uint64_t mix_text(uint64_t key, const char *text) {
    for (; *text; text++)
        key = hash_mix(key, (unsigned char)*text);
    return hash_mix(key, 0);
}

RandomStream random_stream(uint64_t seed, const char *purpose, const char *name) {
    return (RandomStream){.state = mix_text(mix_text(seed, purpose), name)};
}

gsl_rng random_generator(RandomStream *stream) {
    return (gsl_rng){.type = &splitmix64, .state = &stream->state};
}

double random_uniform(RandomStream *stream) {
    return generator_get_double(&stream->state);
}

static double draw_unclamped(const gsl_rng *generator, const Distribution *distribution) {
    const double first = distribution->first, second = distribution->second;
    switch (distribution->kind) {
    case DISTRIBUTION_EXPONENTIAL:
        return gsl_ran_exponential(generator, first);
    case DISTRIBUTION_WEIBULL:
        return gsl_ran_weibull(generator, first, second);
    case DISTRIBUTION_GAMMA:
        return gsl_ran_gamma(generator, second, first);
    case DISTRIBUTION_LOGNORMAL:
        return first * gsl_ran_lognormal(generator, 0, second);
    case DISTRIBUTION_NORMAL:
        return first + gsl_ran_gaussian(generator, second);
    case DISTRIBUTION_UNIFORM:
        return gsl_ran_flat(generator, first, second);
    case DISTRIBUTION_FIXED:
        break;
    }
    return first;
}

double random_draw(RandomStream *stream, const Distribution *distribution) {
    const gsl_rng generator = random_generator(stream);
    return fmin(fmax(draw_unclamped(&generator, distribution), distribution->lowest), distribution->highest);
}

double random_mean(const Distribution *distribution) {
    const double first = distribution->first, second = distribution->second;
    switch (distribution->kind) {
    case DISTRIBUTION_WEIBULL:
        return first * tgamma(1 + 1 / second);
    case DISTRIBUTION_GAMMA:
        return first * second;
    case DISTRIBUTION_LOGNORMAL:
        return first * exp(second * second / 2);
    case DISTRIBUTION_UNIFORM:
        return (first + second) / 2;
    case DISTRIBUTION_EXPONENTIAL:
    case DISTRIBUTION_NORMAL:
    case DISTRIBUTION_FIXED:
        break;
    }
    return first;
}

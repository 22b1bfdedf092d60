/* Named random streams, and draws from the distributions that a scenario may give.
 *
 * A stream is keyed by the seed, a purpose and a name, so what one part draws never depends on what another drew.
 *
 * Method:  SplitMix64 (Steele, Lea and Flood, OOPSLA 2014) as a GSL generator type. GSL's own generators take only
 *          32 bits of seed, and the small ones correlate across neighbouring seeds.
 * Checked: moments and independence, in tests/sim/engine/random_test.c. */
#pragma once

#include "sim/base/hash.h"
#include "sim/input/distribution.h"

#include <gsl/gsl_rng.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} RandomStream;

RandomStream random_stream(uint64_t seed, const char *purpose, const char *name);
/* For the gsl_ran_* functions. It draws from `stream`, which must outlive it. */
gsl_rng random_generator(RandomStream *stream);
/* In [0, 1). */
double random_uniform(RandomStream *stream);

double random_draw(RandomStream *stream, const Distribution *distribution);
/* The mean of the distribution itself, which ignores that draws are clamped to the key's range. */
double random_mean(const Distribution *distribution);

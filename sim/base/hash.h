/* Mixing bits, for hashes and for the random streams.
 *
 * Method:  SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
#pragma once

#include <stdint.h>

/* Advances the state, and returns the next value of its sequence. */
static inline uint64_t hash_next(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A well-mixed function of both values. */
static inline uint64_t hash_mix(uint64_t key, uint64_t value) {
    uint64_t state = hash_next(&key) ^ value;
    return hash_next(&state);
}

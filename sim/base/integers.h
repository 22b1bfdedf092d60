/* Whole-number arithmetic that sizing and layout rules share. */
#pragma once

#include "sim/base/memory.h"

#define NO_INDEX UINT32_MAX

static inline uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t divide_up(uint32_t dividend, uint32_t divisor) {
    REQUIRE(divisor > 0);
    return dividend / divisor + (dividend % divisor != 0);
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline uint64_t least_common_multiple(uint64_t a, uint64_t b) {
    const uint64_t multiple = a && b ? a / greatest_common_divisor(a, b) * b : 0;
    REQUIRE(multiple > 0);
    return multiple;
}

/* For hot loops, where fmin and fmax would be calls into libm. If `b` is NaN, both give `a`. */
#pragma once

static inline double least_of(double a, double b) {
    return b < a ? b : a;
}

static inline double greatest_of(double a, double b) {
    return b > a ? b : a;
}

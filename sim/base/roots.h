/* The root of a function of one variable, by Brent's method in GSL. */
#pragma once

/* The function must not have the same sign at both ends. */
double roots_find(double (*function)(double x, void *context), void *context, double low, double high);

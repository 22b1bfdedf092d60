/* The parts of "make bench". Each prints its rows, and returns whether all of their targets were met. */
#pragma once

#include "tests/support/shell.h"

#include <stdbool.h>

enum { REPEATS = 5 };

const char *verdict(bool met);
/* Writes the files that the timed commands read, in the shell's folder. */
void bench_write_inputs(Shell *shell);
bool bench_kernels(void);
bool bench_drills(void);

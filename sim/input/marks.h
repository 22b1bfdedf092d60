/* Numbers with marks between their thousands, such as 14,400.0 or 1.234.567,5.
 *
 * Checked: in tests/sim/input/units_test.c. */
#pragma once

#include "sim/base/text.h"

/* If `text` starts with such a number, and it can be read only one way, returns the text with the number written
 * plainly. Returns any other text as it is: the one comma of 14,400 could also mark decimals. */
Label marks_remove(const char *text);

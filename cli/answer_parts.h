/* Shared by the files that print the answer. */
#pragma once

#include "cli/terminal.h"
#include "sim/units.h"

#include <math.h>

enum { INDENT = 14 };

static inline Label figure(const cJSON *root, const char *path, Unit unit) {
    return units_format(json_number(root, path), unit);
}

static inline Label percent(double share) {
    return label_format("%.1f%%", 100 * share);
}

static inline Label counted(const cJSON *root, const char *path, const char *noun) {
    const double count = json_number(root, path); /* perhaps a mean */
    return count < 10 && count != floor(count) ? label_format("%.2g %ss", count, noun) : label_plural(count, noun);
}

/* What capped, tripped or throttled; and what the site drew, and how hot it ran. */
void answer_print_findings(const cJSON *summary);
void answer_print_facility(const cJSON *summary);
/* A job's spread, its place in the queue and its finish; and the site's faults, repairs and maintenance. */
void answer_print_outlook(const cJSON *job, const cJSON *summary);
void answer_print_operations(const cJSON *summary);

/* What the briefs of a sweep and of an optimisation both say of their `rows`, `columns` and `axes`. */
#pragma once

#include "analysis/words/briefing.h"

const char *variants_currency(const cJSON *summary);
double variants_result(const cJSON *row, const cJSON *column);
Label variants_name(const cJSON *item);
Label variants_show(const cJSON *summary, const cJSON *column, double value);
Goal variants_goal(const cJSON *column);
/* "the number of racks at 8 and the GPU power cap at 900 W" */
Label variants_describe(const cJSON *row);
/* The same once the keys have been named: just "900 W", if there is only one. */
Label variants_describe_briefly(const cJSON *row);
/* Among `rows` that may win; NULL if none has a value. */
const cJSON *variants_best(const cJSON *rows, const cJSON *column, Goal goal);
/* The same among them all. */
const cJSON *variants_furthest(const cJSON *rows, const cJSON *column, Goal goal);
/* Its first few results besides `told`, or with `only_aims` its aims. */
Label variants_describe_results(const cJSON *summary, const cJSON *row, const cJSON *told, bool only_aims);
int variants_count_aims(const cJSON *summary, const cJSON **first);
void variants_say_interval(Brief *brief, const cJSON *summary, const cJSON *row, const cJSON *column);
void variants_say_best(Brief *brief, const cJSON *summary, const cJSON *best, const cJSON *aim, const char *title);
int variants_count_front(const cJSON *summary);
void variants_say_front(Brief *brief, const cJSON *summary, int size, const char *noun);

/* A whole run with its journal, to ask when things happened. */
#pragma once

#include "tests/support/trial.h"

typedef struct {
    double at_s;
    const char *event, *subject, *detail;
} DiaryLine;

typedef struct {
    Trial trial;
    const cJSON *summary;
    Arena arena;
    LIST(DiaryLine) lines;
} Diary;

/* As `trial_create` and `trial_run`. */
Diary *diary_run(const char *scenario, const char *overrides);
void diary_destroy(Diary *diary);

double diary_value(const Diary *diary, const char *path);
/* The first time, at or after `from_s`, of an event whose subject begins so; NaN if there is none. */
double diary_time_s(const Diary *diary, const char *event, const char *subject, double from_s);
uint32_t diary_count(const Diary *diary, const char *event, const char *subject, double from_s, double until_s);

/* Plain names for the keys of scenarios and summaries: "jobs.pretrain.tokens_per_s" is "throughput of pretrain".
 *
 * Method:  the sections that a user names, such as a job or a phase, become the owner. The rest is looked up, and a key
 *          that is not listed reads as its own words. So a new key needs no entry, unless those words mislead.
 * Checked: in tests/analysis/words/names_test.c. */
#pragma once

#include "analysis/words/values.h"
#include "sim/input/json.h"

/* In lower case, and without an article. A formula has each of its paths named. */
Label names_plain(const char *path);
/* For a table: shorter, and without the owner, as in "tokens a second". */
Label names_short(const char *path);
bool names_is_formula(const char *path);
/* Which way a result is better; GOAL_NONE if neither is. */
Goal names_better(const char *path);
/* A sentence with each dotted key in it named, after "the". The text is in `arena`. */
const char *names_in_text(Arena *arena, const char *text);
/* "test_slot" as "test slot", and "gpu" as "GPU". */
Label names_words(const char *key);
Label names_capitalised(const char *text);
Label names_in_lower_case(const char *label);
/* Adds to `names` the plain name of each path that a summary speaks of, under that path. */
void names_collect(const cJSON *summary, cJSON *names);

/* A survey in words: what it had to infer or leave out, and how many flaws it found. */
#pragma once

#include "models/fabric/site/survey/survey.h"

typedef struct {
    Label fact;
    const char *remedy;
} SurveyNote;

enum { MOST_SURVEY_NOTES = 8 };

typedef struct {
    SurveyNote items[MOST_SURVEY_NOTES];
    size_t count;
} SurveyNotes;

SurveyNotes survey_notes(const Survey *survey);
/* "1 missing switch, 38 missing host cables"; "" if nothing is wrong that could cost bandwidth.
 * `mended` has an entry for each flaw. Those that it marks are left out, with the flaws within them. */
Label survey_notes_tally(const Survey *survey, const bool *mended);
/* "38 missing host cables". */
Label survey_notes_count(FlawKind kind, double count);

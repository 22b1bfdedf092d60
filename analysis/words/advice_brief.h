/* The sentences of advice, which the terminal and the page both show. `item` is a change in the summary. */
#pragma once

#include "sim/input/json.h"

/* "4.1% more useful work, at no cost" */
Label advice_words_gain(const cJSON *summary, const cJSON *item);
/* Why a change that was tried is not advised. */
const char *advice_words_refusal(const cJSON *item);
/* Adds each change's gain, and the reason against each that was only tried, to the data of the page. */
void advice_words_add(cJSON *summary);

/* report.html: one offline page, made from a result folder and nothing else.
 *
 * The page is the markup, style and scripts in web/, which draw from one block of JSON. */
#pragma once

#include "sim/input/json.h"

#include <stdio.h>

bool report_write(const char *folder, const char *path, Error *error);
/* These two make any page. `template` is the path of an asset, into which the scripts and `data` are put. */
bool report_write_page(const char *template, const cJSON *data, const char *path, Error *error);
void report_print_page(FILE *file, const char *template, const cJSON *data);

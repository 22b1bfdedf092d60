/* report.html: one offline page, made from a result folder and nothing else.
 *
 * The page is the markup, style and scripts in web/, which draw from one block of JSON. */
#pragma once

#include "sim/input/json.h"

#include <stdio.h>

bool report_write(const char *folder, const char *path, Error *error);
/* Any page, by the path of its template, with its scripts and `data` put in. */
bool report_write_page(const char *template, const cJSON *data, const char *path, Error *error);
void report_print_page(FILE *file, const char *template, const cJSON *data);

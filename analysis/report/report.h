/* report.html: one offline page, made from a result folder and nothing else.
 *
 * The page is the markup, style and scripts in web/, which draw from one block of JSON. */
#pragma once

#include "sim/text.h"

bool report_write(const char *folder, const char *path, Error *error);

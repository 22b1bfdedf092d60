/* Whether a workbook came out whole. libxlsxwriter writes each part to a scratch file and zips whatever got there, so a
 * full disk can give a sound archive of parts that are cut short, and no error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* True if every part of this zip archive is XML that ends by closing its root element. */
bool workbook_check_is_whole(const unsigned char *archive, size_t length);

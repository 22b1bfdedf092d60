/* Site files written from text, and the maps that they read as. */
#pragma once

#include "models/fabric/site/site_file.h"

/* Adds the text to the map, as a file would. Returns the error from its line number on, or "" if there is none. */
Label site_text_add(const char *text, SiteFileOptions options, CableMap *map);
/* The cables that the text reads as, or else the error. A cable is written "host[port] LEAF[port] 400G 3m;", with
 * switches in capitals, and without what the text does not say. */
Label site_text_cables(const char *text, SiteFileOptions options);
Label site_text_describe(const CableMap *map);

#define EXPECT_CABLES(file, expected)                                          \
    do {                                                                       \
        const Label found = site_text_cables(file, (SiteFileOptions){0});      \
        EXPECT_THAT(text_equal(found.text, expected), "read: %s", found.text); \
    } while (0)
#define EXPECT_UNREADABLE(file, message) EXPECT_CONTAINS(site_text_cables(file, (SiteFileOptions){0}).text, message)

/* The scenario's keys for the files that describe a real fabric. models/site/as_built.c reads them. */
#pragma once

#include "sim/input/param.h"

typedef struct {
    cJSON *built, *planned, *mended;
    double mend_after_s; /* 0 for never */
} AsBuiltSpec;

/* One file of a list, where its name is not enough. */
typedef struct {
    const char *file, *topology;
    cJSON *columns;
} SiteFileSpec;

/* The headings of a cable sheet. Those that are left out are NULL. */
typedef struct {
    const char *device, *port, *type, *rack;
} EndHeadings;

typedef struct {
    EndHeadings from, to;
    const char *rate, *length;
} SheetHeadings;

extern const Param site_file_params[], sheet_heading_params[];

/* Goes in the `Param` of a key whose value is one or more of a site's files. */
#define SITE_FILES(Type, field)                                              \
    CUSTOM(Type, field),                                                     \
        .children = site_file_params, .names_file = true,                    \
        .form = "the path of a file, an object with it, or a list of those", \
        .schema = "{\"type\": [\"string\", \"array\"], \"items\": {\"type\": [\"string\", \"object\"]}}"

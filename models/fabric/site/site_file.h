/* Reads a site's description of its fabric, and tells its format from its content. docs/site-files.md lists them.
 *
 * Checked: in tests/models/fabric/site/. */
#pragma once

#include "models/fabric/site/cable_map.h"

/* What a cable sheet may say of each end of a cable, and then of the whole cable. */
typedef enum { END_DEVICE, END_PORT, END_TYPE, END_RACK, END_COLUMNS } EndColumn;
typedef enum { CABLE_RATE, CABLE_LENGTH, CABLE_LENGTH_UNIT, CABLE_STATUS, CABLE_PROTOCOL, CABLE_COLUMNS } CableColumn;

/* Any member may be NULL or 0. */
typedef struct {
    /* The headings of a sheet's columns, in place of the usual ones. */
    const char *end_headings[2][END_COLUMNS], *cable_headings[CABLE_COLUMNS];
    const char *pool;     /* whose rows to take, if a sheet from `rackcast cables` has several pools */
    const char *topology; /* which to take from topology.yaml; by default its tree and its blocks */
    size_t site_ports;    /* the GPUs' ports in the scenario's site. A larger site may have larger files */
} SiteFileOptions;

/* Adds the file to the map. After a failure the map may hold a part of it. */
bool site_file_read(const char *path, const SiteFileOptions *options, CableMap *map, Error *error);

/* What the readers of site files share. Each format fills one `SiteFormat`, and site_file.c lists them. */
#pragma once

#include "models/fabric/site/site_file.h"
#include "sim/input/text_stream.h"

#define NO_BREAK_SPACE "\u00a0"

enum { LONGEST_DEVICE_NAME = 200 };

typedef struct {
    TextStream *stream;
    const Lines *preview; /* the first megabyte */
    const SiteFileOptions *options;
    CableMap *map;
    size_t line;     /* the one being read, from 1; 0 if an error is about the whole file */
    size_t listed;   /* the cables and blocks' hosts that the file has given, new or not */
    bool is_outline; /* the cables being read are those of Slurm's tree */
    Error *error;    /* readers leave out the file and the line */
} SiteReader;

typedef struct {
    bool (*recognises)(const SiteReader *reader);
    bool (*read)(SiteReader *reader);
} SiteFormat;

extern const SiteFormat ibnetdiscover_format, cable_sheet_format, dot_format, slurm_conf_format, slurm_yaml_format;

/* Calls `take` for each line, whole however long, without its leading space. `take` may write in it. */
bool site_reader_lines(SiteReader *reader, bool (*take)(void *state, char *line), void *state);
/* Turns each no-break space, which pasting leaves behind, into a plain one. Returns `text`. */
char *site_reader_plain_spaces(char *text);
/* The whole file, for the caller to free. NULL after setting the error. */
char *site_reader_text(SiteReader *reader);
/* Whether a name from the file is short and printable. If not, it sets the error. */
bool site_reader_check_name(SiteReader *reader, const char *name);
/* `cable_map_device` for a name from the file. NO_INDEX after setting the error. */
uint32_t site_reader_device(SiteReader *reader, const char *name, DeviceKind kind, KindEvidence evidence);
/* `cable_map_join` for a cable on the current line. */
bool site_reader_join(SiteReader *reader, SiteCable cable);

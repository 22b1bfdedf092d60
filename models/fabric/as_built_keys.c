#include "models/fabric/as_built_keys.h"

#define HEADING(name, field, what)                                                          \
    {                                                                                       \
        .key = (name), TEXT(SheetHeadings, field), .absent = "found by its usual headings", \
        .help = "The column with " what                                                     \
    }

const Param sheet_heading_params[] = {
    HEADING("from", from.device, "the device at a cable's first end"),
    HEADING("from_port", from.port, "its port"),
    HEADING("from_type", from.type, "whether it is a host or a switch"),
    HEADING("from_rack", from.rack, "its rack"),
    HEADING("to", to.device, "the device at the other end"),
    HEADING("to_port", to.port, "its port"),
    HEADING("to_type", to.type, "whether it is a host or a switch"),
    HEADING("to_rack", to.rack, "its rack"),
    HEADING("rate", rate, "the cable's rate"),
    HEADING("length", length, "the cable's length"),
    {0},
};

const Param site_file_params[] = {
    {.key = "file", FILE_NAME(SiteFileSpec, file), .help = "The file. Its format is told from its content"},
    {.key = "columns",
     NESTED(PARAM_SECTION, SiteFileSpec, columns, sheet_heading_params),
     .absent = "found by their usual headings",
     .help = "For a cable sheet: the headings of its columns"},
    {.key = "topology",
     TEXT(SiteFileSpec, topology),
     .absent = "its tree and its blocks",
     .help = "For Slurm's topology.yaml: the name of the topology to take"},
    {0},
};

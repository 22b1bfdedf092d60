/* Cable sheets: a table with a row for each cable. sheet_columns.c knows the headings, and this file the cells. */
#include "models/fabric/site/cable_figures.h"
#include "models/fabric/site/device_kinds.h"
#include "models/fabric/site/formats.h"
#include "models/fabric/site/sheet_columns.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    SiteReader *reader;
    SheetColumns columns;
    size_t row;                          /* its line, from 0 */
    const char *first_pool, *other_pool; /* in one of our own sheets: the first that is taken, and that is not */
} CableSheet;

/* One end of a row's cable. The texts are in the row or in the labels. */
typedef struct {
    const char *name, *port, *rack, *chassis;
    KindClue clue;
    Label new_name, new_rack;
} RowEnd;

/* Without the apostrophe that keeps a spreadsheet from taking it for a formula. */
static const char *text_in(const CableSheet *cables, const Sheet *sheet, size_t column) {
    const char *cell = sheet_cell(sheet, column);
    if (!*cell)
        return cell;
    if (strstr(cell, NO_BREAK_SPACE))
        cell = cable_map_text(cables->reader->map,
                              site_reader_plain_spaces((Label[]) { label_format("%s", cell) } -> text));
    const char first = cell[strspn(cell, "' ")];
    return cell + (*cell == '\'' && first && strchr("=+-@", first));
}

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

/* A program that takes a column of ports for numbers may write 12 as 12.0. */
static void drop_decimals(CableMap *map, RowEnd *end) {
    const size_t digits = strspn(end->port, "0123456789");
    if (digits && text_equal(end->port + digits, ".0"))
        end->port = cable_map_text(map, label_format("%.*s", (int)digits, end->port).text);
}

/* UFM writes "Blade 16_Port 2/20" for port 20 of chip 2 on a director's leaf 16, which discovery calls /L16/U2. */
static bool split_director_port(RowEnd *end) {
    char blade[4], chip[4];
    int port = 0;
    if (sscanf(end->port, "%*1[Bb]lade %3[0-9]_%*1[Pp]ort %3[0-9]/%n", blade, chip, &port) != 2 || !port)
        return false;
    end->new_name = label_format("%s/L%02ld/U%s", end->name, strtol(blade, NULL, 10), chip);
    end->chassis = end->name;
    end->name = end->new_name.text;
    end->port += port;
    return true;
}

/* Brings the port to the spelling of ibnetdiscover. */
static void tidy_end(RowEnd *end, const char *type) {
    const size_t name_length = strlen(end->name), port_length = strlen(end->port);
    const bool is_adapter = strncasecmp(end->port, end->name, name_length) == 0 && end->port[name_length] == ' ';
    if (is_adapter) { /* "host1 mlx5_0" */
        end->port += name_length + 1;
    } else if (strncasecmp(end->port, "Port ", strlen("Port ")) == 0) {
        end->port += strlen("Port ");
    } else if (port_length && name_length > port_length + 1 && !is_number(end->port) &&
               text_ends_with(end->name, end->port) && end->name[name_length - port_length - 1] == ' ') {
        /* A label such as "Server 1 IB Port 3" names a server only within its rack. */
        end->new_name =
            label_format("%s%s%.*s", end->rack, *end->rack ? "/" : "", (int)(name_length - port_length - 1), end->name);
        end->name = end->new_name.text;
    }
    end->clue = device_kinds_clue(is_adapter ? "host" : split_director_port(end) ? "switch" : type, end->port);
}

/* The first end is "rack3/tray2/gpu1/port0" or "plane0/leaf3/uplink7", and the second is a switch. A long link
 * such as "fibre0/link3" is taken for a port of its near core. */
static void tidy_our_end(const CableSheet *cables, const Sheet *sheet, size_t side, RowEnd *end) {
    const char *gpu = side ? NULL : strstr(end->name, "/gpu");
    const bool is_host = gpu || (side == 0 && strcasecmp(sheet_cell(sheet, cables->columns.kind), "host") == 0);
    const char *core = side ? "" : text_in(cables, sheet, cables->columns.near_core);
    if (*core) {
        end->port = end->name;
        end->name = core;
    }
    const char *cut = side || *core ? NULL : is_host ? gpu : strrchr(end->name, '/');
    const char *pool = sheet_cell(sheet, cables->columns.pool);
    /* Racks are numbered through the site, but each pool numbers its switches from 0. */
    const bool needs_pool = text_starts_with(end->name, "plane") && *pool && strcasecmp(pool, cables->first_pool) != 0;
    end->new_name = label_format("%s%s%.*s", needs_pool ? pool : "", needs_pool ? "/" : "",
                                 (int)(cut ? (size_t)(cut - end->name) : strlen(end->name)), end->name);
    end->port = cut ? cut + 1 : end->port;
    end->name = end->new_name.text;
    end->clue = (KindClue){.kind = is_host ? DEVICE_HOST : DEVICE_SWITCH, .evidence = KIND_STATED};
    if (is_host && !*end->rack && strchr(end->name, '/')) {
        end->new_rack = label_format("%.*s", (int)strcspn(end->name, "/"), end->name);
        end->rack = end->new_rack.text;
    }
}

static bool read_end(const CableSheet *cables, const Sheet *sheet, size_t side, CableEnd *result) {
    SiteReader *reader = cables->reader;
    const size_t *columns = cables->columns.ends[side];
    RowEnd end = {.name = text_in(cables, sheet, columns[END_DEVICE]),
                  .port = text_in(cables, sheet, columns[END_PORT]),
                  .rack = text_in(cables, sheet, columns[END_RACK])};
    if (!*end.name)
        return error_set(reader->error, "this cable has no device under \"%s\"\nfill it in, or remove the row",
                         text_tidy(sheet->header.items[columns[END_DEVICE]]).text);
    drop_decimals(reader->map, &end);
    if (cables->columns.dialect == SHEET_OURS)
        tidy_our_end(cables, sheet, side, &end);
    else
        tidy_end(&end, sheet_cell(sheet, columns[END_TYPE]));
    *result =
        (CableEnd){.device = site_reader_device(reader, end.name, end.clue.kind, end.clue.evidence), .port = end.port};
    if (result->device == NO_INDEX || !site_reader_check_name(reader, end.rack))
        return false;
    Device *device = &reader->map->devices.items[result->device];
    if (!device->group && *end.rack)
        device->group = cable_map_text(reader->map, end.rack);
    if (end.chassis)
        device->chassis = cable_map_text(reader->map, end.chassis);
    return true;
}

static const char *heading_of(const Sheet *sheet, size_t column) {
    return column < sheet->header.count ? sheet->header.items[column] : "";
}

static bool read_figures(const CableSheet *cables, const Sheet *sheet, SiteCable *cable, Error *error) {
    const size_t *columns = cables->columns.cable;
    const char *rate = sheet_cell(sheet, columns[CABLE_RATE]), *length = sheet_cell(sheet, columns[CABLE_LENGTH]);
    const char *unit = sheet_cell(sheet, columns[CABLE_LENGTH_UNIT]);
    cable->rate_Bps = cable_figures_rate_Bps(rate, heading_of(sheet, columns[CABLE_RATE]));
    cable->length_m = cable_figures_length_m(length, *unit ? unit : heading_of(sheet, columns[CABLE_LENGTH]));
    if (isnan(cable->rate_Bps))
        return error_set(error, "\"%s\" is not a cable's rate\nwrite one such as 400G or NDR, or leave it empty",
                         text_tidy(rate).text);
    return !isnan(cable->length_m) ||
           error_set(error, "\"%s\" is not a cable's length\nwrite one such as 30 m, or leave it empty",
                     text_tidy(length).text);
}

static bool has_type(const CableSheet *cables, const Sheet *sheet, const char *word) {
    return strcasestr(sheet_cell(sheet, cables->columns.ends[0][END_TYPE]), word) ||
           strcasestr(sheet_cell(sheet, cables->columns.ends[1][END_TYPE]), word);
}

/* Notes, comments, the header of a second sheet, and cables that are no part of the scale-out fabric. */
static bool holds_no_cable(const CableSheet *cables, const Sheet *sheet) {
    const SheetColumns *columns = &cables->columns;
    const char *from = sheet_cell(sheet, columns->ends[0][END_DEVICE]);
    const char *to = sheet_cell(sheet, columns->ends[1][END_DEVICE]);
    size_t filled = 0;
    LIST_EACH (cell, sheet->cells)
        filled += **cell != '\0';
    return (!*from && !*to) || text_starts_with(from, "```") ||
           (*sheet_cell(sheet, 0) == '#' && (filled == 1 || columns->ends[0][END_DEVICE] == 0)) ||
           text_equal(to, heading_of(sheet, columns->ends[1][END_DEVICE])) ||
           strcasecmp(sheet_cell(sheet, columns->cable[CABLE_PROTOCOL]), "nvlink") == 0 ||
           strcasecmp(sheet_cell(sheet, columns->cable[CABLE_STATUS]), "decommissioning") == 0 ||
           has_type(cables, sheet, "dcim.power") || has_type(cables, sheet, "dcim.console");
}

static bool is_of_another_pool(CableSheet *cables, const Sheet *sheet) {
    const char *pool = sheet_cell(sheet, cables->columns.pool), *wanted = cables->reader->options->pool;
    if (wanted && *pool && strcasecmp(pool, wanted) != 0) {
        if (!cables->other_pool)
            cables->other_pool = cable_map_text(cables->reader->map, pool);
        return true;
    }
    if (!cables->first_pool)
        cables->first_pool = cable_map_text(cables->reader->map, pool);
    return false;
}

static bool read_row(void *context, const Sheet *sheet, Error *error) {
    CableSheet *cables = context;
    cables->reader->line = cables->row + 1;
    if (holds_no_cable(cables, sheet) || (cables->columns.dialect == SHEET_OURS && is_of_another_pool(cables, sheet)))
        return true;
    if (has_type(cables, sheet, "frontport") || has_type(cables, sheet, "rearport"))
        return error_set(error, "this cable ends at a patch panel\nlist each path from interface to interface, as "
                                "NetBox's table of interface connections does");
    SiteCable cable = {0};
    return read_end(cables, sheet, 0, &cable.ends[0]) && read_end(cables, sheet, 1, &cable.ends[1]) &&
           read_figures(cables, sheet, &cable, error) && site_reader_join(cables->reader, cable);
}

/* In the Cable Validation Tool's sheets, a host's port 1 is mlx5_0. */
static void name_numbered_adapters(CableMap *map, size_t first_cable) {
    device_kinds_settle(map);
    for (size_t at = first_cable; at < map->cables.count; at++)
        for (size_t side = 0; side < 2; side++) {
            const CableEnd end = map->cables.items[at].ends[side];
            const long number = is_number(end.port) ? strtol(end.port, NULL, 10) : 0;
            if (number && map->devices.items[end.device].kind == DEVICE_HOST)
                cable_map_rename_port(map, at, side, label_format("mlx5_%ld", number - 1).text);
        }
}

static bool recognises(const SiteReader *reader) {
    SheetColumns columns;
    return sheet_columns_find(reader->preview, reader->options, &columns);
}

static bool read_sheet(SiteReader *reader) {
    CableSheet cables = {.reader = reader};
    sheet_columns_find(reader->preview, reader->options, &cables.columns);
    cables.row = cables.columns.header_line;
    const size_t first_cable = reader->map->cables.count;
    Arena arena = {0};
    const bool good = cables.columns.missing
                          ? error_set(reader->error, "no column is headed \"%s\"\ncorrect it under \"columns\"",
                                      text_tidy(cables.columns.missing).text)
                          : sheet_stream_rows((Sheet){.arena = &arena, .ragged = true}, reader->stream, &cables.row,
                                              read_row, &cables, reader->error);
    reader->line = cables.row + 1;
    arena_clear(&arena);
    if (good && cables.columns.dialect == SHEET_VALIDATION_TOOL)
        name_numbered_adapters(reader->map, first_cable);
    if (!good || reader->listed || !cables.other_pool)
        return good;
    reader->line = 0;
    return error_set(reader->error,
                     "its cables are in the pool \"%s\", and none is in \"%s\"\nrename the pool in one of them",
                     text_tidy(cables.other_pool).text, reader->options->pool);
}

const SiteFormat cable_sheet_format = {.recognises = recognises, .read = read_sheet};

#include "models/fabric/site/device_kinds.h"
#include "models/fabric/site/formats.h"

#include <string.h>

enum { LONGEST_LINE_BYTES = 64 << 20, LONGEST_TEXT_BYTES = 1 << 29 };

/* The limits follow the site, so that refusing a file costs a few times what reading a true one would. A GPU's port
 * needs a cable in each of three tiers, and ibnetdiscover lists each cable from both ends. */
enum { ITEMS_PER_PORT = 8, FEWEST_ITEMS = 1 << 20, MOST_ITEMS = 1 << 24, LINES_PER_ITEM = 8, BYTES_PER_ITEM = 512 };

/* Of devices, and of cables. */
static size_t most_items(const SiteFileOptions *options) {
    const size_t items = ITEMS_PER_PORT * options->site_ports;
    return items < FEWEST_ITEMS ? FEWEST_ITEMS : items > MOST_ITEMS ? MOST_ITEMS : items;
}

static const SiteFormat *const formats[] = {&ibnetdiscover_format, &slurm_conf_format, &dot_format, &cable_sheet_format,
                                            &slurm_yaml_format};

char *site_reader_plain_spaces(char *text) {
    char *to = strstr(text, NO_BREAK_SPACE);
    for (const char *from = to; to; to++) {
        const bool is_space = text_starts_with(from, NO_BREAK_SPACE);
        if (!(*to = (char)(is_space ? ' ' : *from)))
            break;
        from += is_space ? strlen(NO_BREAK_SPACE) : 1;
    }
    return text;
}

bool site_reader_lines(SiteReader *reader, bool (*take)(void *state, char *line), void *state) {
    char *line = NULL;
    size_t length = 0, capacity = 0;
    bool good = true;
    for (TextPiece piece; good && text_stream_next(reader->stream, &piece);) {
        reader->line += piece.starts_line;
        length = piece.starts_line ? 0 : length;
        while (length + piece.length >= capacity)
            line = memory_grow(line, &capacity, 1);
        memcpy(line + length, piece.text, piece.length + 1);
        length += piece.length;
        if (length > LONGEST_LINE_BYTES)
            good = error_set(reader->error, "this line is longer than 64 MiB\ncheck that it is the right file");
        else if (piece.ends_line)
            good = take(state, site_reader_plain_spaces(line + text_space_length(line)));
    }
    free(line);
    return good;
}

char *site_reader_text(SiteReader *reader) {
    char *text;
    size_t length, bytes = 0;
    FILE *copy = memory_stream(&text, &length);
    for (TextPiece piece; bytes <= LONGEST_TEXT_BYTES && text_stream_next(reader->stream, &piece);) {
        bytes += fwrite(piece.text, 1, piece.length, copy) + piece.ends_line;
        if (piece.ends_line)
            fputc('\n', copy);
    }
    fclose(copy);
    if (bytes <= LONGEST_TEXT_BYTES)
        return text;
    free(text);
    error_set(reader->error, "it holds more than 512 MiB of text\nsplit it into several files");
    return NULL;
}

bool site_reader_check_name(SiteReader *reader, const char *name) {
    if (strlen(name) > LONGEST_DEVICE_NAME)
        return error_set(reader->error, "the name \"%s\" is longer than %d bytes\nshorten it", text_tidy(name).text,
                         LONGEST_DEVICE_NAME);
    return text_is_one_line(name) ||
           error_set(reader->error,
                     "the name \"%s\" has a control character, or is not UTF-8\ncorrect it, or save the file as UTF-8",
                     text_tidy(name).text);
}

static bool check_room(SiteReader *reader) {
    const size_t most = most_items(reader->options);
    return (reader->map->devices.count < most && reader->listed < most) ||
           error_set(reader->error,
                     "there are more than %s devices or cables, the limit for a site of this size\n"
                     "check the file and the scenario's racks, or give a part of the fabric",
                     label_count((double)most).text);
}

uint32_t site_reader_device(SiteReader *reader, const char *name, DeviceKind kind, KindEvidence evidence) {
    const bool good = *name ? site_reader_check_name(reader, name) && check_room(reader)
                            : error_set(reader->error, "a device has no name\ngive it one");
    return good ? cable_map_device(reader->map, name, kind, evidence) : NO_INDEX;
}

bool site_reader_join(SiteReader *reader, SiteCable cable) {
    if (!site_reader_check_name(reader, cable.ends[0].port) || !site_reader_check_name(reader, cable.ends[1].port) ||
        !check_room(reader))
        return false;
    if (reader->map->cables.count && reader->map->is_outline != reader->is_outline)
        return error_set(reader->error, "Slurm's tree and a list of real cables cannot make one map\ngive the cables "
                                        "alone, or with Slurm's blocks");
    reader->map->is_outline = reader->is_outline;
    cable.line = (uint32_t)reader->line;
    cable_map_join(reader->map, cable);
    reader->listed++;
    return true;
}

static void put_hosts_first(CableMap *map) {
    LIST_EACH (cable, map->cables) {
        const CableEnd first = cable->ends[0], second = cable->ends[1];
        if (map->devices.items[first.device].kind != DEVICE_HOST &&
            map->devices.items[second.device].kind == DEVICE_HOST) {
            cable->ends[0] = second;
            cable->ends[1] = first;
        }
    }
}

static bool read_format(SiteReader *reader, const SiteFormat *format) {
    if (!format->read(reader))
        return false;
    device_kinds_settle(reader->map);
    put_hosts_first(reader->map);
    reader->line = 0;
    return reader->listed || error_set(reader->error, "it lists no cables\ncheck that it is the whole file");
}

static bool read_any_format(SiteReader *reader) {
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (formats[at]->recognises(reader))
            return read_format(reader, formats[at]);
    if (!reader->preview->count)
        return error_set(reader->error, "it is empty\ncheck the command that wrote it");
    return error_set(reader->error,
                     "this is not the output of ibnetdiscover, a Slurm topology, a DOT graph or a known cable sheet\n"
                     "for a sheet, head its columns from, from_port, to and to_port, or name them under \"columns\"");
}

bool site_file_read(const char *path, const SiteFileOptions *options, CableMap *map, Error *error) {
    Arena arena = {0};
    Lines preview = {0};
    Error cause;
    SiteReader reader = {
        .stream = text_stream_open(path), .preview = &preview, .options = options, .map = map, .error = &cause};
    const double items = (double)most_items(options);
    text_stream_limit(reader.stream, LINES_PER_ITEM * items, BYTES_PER_ITEM * items);
    text_stream_preview(reader.stream, &arena, &preview);
    const bool good = read_any_format(&reader);
    if (!good)
        error_set(error, "%s%s: %s", path, reader.line ? label_format(", line %zu", reader.line).text : "", cause.text);
    free(preview.items);
    arena_clear(&arena);
    return text_stream_close(reader.stream, error) && good;
}

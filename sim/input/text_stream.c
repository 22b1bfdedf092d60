#include "sim/input/text_stream.h"

#include "sim/base/files.h"

#include <string.h>
#include <zlib.h>

/* They only stop input that has no end. */
#define MOST_LINES 1e9
#define MOST_BYTES 1e11

enum { WINDOW_BYTES = TEXT_PIECE_BYTES + 1 }; /* the byte after a piece says whether its line goes on */

struct TextStream {
    const char *path;
    gzFile file;
    size_t start, end; /* of the text in the window that is still to be given out */
    double lines, bytes;
    bool is_drained, has_failed, in_line;
    char covered;  /* the byte at `start`, if the last piece's NUL stands in its place */
    bool after_cr; /* so a line feed that comes next belongs to the same line end */
    Error error;
    char window[WINDOW_BYTES + 1];
};

static bool check_block(const TextStream *stream, const char *block, size_t length, Error *error) {
    int status;
    gzerror(stream->file, &status);
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status != Z_OK)
        return error_set(error, "cannot read %s: %s\ncheck the path and the file", stream->path,
                         status == Z_ERRNO ? files_cause() : "it is damaged or cut short");
    if (memchr(block, '\0', length))
        return error_set(error, "%s is not UTF-8 text; it may be UTF-16 or a workbook\nsave it as UTF-8 text or CSV",
                         stream->path);
    return (stream->lines <= MOST_LINES && stream->bytes <= MOST_BYTES) ||
           error_set(error, "%s is past the limit of %s lines or 100 GB of text\ngive a part of it", stream->path,
                     label_count(MOST_LINES).text);
}

/* Moves the unread text to the front of the window, and fills the rest. A failure leaves the window empty. */
static void refill(TextStream *stream) {
    const size_t kept = stream->end - stream->start, room = WINDOW_BYTES - kept;
    memmove(stream->window, stream->window + stream->start, kept);
    const int count = gzread(stream->file, stream->window + kept, (unsigned)room);
    const size_t added = count > 0 ? (size_t)count : 0;
    stream->bytes += (double)added;
    stream->has_failed = !check_block(stream, stream->window + kept, added, &stream->error);
    stream->is_drained = stream->has_failed || added < room;
    stream->start = 0;
    stream->end = stream->has_failed ? 0 : kept + added;
    stream->window[stream->end] = '\0';
}

TextStream *text_stream_open(const char *path) {
    TextStream *stream = NEW(TextStream, 1);
    stream->path = path;
    stream->file = gzopen(path, "rb");
    if (stream->file) {
        refill(stream);
    } else {
        error_set(&stream->error, "cannot read %s: %s\ncheck the path and the file", path, files_cause());
        stream->has_failed = stream->is_drained = true;
    }
    stream->start = text_starts_with(stream->window, "\ufeff") ? strlen("\ufeff") : 0;
    return stream;
}

bool text_stream_close(TextStream *stream, Error *error) {
    const bool good = !stream->has_failed;
    if (!good)
        *error = stream->error;
    gzclose(stream->file);
    free(stream);
    return good;
}

void text_stream_preview(TextStream *stream, Arena *arena, Lines *lines) {
    for (char *at = arena_adopt(arena, strdup(stream->window + stream->start)); *at;) {
        LIST_PUSH(*lines, at);
        at += strcspn(at, "\r\n");
        const size_t ending = text_starts_with(at, "\r\n") ? 2 : *at != '\0';
        *at = '\0';
        at += ending;
    }
}

/* Of the next line, as far as the window holds it. */
static size_t measure_line(TextStream *stream) {
    if (stream->after_cr && stream->start < stream->end) {
        stream->start += stream->window[stream->start] == '\n';
        stream->after_cr = false;
    }
    return strcspn(stream->window + stream->start, "\r\n");
}

bool text_stream_next(TextStream *stream, TextPiece *piece) {
    if (stream->covered)
        stream->window[stream->start] = stream->covered;
    stream->covered = '\0';
    size_t length = measure_line(stream);
    while (stream->start + length == stream->end && !stream->is_drained && length < WINDOW_BYTES) {
        refill(stream);
        length = measure_line(stream);
    }
    if (stream->start == stream->end)
        return false;
    char *text = stream->window + stream->start;
    const bool is_cut = length > TEXT_PIECE_BYTES;
    length = is_cut ? TEXT_PIECE_BYTES : length;
    *piece = (TextPiece){.text = text, .length = length, .starts_line = !stream->in_line, .ends_line = !is_cut};
    stream->start += length + (!is_cut && text[length]);
    stream->covered = (char)(is_cut ? text[length] : '\0');
    stream->after_cr = text[length] == '\r';
    stream->in_line = is_cut;
    stream->lines += !is_cut;
    text[length] = '\0';
    return true;
}

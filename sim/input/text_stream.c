#include "sim/input/text_stream.h"

#include "sim/base/files.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <zlib.h>

/* They only stop input that has no end. */
#define MOST_LINES 1e9
#define MOST_BYTES 1e11
#define GIGABYTE 1e9

enum { WINDOW_BYTES = TEXT_PIECE_BYTES + 1 }; /* the byte after a piece says whether its line goes on */

enum { WIDE_BLOCK_BYTES = 1 << 14 };

/* Turns UTF-16, which is what PowerShell's ">" and a spreadsheet's "Unicode text" write, into UTF-8. */
typedef struct {
    iconv_t converter;
    char wide[WIDE_BLOCK_BYTES], narrow[2 * WIDE_BLOCK_BYTES];
    size_t wide_count; /* bytes of a character that the last block cut in two */
    size_t start, end; /* of what is still to be given out of `narrow` */
    bool is_broken;
} Decoder;

struct TextStream {
    const char *path;
    gzFile file;
    Decoder *decoder;  /* NULL unless the file begins with the mark of UTF-16 */
    size_t start, end; /* of the text in the window that is still to be given out */
    double lines, bytes, most_lines, most_bytes;
    bool is_drained, has_failed, in_line;
    char covered;  /* the byte at `start`, if the last piece's NUL stands in its place */
    bool after_cr; /* so a line feed that comes next belongs to the same line end */
    Error error;
    char window[WINDOW_BYTES + 1];
};

static Decoder *decoder_for(gzFile file) {
    const int first = gzgetc(file), second = gzgetc(file);
    if ((first == 0xff && second == 0xfe) || (first == 0xfe && second == 0xff)) {
        Decoder *decoder = NEW(Decoder, 1);
        decoder->converter = iconv_open("UTF-8", first == 0xff ? "UTF-16LE" : "UTF-16BE");
        if ((intptr_t)decoder->converter != -1)
            return decoder;
        free(decoder);
    }
    gzungetc(second, file);
    gzungetc(first, file);
    return NULL;
}

/* False if there is no more. */
static bool decode_block(Decoder *decoder, gzFile file) {
    const int count =
        gzread(file, decoder->wide + decoder->wide_count, (unsigned)(WIDE_BLOCK_BYTES - decoder->wide_count));
    char *in = decoder->wide, *out = decoder->narrow;
    size_t unread = decoder->wide_count + (count > 0 ? (size_t)count : 0), room = sizeof decoder->narrow;
    const bool is_whole = iconv(decoder->converter, &in, &unread, &out, &room) != (size_t)-1;
    decoder->is_broken = !is_whole && (errno != EINVAL || count <= 0);
    memmove(decoder->wide, in, unread);
    decoder->wide_count = unread;
    decoder->start = 0;
    decoder->end = sizeof decoder->narrow - room;
    return count > 0 && !decoder->is_broken;
}

/* Fewer than `room` only at the end of the file, or after a failure. */
static size_t read_bytes(TextStream *stream, char *bytes, size_t room) {
    Decoder *decoder = stream->decoder;
    if (!decoder) {
        const int count = gzread(stream->file, bytes, (unsigned)room);
        return count > 0 ? (size_t)count : 0;
    }
    size_t added = 0;
    while (added < room && (decoder->start < decoder->end || decode_block(decoder, stream->file))) {
        const size_t ready = decoder->end - decoder->start, count = ready < room - added ? ready : room - added;
        memcpy(bytes + added, decoder->narrow + decoder->start, count);
        decoder->start += count;
        added += count;
    }
    return added;
}

static bool check_block(const TextStream *stream, const char *block, size_t length, Error *error) {
    int status;
    gzerror(stream->file, &status);
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status != Z_OK)
        return error_set(error, "cannot read %s: %s\ncheck the path and the file", stream->path,
                         status == Z_ERRNO ? files_cause() : "it is damaged or cut short");
    if (memchr(block, '\0', length) || (stream->decoder && stream->decoder->is_broken))
        return error_set(error, "%s is not UTF-8 text; it may be UTF-16 or a workbook\nsave it as UTF-8 text or CSV",
                         stream->path);
    return (stream->lines <= stream->most_lines && stream->bytes <= stream->most_bytes) ||
           error_set(error, "%s is past the limit of %s lines or %.3g GB of text\ngive a part of it", stream->path,
                     label_count(stream->most_lines).text, stream->most_bytes / GIGABYTE);
}

/* Moves the unread text to the front of the window, and fills the rest. A failure leaves the window empty. */
static void refill(TextStream *stream) {
    const size_t kept = stream->end - stream->start, room = WINDOW_BYTES - kept;
    memmove(stream->window, stream->window + stream->start, kept);
    const size_t added = read_bytes(stream, stream->window + kept, room);
    stream->bytes += (double)added;
    stream->has_failed = !check_block(stream, stream->window + kept, added, &stream->error);
    stream->is_drained = stream->has_failed || added < room;
    stream->start = 0;
    stream->end = stream->has_failed ? 0 : kept + added;
    stream->window[stream->end] = '\0';
}

void text_stream_limit(TextStream *stream, double most_lines, double most_bytes) {
    stream->most_lines = most_lines;
    stream->most_bytes = most_bytes;
}

TextStream *text_stream_open(const char *path) {
    TextStream *stream = NEW(TextStream, 1);
    stream->path = path;
    text_stream_limit(stream, MOST_LINES, MOST_BYTES);
    stream->file = gzopen(path, "rb");
    if (stream->file) {
        stream->decoder = decoder_for(stream->file);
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
    if (stream->decoder)
        iconv_close(stream->decoder->converter);
    free(stream->decoder);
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

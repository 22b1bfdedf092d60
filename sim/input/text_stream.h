/* A user's text file of any size, a line at a time: plain or gzipped, UTF-8 or marked UTF-16, with any line ends, and
 * perhaps from a pipe.
 *
 * Checked: in tests/sim/input/text_stream_test.c. */
#pragma once

#include "sim/base/text.h"

enum { TEXT_PIECE_BYTES = 1 << 20 };

typedef struct TextStream TextStream;
typedef LIST(char *) Lines;

/* A line, without its line end. A line longer than TEXT_PIECE_BYTES comes in several pieces. */
typedef struct {
    const char *text; /* ends in a NUL, and lasts until the next piece is asked for */
    size_t length;
    bool starts_line, ends_line;
} TextPiece;

/* Never NULL: a file that cannot be read gives no pieces, and closing it gives the error. `path` must outlive it. */
TextStream *text_stream_open(const char *path);
/* Replaces the usual limits, of a billion lines and 100 GB. They are checked once in each TEXT_PIECE_BYTES. */
void text_stream_limit(TextStream *stream, double most_lines, double most_bytes);
/* False if the pieces stopped because of an error, and not at the end of the file. */
bool text_stream_close(TextStream *stream, Error *error);
/* Copies the lines of the first megabyte, to tell the file's form by. Call it before the first piece, which it does not
 * use up. The arena owns the text, and the caller the list. */
void text_stream_preview(TextStream *stream, Arena *arena, Lines *lines);
/* False if there is no more. */
bool text_stream_next(TextStream *stream, TextPiece *piece);

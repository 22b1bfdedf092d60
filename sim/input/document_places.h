/* The inside of a document, shared by the files that implement document.h. */
#pragma once

#include "sim/input/document.h"

typedef struct {
    const char *name, *text;
    bool command_line;
} Source;

typedef struct {
    const Source *source; /* NULL for a value that a reader chose */
    size_t key_offset, value_offset;
    int parent;      /* place 0 is nowhere */
    const char *key; /* NULL in a list */
    size_t position; /* in a list */
} Place;

struct Document {
    Arena arena;
    LIST(Place) places;
    LIST(cJSON *) trees;
    LIST(Diagnostic) warnings;
    Diagnostic error;
};

/* Rejects at an offset, where there is no node yet. */
bool document_reject_at(Document *document, const Source *source, size_t offset, const char *text);

/* JSON input that remembers where each value came from, and the errors and warnings that point there.
 *
 * Nodes are plain cJSON. Each carries the index of its place in `valueint`, a field that cJSON has deprecated but
 * still copies, so places survive merging and duplication. Read numbers from `valuedouble` only.
 *
 * Readers write what they chose for missing keys back into the tree, which thereby becomes the resolved input. */
#pragma once

#include "sim/input/json.h"

typedef struct Document Document;

typedef struct {
    const char *file;                             /* NULL if it has no place */
    uint32_t line;                                /* from 1; 0 for the command line */
    uint32_t column;                              /* from 1, in characters */
    const char *excerpt, *key, *message, *remedy; /* "" where there is none */
} Diagnostic;

Document *document_create(void);
void document_destroy(Document *document);
/* For texts that must live as long as the nodes do. */
Arena *document_arena(Document *document);

/* The document owns the trees that these return. They return NULL after rejecting the input.
 * `asked_by` is the node that named the file, or NULL. */
cJSON *document_load(Document *document, const char *path, const cJSON *asked_by);
cJSON *document_parse(Document *document, const char *name, const char *text);
cJSON *document_copy(Document *document, const cJSON *node);

/* Sets `key` of `object`, from JSON or else from bare text. The value has no place of its own, so messages about it
 * point at `object`. */
cJSON *document_choose(Document *document, cJSON *object, const char *key, const char *value);
/* Applies PATH=VALUE from the command line, where `option` introduced it. A value of null removes the key. */
bool document_assign(Document *document, cJSON *root, const char *option, const char *assignment);
/* RFC 7386, keeping the order of the target's keys. Both are objects. A null that removes nothing stays in the target,
 * so that `param_drop_nulls` can tell if its key is mistyped. */
void document_merge(cJSON *target, const cJSON *patch);

/* Turns a number from the command line back into the text that was typed, for a key that wants text. */
void document_prefer_text(Document *document, cJSON *node);
/* The path that a text node names, taken from the folder of the file where it stands. */
const char *document_file_named(Document *document, const cJSON *node);
/* "jobs.pretrain.tp". */
const char *document_key(Document *document, const cJSON *node);

/* The text is a message, a newline and a remedy. Only the first rejection is kept. Always false. */
bool document_reject(Document *document, const cJSON *node, const char *format, ...) PRINTF_LIKE(3);
void document_warn(Document *document, const cJSON *node, const char *format, ...) PRINTF_LIKE(3);
/* NULL while all is well. */
const Diagnostic *document_error(const Document *document);
const Diagnostic *document_warnings(const Document *document, size_t *count);

/* For trying something out: a rewind forgets the error, and the warnings since the mark. */
typedef struct {
    size_t warnings;
} DocumentMark;
DocumentMark document_mark(const Document *document);
void document_rewind(Document *document, DocumentMark mark);

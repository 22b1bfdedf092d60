/* Overrides: changes to single keys of a scenario, made after it is loaded and before the models read it.
 *
 * A program makes one from a value that it has:
 *
 *     override_number("--runs", "runs", 20)
 *
 * and `override_parse` makes one from what a user typed. Either way, a message about the value names the override's
 * origin and shows it as PATH=VALUE. An override only points to its texts and its tree, so they must outlive it.
 *
 * Checked: against trees written out in full, in tests/sim/input/override_test.c. */
#pragma once

#include "sim/input/document.h"

typedef enum {
    OVERRIDE_WRITTEN, /* `text` as a person wrote it: JSON if it reads as JSON, and otherwise plain text */
    OVERRIDE_TEXT,    /* `text`, even if it looks like a number */
    OVERRIDE_NUMBER,
    OVERRIDE_FLAG,
    OVERRIDE_TREE,    /* a copy of `tree` */
    OVERRIDE_EMPTY,   /* an object with no keys */
    OVERRIDE_REMOVAL, /* takes the key out, so that its default applies */
} OverrideKind;

typedef struct {
    const char *origin; /* what asked for it, such as "--set" */
    const char *path;   /* keys joined by dots, such as "jobs.pretrain.tp". Sections that are missing are added */
    OverrideKind kind;
    union {
        const char *text;
        double number;
        bool flag;
        const cJSON *tree;
    };
} Override;

/* They apply in order. */
typedef LIST(Override) Overrides;

static inline Override override_written(const char *origin, const char *path, const char *text) {
    return (Override){.origin = origin, .path = path, .kind = OVERRIDE_WRITTEN, .text = text};
}

static inline Override override_number(const char *origin, const char *path, double number) {
    return (Override){.origin = origin, .path = path, .kind = OVERRIDE_NUMBER, .number = number};
}

/* From PATH=VALUE. Without the "=", `text` is NULL, and applying the override rejects it. */
Override override_parse(Arena *arena, const char *origin, const char *assignment);
/* A new list, which `arena` owns: those of `base`, and then `last`. */
Overrides overrides_with(Arena *arena, Overrides base, Override last);
/* The last override of exactly this path, or NULL. */
const Override *overrides_find(Overrides overrides, const char *path);
/* Whether both lists make the same changes in the same order. */
bool overrides_equal(Overrides first, Overrides second);

/* As PATH=VALUE, for messages. */
const char *override_describe(Arena *arena, const Override *override);
/* Changes `root`, a tree of `document`. False after rejecting the input. */
bool override_apply(Document *document, cJSON *root, const Override *override);

/* Every scenario key, summary key and catalog figure, gathered from the models' tables for `explain` and the manual. */
#pragma once

#include "sim/input/param.h"

#include <stdio.h>

typedef enum { TOPIC_SCENARIO, TOPIC_SUMMARY, TOPIC_CATALOG, TOPIC_SERIES, TOPIC_KINDS } TopicKind;

typedef struct {
    TopicKind kind;
    const char *path; /* NAME stands for a user's name, N for a position in a list, and <KIND> for a catalog entry */
    const char *help;
    const char *takes;  /* the values of a key, or the unit of a result */
    const char *absent; /* what leaving the key out means; NULL for a result */
} Topic;

typedef struct {
    Arena arena;
    LIST(Topic) topics;
} Reference;

Reference reference_create(void);
void reference_destroy(Reference *reference);

/* Whether `query` means `topic`. It may be a whole path with real names, such as "jobs.pretrain.tp", or just "tp". */
bool reference_matches(const Topic *topic, const char *query);
/* Whether `topic` is a key directly inside `parent`. */
bool reference_is_inside(const Topic *topic, const Topic *parent);
/* Writes the text of docs/reference.md. */
void reference_write_markdown(const Reference *reference, FILE *file);

/* A recipe: the overrides that turn the site's scenario into the set-up on which a measurement was taken. */
#pragma once

#include "sim/input/override.h"

typedef struct {
    Arena *arena;        /* keeps the paths. The caller keeps the texts alive for as long */
    Overrides overrides; /* the caller frees the items */
} Recipe;

/* A cell of a table or an argument in a log, which is read as a value on the command line would be. */
void recipe_set_written(Recipe *recipe, const char *path, const char *text);
void recipe_set_text(Recipe *recipe, const char *path, const char *text);
void recipe_set_number(Recipe *recipe, const char *path, double number);
/* For a count that is worked out from the user's figures, and so may be a fraction or not finite. It is cut to six
 * digits, so that the error about it reads well. */
void recipe_set_estimate(Recipe *recipe, const char *path, double number);
void recipe_set_flag(Recipe *recipe, const char *path, bool flag);
void recipe_empty(Recipe *recipe, const char *path);
void recipe_remove(Recipe *recipe, const char *path);

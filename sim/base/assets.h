/* Files built into the binary: the catalog, the ready scenarios and the report's pages.
 *
 * scripts/embed writes the table. Each asset is named by its path in the source tree, in sorted order. */
#pragma once

typedef struct {
    const char *path;
    const char *text;
} Asset;

/* Ends with a zeroed entry. */
extern const Asset assets[];

/* NULL if no asset has this path. */
const Asset *assets_find(const char *path);

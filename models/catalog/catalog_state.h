/* What the files behind catalog.h share. */
#pragma once

#include "models/catalog/catalog.h"

struct Catalog {
    Document *document;
    cJSON *scenario;
    LIST(CatalogEntry *) entries;
};

/* NULL if there is no such entry. */
CatalogEntry *catalog_lookup(const Catalog *catalog, const char *name);
/* The built-in prices are in US dollars. This is what one is worth in the scenario's currency. */
double catalog_per_dollar(const Catalog *catalog);
/* Adds the entry `name`, or lays `definition` over the one that has that name. False after rejecting the input. */
bool catalog_define(Catalog *catalog, const char *name, cJSON *definition);

/* Finds a map's devices by name, where one file gives a host's domain and another leaves it out. */
#pragma once

#include "models/fabric/site/cable_map.h"
#include "sim/base/word_index.h"

typedef struct {
    const CableMap *map;
    WordIndex short_names;  /* of the devices that have a domain */
    LIST(uint32_t) devices; /* for each short name; NO_INDEX if several share it */
    Arena arena;
} DeviceFinder;

DeviceFinder device_finder_create(const CableMap *map);
void device_finder_destroy(DeviceFinder *finder);
/* "dgx1" finds "dgx1.example.com" and the other way round, but not a host in another domain. NO_INDEX if none fits. */
uint32_t device_finder_find(const DeviceFinder *finder, const char *name);

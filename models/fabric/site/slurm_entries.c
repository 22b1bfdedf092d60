#include "models/fabric/site/slurm_entries.h"

#include "models/cluster/cluster.h"
#include "models/cluster/name_list.h"

enum { MOST_LISTED_NAMES = MOST_GPUS };

static bool expand(SiteReader *reader, const char *list, Arena *arena, NameList *names) {
    return !list || !*list || text_equal(list, "(null)") ||
           name_list_expand(list, MOST_LISTED_NAMES, arena, names, reader->error);
}

static uint32_t device_of(SiteReader *reader, const char *name, DeviceKind kind) {
    const uint32_t device = site_reader_device(reader, name, kind, KIND_STATED);
    if (device == NO_INDEX || reader->map->devices.items[device].kind == kind)
        return device;
    error_set(reader->error, "\"%s\" names both a switch and a node\nrename the switch", text_tidy(name).text);
    return NO_INDEX;
}

static bool is_defined(const SlurmEntries *entries, uint32_t device) {
    return device < entries->is_defined.count && entries->is_defined.items[device];
}

static uint32_t define_switch(SlurmEntries *entries, const char *name) {
    SiteReader *reader = entries->reader;
    const uint32_t device = device_of(reader, name, DEVICE_SWITCH);
    if (device == NO_INDEX)
        return NO_INDEX;
    if (is_defined(entries, device)) {
        error_set(reader->error, "the switch \"%s\" is defined twice\nrename one of them", text_tidy(name).text);
        return NO_INDEX;
    }
    while (entries->is_defined.count <= device)
        LIST_PUSH(entries->is_defined, false);
    entries->is_defined.items[device] = true;
    if (!entries->switches++)
        entries->first_cable = reader->map->cables.count;
    return device;
}

bool slurm_entries_add_switch(SlurmEntries *entries, const char *name, const char *children, const char *nodes) {
    SiteReader *reader = entries->reader;
    reader->is_outline = true;
    Arena arena = {0};
    NameList names = {0};
    const uint32_t upper = define_switch(entries, name);
    bool good = upper != NO_INDEX && expand(reader, children, &arena, &names);
    const DeviceKind kind = names.count ? DEVICE_SWITCH : DEVICE_HOST;
    good = good && (kind == DEVICE_SWITCH || expand(reader, nodes, &arena, &names));
    for (size_t at = 0; good && at < names.count; at++) {
        const uint32_t lower = device_of(reader, names.items[at], kind);
        good = lower != NO_INDEX && site_reader_join(reader, (SiteCable){.ends = {{.device = lower, .port = ""},
                                                                                  {.device = upper, .port = ""}}});
    }
    free(names.items);
    arena_clear(&arena);
    return good;
}

bool slurm_entries_add_block(SlurmEntries *entries, const char *name, const char *nodes) {
    SiteReader *reader = entries->reader;
    CableMap *map = reader->map;
    Arena arena = {0};
    NameList names = {0};
    bool good = site_reader_check_name(reader, name) && expand(reader, nodes, &arena, &names);
    for (size_t at = 0; good && at < names.count; at++) {
        reader->listed++;
        if (entries->switches && cable_map_find(map, names.items[at]) == NO_INDEX)
            continue;
        const uint32_t host = device_of(reader, names.items[at], DEVICE_HOST);
        if ((good = host != NO_INDEX))
            map->devices.items[host].group = cable_map_text(map, name);
    }
    map->is_outline = map->is_outline || !map->cables.count;
    free(names.items);
    arena_clear(&arena);
    return good;
}

bool slurm_entries_finish(SlurmEntries *entries, bool good) {
    SiteReader *reader = entries->reader;
    const CableMap *map = reader->map;
    for (size_t at = entries->first_cable; good && entries->switches && at < map->cables.count; at++) {
        const uint32_t lower = map->cables.items[at].ends[0].device;
        if (map->devices.items[lower].kind == DEVICE_SWITCH && !is_defined(entries, lower)) {
            reader->line = map->cables.items[at].line;
            good = error_set(reader->error, "the switch \"%s\" is not defined\ndefine it, or give the whole file",
                             text_tidy(map->devices.items[lower].name).text);
        }
    }
    free(entries->is_defined.items);
    return good;
}

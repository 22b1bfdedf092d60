#include "models/fabric/site/survey/outline.h"

#include "sim/base/word_index.h"

#include <math.h>

/* Each device's first parent, or NO_INDEX. The caller frees them. */
static uint32_t *find_parents(const CableMap *outline) {
    uint32_t *parents = NEW(uint32_t, outline->devices.count);
    for (size_t device = 0; device < outline->devices.count; device++)
        parents[device] = NO_INDEX;
    LIST_EACH (cable, outline->cables)
        if (parents[cable->ends[0].device] == NO_INDEX)
            parents[cable->ends[0].device] = cable->ends[1].device;
    return parents;
}

/* The hosts that share a block or, without blocks, a leaf. */
typedef struct {
    uint32_t count;
    uint32_t *order;  /* the devices by name */
    uint32_t *groups; /* of each host, numbered in that order */
    uint32_t *sizes;
    bool are_blocks;
} HostGroups;

static HostGroups group_hosts(Arena *arena, const CableMap *outline) {
    const size_t devices = outline->devices.count;
    const uint32_t *parents = arena_adopt(arena, find_parents(outline));
    const char **names = arena_adopt(arena, NEW(const char *, devices));
    HostGroups hosts = {.groups = arena_adopt(arena, NEW(uint32_t, devices)),
                        .sizes = arena_adopt(arena, NEW(uint32_t, devices))};
    for (size_t device = 0; device < devices; device++) {
        names[device] = outline->devices.items[device].name;
        hosts.are_blocks |= outline->devices.items[device].group != NULL;
    }
    hosts.order = arena_adopt(arena, words_in_order(names, devices));
    WordIndex keys = {0};
    for (const uint32_t *host = hosts.order; host < hosts.order + devices; host++) {
        const Device *device = &outline->devices.items[*host];
        const char *key = hosts.are_blocks || parents[*host] == NO_INDEX ? device->group : names[parents[*host]];
        hosts.groups[*host] = device->kind == DEVICE_HOST && key ? word_index_add(&keys, key) : NO_INDEX;
        if (hosts.groups[*host] != NO_INDEX)
            hosts.sizes[hosts.groups[*host]]++;
    }
    hosts.count = (uint32_t)keys.words.count;
    word_index_destroy(&keys);
    return hosts;
}

/* The first tray of each group. A block starts an NVLink domain, and a leaf a row of the design. False if the leaves
 * are others. */
static bool place_groups(const HostGroups *hosts, const Pool *pool, const Wiring *design, uint32_t *firsts) {
    const uint32_t rows = design->leaves / design->rails,
                   domain_trays = larger(1, pool->platform->domain_gpus / design->rails);
    uint32_t next = 0, largest = 0;
    for (uint32_t group = 0; group < hosts->count; group++) {
        const uint32_t step =
            hosts->sizes[group] > design->rack_trays ? domain_trays : smaller(domain_trays, design->rack_trays);
        const uint32_t room = hosts->are_blocks ? divide_up(hosts->sizes[group], step) * step
                              : group < rows    ? wiring_leaf_gpus(design, group * design->rails)
                                                : design->trays_per_leaf;
        if (hosts->sizes[group] > (group + 1 < rows || hosts->are_blocks ? room : design->trays_per_leaf))
            return false;
        firsts[group] = next;
        next += room;
        largest = larger(largest, hosts->sizes[group]);
    }
    return hosts->are_blocks || largest == design->trays_per_leaf || hosts->count == rows;
}

uint32_t *outline_seat(const CableMap *outline, const Pool *pool, const Wiring *design) {
    const uint32_t trays = design->racks * design->rack_trays;
    Arena arena = {0};
    const HostGroups hosts = group_hosts(&arena, outline);
    uint32_t *firsts = arena_adopt(&arena, NEW(uint32_t, hosts.count));
    uint32_t *seated = place_groups(&hosts, pool, design, firsts) ? NEW(uint32_t, trays) : NULL;
    for (uint32_t tray = 0; seated && tray < trays; tray++)
        seated[tray] = NO_INDEX;
    for (const uint32_t *host = hosts.order; seated && host < hosts.order + outline->devices.count; host++)
        if (hosts.groups[*host] != NO_INDEX && firsts[hosts.groups[*host]] < trays)
            seated[firsts[hosts.groups[*host]]++] = *host;
    arena_clear(&arena);
    return seated;
}

static uint32_t copy_device(CableMap *map, const Device *device, uint32_t plane) {
    const bool is_copy = plane && device->kind == DEVICE_SWITCH;
    const uint32_t index = cable_map_device(
        map, is_copy ? label_format("%s.%u", device->name, plane).text : device->name, device->kind, KIND_STATED);
    map->devices.items[index].group = device->group;
    return index;
}

static void lay_cables(CableMap *map, const CableMap *outline, const SiteCable *link, const Wiring *design,
                       uint32_t count) {
    const Device *lower = &outline->devices.items[link->ends[0].device],
                 *upper = &outline->devices.items[link->ends[1].device];
    for (uint32_t plane = 0; plane < design->spec.planes; plane++) {
        const uint32_t from = copy_device(map, lower, plane), to = copy_device(map, upper, plane);
        for (uint32_t cable = 0; cable < count; cable++) {
            const char *port =
                lower->kind == DEVICE_HOST ? cable_map_text(map, label_format("gpu%u/port%u", cable, plane).text) : "";
            LIST_PUSH(map->cables, (SiteCable){.ends = {{.device = from, .port = port}, {.device = to, .port = ""}}});
        }
    }
}

/* Every switch of a level gets the uplinks that its fullest one needs, shared between its parents. */
CableMap outline_fill(const CableMap *outline, const Wiring *design) {
    const size_t devices = outline->devices.count;
    const double ratios[] = {1, design->spec.oversubscription, design->spec.pod_oversubscription};
    CableMap map = {0};
    uint32_t *levels = NEW(uint32_t, devices), *below = NEW(uint32_t, devices), *parents = NEW(uint32_t, devices);
    LIST_EACH (link, outline->cables)
        parents[link->ends[0].device]++;
    for (size_t device = 0; device < devices; device++)
        levels[device] = outline->devices.items[device].kind == DEVICE_HOST ? 0 : NO_INDEX;
    uint32_t most = design->rails;
    for (uint32_t level = 0; level < COUNT_OF(ratios); level++) {
        const double uplinks = most / ratios[level];
        most = 0;
        LIST_EACH (link, outline->cables) {
            const uint32_t lower = link->ends[0].device, upper = link->ends[1].device;
            if (levels[lower] != level || levels[upper] <= level)
                continue;
            const uint32_t count = (uint32_t)ceil(uplinks / parents[lower]);
            lay_cables(&map, outline, link, design, count);
            levels[upper] = level + 1;
            most = larger(most, below[upper] += count);
        }
    }
    free(levels);
    free(below);
    free(parents);
    return map;
}

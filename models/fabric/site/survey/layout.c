#include "models/fabric/site/survey/layout.h"

#include "sim/base/word_index.h"

const PartKind tier_parts[TIER_NONE] = {
    [TIER_HOST] = PART_TRAY, [TIER_LEAF] = PART_LEAF, [TIER_SPINE] = PART_SPINE, [TIER_CORE] = PART_CORE};
const PartKind tier_cable_parts[TIER_NONE] = {
    [TIER_HOST] = PART_PORT, [TIER_LEAF] = PART_UPLINK, [TIER_SPINE] = PART_SPINE_UPLINK, [TIER_CORE] = PART_LONG_LINK};

uint32_t *layout_blanks(Layout *layout, size_t count) {
    uint32_t *values = LAYOUT_NEW(layout, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NO_INDEX;
    return values;
}

uint32_t layout_count_cables(const Layout *layout, uint32_t device, Tier to) {
    uint32_t count = 0;
    EACH_CABLE (cable, layout, device)
        count += layout_far_place(layout, *cable, device)->tier == to;
    return count;
}

static void list_devices(Layout *layout) {
    const char **names = LAYOUT_NEW(layout, const char *, layout->devices);
    layout->places = LAYOUT_NEW(layout, Place, layout->devices);
    for (uint32_t index = 0; index < layout->devices; index++) {
        const Device *device = &layout->map->devices.items[index];
        names[index] = device->name;
        layout->places[index] = (Place){.tier = device->kind == DEVICE_HOST ? TIER_HOST : TIER_NONE,
                                        .plane = NO_INDEX,
                                        .pod = NO_INDEX,
                                        .number = NO_INDEX};
    }
    layout->in_order = arena_adopt(&layout->arena, words_in_order(names, layout->devices));
}

static void list_ports(Layout *layout) {
    WordIndex names = {0};
    layout->runs = LAYOUT_NEW(layout, Run, layout->cables);
    for (uint32_t cable = 0; cable < layout->cables; cable++) {
        const CableEnd *ends = layout->map->cables.items[cable].ends;
        Run *run = &layout->runs[cable];
        run->plane = run->lane = run->seat = run->tray = run->usual_port = run->slot = NO_INDEX;
        for (uint32_t end = 0; end < 2; end++)
            run->ports[end] = word_index_add(&names, ends[end].port);
    }
    layout->port_count = (uint32_t)names.words.count;
    layout->port_names = LAYOUT_NEW(layout, const char *, layout->port_count);
    const uint32_t *order = arena_adopt(&layout->arena, words_in_order(names.words.items, layout->port_count));
    uint32_t *positions = LAYOUT_NEW(layout, uint32_t, layout->port_count);
    for (uint32_t position = 0; position < names.words.count; position++) {
        positions[order[position]] = position;
        layout->port_names[position] = names.words.items[order[position]];
    }
    for (Run *run = layout->runs; run < layout->runs + layout->cables; run++)
        for (uint32_t end = 0; end < 2; end++)
            run->ports[end] = positions[run->ports[end]];
    word_index_destroy(&names);
}

typedef struct {
    const Layout *layout;
    const uint32_t *ranks; /* of the devices' names */
    uint32_t device;
} PortOrder;

/* By port or, where the file gives none, by the name at the far end. */
static int compare_attached(const void *first, const void *second, void *context) {
    const PortOrder *order = context;
    const uint32_t cables[] = {*(const uint32_t *)first, *(const uint32_t *)second};
    uint64_t keys[2];
    for (size_t i = 0; i < 2; i++)
        keys[i] = (uint64_t)order->layout->runs[cables[i]].ports[layout_end_at(order->layout, cables[i], order->device)]
                      << 32 |
                  order->ranks[layout_far_device(order->layout, cables[i], order->device)];
    return keys[0] != keys[1] ? (keys[0] > keys[1]) - (keys[0] < keys[1])
                              : (cables[0] > cables[1]) - (cables[0] < cables[1]);
}

static void attach_cables(Layout *layout) {
    uint32_t *starts = layout->starts = LAYOUT_NEW(layout, uint32_t, (size_t)layout->devices + 1);
    uint32_t *listed = LAYOUT_NEW(layout, uint32_t, layout->devices),
             *ranks = LAYOUT_NEW(layout, uint32_t, layout->devices);
    layout->attached = LAYOUT_NEW(layout, uint32_t, 2 * (size_t)layout->cables);
    for (uint32_t cable = 0; cable < layout->cables; cable++)
        for (uint32_t end = 0; end < 2; end++)
            starts[layout->map->cables.items[cable].ends[end].device + 1] += !layout->runs[cable].is_aside;
    for (uint32_t device = 0; device < layout->devices; device++) {
        starts[device + 1] += starts[device];
        ranks[layout->in_order[device]] = device;
    }
    for (uint32_t cable = 0; cable < layout->cables; cable++)
        for (uint32_t end = 0; end < 2 && !layout->runs[cable].is_aside; end++) {
            const uint32_t device = layout->map->cables.items[cable].ends[end].device;
            layout->attached[starts[device] + listed[device]++] = cable;
        }
    for (uint32_t device = 0; device < layout->devices; device++)
        qsort_r(layout->attached + starts[device], listed[device], sizeof *layout->attached, compare_attached,
                &(PortOrder){.layout = layout, .ranks = ranks, .device = device});
}

Layout layout_create(const CableMap *map, const Pool *pool, const Wiring *design, Arena *keeper) {
    Layout layout = {.map = map,
                     .pool = pool,
                     .design = design,
                     .keeper = keeper,
                     .devices = (uint32_t)map->devices.count,
                     .cables = (uint32_t)map->cables.count,
                     .wiring = *design};
    layout.tray_hosts = layout_blanks(&layout, (size_t)design->racks * design->rack_trays);
    list_devices(&layout);
    list_ports(&layout);
    attach_cables(&layout);
    if (other_networks_set_aside(&layout))
        attach_cables(&layout);
    known_names_find(&layout);
    if (!own_names_place(&layout)) {
        tiers_find(&layout);
        planes_find(&layout);
        lanes_find(&layout);
        rows_find(&layout);
        frame_fit(&layout);
    }
    slots_fill(&layout);
    long_links_fill(&layout);
    return layout;
}

void layout_destroy(Layout *layout) {
    arena_clear(&layout->arena);
}

/* What is plugged into each port: ports that a file gives two cables, and ports that a crew would find taken. */
#include "models/fabric/site/survey/surveying.h"
#include "sim/base/word_index.h"

#include <strings.h>

/* Each device's cable ends, as twice the cable's index plus the end. */
typedef struct {
    const CableMap *map;
    uint32_t *starts, *ends;
} EndIndex;

static const CableEnd *end_at(const CableMap *map, uint32_t end) {
    return &map->cables.items[end / 2].ends[end % 2];
}

static Plug plug_at(const CableMap *map, uint32_t end) {
    return (Plug){.device = map->devices.items[end_at(map, end)->device].name, .port = end_at(map, end)->port};
}

static EndIndex index_ends(Arena *arena, const CableMap *map) {
    const uint32_t count = 2 * (uint32_t)map->cables.count;
    const EndIndex index = {.map = map,
                            .starts = arena_adopt(arena, NEW(uint32_t, map->devices.count + 2)),
                            .ends = arena_adopt(arena, NEW(uint32_t, count))};
    for (uint32_t end = 0; end < count; end++)
        index.starts[end_at(map, end)->device + 2]++;
    for (size_t device = 0; device < map->devices.count; device++)
        index.starts[device + 2] += index.starts[device + 1];
    for (uint32_t end = 0; end < count; end++)
        index.ends[index.starts[end_at(map, end)->device + 1]++] = end;
    return index;
}

static void add_shared_port(const Surveying *surveying, const CableMap *map, uint32_t first, uint32_t second) {
    Flaw flaw = surveying_flaw(FLAW_SHARED_PORT);
    flaw.wanted[0] = plug_at(map, first);
    flaw.found[0] = plug_at(map, first ^ 1);
    flaw.found[1] = plug_at(map, second ^ 1);
    flaw.lines[0] = map->cables.items[first / 2].line;
    flaw.lines[1] = map->cables.items[second / 2].line;
    flaw.is_in_plan = map != surveying->built;
    surveying_add(surveying, flaw);
}

/* The adapters of a host such as "localhost" may be in different machines. */
static void find_shared_ports(const Surveying *surveying, EndIndex index) {
    const CableMap *map = index.map;
    uint32_t *last_ends = NEW(uint32_t, 2 * map->cables.count); /* for each port's name, plus 1 */
    WordIndex ports = {0};
    for (uint32_t at = 0; at < 2 * map->cables.count; at++) {
        const CableEnd *end = end_at(map, index.ends[at]);
        if (!*end->port || map->devices.items[end->device].is_unnamed)
            continue;
        uint32_t *last = &last_ends[word_index_add(&ports, end->port)];
        if (*last && end_at(map, *last - 1)->device == end->device)
            add_shared_port(surveying, map, *last - 1, index.ends[at]);
        *last = index.ends[at] + 1;
    }
    word_index_destroy(&ports);
    free(last_ends);
}

typedef struct {
    const Surveying *surveying;
    EndIndex index;
    WordIndex wanted;           /* the plugs that a crew is sent to */
    WordIndex found;            /* those that hold a misplaced cable */
    LIST(const Flaw *) holders; /* the flaw of each such cable */
    Arena *arena;
} Usher;

static Label key_of(Plug plug) {
    return label_format("%s\t%s", plug.device, plug.port);
}

static uint32_t add_plug(const Usher *usher, WordIndex *plugs, Plug plug) {
    return word_index_add(plugs, arena_format(usher->arena, "%s", key_of(plug).text));
}

static bool needs_a_port(const Flaw *flaw) {
    return !flaw->is_intended &&
           (flaw->kind == FLAW_MISSING_HOST_CABLE || flaw->kind == FLAW_MISSING_UPLINK || flaw->kind == FLAW_CROSSED);
}

/* NULL if the plug's cable is where it should be, or if it has none. */
static const Flaw *misplaced_in(const Usher *usher, Plug plug) {
    const uint32_t word = word_index_find(&usher->found, key_of(plug).text);
    return word < usher->holders.count ? usher->holders.items[word] : NULL;
}

/* The cables in a switch's port. */
static uint32_t count_cables(EndIndex index, Plug plug) {
    const uint32_t device = *plug.port ? cable_map_find(index.map, plug.device) : NO_INDEX;
    uint32_t count = 0;
    if (device == NO_INDEX || index.map->devices.items[device].kind == DEVICE_HOST)
        return 0;
    for (uint32_t at = index.starts[device]; at < index.starts[device + 1]; at++)
        count += strcasecmp(end_at(index.map, index.ends[at])->port, plug.port) == 0;
    return count;
}

/* Whether a switch's port holds a cable that no repair moves. */
static bool stays_taken(const Usher *usher, Plug plug) {
    const Flaw *holder = misplaced_in(usher, plug);
    return (!holder || holder->kind != FLAW_CROSSED) && count_cables(usher->index, plug) > 0;
}

static bool is_free(const Usher *usher, Plug plug) {
    return *plug.port && !stays_taken(usher, plug) && word_index_find(&usher->wanted, key_of(plug).text) == NO_INDEX;
}

/* The port that the cable in the way has left empty; or else one that like cables take on other switches; or "". */
static const char *free_port(const Usher *usher, const Flaw *flaw, size_t end) {
    const Layout *layout = usher->surveying->layout;
    Plug plug = flaw->wanted[end];
    const Flaw *holder = misplaced_in(usher, plug);
    for (size_t steps = 0; holder && steps < usher->holders.count; steps++, holder = misplaced_in(usher, plug)) {
        plug.port = holder->wanted[strcasecmp(holder->wanted[1].device, plug.device) == 0].port;
        if (is_free(usher, plug))
            return plug.port;
    }
    const Tier tier = flaw->part_kind == PART_UPLINK ? TIER_LEAF : TIER_SPINE;
    const bool is_host = flaw->part_kind == PART_PORT,
               is_uplink = !end && (flaw->part_kind == PART_UPLINK || flaw->part_kind == PART_SPINE_UPLINK);
    const uint32_t *ports = is_host ? layout->seat_ports : is_uplink ? layout->slot_ports[tier] : NULL;
    for (uint32_t at = 0; ports && at < (is_host ? layout->row_seats : tier_uplinks(&layout->wiring, tier)); at++) {
        plug.port = ports[at] == NO_INDEX ? "" : layout->port_names[ports[at]];
        if (is_free(usher, plug))
            return plug.port;
    }
    return "";
}

static void send_to_free_ports(Usher *usher) {
    Survey *survey = usher->surveying->survey;
    LIST_EACH (flaw, survey->flaws)
        for (size_t end = 0; end < 2; end++) {
            const bool is_misplaced =
                flaw->kind == FLAW_WRONG_PORT || (flaw->kind == FLAW_CROSSED && !flaw->is_intended);
            if (needs_a_port(flaw) && *flaw->wanted[end].port)
                add_plug(usher, &usher->wanted, flaw->wanted[end]);
            if (is_misplaced && add_plug(usher, &usher->found, flaw->found[end]) == usher->holders.count)
                LIST_PUSH(usher->holders, flaw);
        }
    LIST_EACH (flaw, survey->flaws)
        for (size_t end = 0; end < 2; end++)
            if (needs_a_port(flaw) && stays_taken(usher, flaw->wanted[end])) {
                flaw->wanted[end].port = arena_format(&survey->arena, "%s", free_port(usher, flaw, end));
                add_plug(usher, &usher->wanted, flaw->wanted[end]);
            }
}

void port_use_check(const Surveying *surveying, const CableMap *plan) {
    Arena arena = {0};
    Usher usher = {.surveying = surveying, .index = index_ends(&arena, surveying->built), .arena = &arena};
    send_to_free_ports(&usher);
    /* A cable cannot stay in a port that has another, so the shared port is its only finding. */
    LIST_EACH (flaw, surveying->survey->flaws)
        if (flaw->kind == FLAW_WRONG_PORT)
            flaw->is_intended |=
                count_cables(usher.index, flaw->found[0]) > 1 || count_cables(usher.index, flaw->found[1]) > 1;
    find_shared_ports(surveying, usher.index);
    if (plan)
        find_shared_ports(surveying, index_ends(&arena, plan));
    word_index_destroy(&usher.wanted);
    word_index_destroy(&usher.found);
    free(usher.holders.items);
    arena_clear(&arena);
}

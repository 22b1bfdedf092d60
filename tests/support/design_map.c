#include "tests/support/design_map.h"

#include "models/fabric/inventory.h"

#include <string.h>

typedef struct {
    const Pool *pool;
    CableMap map;
} Laying;

static uint32_t add_switch(Laying *laying, const char *name) {
    return cable_map_device(&laying->map, name, DEVICE_SWITCH, KIND_STATED);
}

static uint32_t add_tray(Laying *laying, const Cable *cable, const char *name) {
    const uint32_t host = cable_map_device(&laying->map, name, DEVICE_HOST, KIND_STATED);
    Device *device = &laying->map.devices.items[host];
    if (!device->group) {
        const uint32_t tray = inventory_near_part(laying->pool, cable).index;
        const Label rack = pool_part_name(laying->pool, PART_RACK, tray / laying->pool->parts[PART_TRAY].per_parent);
        device->group = cable_map_text(&laying->map, rack.text);
    }
    return host;
}

/* Cuts the cable's name in two: the device that it starts at, and its port there. */
static CableEnd near_end(Laying *laying, const Cable *cable, char *name) {
    if (cable->part_kind == PART_LONG_LINK)
        return (CableEnd){.device = add_switch(laying, pool_part_name(laying->pool, PART_CORE, cable->near_core).text),
                          .port = name};
    const bool is_host = cable->part_kind == PART_PORT;
    char *cut = is_host ? strstr(name, "/gpu") : strrchr(name, '/');
    *cut = '\0';
    return (CableEnd){.device = is_host ? add_tray(laying, cable, name) : add_switch(laying, name), .port = cut + 1};
}

static void lay(void *visitor, const Cable *cable) {
    Laying *laying = visitor;
    Label name = pool_part_name(laying->pool, cable->part_kind, cable->part);
    const Label port = label_format("%u", cable->far_port);
    const CableEnd near = near_end(laying, cable, name.text);
    const CableEnd far = {.device =
                              add_switch(laying, pool_part_name(laying->pool, cable->far_kind, cable->far_part).text),
                          .port = cable->far_port == NO_INDEX ? "" : port.text};
    cable_map_join(&laying->map, (SiteCable){.ends = {near, far}, .rate_Bps = cable->rate_Bps});
}

CableMap design_map_create(const Pool *pool, const Wiring *wiring) {
    Laying laying = {.pool = pool};
    inventory_visit_wiring(pool, wiring, lay, &laying);
    return laying.map;
}

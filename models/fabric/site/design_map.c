/* The design's own cables, as a map. A switch's ports are taken in the order in which its cables are laid. */
#include "models/fabric/parts.h"
#include "models/fabric/site/cable_map.h"

typedef struct {
    const Pool *pool;
    const Wiring *wiring;
    CableMap map;
    LIST(uint32_t) used_ports; /* by device */
} Laying;

static uint32_t device_of(Laying *laying, PartKind kind, uint32_t number) {
    const Label name = pool_part_name(laying->pool, kind, parts_index_of(laying->pool, laying->wiring, kind, number));
    const uint32_t device =
        cable_map_device(&laying->map, name.text, kind == PART_TRAY ? DEVICE_HOST : DEVICE_SWITCH, KIND_STATED);
    if (device == laying->used_ports.count)
        LIST_PUSH(laying->used_ports, 0);
    return device;
}

static void lay(Laying *laying, uint32_t lower, const char *port, uint32_t upper) {
    const Label far_port = label_format("%u", laying->used_ports.items[upper]++);
    cable_map_join(&laying->map,
                   (SiteCable){.ends = {{.device = lower, .port = port}, {.device = upper, .port = far_port.text}},
                               .rate_Bps = laying->wiring->port_Bps});
}

static void lay_tray(Laying *laying, uint32_t position, uint32_t tray) {
    const Wiring *wiring = laying->wiring;
    const uint32_t host = device_of(laying, PART_TRAY, position);
    const Label rack = pool_part_name(laying->pool, PART_RACK, tray / wiring->rack_trays);
    laying->map.devices.items[host].group = cable_map_text(&laying->map, rack.text);
    for (uint32_t rail = 0; rail < wiring->rails; rail++)
        for (uint32_t plane = 0; plane < wiring->spec.planes; plane++) {
            const uint32_t leaf = wiring_leaf_of(wiring, (GpuId){.index = tray * wiring->rails + rail});
            lay(laying, host, label_format("gpu%u/port%u", rail, plane).text,
                device_of(laying, PART_LEAF, plane * wiring->leaves + leaf));
        }
}

static void lay_plane(Laying *laying, uint32_t plane) {
    const Wiring *wiring = laying->wiring;
    const uint32_t spines = wiring->pods * wiring->pod_spines;
    for (uint32_t rail = 0; rail < wiring->rails; rail++)
        for (uint32_t leaf = rail; leaf < wiring->leaves; leaf += wiring->rails) {
            const uint32_t lower = device_of(laying, PART_LEAF, plane * wiring->leaves + leaf);
            for (uint32_t uplink = 0; uplink < wiring->leaf_uplinks; uplink++)
                lay(laying, lower, label_format("uplink%u", uplink).text,
                    device_of(laying, PART_SPINE, plane * spines + wiring_spine_of(wiring, leaf, uplink)));
        }
    for (uint32_t in_pod = 0; in_pod < wiring->pod_spines * wiring->spine_uplinks; in_pod++)
        for (uint32_t pod = 0; pod < wiring->pods; pod++) {
            const uint32_t spine = pod * wiring->pod_spines + in_pod / wiring->spine_uplinks;
            const uint32_t uplink = in_pod % wiring->spine_uplinks;
            const uint32_t lower = device_of(laying, PART_SPINE, plane * spines + spine);
            lay(laying, lower, label_format("uplink%u", uplink).text,
                device_of(laying, PART_CORE, plane * wiring->cores + wiring_core_of(wiring, spine, uplink)));
        }
}

CableMap cable_map_of_design(const Pool *pool, const Wiring *wiring) {
    Laying laying = {.pool = pool, .wiring = wiring};
    for (uint32_t position = 0; position < wiring->racks * wiring->rack_trays; position++)
        if (wiring_tray_at(wiring, position) != NO_INDEX)
            lay_tray(&laying, position, wiring_tray_at(wiring, position));
    for (uint32_t plane = 0; wiring->racks && plane < wiring->spec.planes; plane++)
        lay_plane(&laying, plane);
    free(laying.used_ports.items);
    return laying.map;
}

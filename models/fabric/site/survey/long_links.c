/* Which of the design's links between buildings each cable between two cores is. */
#include "models/fabric/parts.h"
#include "models/fabric/site/survey/layout.h"

#include <strings.h>

#define MATCHING_SHARE 0.8

uint32_t long_links_core(const Layout *layout, uint32_t slot, uint32_t end) {
    const Wiring *wiring = &layout->wiring;
    const uint32_t link = slot % wiring->fibre_links;
    return layout->switches[TIER_CORE][link % wiring->spec.planes * wiring->cores +
                                       wiring_long_core_of(wiring, slot / wiring->fibre_links, link, end)];
}

/* With `name`, only a cable whose port has that name will do. */
static void take_cable(Layout *layout, uint32_t slot, const char *name) {
    const uint32_t near = long_links_core(layout, slot, 0), far = long_links_core(layout, slot, 1);
    if (near == NO_INDEX || layout->slot_cables[TIER_CORE][slot] != NO_INDEX)
        return;
    EACH_CABLE (cable, layout, near) {
        Run *run = &layout->runs[*cable];
        if (run->slot != NO_INDEX || layout_far_device(layout, *cable, near) != far ||
            (name && strcasecmp(name, layout->port_names[run->ports[layout_end_at(layout, *cable, near)]]) != 0))
            continue;
        run->tier = TIER_CORE;
        run->slot = slot;
        layout->slot_cables[TIER_CORE][slot] = *cable;
        return;
    }
}

void long_links_fill(Layout *layout) {
    const Wiring *wiring = &layout->wiring;
    const uint32_t slots = wiring->buildings > 1 && layout->is_design ? wiring->fibres * wiring->fibre_links : 0;
    double cables = 0, placed = 0;
    layout->slot_cables[TIER_CORE] = layout_blanks(layout, slots);
    for (int by_name = 1; by_name >= 0; by_name--)
        for (uint32_t slot = 0; slot < slots; slot++)
            if (long_links_has(wiring, slot))
                take_cable(layout, slot,
                           by_name ? pool_part_name(layout->pool, PART_LONG_LINK,
                                                    parts_index_of(layout->pool, wiring, PART_LONG_LINK, slot))
                                         .text
                                   : NULL);
    EACH_OF_TIER (core, layout, TIER_CORE)
        EACH_CABLE (cable, layout, *core) {
            cables += layout_far_place(layout, *cable, *core)->tier == TIER_CORE;
            placed += layout->runs[*cable].tier == TIER_CORE;
        }
    layout->long_links_match =
        slots && (layout->has_own_names ? layout->has_uplinks : cables > 0) && placed >= MATCHING_SHARE * cables;
}

/* The kinds of part that a site is built from, and what each kind is.
 *
 * Ask a predicate about a kind; do not compare kinds by their order. The order only decides how parts are listed, and
 * a kind comes after the kind that holds it. What can be wrong with a part is in conditions.h. */
#pragma once

#include <stdbool.h>

typedef enum {
    PART_DOMAIN, /* the GPUs that NVLink joins */
    PART_RACK,
    PART_TRAY,
    PART_GPU,
    PART_NVLINK,
    PART_NVSWITCH,
    PART_NVSWITCH_UPLINK,
    PART_PORT, /* a GPU's link to a leaf */
    PART_PLANE,
    PART_LEAF,
    PART_UPLINK, /* from a leaf to a spine */
    PART_SPINE,
    PART_SPINE_UPLINK, /* from a spine to a core */
    PART_CORE,
    PART_FIBRE,     /* a bundle of long links between two buildings */
    PART_LONG_LINK, /* from a core to one in another building */
    PART_UTILITY,
    PART_STORAGE,
    PART_MANAGER, /* the scheduler's own servers */
    PART_GENERATOR,
    PART_FEED,
    PART_UPS,
    PART_BUSWAY,
    PART_SHELF,
    PART_CHILLER,
    PART_CDU,
    PART_PUMP,
    PART_COOLER,
    PART_RACK_VALVE, /* a health below 1 is the position in which the valve is stuck */
    PART_KINDS,
} PartKind;

#define PART_SITE PART_KINDS /* stands as the parent of a part that no other part holds */

typedef enum { SYSTEM_COMPUTE, SYSTEM_SCALE_UP, SYSTEM_SCALE_OUT, SYSTEM_FACILITY } PartSystem;

/* Each flag is explained at the predicate that reads it. */
typedef struct {
    const char *name;
    PartSystem system;
    bool made_of_trays, in_plane, is_switch, is_link, is_single, is_liquid_cooling;
} PartTraits;

extern const PartTraits part_traits[PART_KINDS];

/* The word for the kind in a part's name, such as "tray". */
static inline const char *part_kind_name(PartKind kind) {
    return part_traits[kind].name;
}

/* A domain, a rack, a tray or a GPU. */
static inline bool part_is_made_of_gpus(PartKind kind) {
    return part_traits[kind].system == SYSTEM_COMPUTE;
}

/* A domain, a rack or a tray. */
static inline bool part_is_made_of_trays(PartKind kind) {
    return part_traits[kind].made_of_trays;
}

/* An NVLink, an NVSwitch tray, or an uplink of an NVSwitch tray. */
static inline bool part_is_scale_up(PartKind kind) {
    return part_traits[kind].system == SYSTEM_SCALE_UP;
}

/* A GPU's port, a plane, or a switch or uplink in a plane. */
static inline bool part_is_scale_out(PartKind kind) {
    return part_traits[kind].system == SYSTEM_SCALE_OUT;
}

static inline bool part_is_fabric(PartKind kind) {
    return part_is_scale_up(kind) || part_is_scale_out(kind);
}

/* Power, cooling, the storage or the manager. These belong to the site, and every other part belongs to a pool. */
static inline bool part_is_facility(PartKind kind) {
    return part_traits[kind].system == SYSTEM_FACILITY;
}

/* A plane, a switch or uplink in a plane, or the fibre between its buildings. The names of these parts are unique only
 * within a pool. */
static inline bool part_is_in_plane(PartKind kind) {
    return part_traits[kind].in_plane;
}

/* A part that stands in compute racks: GPUs, their NVLink fabric and their ports. */
static inline bool part_is_in_racks(PartKind kind) {
    return !part_is_in_plane(kind) && !part_is_facility(kind);
}

/* A leaf, a spine or a core. An NVSwitch tray does not count. */
static inline bool part_is_switch(PartKind kind) {
    return part_traits[kind].is_switch;
}

/* An NVLink, a GPU's port, or any uplink. */
static inline bool part_is_link(PartKind kind) {
    return part_traits[kind].is_link;
}

/* A link that starts at a GPU. */
static inline bool part_is_gpu_link(PartKind kind) {
    return kind == PART_NVLINK || kind == PART_PORT;
}

/* The site has just one, so its name needs no number. */
static inline bool part_is_single(PartKind kind) {
    return part_traits[kind].is_single;
}

/* Equipment that only liquid-cooled racks have. */
static inline bool part_is_liquid_cooling(PartKind kind) {
    return part_traits[kind].is_liquid_cooling;
}

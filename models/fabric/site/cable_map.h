/* A fabric as a site's files describe it: named devices, and the cables between their ports.
 *
 * Every format is read into this one table. It says nothing of racks, rails or tiers: those are worked out from it. */
#pragma once

#include "models/fabric/wiring.h"
#include "sim/base/lookup.h"
#include "sim/base/text.h"

typedef enum { DEVICE_HOST, DEVICE_SWITCH } DeviceKind;

/* Why a device is taken to be of its kind. This is a scale: better evidence overrules worse. */
typedef enum { KIND_UNKNOWN, KIND_GUESSED, KIND_BY_HOST_PORT, KIND_BY_SWITCH_PORT, KIND_STATED } KindEvidence;

typedef struct {
    const char *name; /* as the file spells it; compare names without regard to case */
    DeviceKind kind;
    KindEvidence evidence;
    /* A lone adapter or a switch with a factory name, which is called by its GUID; or a host with a name such as
     * "localhost", whose adapters may be in different machines. */
    bool is_unnamed;
    const char *group; /* its rack or NVLink block, if the file says; or else NULL */
    /* Each chip of a director is a device, such as "ib1/L16/U2", and this is the director's name. Otherwise NULL. */
    const char *chassis;
} Device;

typedef struct {
    uint32_t device;
    const char *port; /* "17" on a switch, or an adapter such as "mlx5_4" on a host; "" if the file does not say */
} CableEnd;

/* Each cable is listed once, with any host at its first end. In an outline the lower device is first. */
typedef struct {
    CableEnd ends[2];
    double rate_Bps, length_m; /* 0 if the file does not say */
    uint32_t line;             /* of the file; 0 if it has none */
} SiteCable;

/* A zeroed map is empty. */
typedef struct {
    Arena arena; /* owns the texts */
    LIST(Device) devices;
    LIST(SiteCable) cables;
    bool is_outline; /* Slurm's tree: it says what hangs below what, and not how many cables join them */
    LIST(const char *) texts;
    Lookup device_lookup, cable_lookup, text_lookup;
} CableMap;

/* Frees what the map holds, and leaves it empty. */
void cable_map_destroy(CableMap *map);

/* NO_INDEX if there is none. Case is ignored, and "/" equals "-", which takes its place in Slurm's files. */
uint32_t cable_map_find(const CableMap *map, const char *name);
/* Finds the device or adds it, and takes `kind` for it if the evidence is better than before. */
uint32_t cable_map_device(CableMap *map, const char *name, DeviceKind kind, KindEvidence evidence);
/* The index of the cable between these ends, in either order; NO_INDEX if there is none. */
uint32_t cable_map_find_cable(const CableMap *map, CableEnd one, CableEnd other);
/* Adds a cable, with copies of its ports' names. If the map has it already, only a rate or length that was unknown is
 * taken. Cables that name neither port cannot be told apart, so each counts, except in an outline. */
void cable_map_join(CableMap *map, SiteCable cable);
void cable_map_rename_device(CableMap *map, uint32_t device, const char *name);
void cable_map_rename_port(CableMap *map, size_t cable, size_t end, const char *port);
/* A copy that lasts as long as the map. Equal texts share one. */
const char *cable_map_text(CableMap *map, const char *text);

/* A fabric as a site's files describe it: named devices, and the cables between their ports.
 *
 * Every format is read into this one table, and the design is written into it for export. It says nothing of racks, rails or
 * tiers: those are worked out from it. */
#pragma once

#include "sim/base/memory.h"
#include "sim/base/text.h"

#include <stdint.h>

typedef enum { DEVICE_HOST, DEVICE_SWITCH } DeviceKind;

typedef struct {
    const char *name; /* as the file spells it; compare names without regard to case */
    DeviceKind kind;
    bool is_unnamed;   /* a lone adapter with a factory name, or a host with a name such as "localhost" */
    const char *group; /* its rack or NVLink block, if the file says; or else NULL */
} Device;

typedef struct {
    uint32_t device;
    const char *port; /* "17" on a switch, or an adapter such as "mlx5_4" on a host; "" if the file does not say */
} CableEnd;

/* Each cable is listed once, with any host at its first end. */
typedef struct {
    CableEnd ends[2];
    double rate_Bps, length_m; /* 0 if the file does not say */
    uint32_t line;             /* of the file; 0 if it has none */
} Cable;

typedef struct {
    Arena arena; /* owns the texts */
    LIST(Device) devices;
    LIST(Cable) cables;
    bool is_outline; /* Slurm's tree: it says what hangs below what, and not how many cables join them */
} CableMap;

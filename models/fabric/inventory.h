/* What a fabric is made of: its switches, cables and optics. */
#pragma once

#include "models/fabric/fabric.h"
#include "sim/input/metric.h"

#define RATED_PORT_BPS 50e9 /* optics are rated for each 400 Gb/s */
#define UPLINK_ENGINES 2    /* an NVLink uplink has one in its switch tray, and one in the second layer */

typedef struct {
    double pluggables, engines, power_w, failures_per_year;
} OpticsCount;

/* Counts are summed over all planes. */
typedef struct {
    double leaves, spines, cores, tiers, host_links, leaf_spine_links, spine_core_links, nvlink_uplinks;
    double long_links, long_link_m;
    OpticsCount optics, nvlink_optics, long_optics;
} Inventory;

extern const Metric inventory_metrics[];

/* Adds this fabric to `total`. */
void inventory_add(const Fabric *fabric, Inventory *total);
/* The power of the fabric's switches and of all its optics. */
double inventory_power_w(const Fabric *fabric, Catalog *catalog);
/* "RoCE, 2 planes of 400 Gb/s". */
Label inventory_describe(const Fabric *fabric);

typedef struct {
    const char *kind;
    PartKind part_kind, far_kind;
    uint32_t part, far_part; /* the cable as a fault's target, and the switch that it goes to */
    uint32_t far_port;       /* NO_INDEX if it is not known */
    uint32_t near_core;      /* where a long link starts. Any other cable starts at the part that holds it */
    double rate_Bps;
    const char *near_optics, *far_optics;
} Cable;

/* The tray or switch that a cable starts at; for an NVLink uplink, its rack. */
Part inventory_near_part(const Pool *pool, const Cable *cable);

typedef void CableVisit(void *visitor, const Cable *cable);

/* Calls `visit` for every scale-out cable that is there, tier by tier from the hosts up to the links between buildings.
 * A leaf's downlinks are its first ports. */
void inventory_visit_wiring(const Pool *pool, const Wiring *wiring, CableVisit *visit, void *visitor);
/* The same, and then for every NVLink uplink between racks, whose far end is only known to be in its domain. */
void inventory_visit_cables(const Fabric *fabric, CableVisit *visit, void *visitor);

/* What is installed: pools of racks, standing in halls.
 *
 * Racks are numbered through the site, pool by pool and within a pool hall by hall. An NVLink domain of several racks
 * never spans two halls. */
#pragma once

#include "models/cluster/pool.h"

#define DEFAULT_PLACE "main" /* the name of a pool, hall or building that the scenario does not name */

enum { MOST_GPUS = 1 << 21, MOST_RACKS = 100000 };

typedef struct {
    const char *name, *building;
    uint32_t positions; /* 0 for no limit */
    uint32_t racks;
    cJSON *power, *cooling;
    double floor_load_kg; /* 0 for no limit */
} Hall;

/* One piece of the facility. As a `Part`, its pool is the cluster's `site` and its index is its position in the
 * cluster's list of equipment. */
typedef struct {
    PartKind kind;
    PartKind parent;     /* the kind that leads its name, as in "cdu0/pump1"; or PART_SITE */
    uint32_t hall, pool; /* NO_INDEX if it has none */
    uint32_t number, parent_number;
    uint32_t rack; /* for a busway, a shelf, a valve, a CDU or a pump: the first rack that it serves */
} Equipment;

typedef struct {
    LIST(Hall) halls;
    LIST(Pool) pools;
    LIST(Equipment) equipment;
    Pool site; /* stands in for a pool, after the last, to hold the conditions of the facility */
    SiteNames *names;
    uint32_t racks, domains, trays, gpus;
    double capacity_w; /* at the utility meter; the facility keeps it current */
} Cluster;

extern const Param cluster_params[], hall_params[];

/* `halls` may be NULL. NULL after rejecting the input. */
Cluster *cluster_create(Document *document, Catalog *catalog, cJSON *section, cJSON *halls);
/* Checks only that the section's keys are known, and that their values have the right types. */
bool cluster_check_shape(Document *document, cJSON *section);
void cluster_destroy(Cluster *cluster);

/* The pool that the key "pool" of `section` names. A site with one pool may leave the key out. Returns NULL after
 * rejecting the input. */
Pool *cluster_pool_for(const Cluster *cluster, Document *document, const cJSON *section);
/* Finds the hall that the text `name` names. Returns false after rejecting the input. */
bool cluster_read_hall(const Cluster *cluster, Document *document, const cJSON *name, uint32_t *hall);
/* The name to show, which is unique in the site. It starts from the site's name for the part, or for one that holds it.
 */
Label cluster_part_name(const Cluster *cluster, Part part);
/* rackcast's own name for the part. Random streams are keyed by this one, so that giving names changes no draw. */
Label cluster_own_name(const Cluster *cluster, Part part);
/* The name to show for the rack with this number in the site. */
Label cluster_rack_name(const Cluster *cluster, uint32_t number);
/* The same for a run of racks: "rack[0-3]" or "b[01-04]". */
Label cluster_racks_name(const Cluster *cluster, uint32_t first, uint32_t last);
/* "feedA" or "cdu3". */
Label cluster_numbered(PartKind kind, uint32_t number);
Label cluster_equipment_name(const Cluster *cluster, const Equipment *item);
/* Whether each hall numbers its parts of this kind from 0. Otherwise they are numbered through the site. */
bool cluster_numbers_by_hall(PartKind kind);

/* Call this once the facility has listed its equipment. It sets up `site` to hold the equipment's conditions. */
void cluster_close_equipment(Cluster *cluster);
/* The pool with this index, or `site` for the index after the last pool. */
Pool *cluster_pool(const Cluster *cluster, uint32_t index);
/* A tray or GPU, from its number in the site. */
Part cluster_numbered_part(const Cluster *cluster, PartKind kind, uint32_t number);
/* The hall that a domain, rack, tray or GPU stands in. */
uint32_t cluster_hall_of(const Cluster *cluster, Part part);
/* Ends an instant: empties the lists of changed conditions and withheld trays, in every pool and in the facility. */
void cluster_forget_changes(Cluster *cluster);
/* A domain, rack or tray is down if all its GPUs are. */
bool cluster_is_down(const Cluster *cluster, Part part);
/* The valve of a rack; or, if it is air-cooled, the rack itself. */
Part cluster_rack_valve(const Cluster *cluster, Part rack);

/* The parts that a site has just one of. They lead the list of equipment, in this order. */
enum { SINGLE_KINDS = 3 };
extern const PartKind cluster_single_kinds[SINGLE_KINDS];
/* The utility, the storage or the manager. */
Part cluster_single(const Cluster *cluster, PartKind kind);

/* What is installed: pools of racks, standing in halls.
 *
 * Racks are numbered through the site, pool by pool and within a pool hall by hall. An NVLink domain of several racks
 * never spans two halls. */
#pragma once

#include "models/cluster/pool.h"

#define DEFAULT_PLACE "main" /* the name of a pool or hall that the scenario does not name */

enum { MOST_GPUS = 1 << 21, MOST_RACKS = 100000 };

typedef struct {
    const char *name;
    uint32_t positions; /* 0 for no limit */
    uint32_t racks;
    cJSON *power, *cooling;
    double floor_load_kg; /* 0 for no limit */
} Hall;

/* A part of the facility. Its `Part` has the pool `site.index`, and its place in the list as its index. */
typedef struct {
    PartKind kind, parent; /* the latter leads its name, unless it is PART_SITE */
    uint32_t hall, pool;   /* NO_INDEX if it has none */
    uint32_t number, parent_number;
    uint32_t rack; /* of a busway, a shelf, a valve, a CDU or a pump: the first that it serves */
} Equipment;

typedef struct {
    LIST(Hall) halls;
    LIST(Pool) pools;
    LIST(Equipment) equipment;
    Pool site; /* stands in for a pool, after the last, to hold the conditions of the facility */
    uint32_t racks, domains, trays, gpus;
    double capacity_w; /* at the utility meter; the facility keeps it current */
} Cluster;

extern const Param cluster_params[], hall_params[];

/* `halls` may be NULL. NULL after rejecting the input. */
Cluster *cluster_create(Document *document, Catalog *catalog, cJSON *section, cJSON *halls);
/* Only that its keys are known, and of the right kinds. */
bool cluster_check_shape(Document *document, cJSON *section);
void cluster_destroy(Cluster *cluster);

/* The pool that the key "pool" of `section` names, which a site of one pool need not. NULL after rejecting. */
Pool *cluster_pool_for(const Cluster *cluster, Document *document, const cJSON *section);
/* The hall that a text names. False after rejecting it. */
bool cluster_read_hall(const Cluster *cluster, Document *document, const cJSON *name, uint32_t *hall);
/* A name that is unique in the site. */
Label cluster_part_name(const Cluster *cluster, Part part);
/* "feedA" or "cdu3". */
Label cluster_numbered(PartKind kind, uint32_t number);
Label cluster_equipment_name(const Cluster *cluster, const Equipment *item);
/* Whether each hall numbers its own from the start. */
bool cluster_numbers_by_hall(PartKind kind);

/* After the facility has listed its equipment. */
void cluster_close_equipment(Cluster *cluster);
/* The pool of any part, the facility's included. */
Pool *cluster_pool(const Cluster *cluster, uint32_t index);
/* A tray or GPU, from its number in the site. */
Part cluster_numbered_part(const Cluster *cluster, PartKind kind, uint32_t number);
/* Of a domain, rack, tray or GPU. */
uint32_t cluster_hall_of(const Cluster *cluster, Part part);
/* Of the conditions of every pool, and of the facility. */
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

/* The facility as it is built: what the scenario asks for, with the rest sized for every GPU at its limit in the
 * hottest hour. Only an expansion changes it during a run. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/fabric/fabric.h"
#include "models/facility/cdu.h"
#include "models/facility/gpu_power.h"
#include "models/facility/plant.h"
#include "models/facility/weather.h"

/* Positions in the cluster's list of equipment. */
typedef uint32_t EquipmentIndex;

typedef struct {
    const char *name;
    cJSON *power_section, *cooling_section;
    PowerSpec power;
    CoolingSpec cooling;
    PlantDesign plant;
    uint32_t racks;
    double fabric_w;        /* its share of the scale-out switches and all optics */
    double it_w;            /* racks and fabric at full load */
    double critical_w;      /* and the CDU pumps: all that the UPSs carry */
    double battery_j;       /* of each feed */
    double lost_feed_share; /* the most of its load on one feed, with another lost */
    EquipmentIndex first_feed, first_ups, first_generator, first_cooler, first_chiller;
} HallDesign;

/* The racks of one pool in one hall. A slot is a GPU with its share of the rest of its rack. */
typedef struct {
    Pool *pool;
    uint32_t hall, first_rack, racks; /* racks are numbered within the pool */
    GpuPower gpu;
    double host_w;       /* of a working slot, besides the GPU */
    double conversion;   /* draw at the shelves, over that of the GPU and the host */
    double rack_w;       /* with every GPU at its limit */
    double liquid_share; /* of a slot's heat besides the GPU's */
    double gpu_j_k, stored_j;
    bool liquid;
    LoopDesign loop;                            /* if it is liquid-cooled */
    uint32_t racks_per_loop, loops, first_loop; /* loops are numbered through the site */
    uint32_t shelves, rows;
    double busway_rating_w;
    EquipmentIndex first_shelf, first_busway, first_cdu; /* a row's busways, and a CDU's pumps, follow it */
} Zone;

typedef struct {
    Cluster *cluster;
    Catalog *catalog;
    Fabric *const *fabrics; /* for each pool */
    cJSON *power, *cooling, *halls;
    uint32_t start_day; /* of the year */
    double duration_s;
} DesignSetup;

typedef struct {
    Cluster *cluster;
    SitePowerSpec power;
    Weather weather;
    HallDesign *halls;
    size_t hall_count;
    LIST(Zone) zones; /* in the order of the site's racks */
    uint32_t loops, cdus;
    EquipmentIndex utility;
} Design;

/* Declares the equipment in the cluster, and writes its choices into the sections. NULL after rejecting the input. */
Design *design_create(Document *document, DesignSetup setup);
void design_destroy(Design *design);
/* The part of that which follows the reading of the keys. */
void design_size(Design *design, Document *document, const DesignSetup *setup);

/* What the plant and the breakers are rated for in one phase of an expansion. */
typedef struct {
    double capacity_w;
    HallDesign *halls; /* for the caller to free. Only their numbers are of use */
} Ratings;

/* `design` is NULL for a phase without racks. */
Ratings design_ratings(const Design *design, const Design *last);

static inline double zone_slot_w(const Zone *zone, double gpu_w, bool working) {
    return (gpu_w + zone->host_w * (working ? 1 : zone->gpu.envelope->host_idle_share)) * zone->conversion;
}

static inline uint32_t zone_rack_gpus(const Zone *zone) {
    return platform_rack_gpus(zone->pool->platform);
}

static inline uint32_t zone_site_rack(const Zone *zone) {
    return zone->pool->parts[PART_RACK].first_number + zone->first_rack;
}

/* At the meter, for each watt behind a working UPS. */
static inline double design_meter_factor(const Design *design, const HallDesign *hall) {
    return (1 + hall->power.busway_loss) / hall->power.ups_efficiency / design->power.transformer_efficiency;
}

/* The facility as it is built: what the scenario asks for, with the rest sized for every GPU at its limit in the
 * hottest hour. Only an expansion changes it during a run. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/fabric/fabric.h"
#include "models/facility/cdu.h"
#include "models/facility/gpu_power.h"
#include "models/facility/plant.h"
#include "models/facility/set_points.h"
#include "models/facility/weather.h"
#include "sim/base/integers.h"

/* Positions in the cluster's list of equipment. */
typedef uint32_t EquipmentIndex;

/* How many machines are installed, and so can be named. In an expansion each count is the largest of any phase, and a
 * phase that needs fewer uses the lowest-numbered ones. */
typedef struct {
    uint32_t feeds, generators, chillers, coolers, pumps; /* `pumps` is for each CDU */
} HallMachines;

typedef struct {
    uint32_t shelves, rows, loops, cdus; /* `shelves` is for each rack */
} ZoneMachines;

typedef struct {
    const char *name;
    cJSON *power_section, *cooling_section;
    PowerSpec power;
    CoolingSpec cooling;
    PlantDesign plant;
    uint32_t racks;
    double fabric_w;        /* the hall's share of the scale-out switches and of all optics */
    double it_w;            /* racks and fabric at full load */
    double critical_w;      /* `it_w` and the CDU pumps: all that the UPSs carry */
    double battery_j;       /* of each feed */
    double lost_feed_share; /* the largest share of the hall's load that falls on one feed when another is lost */
    HallMachines installed;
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
    LoopDesign loop; /* if it is liquid-cooled */
    /* A loop is a header with its racks and its group of CDUs. The last loop may have fewer of both. */
    uint32_t racks_per_cdu, loop_spares;
    uint32_t built_racks; /* the other racks come in a later phase, and until then form one more loop, without CDUs */
    uint32_t cdus, spare_cdus;                  /* of all its loops; the spares count among the CDUs */
    uint32_t racks_per_loop, loops, first_loop; /* loops are numbered through the site */
    uint32_t shelves, rows;
    double busway_rating_w;
    ZoneMachines installed;
    EquipmentIndex first_shelf, first_valve;
    EquipmentIndex first_busway; /* the busways of one row are consecutive */
    EquipmentIndex first_cdu;    /* each CDU is followed by its pumps */
} Zone;

typedef struct {
    Cluster *cluster;
    Catalog *catalog;
    Fabric *const *fabrics; /* for each pool */
    cJSON *power, *cooling, *halls;
    uint32_t start_day; /* of the year */
    double duration_s;
    bool fixed_set_points; /* check cooling.schedule, but make none of its changes */
} DesignSetup;

typedef struct {
    Cluster *cluster;
    SitePowerSpec power;
    Fabric *const *fabrics; /* for each pool */
    uint32_t spine_hall;    /* NO_INDEX if the spines are spread over the halls */
    Weather weather;
    SetPointList schedule;
    HallDesign *halls;
    size_t hall_count;
    LIST(Zone) zones; /* in the order of the site's racks */
    uint32_t loops;   /* as installed */
    EquipmentIndex utility;
} Design;

/* Declares the equipment in the cluster, and writes its choices into the sections. NULL after rejecting the input. */
Design *design_create(Document *document, DesignSetup setup);
void design_destroy(Design *design);
/* The stages of `design_create` that follow the reading of the keys. */
void design_size(Design *design, Document *document, const DesignSetup *setup);
/* Lists the machines that are installed, with room for those that `halls` and `zones` use. */
void design_install(Design *design, const HallDesign *halls, const Zone *zones);
/* Lists the installed machines again, after the zones have been laid out anew. */
void design_relist(Design *design);
/* Sets a zone's rows and loops from its sizes. */
void zone_lay_out(Zone *zone, const HallDesign *hall);

static inline double zone_slot_w(const Zone *zone, double gpu_w, bool working) {
    return (gpu_w + zone->host_w * (working ? 1 : zone->gpu.envelope->host_idle_share)) * zone->conversion;
}

static inline uint32_t zone_rack_gpus(const Zone *zone) {
    return platform_rack_gpus(zone->pool->platform);
}

static inline uint32_t zone_site_rack(const Zone *zone) {
    return zone->pool->parts[PART_RACK].first_number + zone->first_rack;
}

/* Whether `shelves` live shelves can carry a rack at its lowest power cap. */
static inline bool zone_shelves_suffice(const Zone *zone, uint32_t shelves) {
    return shelves * zone->pool->platform->shelf_power_w >=
           zone_rack_gpus(zone) * zone_slot_w(zone, gpu_power_busy_w(&zone->gpu, 0), true);
}

/* Loops and racks are numbered within the zone here. */
static inline uint32_t zone_loop_first_rack(const Zone *zone, uint32_t loop) {
    return smaller(loop * zone->racks_per_loop, zone->built_racks);
}

static inline uint32_t zone_loop_racks(const Zone *zone, uint32_t loop) {
    const uint32_t first = zone_loop_first_rack(zone, loop);
    return first < zone->built_racks ? smaller(zone->racks_per_loop, zone->built_racks - first) : zone->racks - first;
}

/* The CDUs of one loop, spares included. */
static inline uint32_t zone_loop_cdus(const Zone *zone, uint32_t loop) {
    const bool is_built = zone_loop_first_rack(zone, loop) < zone->built_racks;
    return is_built ? divide_up(zone_loop_racks(zone, loop), zone->racks_per_cdu) + zone->loop_spares : 0;
}

/* CDU `member` of a loop of the zone. */
EquipmentIndex design_cdu(const Design *design, const Zone *zone, uint32_t loop, uint32_t member);

typedef struct {
    const Zone *zone;
    uint32_t loop, member; /* the loop is NO_INDEX if the present phase does not use the CDU */
} CduPlace;

/* The loop that a CDU, or a pump of a CDU, belongs to. */
CduPlace design_cdu_place(const Design *design, EquipmentIndex index);
/* The power shelf with this number within its rack. The shelves of a zone are wired to the feeds in turn. */
EquipmentIndex design_shelf(const Zone *zone, uint32_t site_rack, uint32_t shelf);
uint32_t design_shelf_feed(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t shelf);
/* The busway that brings a feed to a rack. */
EquipmentIndex design_busway(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t feed);
EquipmentIndex design_row_busway(const HallDesign *hall, const Zone *zone, uint32_t row, uint32_t feed);
/* What the pumps of a zone draw at full flow. */
double design_pumps_w(const Zone *zone);

/* The watts drawn at the utility meter for each watt behind a working UPS. */
static inline double design_meter_factor(const Design *design, const HallDesign *hall) {
    return (1 + hall->power.busway_loss) / hall->power.ups_efficiency / design->power.transformer_efficiency;
}

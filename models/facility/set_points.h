/* The scenario's `cooling.schedule`: changes of the cooling's set points, and of racks' valves, at given times. */
#pragma once

#include "models/cluster/names.h"
#include "sim/input/param.h"

#define COLDEST_WATER_C (-10.0)

typedef struct {
    double at_s;
    double supply_c, facility_supply_c; /* NaN for no change */
    double valve;                       /* NaN to leave the racks' valves to their policy */
    const char *hall_name;
    uint32_t hall; /* NO_INDEX for all */
    cJSON *target;
    PartList racks;
} SetPoint;

typedef LIST(SetPoint) SetPointList;

extern const Param set_point_params[];

/* Checks a list without keeping it. The racks that it names need not be installed. `list` may be NULL. */
bool set_points_check(Document *document, const cJSON *list, const Cluster *cluster);
/* `list` may be NULL. Destroy the points even if this fails. */
bool set_points_read(Document *document, const cJSON *list, const Cluster *cluster, double duration_s,
                     SetPointList *points);
void set_points_destroy(SetPointList *points);

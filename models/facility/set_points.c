#include "models/facility/set_points.h"

#include "models/cluster/part_tree.h"
#include "models/cluster/target.h"
#include "sim/base/integers.h"
#include "sim/engine/clock.h"

#include <math.h>

const Param set_point_params[] = {
    {.key = "at", QUANTITY(SetPoint, at_s, UNIT_TIME, 0, LONGEST_TIME_S), .help = "Time from the start"},
    {.key = "supply",
     QUANTITY(SetPoint, supply_c, UNIT_TEMPERATURE, 10, 70),
     .absent = "it stays",
     .help = "The new set point of the coolant at the racks"},
    {.key = "facility_supply",
     QUANTITY(SetPoint, facility_supply_c, UNIT_TEMPERATURE, COLDEST_WATER_C, 70),
     .absent = "it moves as far as supply does",
     .help = "The new set point of the facility water"},
    {.key = "hall", TEXT(SetPoint, hall_name), .absent = "every hall", .help = "The hall whose set points change"},
    {.key = "target",
     TARGET(SetPoint, target),
     .absent = "only valve needs it",
     .help = "The racks whose valves are set"},
    {.key = "valve",
     QUANTITY(SetPoint, valve, UNIT_SHARE, 0, 1),
     .word = "auto",
     .absent = "they stay",
     .help = "The share of its full flow that each of those racks gets; auto hands them back to cooling.valves"},
    {0},
};

static bool read_racks(Document *document, const Cluster *cluster, SetPoint *point) {
    if (!target_read(document, cluster, point->target, 0, label_format("valves at %g", point->at_s).text,
                     &point->racks))
        return false;
    LIST_EACH (rack, point->racks) {
        if (rack->kind == PART_RACK_VALVE)
            *rack = part_tree_parent(cluster, *rack);
        if (rack->kind != PART_RACK || cluster->pools.items[rack->pool].platform->liquid_share == 0)
            return document_reject(document, point->target, "%s has no valve\nname liquid-cooled racks",
                                   cluster_part_name(cluster, *rack).text);
    }
    return true;
}

static bool read_point(Document *document, cJSON *node, const Cluster *cluster, SetPoint *point) {
    if (!param_read(document, node, set_point_params, point))
        return false;
    const cJSON *valve = json_get(node, "valve");
    const bool moves_set_point = !isnan(point->supply_c) || !isnan(point->facility_supply_c);
    if (!valve != !point->target)
        return document_reject(document, node, "\"valve\" and \"target\" go together\nadd the one that is missing");
    if (!valve && !moves_set_point)
        return document_reject(
            document, node, "this changes nothing\nadd \"supply\", \"facility_supply\", or \"target\" with \"valve\"");
    if (point->hall_name && !moves_set_point)
        return document_reject(document, json_get(node, "hall"),
                               "\"hall\" applies only to set points\nname the hall's racks in \"target\"");
    if (valve && text_equal(json_display(valve).text, "auto"))
        point->valve = NAN;
    return !point->hall_name || cluster_read_hall(cluster, document, json_get(node, "hall"), &point->hall);
}

bool set_points_check(Document *document, const cJSON *list, const Cluster *cluster) {
    for (cJSON *node = list ? list->child : NULL; node; node = node->next)
        if (!read_point(document, node, cluster, &(SetPoint){.supply_c = NAN, .facility_supply_c = NAN}))
            return false;
    return true;
}

bool set_points_read(Document *document, const cJSON *list, const Cluster *cluster, double duration_s,
                     SetPointList *points) {
    for (cJSON *node = list ? list->child : NULL; node; node = node->next) {
        LIST_PUSH(*points, (SetPoint){.supply_c = NAN, .facility_supply_c = NAN, .hall = NO_INDEX});
        SetPoint *point = &points->items[points->count - 1];
        if (!read_point(document, node, cluster, point))
            return false;
        if (point->target && !read_racks(document, cluster, point))
            return false;
        if (point->at_s >= duration_s)
            document_warn(document, json_get(node, "at"),
                          "the run ends before this change\nraise \"duration\", or move the change");
    }
    return true;
}

void set_points_destroy(SetPointList *points) {
    LIST_EACH (point, *points)
        free(point->racks.items);
    free(points->items);
}

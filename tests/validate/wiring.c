/* Switch and link counts against NVIDIA's reference designs, given each design's wiring. */
#include "tests/support/trial.h"
#include "tests/validate/validate.h"

#include <stdio.h>

static const char *wiring_of(const char *design, double racks) {
    if (text_equal(design, "gb300_enterprise_dual_plane"))
        return "cluster.platform=gb300-nvl72; fabric={'leaf_downlinks': 36}";
    if (text_equal(design, "gb300_superpod_xdr"))
        return "cluster.platform=gb300-nvl72; fabric={'kind': 'infiniband', 'planes': 1}";
    if (text_equal(design, "h100_superpod_ndr"))
        return "cluster.platform=hgx-h100";
    /* Beyond one unit of eight racks, each rail of each unit is a pod. */
    return racks > 8 ? "cluster.platform=gb200-nvl72; fabric={'pod_leaves': 8, 'spine_downlinks': 24}"
                     : "cluster.platform=gb200-nvl72";
}

bool validate_wiring(const char *folder) {
    static const char *const counts[][2] = {{"leaf", "leaves"},
                                            {"spine", "spines"},
                                            {"core", "cores"},
                                            {"host_links", "host_links"},
                                            {"leaf_spine_links", "leaf_spine_links"}};
    cJSON *rows = validate_read(folder, "facility/fabric_counts.csv");
    const cJSON *row;
    bool all_match = true;
    printf("Wiring\n");
    cJSON_ArrayForEach (row, rows) {
        const double racks = validate_number(row, "racks");
        Trial trial = trial_create("{}", (WorldOptions){0}, "cluster.racks=%g; %s", racks,
                                   wiring_of(json_text(row, "design"), racks));
        const cJSON *fabric = json_get(trial_run(&trial), "fabric");
        Label line = {.text = {0}};
        bool matches = true;
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            label_list(&line, label_format("%g %s", json_number(fabric, counts[i][1]), counts[i][1]).text);
            matches = matches && (!*json_text(row, counts[i][0]) ||
                                  validate_number(row, counts[i][0]) == json_number(fabric, counts[i][1]));
        }
        printf("  %-28s %3g racks: %s: %s\n", json_text(row, "design"), racks, line.text,
               matches ? "match" : "MISMATCH");
        all_match = all_match && matches;
        trial_destroy(&trial);
    }
    cJSON_Delete(rows);
    return all_match;
}

/* Targets that build a world from what a site says of itself: its cables, and the names of its parts. */
#include "analysis/audit/audit.h"
#include "models/cluster/names.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define PLAN_BREAK "AS PLANNED\n"
#define NODES                                                                                               \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'duration': '1 min', 'jobs': {'j': {'gpus': 'all', " \
    "'global_batch': 32, 'sequence': 1024, 'tp': 1, 'model': {'layers': 2, 'hidden': 1024, 'ffn': 4096, "   \
    "'heads': 8, 'vocab': 1000}}}}"

/* The input is the fabric as built, and after PLAN_BREAK perhaps its plan. A site that is taken is also audited. */
void fuzz_survey(FuzzInput input) {
    const char *mark = strstr(input.text, PLAN_BREAK), *plan = mark ? mark + strlen(PLAN_BREAK) : "";
    fuzz_write("built", input.text, mark ? (size_t)(mark - input.text) : strlen(input.text));
    fuzz_write("planned", plan, strlen(plan));
    Trial site = trial_create(NODES, (WorldOptions){.idle = true}, "fabric.as_built='./built'%s",
                              mark ? ";fabric.as_planned='./planned'" : "");
    REQUIRE(!site.world == (document_error(site.document) != NULL));
    Error error;
    if (site.world && audit_check(site.document, site.world)) {
        cJSON *summary = NULL;
        const RunOutcome outcome = audit_run(site.world, NULL, (RunProgress){0}, &summary, &error);
        REQUIRE(outcome == RUN_DONE || *error.text);
        cJSON_Delete(summary);
    }
    trial_destroy(&site);
}

static void require_own_name(const Cluster *cluster, Part part) {
    PartList found = {0};
    Error error;
    REQUIRE(names_expand(cluster, cluster_part_name(cluster, part).text, &found, &error) && found.count == 1);
    REQUIRE(found.items->kind == part.kind && found.items->index == part.index);
    free(found.items);
}

/* The input is `cluster.names`. Whatever a rack or a host is then called finds that part, and no other. */
void fuzz_site_names(FuzzInput input) {
    Document *document = document_create();
    const char *text =
        arena_format(document_arena(document),
                     "{\"cluster\": {\"platform\": \"hgx-h100\", \"racks\": 3, \"names\": %s}}", input.text);
    cJSON *alone = cJSON_ParseWithOpts(input.text, NULL, true);
    cJSON *root = alone ? document_parse(document, "site.json", text) : NULL;
    World *world = root ? world_create(document, root, (WorldOptions){.idle = true}) : NULL;
    REQUIRE(!alone || !world == (document_error(document) != NULL));
    for (uint32_t tray = 0; world && tray < world->cluster->trays; tray++) {
        require_own_name(world->cluster, (Part){.kind = PART_TRAY, .index = tray});
        require_own_name(world->cluster, (Part){.kind = PART_RACK, .index = tray % world->cluster->racks});
    }
    world_destroy(world);
    cJSON_Delete(alone);
    document_destroy(document);
}

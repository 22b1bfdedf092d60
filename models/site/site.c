#include "models/site/site.h"

#include "models/cluster/naming.h"

/* With named pools, each gets the top-level fabric with its own laid over it, and the top-level one goes. */
static bool create_fabrics(Document *document, cJSON *sections, SiteSetup setup, Site *site) {
    const bool named_pools = json_find(sections, "cluster.pools") != NULL;
    site->fabrics = NEW(Fabric *, site->cluster->pools.count);
    LIST_EACH (pool, site->cluster->pools) {
        cJSON *section = json_get(sections, "fabric");
        if (named_pools) {
            const cJSON *own = json_get(pool->section, "fabric");
            if (own && !cJSON_IsObject(own))
                return document_reject(document, own, "this cannot be %s\nwrite an object with the keys of \"fabric\"",
                                       json_kind(own));
            section = memory_checked(cJSON_Duplicate(section, true));
            if (own)
                document_merge(section, own);
            cJSON_DeleteItemFromObjectCaseSensitive(pool->section, "fabric");
            cJSON_AddItemToObject(pool->section, "fabric", section);
        }
        site->fabrics[pool->index] =
            fabric_create(document, setup.catalog, site->cluster, pool, section, setup.seed, setup.solver);
        if (!site->fabrics[pool->index])
            return false;
    }
    if (named_pools)
        cJSON_DeleteItemFromObjectCaseSensitive(sections, "fabric");
    return true;
}

static bool name_parts(Document *document, SiteSetup setup, const Site *site,
                       bool (*read)(const Cluster *, Document *)) {
    const DocumentMark mark = document_mark(document);
    const bool good = read(site->cluster, document);
    if (setup.is_excerpt)
        document_rewind(document, mark);
    return good || setup.is_excerpt;
}

static bool build(Document *document, cJSON *sections, SiteSetup setup, Site *site) {
    cJSON *halls = json_get(sections, "halls");
    *site = (Site){.cluster = cluster_create(document, setup.catalog, json_get(sections, "cluster"), halls)};
    if (!site->cluster || !name_parts(document, setup, site, naming_read_racks))
        return false;
    if (!create_fabrics(document, sections, setup, site) || !name_parts(document, setup, site, naming_read_switches))
        return false;
    site->as_built = NEW(AsBuilt, site->cluster->pools.count);
    LIST_EACH (pool, site->cluster->pools)
        if (setup.as_built && !as_built_read(document, site->cluster, site->fabrics[pool->index], NULL, *setup.as_built,
                                             &site->as_built[pool->index]))
            return false;
    site->design = design_create(document, (DesignSetup){.cluster = site->cluster,
                                                         .catalog = setup.catalog,
                                                         .fabrics = site->fabrics,
                                                         .power = json_get(sections, "power"),
                                                         .cooling = json_get(sections, "cooling"),
                                                         .halls = halls,
                                                         .start_day = setup.start_day,
                                                         .duration_s = setup.duration_s,
                                                         .fixed_set_points = setup.fixed_set_points});
    return site->design != NULL;
}

bool site_create(Document *document, cJSON *sections, SiteSetup setup, Site *site) {
    const RejectionSet before = document_waive(document, setup.waived);
    const bool built = build(document, sections, setup, site);
    document_waive(document, before);
    return built;
}

void site_destroy(Site *site) {
    design_destroy(site->design);
    for (size_t pool = 0; site->fabrics && pool < site->cluster->pools.count; pool++)
        fabric_destroy(site->fabrics[pool]);
    for (size_t pool = 0; site->as_built && pool < site->cluster->pools.count; pool++)
        as_built_destroy(&site->as_built[pool]);
    free(site->as_built);
    free(site->fabrics);
    cluster_destroy(site->cluster);
}

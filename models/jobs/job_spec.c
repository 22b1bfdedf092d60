#include "models/jobs/job_spec.h"

#include "models/jobs/job_keys.h"
#include "models/jobs/workloads.h"

#include <string.h>

/* Leaves the checkpoint's `section` an object, or NULL. */
static bool settle_checkpoint_key(Document *document, const JobSite *site, JobSpec *spec) {
    cJSON *node = spec->checkpoint.section;
    if (node && !cJSON_IsBool(node) && !cJSON_IsObject(node))
        return document_reject(document, node,
                               "this cannot be %s\nwrite an object such as { \"interval\": \"30 min\" }, or false",
                               json_kind(node));
    spec->checkpoint.at_stop = !cJSON_IsFalse(node);
    if (cJSON_IsTrue(node))
        json_reset(node, cJSON_Object);
    if (!node && site->breaks)
        node = document_choose(document, spec->section, "checkpoint", "{}");
    spec->checkpoint.section = cJSON_IsObject(node) ? node : NULL;
    return true;
}

bool job_spec_read_checkpoint(Document *document, const JobSite *site, JobSpec *spec) {
    const Fabric *fabric = site->fabrics[spec->pool->index];
    if (!settle_checkpoint_key(document, site, spec) ||
        (spec->checkpoint.section &&
         !param_read(document, spec->checkpoint.section, checkpoint_params, &spec->checkpoint)))
        return false;
    spec->checkpoint.has_stall = json_get(spec->checkpoint.section, "stall");
    spec->checkpoint.to_memory = spec->checkpoint.target == TO_MEMORY;
    if (spec->checkpoint.section && !spec->checkpoint.to_memory &&
        !text_equal(json_text(spec->checkpoint.section, "persist"), param_find(checkpoint_params, "persist")->fallback))
        document_warn(document, json_get(spec->checkpoint.section, "persist"),
                      "every checkpoint goes to storage, so this changes nothing\nadd \"to\": \"memory\"");
    spec->checkpoint.priced =
        spec->checkpoint.section && (!spec->checkpoint.has_stall || !job_spec_saves_in_place(spec));
    const bool writes_over_fabric = spec->checkpoint.priced && fabric->wiring.spec.storage.network == STORAGE_CONVERGED;
    spec->request.reach = writes_over_fabric || spec->recovery == RECOVERY_DROP ? REACH_ALL : REACH_DOMAIN;
    return true;
}

static bool check_keys(Document *document, const cJSON *section, const WorkloadType *type, const Param *own) {
    for (const cJSON *member = section->child; member; member = member->next)
        if (param_find(job_params, member->string) && !param_find(own, member->string))
            return document_reject(document, member, "%s %s job has no \"%s\"\nremove it, or change \"kind\"",
                                   strchr("aeiou", type->name[0]) || !strpbrk(type->name, "aeiou") ? "an" : "a",
                                   type->name, member->string);
    if (json_get(section, "length") && json_get(section, "tokens"))
        return document_reject(document, json_get(section, "tokens"),
                               "a job ends after its \"length\" or at its \"tokens\"\ngive one of them");
    if (json_get(section, "spare_racks") && cJSON_IsNumber(json_get(section, "gpus")))
        return document_reject(
            document, json_get(section, "spare_racks"),
            "a job of a fixed size has as spares whatever it leaves\nremove the key, and install more racks");
    return true;
}

/* Its shared keys and its kind's own are read as one table, so that errors come in the order of the file. */
static bool read_keys(Document *document, const WorkloadList *kinds, JobSpec *spec) {
    const WorkloadType *type = spec->type;
    Param *table = workloads_keys_of(kinds, type);
    JobKeys *keys = arena_adopt(document_arena(document), memory_new(1, sizeof *keys + type->spec_size));
    spec->written_keys = (uint32_t)cJSON_GetArraySize(spec->section);
    keys->shared = *spec;
    const bool good =
        check_keys(document, spec->section, type, table) && param_read(document, spec->section, table, keys);
    free(table);
    *spec = keys->shared;
    spec->work = keys->own;
    return good;
}

/* Marks the pool's domains that stand in the hall that `name` names. */
static bool allow_hall(Document *document, const Cluster *cluster, const Pool *pool, const cJSON *name, bool *allowed) {
    uint32_t hall = 0, domains = 0;
    if (!cJSON_IsString(name))
        return document_reject(document, name, "this cannot be %s\nwrite a list of halls' names, such as [\"%s\"]",
                               json_kind(name), cluster->halls.items[0].name);
    if (!cluster_read_hall(cluster, document, name, &hall))
        return false;
    for (uint32_t domain = 0; domain < pool->domains.count; domain++)
        if (cluster_hall_of(cluster, (Part){.pool = pool->index, .kind = PART_DOMAIN, .index = domain}) == hall) {
            allowed[domain] = true;
            domains++;
        }
    return domains || document_reject(document, name, "pool \"%s\" has no rack in hall \"%s\"\nname another hall",
                                      pool->name, name->valuestring);
}

static bool read_places(Document *document, const JobSite *site, JobSpec *spec) {
    Arena *arena = document_arena(document);
    for (ZoneKind kind = 0; kind < ZONE_KINDS; kind++)
        spec->request.zones[kind] = zones_find(arena, spec->pool, &site->fabrics[spec->pool->index]->wiring, kind);
    if (!spec->halls)
        return true;
    bool *allowed = arena_adopt(arena, NEW(bool, spec->pool->domains.count));
    spec->request.domains = allowed;
    if (!cJSON_IsArray(spec->halls))
        return allow_hall(document, site->cluster, spec->pool, spec->halls, allowed);
    for (const cJSON *name = spec->halls->child; name; name = name->next)
        if (!allow_hall(document, site->cluster, spec->pool, name, allowed))
            return false;
    return spec->halls->child ||
           document_reject(document, spec->halls, "the list is empty\nname a hall, or remove the key to use any");
}

static void read_tenant(Document *document, const JobSite *site, JobSpec *spec) {
    spec->tenant = tenants_enrol(site->tenants, spec->tenant_name ? spec->tenant_name : DEFAULT_TENANT);
    SiteTenant *tenant = &site->tenants->all.items[spec->tenant];
    const bool *allowed = tenant->allowed[spec->pool->index], *halls = spec->request.domains;
    if (!json_get(spec->section, "priority"))
        spec->priority = tenant->priority;
    tenant->is_listed = tenant->is_listed || spec->tenant_name || !job_spec_is_standing(spec);
    spec->request.domains = allowed ? allowed : halls;
    if (!allowed || !halls)
        return;
    bool *both = arena_adopt(document_arena(document), NEW(bool, spec->pool->domains.count));
    for (size_t domain = 0; domain < spec->pool->domains.count; domain++)
        both[domain] = allowed[domain] && halls[domain];
    spec->request.domains = both;
}

static bool check_quota(Document *document, const JobSite *site, const JobSpec *spec) {
    const SiteTenant *tenant = &site->tenants->all.items[spec->tenant];
    return !tenant->quota_gpus || spec->request.most_gpus <= tenant->quota_gpus ||
           document_reject(document, param_place(spec->section, "gpus"),
                           "the job takes %u GPUs, and the quota of tenant \"%s\" is %u\nuse fewer, or raise the quota",
                           spec->request.most_gpus, tenant->name, tenant->quota_gpus);
}

static bool read_segment(Document *document, JobSpec *spec) {
    if (spec->segment && spec->segment_nodes)
        return document_reject(document, json_get(spec->section, "segment_nodes"),
                               "the segment is given twice\nkeep \"segment\" or \"segment_nodes\"");
    if (!json_get(spec->section, "spread_segments"))
        spec->spreads_segments = !spec->segment_nodes;
    if (spec->segment_nodes)
        spec->segment = spec->segment_nodes * spec->pool->platform->gpus_per_tray;
    return true;
}

bool job_spec_read(Document *document, const JobSite *site, cJSON *section, JobSpec *spec) {
    const WorkloadList kinds = workloads_list(site->further_kind);
    const Param kind_param = workloads_kind_param(&kinds);
    cJSON *kind = json_get(section, "kind");
    unsigned chosen = 0;
    *spec = (JobSpec){.name = section->string,
                      .section = section,
                      .request = {.unit = 1, .stages = 1, .reach = REACH_DOMAIN},
                      .groups = {1}};
    if (kind && !param_read_value(document, kind, &kind_param, &chosen))
        return false;
    spec->type = kinds.types[chosen];
    if (!read_keys(document, &kinds, spec))
        return false;
    spec->pool = cluster_pool_for(site->cluster, document, section);
    if (!spec->pool || !read_places(document, site, spec) || !read_segment(document, spec))
        return false;
    read_tenant(document, site, spec);
    if (!spec->type->read(document, site, spec) || !check_quota(document, site, spec))
        return false;
    spec->fewest_gpus = spec->fewest_gpus ? spec->fewest_gpus : spec->request.unit;
    return true;
}

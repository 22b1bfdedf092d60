#include "models/jobs/job_size.h"

#include "models/jobs/workload_type.h"
#include "sim/base/integers.h"

static uint32_t narrowest_block(const JobSpec *spec) {
    const Platform *platform = spec->pool->platform;
    const uint32_t whole_groups = (uint32_t)least_common_multiple(spec->groups[0], platform->gpus_per_tray);
    const bool fits = platform->domain_gpus % whole_groups == 0 || (spec->gpus && spec->gpus <= platform->domain_gpus);
    return (uint32_t)greatest_common_divisor(fits ? whole_groups : platform->gpus_per_tray, spec->gpus);
}

/* The largest equal piece of such a group that fits in a domain, and is made of whole blocks of `narrower`. */
static uint32_t block_for_group(const JobSpec *spec, uint64_t group, uint32_t narrower) {
    const uint64_t whole = greatest_common_divisor(least_common_multiple(group, narrower), spec->gpus);
    REQUIRE(narrower > 0);
    uint32_t block = larger(1, spec->pool->platform->domain_gpus / narrower) * narrower;
    while (block > narrower && whole % block)
        block -= narrower;
    return block;
}

static bool healthy_pool_holds(const JobSpec *spec, uint32_t block) {
    uint32_t room = 0;
    LIST_EACH (domain, spec->pool->domains)
        if (request_allows(&spec->request, (size_t)(domain - spec->pool->domains.items)))
            room += domain->count / block * block;
    return room >= spec->gpus;
}

static void widen(Request *request, uint32_t block) {
    for (size_t i = MOST_BLOCK_SIZES - 1; i > 0; i--)
        request->block_sizes[i] = request->block_sizes[i - 1];
    request->block = request->block_sizes[0] = block;
}

void job_size_narrow_blocks(Request *request) {
    for (size_t i = 0; i < MOST_BLOCK_SIZES; i++)
        request->block_sizes[i] = i + 1 < MOST_BLOCK_SIZES ? request->block_sizes[i + 1] : 0;
    request->block = request->block_sizes[0];
}

static uint32_t segment_gpus(const JobSpec *spec) {
    return spec->gpus ? smaller(spec->gpus, spec->segment) : spec->segment;
}

bool job_size_check_segment(Document *document, const JobSpec *spec) {
    if (!spec->segment)
        return true;
    const uint32_t tp = (uint32_t)spec->groups[0], domain = spec->pool->platform->domain_gpus;
    const uint32_t segment = segment_gpus(spec);
    const cJSON *node = json_get(spec->section, spec->segment_nodes ? "segment_nodes" : "segment");
    REQUIRE(segment > 0 && tp > 0);
    if (spec->segment > domain)
        return document_reject(document, node,
                               "a segment of %u does not fit in an NVLink domain of %u GPUs\nuse at most %u",
                               spec->segment, domain, domain);
    if (segment % tp && tp % segment)
        return document_reject(
            document, node, "a segment of %u would split a tensor-parallel group of %u between domains\nuse %s",
            segment, tp,
            segment + tp > domain + segment % tp ? label_format("%u", larger(1, segment / tp * tp)).text
                                                 : label_nearest_multiples(segment, tp).text);
    if (spec->gpus % segment)
        return document_reject(document, node, "%u GPUs are not whole segments of %u\nuse a segment of %s", spec->gpus,
                               segment, label_nearest_divisors_up_to(segment, spec->gpus, domain).text);
    return true;
}

void job_size_choose_blocks(JobSpec *spec, bool packs) {
    Request *request = &spec->request;
    request->one_block_per_domain = spec->segment > 0 && spec->spreads_segments;
    if (spec->segment) {
        request_set_block(request, segment_gpus(spec));
        return;
    }
    request_set_block(request, narrowest_block(spec));
    for (size_t i = 1; i < COUNT_OF(spec->groups) && spec->groups[i] && !packs; i++) {
        const uint32_t block = block_for_group(spec, spec->groups[i], request->block);
        if (block > request->block && healthy_pool_holds(spec, block))
            widen(request, block);
    }
}

static void reject_size(Document *document, const JobSpec *spec, const Placement *placement) {
    const Platform *platform = spec->pool->platform;
    const uint32_t wanted = spec->request.least_gpus, room = placement_room(placement),
                   capacity = placement_capacity(placement);
    const uint32_t short_by =
        spec->segment ? divide_up(wanted - room, spec->segment) * platform->domain_gpus : wanted - room;
    const Label more = label_format("%sinstall %s more",
                                    room < spec->request.block && pool_gpus(spec->pool) >= wanted && !spec->segment
                                        ? "leave it room in the jobs before it, where \"all\" takes every GPU; or "
                                        : "",
                                    label_plural(divide_up(short_by, platform_rack_gpus(platform)), "rack").text);
    const char *const held =
        spec->halls ? "use more halls, or make the other jobs smaller" : "reserve fewer racks for other tenants";
    const bool smaller_works = capacity && (!spec->segment || capacity % spec->segment == 0);
    document_reject_as(document, REJECTION_JOB_TOO_LARGE, json_get(spec->section, "gpus"),
                       JOB_NEVER_PLACED ": it needs %u GPUs, and of the %u in pool \"%s\" it can have %u\n%s%s", wanted,
                       pool_gpus(spec->pool), spec->pool->name, room,
                       smaller_works ? label_format("use %u GPUs, or ", capacity).text : "",
                       spec->request.domains ? held : more.text);
}

static bool reject_spares(Document *document, const JobSpec *spec) {
    return document_reject_as(document, REJECTION_JOB_TOO_LARGE, json_get(spec->section, "spare_racks"),
                              JOB_NEVER_PLACED ": with %s kept spare, there is no room for its smallest size, %s\n"
                                               "keep fewer racks spare, or install more",
                              label_plural(spec->spare_racks, "rack").text,
                              label_plural(spec->request.unit, "GPU").text);
}

/* The job as it would be placed on what `roster` has free. Its largest size is 0 if only its spares have room for it.
 */
static Placement propose(const JobSpec *spec, Roster *roster) {
    Request request = spec->request;
    request.least_gpus = spec->gpus ? spec->gpus : request.unit;
    request.most_gpus = spec->gpus ? spec->gpus : MOST_GPUS;
    Placement placement = placement_create(request, 0, roster);
    if (spec->spare_racks && placement_room(&placement) >= request.unit) {
        const Platform *platform = spec->pool->platform;
        const double from_domain = request.one_block_per_domain
                                       ? spec->segment
                                       : platform->domain_gpus - platform->domain_gpus % request.block,
                     kept = placement_room(&placement) - (double)spec->spare_racks * platform_rack_gpus(platform) *
                                                             (from_domain / platform->domain_gpus);
        placement.request.most_gpus = (uint32_t)fmax(0, floor(kept / request.unit + 1e-9)) * request.unit;
    }
    return placement;
}

uint32_t job_size_on(const JobSpec *spec, Roster *roster) {
    Placement placement = propose(spec, roster);
    const uint32_t gpus = placement_capacity(&placement), least_gpus = placement.request.least_gpus;
    placement_destroy(&placement);
    return gpus < least_gpus ? 0 : gpus;
}

uint32_t job_size_without_tray(const JobSpec *spec, Roster *roster, uint32_t gpus) {
    Placement placement = propose(spec, roster);
    placement.request.least_gpus = placement.request.unit;
    int32_t *freed = NEW(int32_t, spec->pool->domains.count);
    uint32_t tried = 0; /* domains with as many GPUs free are alike */
    for (size_t domain = 0; domain < spec->pool->domains.count; domain++) {
        const uint32_t free_gpus = roster->free_gpus[domain][placement.request.reach];
        if (!free_gpus || free_gpus == tried || !request_allows(&spec->request, domain))
            continue;
        tried = free_gpus;
        freed[domain] = -(int32_t)smaller(free_gpus, spec->pool->platform->gpus_per_tray);
        gpus = smaller(gpus, placement_capacity_with(&placement, freed));
        freed[domain] = 0;
    }
    free(freed);
    placement_destroy(&placement);
    return gpus;
}

static bool works_at(const JobSpec *spec, uint32_t gpus) {
    return gpus > 0 && (!spec->type->works_at || spec->type->works_at(spec, gpus));
}

/* A standing job has what the standing jobs before it leave. Any other is sized in an empty pool, and takes nothing
 * from those after it, so that a job which has not arrived changes no other. */
Roster *job_size_roster(const JobSite *site, const JobSpec *spec) {
    Roster *shared = &site->rosters[spec->pool->index];
    const bool stands = job_spec_is_standing(spec) && (!site->overbooks || works_at(spec, job_size_on(spec, shared)));
    return stands ? shared : &site->empty_rosters[spec->pool->index];
}

bool job_size_reserve(Document *document, const JobSite *site, JobSpec *spec) {
    Roster *roster = job_size_roster(site, spec);
    Request *request = &spec->request;
    Placement placement = propose(spec, roster);
    if (!placement.request.most_gpus) {
        placement_destroy(&placement);
        return reject_spares(document, spec);
    }
    *request = placement.request;
    spec->is_sized = true;
    const bool placed = placement_complete(&placement) != PLACEMENT_FAILED;
    if (!placed && spec->type->reject_size)
        spec->type->reject_size(document, spec, &placement);
    else if (!placed)
        reject_size(document, spec, &placement);
    request->most_gpus = (uint32_t)placement.ranks.count;
    spec->straddles = placed && request->block != placement.request.block;
    /* A job that may shrink would sooner do that than straddle. */
    while (placed && (!spec->gpus || spec->recovery == RECOVERY_SHRINK) && request->block != placement.request.block)
        job_size_narrow_blocks(request);
    if (placed && (spec->type->lockstep || request->unit > request->block) &&
        pool_domain_of(spec->pool, placement.ranks.items[0]) !=
            pool_domain_of(spec->pool, placement.ranks.items[placement.ranks.count - 1]))
        request->reach = REACH_ALL;
    if (roster != &site->rosters[spec->pool->index])
        placement_release(&placement);
    placement_destroy(&placement);
    return placed;
}

Roster job_size_healthy_roster(const Fabric *design, Request request) {
    Roster roster = roster_create_served(design);
    Placement placement = placement_create(request, 0, &roster);
    const bool fits = placement_capacity(&placement) >= request.most_gpus;
    placement_destroy(&placement);
    if (fits)
        return roster;
    roster_destroy(&roster);
    return roster_create(design->links->pool);
}

/* Tries the standing jobs of a pool on `roster`: those that straddle, or the others. */
static bool fit_whole(Roster *roster, const JobSpec *specs, size_t count, bool straddling) {
    bool fits = true;
    for (const JobSpec *spec = specs; fits && spec < specs + count; spec++) {
        if (spec->pool != roster->pool || !job_spec_is_standing(spec) || spec->straddles != straddling)
            continue;
        JobSpec whole = *spec;
        if (straddling)
            job_size_choose_blocks(&whole, false);
        whole.request.least_gpus = whole.request.most_gpus;
        request_set_block(&whole.request, whole.request.block);
        Placement placement = placement_create(whole.request, 0, roster);
        fits = spec->gpus && placement_complete(&placement) != PLACEMENT_FAILED;
        placement_destroy(&placement);
    }
    return fits;
}

void job_size_reorder(const Cluster *cluster, JobSpec *specs, size_t count) {
    if (!count)
        return;
    LIST_EACH (pool, cluster->pools) {
        bool some_straddle = false;
        for (const JobSpec *spec = specs; spec < specs + count; spec++)
            some_straddle = some_straddle || (spec->pool == pool && spec->straddles);
        if (!some_straddle)
            continue;
        Roster roster = roster_create(pool);
        const bool better = fit_whole(&roster, specs, count, true) && fit_whole(&roster, specs, count, false);
        roster_destroy(&roster);
        for (JobSpec *spec = specs; better && spec < specs + count; spec++)
            if (spec->pool == pool && spec->straddles) {
                spec->goes_first = true;
                job_size_choose_blocks(spec, false);
            }
    }
}

/* How many GPUs a job asks for, and in what blocks.
 *
 * Without a segment, a job takes whole trays, and keeps in one NVLink domain the ranks that talk most: each expert
 * group, failing that each context-parallel group, and failing that each tensor-parallel one. A group that is larger
 * than a domain is split into equal pieces.
 *
 * Checked: in tests/models/jobs/regroup_test.c. */
#include "models/jobs/job_spec.h"

#include "models/jobs/nominal.h"
#include "models/workload/layout.h"
#include "sim/base/integers.h"

/* Narrower blocks must deliver this much more, because failures scatter them sooner. */
#define WORTH_SPLITTING 1.01

static uint32_t narrowest_block(const JobSpec *spec) {
    const Platform *platform = spec->pool->platform;
    const uint32_t whole_groups = (uint32_t)least_common_multiple(spec->training.spec.tp, platform->gpus_per_tray);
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
        room += domain->count / block * block;
    return room >= spec->gpus;
}

static void widen(Request *request, uint32_t block) {
    for (size_t i = MOST_BLOCK_SIZES - 1; i > 0; i--)
        request->block_sizes[i] = request->block_sizes[i - 1];
    request->block = request->block_sizes[0] = block;
}

static void narrow(Request *request) {
    for (size_t i = 0; i < MOST_BLOCK_SIZES; i++)
        request->block_sizes[i] = i + 1 < MOST_BLOCK_SIZES ? request->block_sizes[i + 1] : 0;
    request->block = request->block_sizes[0];
}

void job_spec_choose_blocks(JobSpec *spec, bool packs) {
    Request *request = &spec->request;
    const uint32_t cell = training_cell_gpus(&spec->training);
    const uint64_t groups[MOST_BLOCK_SIZES - 1] = {cell, least_common_multiple(cell, spec->training.spec.ep)};
    request->one_block_per_domain = spec->segment > 0;
    request->stages = spec->training.spec.pp;
    request_set_block(request, !spec->segment ? narrowest_block(spec)
                               : spec->gpus   ? smaller(spec->gpus, spec->segment)
                                              : spec->segment);
    for (size_t i = 0; i < COUNT_OF(groups) && !spec->segment && !packs; i++) {
        const uint32_t block = block_for_group(spec, groups[i], request->block);
        if (block > request->block && healthy_pool_holds(spec, block))
            widen(request, block);
    }
}

static bool reject_size(Document *document, const JobSpec *spec, const Placement *placement) {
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
    const bool smaller_works = capacity && (!spec->segment || capacity % spec->segment == 0);
    if (spec->kind == JOB_INFERENCE)
        return document_reject_as(
            document, REJECTION_JOB_TOO_LARGE, param_place(spec->section, "replicas"),
            JOB_NEVER_PLACED ": its replicas need %u GPUs, and of the %u in pool \"%s\" they can have %u, each "
                             "keeping to as few NVLink domains as it can\nuse fewer replicas, or install more racks",
            wanted, pool_gpus(spec->pool), spec->pool->name, room);
    return document_reject_as(document, REJECTION_JOB_TOO_LARGE, json_get(spec->section, "gpus"),
                              JOB_NEVER_PLACED ": it needs %u GPUs, and of the %u in pool \"%s\" it can have %u\n%s%s",
                              wanted, pool_gpus(spec->pool), spec->pool->name, room,
                              smaller_works ? label_format("use %u GPUs, or ", capacity).text : "", more.text);
}

/* A replica, or the replicas that share experts or FSDP shards. */
static uint32_t unit_gpus(const Training *training) {
    return (uint32_t)fmin(2.0 * MOST_GPUS, (double)training_lockstep_gpus(training) * training->spec.pp);
}

/* The job as it would be placed on what `roster` has free. */
static Placement propose(const JobSpec *spec, Roster *roster) {
    Request request = spec->request;
    if (spec->kind != JOB_INFERENCE)
        request.unit = unit_gpus(&spec->training);
    request.least_gpus = spec->gpus ? spec->gpus : request.unit;
    request.most_gpus = spec->gpus ? spec->gpus : MOST_GPUS;
    Placement placement = placement_create(request, 0, roster);
    if (spec->spare_racks) {
        const Platform *platform = spec->pool->platform;
        const double from_domain =
                         spec->segment ? spec->segment : platform->domain_gpus - platform->domain_gpus % request.block,
                     kept = placement_room(&placement) - (double)spec->spare_racks * platform_rack_gpus(platform) *
                                                             (from_domain / platform->domain_gpus);
        placement.request.most_gpus = (uint32_t)fmax(1, floor(kept / request.unit + 1e-9)) * request.unit;
    }
    return placement;
}

static uint32_t capacity_on(const JobSpec *spec, Roster *roster) {
    Placement placement = propose(spec, roster);
    const uint32_t gpus = placement_capacity(&placement), least_gpus = placement.request.least_gpus;
    placement_destroy(&placement);
    return gpus < least_gpus ? 0 : gpus;
}

static bool works_at(const JobSpec *spec, uint32_t gpus) {
    const Training *training = &spec->training;
    Error error;
    if (!gpus || spec->kind != JOB_TRAINING)
        return gpus > 0;
    return !layout_misfit(training, gpus, &error) && layout_fits(training, gpus) &&
           (spec->recovery != RECOVERY_DROP || gpus > unit_gpus(training));
}

/* A standing job has what the standing jobs before it leave. Any other is sized in an empty pool, and takes nothing
 * from those after it, so that a job which has not arrived changes no other. */
static Roster *roster_for(const JobSite *site, const JobSpec *spec) {
    Roster *shared = &site->rosters[spec->pool->index];
    const bool stands = job_spec_is_standing(spec) && (!site->overbooks || works_at(spec, capacity_on(spec, shared)));
    return stands ? shared : &site->empty_rosters[spec->pool->index];
}

bool job_spec_reserve(Document *document, const JobSite *site, JobSpec *spec) {
    Roster *roster = roster_for(site, spec);
    Request *request = &spec->request;
    Placement placement = propose(spec, roster);
    *request = placement.request;
    spec->is_sized = true;
    const bool placed = placement_complete(&placement) != PLACEMENT_FAILED || reject_size(document, spec, &placement);
    request->most_gpus = (uint32_t)placement.ranks.count;
    spec->straddles = placed && request->block != placement.request.block;
    /* A job that may shrink would sooner do that than straddle. */
    while (placed && (!spec->gpus || spec->recovery == RECOVERY_SHRINK) && request->block != placement.request.block)
        narrow(request);
    if (placed && (spec->kind == JOB_TRAINING || request->unit > request->block) &&
        pool_domain_of(spec->pool, placement.ranks.items[0]) !=
            pool_domain_of(spec->pool, placement.ranks.items[placement.ranks.count - 1]))
        request->reach = REACH_ALL;
    if (roster != &site->rosters[spec->pool->index])
        placement_release(&placement);
    placement_destroy(&placement);
    return placed;
}

/* 0 if the job does not work at that size. */
static double tokens_per_s(const JobSite *site, const JobSpec *spec, uint32_t gpus) {
    if (!works_at(spec, gpus))
        return 0;
    JobSpec sized = *spec;
    sized.request.unit = unit_gpus(&spec->training);
    const Nominal nominal = nominal_price(&sized, site->fabrics[spec->pool->index], gpus, false);
    return nominal_tokens_per_s(spec, &nominal);
}

void job_spec_weigh_blocks(const JobSite *site, JobSpec *spec) {
    Roster *roster = roster_for(site, spec);
    for (JobSpec other = *spec; other.request.block_sizes[1];) {
        narrow(&other.request);
        const uint32_t gpus = capacity_on(spec, roster), other_gpus = capacity_on(&other, roster);
        if (other_gpus > gpus &&
            tokens_per_s(site, &other, other_gpus) > WORTH_SPLITTING * tokens_per_s(site, spec, gpus))
            spec->request = other.request;
    }
}

/* Tries the standing jobs of a pool on `roster`: those that straddle, or the others. */
static bool fit_whole(Roster *roster, const JobSpec *specs, size_t count, bool straddling) {
    bool fits = true;
    for (const JobSpec *spec = specs; fits && spec < specs + count; spec++) {
        if (spec->pool != roster->pool || !job_spec_is_standing(spec) || spec->straddles != straddling)
            continue;
        JobSpec whole = *spec;
        if (straddling)
            job_spec_choose_blocks(&whole, false);
        whole.request.least_gpus = whole.request.most_gpus;
        request_set_block(&whole.request, whole.request.block);
        Placement placement = placement_create(whole.request, 0, roster);
        fits = spec->gpus && placement_complete(&placement) != PLACEMENT_FAILED;
        placement_destroy(&placement);
    }
    return fits;
}

void job_specs_reorder(const Cluster *cluster, JobSpec *specs, size_t count) {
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
                job_spec_choose_blocks(spec, false);
            }
    }
}

/* Fewer replicas share the optimiser's state among fewer GPUs, so a job can shrink only so far. */
uint32_t job_spec_fewest_gpus(const JobSpec *spec) {
    const Request *request = &spec->request;
    uint32_t failing = 0, fitting = request->most_gpus / request->unit;
    while (fitting - failing > 1) {
        const uint32_t middle = (failing + fitting) / 2;
        *(layout_fits(&spec->training, middle * request->unit) ? &fitting : &failing) = middle;
    }
    return smaller(request->most_gpus, larger(fitting, divide_up(spec->least_gpus, request->unit)) * request->unit);
}

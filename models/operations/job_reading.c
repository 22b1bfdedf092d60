#include "models/operations/job_reading.h"

#include "models/jobs/job_size.h"
#include "models/operations/job_order.h"

/* A mistyped name in --set or in an extending file makes a new job with hardly any keys. */
static bool check_name(Document *document, const cJSON *jobs, const cJSON *section) {
    if (json_get(section, "model") || json_get(section, "kind"))
        return true;
    Suggestion suggestion = {.typed = section->string};
    for (const cJSON *other = jobs->child; other; other = other->next)
        if (other != section)
            suggestion_offer(&suggestion, other->string);
    return !suggestion.best.text[0] || document_reject(document, section, "\"%s\" is a new job, with no model\n%s",
                                                       section->string, suggestion_remedy(&suggestion).text);
}

static bool has_queue(const cJSON *jobs) {
    const cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        if (json_get(job, "arrival") || json_get(job, "length") || json_get(job, "tokens") ||
            json_get(job, "time_limit") || json_get(job, "priority"))
            return true;
    return false;
}

typedef enum { SPECS_READ, SPECS_INVALID, SPECS_MISFIT } SpecsOutcome;

static SpecsOutcome read_specs(const OperationsSetup *setup, Document *document, cJSON *jobs, JobSite site,
                               JobSpecs *specs) {
    SpecsOutcome outcome = SPECS_READ;
    site.rosters = rosters_create(setup->cluster);
    site.empty_rosters = rosters_create(setup->cluster);
    specs->count = 0;
    for (cJSON *job = jobs ? jobs->child : NULL; outcome == SPECS_READ && job; job = job->next) {
        JobSpec spec = {0};
        if (check_name(document, jobs, job) && job_spec_read(document, &site, job, &spec))
            LIST_PUSH(*specs, spec);
        else
            outcome = spec.is_sized ? SPECS_MISFIT : SPECS_INVALID;
    }
    rosters_destroy(setup->cluster, site.rosters);
    rosters_destroy(setup->cluster, site.empty_rosters);
    return outcome;
}

static JobSite site_of(const OperationsSetup *setup, Tenants *tenants) {
    return (JobSite){.catalog = setup->catalog,
                     .cluster = setup->cluster,
                     .fabrics = setup->fabrics,
                     .tenants = tenants,
                     .further_kind = setup->further_kind,
                     .samples = setup->samples,
                     .seed = setup->seed,
                     .duration_s = setup->duration_s,
                     .breaks = setup->breaks,
                     .any_layout = setup->idle,
                     .any_size = setup->any_size};
}

bool job_reading_read_demand(const OperationsSetup *setup, Document *document, Tenants *tenants, DemandSurvey *survey) {
    JobSite site = site_of(setup, tenants);
    site.empty_rosters = rosters_create(setup->cluster);
    site.rosters = rosters_create(setup->cluster);
    survey->site = &site;
    survey->stream = (StreamSetup){.seed = setup->seed,
                                   .gpus = pool_gpus(setup->demand->usual.pool),
                                   .breaks = setup->breaks,
                                   .from_s = setup->demand->from_s,
                                   .opens_s = setup->demand->opens_s};
    const bool good = demand_survey_run(document, survey);
    survey->site = NULL;
    rosters_destroy(setup->cluster, site.rosters);
    rosters_destroy(setup->cluster, site.empty_rosters);
    return good;
}

/* The standing jobs keep their groups whole if they all fit that way, and are otherwise packed. If even that fails they
 * take turns, if `may_overbook`. */
static bool read_in_order(const OperationsSetup *setup, Document *document, cJSON *jobs, Tenants *tenants,
                          bool may_overbook, JobSpecs *specs) {
    const DocumentMark mark = document_mark(document);
    const JobSite roomy = site_of(setup, tenants);
    JobSite packed = roomy, overbooked = roomy;
    packed.packs = overbooked.overbooks = true;
    const JobSite *const attempts[] = {&roomy, &packed, &overbooked};
    const size_t attempt_count = COUNT_OF(attempts) - (may_overbook ? 0 : 1);
    SpecsOutcome outcome = SPECS_MISFIT;
    for (size_t i = 0; outcome == SPECS_MISFIT && i < attempt_count; i++) {
        document_rewind(document, mark);
        outcome = read_specs(setup, document, jobs, *attempts[i], specs);
    }
    if (outcome == SPECS_READ)
        job_size_reorder(setup->cluster, specs->items, specs->count);
    return outcome == SPECS_READ;
}

/* Whether some pool is too small for all the jobs that are there at the start. */
static bool must_take_turns(const Cluster *cluster, const JobSpecs *specs) {
    LIST_EACH (pool, cluster->pools) {
        double gpus = 0;
        LIST_EACH (spec, *specs)
            gpus += spec->pool == pool && spec->arrival_s == 0 ? spec->request.most_gpus : 0;
        if (gpus > pool_gpus(pool))
            return true;
    }
    return false;
}

/* Jobs that are held to halls go first. The written order stays if jobs must take turns, because it is then their
 * queue; or if only that order fits, as when a held job on "all" GPUs would leave the others too few. Only in a
 * scenario that has a queue may standing jobs take turns. */
bool job_reading_read(const OperationsSetup *setup, Document *document, cJSON *jobs, Tenants *tenants,
                      JobSpecs *specs) {
    const DocumentMark mark = document_mark(document);
    const WrittenJobs written = job_order_note(jobs);
    const bool is_reordered = job_order_put_held_first(jobs, &written);
    const bool fits_reordered = is_reordered && read_in_order(setup, document, jobs, tenants, false, specs) &&
                                !must_take_turns(setup->cluster, specs);
    if (is_reordered && !fits_reordered) {
        document_rewind(document, mark);
        job_order_restore(jobs, &written);
    }
    free(written.items);
    return fits_reordered || read_in_order(setup, document, jobs, tenants, has_queue(jobs), specs);
}

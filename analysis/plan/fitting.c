#include "analysis/plan/fitting.h"

#include "analysis/plan/recabling.h"

/* No limit is sought beyond both of these. */
enum { FAR_RACKS = 4096, FAR_FACTOR = 4 };

typedef struct {
    Document *document;
    const World *world;
    const Expansion *expansion;
    size_t phase;
} Subject;

static Bill draw_up(Subject subject, const Site *site, const cJSON *asked, const Bill *before) {
    Bill bill = bill_create(subject.world, site, &subject.expansion->phases.items[subject.phase], before);
    for (size_t pool = 0; pool < before->pools.count; pool++)
        if (recabling_adds_tier(&bill.pools.items[pool], &before->pools.items[pool]))
            recabling_try_two_tiers(subject.document, subject.world->catalog, site->cluster,
                                    &site->cluster->pools.items[pool], asked, &bill.disturbance);
    return bill;
}

/* With `before`, it also draws up the bill. False if it cannot be built. */
static bool assess(Subject subject, int64_t more, const Bill *before, Fitting *fitting) {
    const Expansion *expansion = subject.expansion;
    const size_t places = expansion->pools * expansion->halls;
    uint32_t *racks = NEW(uint32_t, places);
    cJSON *asked = expansion_sections(subject.document, expansion, subject.phase, more, racks);
    cJSON *sections = cJSON_Duplicate(asked, true);
    Site site = {0};
    SiteSetup setup = world_site_setup(subject.world);
    setup.is_excerpt = true;
    *fitting = (Fitting){.limits.gpu_cap_w = NAN, .bill = bill_empty(), .racks_that_fit = NAN, .first_limit = LIMITS};
    for (size_t i = 0; i < places; i++)
        fitting->racks += racks[i];
    const bool good = asked && (fitting->racks == 0 || site_create(subject.document, sections, setup, &site));
    if (good && site.design) {
        fitting->gpus = site.cluster->gpus;
        fitting->limits = limits_assess(expansion, subject.phase, &site, asked, document_arena(subject.document));
        if (before)
            fitting->bill = draw_up(subject, &site, asked, before);
    } else if (good && before) {
        fitting->bill = bill_without_racks(before);
    }
    site_destroy(&site);
    cJSON_Delete(sections);
    cJSON_Delete(asked);
    free(racks);
    return good;
}

/* A site that cannot be built at all has outgrown every fabric. */
static bool fits_with(Subject subject, int64_t more, Fitting *tried) {
    const DocumentMark mark = document_mark(subject.document);
    const bool built = assess(subject, more, NULL, tried);
    document_rewind(subject.document, mark);
    tried->first_limit = built ? limits_worst(&tried->limits) : LIMIT_SPINE_PORTS;
    return tried->first_limit == LIMITS;
}

static bool may_run_out(const Limits *limits, double far_factor) {
    for (LimitKind kind = 0; kind < LIMITS; kind++)
        if (limit_infos[kind].judged && limits->all[kind].given &&
            limits->all[kind].need * far_factor > limits->all[kind].capacity)
            return true;
    return false;
}

static void search(Subject subject, Fitting *fitting) {
    const LimitKind worst = limits_worst(&fitting->limits);
    const double far =
        fmin(fmax(FAR_RACKS, FAR_FACTOR * fitting->racks), floor(MOST_GPUS * fitting->racks / fitting->gpus / 2));
    int64_t fits = worst == LIMITS ? 0 : -(int64_t)fitting->racks;
    int64_t fails = 0;
    Fitting tried, failed = *fitting;
    failed.first_limit = worst;
    if (worst == LIMITS && !may_run_out(&fitting->limits, far))
        return;
    for (fails = worst == LIMITS; worst == LIMITS && fits_with(subject, fails, &failed); fails *= 2) {
        if (fitting->racks + (double)fails > far)
            return;
        fits = fails;
    }
    while (fails - fits > 1) {
        const int64_t middle = fits + (fails - fits) / 2;
        *(fits_with(subject, middle, &tried) ? &fits : &fails) = middle;
        failed = fails == middle ? tried : failed;
    }
    const bool lifts_all = worst != LIMITS && fitting->limits.all[failed.first_limit].need >
                                                  fitting->limits.all[failed.first_limit].capacity;
    fitting->racks_that_fit = fitting->racks + (double)fits;
    fitting->first_limit = failed.first_limit;
    fitting->lifted = (lifts_all ? fitting : &failed)->limits.all[failed.first_limit];
}

bool fitting_find(Document *document, const World *world, size_t phase, const Bill *before, Fitting *fitting) {
    const Subject subject = {.document = document, .world = world, .expansion = &world->expansion, .phase = phase};
    const DocumentMark mark = document_mark(document);
    if (!assess(subject, 0, before, fitting))
        return false;
    document_rewind(document, mark);
    if (fitting->racks > 0)
        search(subject, fitting);
    return true;
}

Bill fitting_bill(Document *document, const World *world, const Expansion *expansion, size_t phase, int64_t more,
                  const Bill *before) {
    const DocumentMark mark = document_mark(document);
    Fitting fitting;
    assess((Subject){.document = document, .world = world, .expansion = expansion, .phase = phase}, more, before,
           &fitting);
    document_rewind(document, mark);
    return fitting.bill;
}

Obstacle fitting_obstacle(Document *document, const World *world, const Expansion *expansion, size_t phase,
                          int64_t more) {
    Fitting tried;
    return fits_with((Subject){.document = document, .world = world, .expansion = expansion, .phase = phase}, more,
                     &tried)
               ? (Obstacle){.kind = LIMITS}
               : (Obstacle){.kind = tried.first_limit, .where = tried.limits.all[tried.first_limit].where};
}

Label fitting_advice(const Fitting *fitting) {
    return fitting->first_limit == LIMITS ? (Label){.text = {0}}
                                          : limits_advice(&fitting->limits, fitting->first_limit, &fitting->lifted);
}

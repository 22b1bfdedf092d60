#include "analysis/calibration/constants.h"

#include "models/catalog/engine.h"

/* A prior is narrower around a published figure, and around a relative that is fitted alongside. The host's times
 * show only in the few runs that wait for it, so a wide prior would let them soak up other runs' errors. */
#define PUBLISHED_NARROWING 0.5
#define RELATIVE_NARROWING 0.7
#define HOST_TIME_NARROWING 0.5
/* The engines run much the same kernels, and differ in what their hosts do. */
#define SHARED_KERNEL_NARROWING 0.3
#define ENGINE_HOST_KEYS FIRST_TOKEN_KEYS " draft_time sequence_time"
#define FIRST_TOKEN_KEYS                                                                                \
    "frontend_time tokenising_time launch_time poll_passes hold_passes rank_hold_passes handover_time " \
    "handover_efficiency"

/* The kinds of catalog entry whose constants are fitted. None belongs to a model or a GPU count. */
typedef struct {
    const char *kind;
    Family family;
    double width; /* of the prior around a first guess, or around an earlier fit */
} FittedKind;

static const FittedKind fitted_kinds[] = {
    {.kind = "kernel", .family = FAMILY_KERNEL, .width = 1},
    {.kind = "nvlink", .family = FAMILY_COLLECTIVE, .width = 0.7},
    {.kind = "network", .family = FAMILY_COLLECTIVE, .width = 0.5},
    {.kind = "library", .family = FAMILY_COLLECTIVE, .width = 0.8},
    {.kind = "generation", .family = FAMILY_TRAINING, .width = 0.5},
    {.kind = "framework", .family = FAMILY_TRAINING, .width = 0.5},
    {.kind = "mixer_kernels", .family = FAMILY_TRAINING, .width = 3}, /* guesses, which should move first */
    {.kind = "engine", .family = FAMILY_SERVING, .width = 0.7},
};

static const FittedKind *fitted_kind(const CatalogEntry *entry) {
    for (const FittedKind *kind = fitted_kinds; kind < fitted_kinds + COUNT_OF(fitted_kinds); kind++)
        if (text_equal(entry->kind->name, kind->kind))
            return kind;
    return NULL;
}

static double host_narrowing(Family family, const Param *param) {
    return family == FAMILY_TRAINING && param->unit == UNIT_TIME ? HOST_TIME_NARROWING : 1;
}

static double relative_narrowing(const Constant *constant) {
    if (constant->family == FAMILY_SERVING && !text_has_word(ENGINE_HOST_KEYS, constant->param->key))
        return SHARED_KERNEL_NARROWING;
    return RELATIVE_NARROWING * host_narrowing(constant->family, constant->param);
}

static size_t index_of(const Constants *constants, const char *entry, const Param *param) {
    for (size_t index = 0; entry && index < constants->count; index++)
        if (constants->items[index].param == param && text_equal(constants->items[index].entry, entry))
            return index;
    return SIZE_MAX;
}

/* A constant of 0, or a share of 1, stands for a mechanism that the entry does not have. */
static void add_entry(Constants *constants, const CatalogEntry *entry) {
    const FittedKind *kind = fitted_kind(entry);
    for (const Param *param = entry->kind->figures; kind && param->key; param = param_next(param)) {
        double *place = (double *)((char *)entry->spec + param->offset);
        if (param->most_plausible == 0 || *place <= 0 || (param->unit == UNIT_SHARE && *place >= 1))
            continue;
        const Figure *figure = catalog_figure(entry, param->key);
        const char *inherited_from = figure ? figure->inherited_from : NULL;
        const bool published = figure && figure->status == STATUS_PUBLISHED;
        const size_t known = index_of(constants, entry->name, param);
        if (known == SIZE_MAX)
            LIST_PUSH(*constants, (Constant){.family = kind->family,
                                             .entry = entry->name,
                                             .param = param,
                                             .of_first_token = text_has_word(FIRST_TOKEN_KEYS, param->key),
                                             .inherited_from = inherited_from,
                                             .width = kind->width * host_narrowing(kind->family, param) *
                                                      (published ? PUBLISHED_NARROWING : 1),
                                             .start = *place,
                                             .value = *place});
        REQUIRE(constants->items);
        LIST_PUSH(constants->items[known == SIZE_MAX ? constants->count - 1 : known].places, place);
    }
}

/* No published run is of the engines "as one". That entry is fitted as what the three have in common. */
static bool is_shared_engine(const CatalogEntry *entry, CatalogEntry *const *entries, size_t count) {
    bool serves = false;
    for (size_t i = 0; i < count; i++)
        serves = serves || (entries[i]->used && entries[i]->kind == &engine_kind);
    return serves && text_equal(entry->name, ANY_ENGINE);
}

Constants constants_find(const Measurements *set) {
    Constants constants = {0};
    LIST_EACH (subject, set->subjects) {
        size_t count;
        CatalogEntry *const *entries = catalog_entries((*subject)->world->catalog, &count);
        for (size_t i = 0; i < count; i++)
            if (entries[i]->used || (set->options.unfitted && is_shared_engine(entries[i], entries, count)))
                add_entry(&constants, entries[i]);
    }
    LIST_EACH (constant, constants) {
        constant->relative =
            set->options.unfitted ? index_of(&constants, constant->inherited_from, constant->param) : SIZE_MAX;
        if (constant->relative != SIZE_MAX)
            constant->width *= relative_narrowing(constant);
    }
    return constants;
}

void constants_destroy(Constants *constants) {
    LIST_EACH (constant, *constants)
        free(constant->places.items);
    free(constants->items);
}

static double value_of(const Constants *constants, const Constant *constant);

static double centre_of(const Constants *constants, const Constant *constant) {
    return constant->relative == SIZE_MAX ? constant->start
                                          : value_of(constants, &constants->items[constant->relative]);
}

static double value_of(const Constants *constants, const Constant *constant) {
    const double centre = centre_of(constants, constant), factor = exp(constant->width * constant->offset);
    if (constant->offset == 0)
        return centre;
    return constant->param->unit == UNIT_SHARE ? centre * factor / (1 - centre + centre * factor)
                                               : fmin(centre * factor, constant->param->max);
}

void constants_apply(const Constants *constants) {
    LIST_EACH (constant, *constants) {
        const double value = value_of(constants, constant);
        if (value == constant->value)
            continue;
        constant->value = value;
        LIST_EACH (place, constant->places)
            **place = value;
    }
}

void constants_move_to(const Constants *constants, Constant *constant, double value) {
    const double centre = centre_of(constants, constant);
    const double odds = constant->param->unit == UNIT_SHARE ? (1 - centre) / (1 - value) : 1;
    constant->offset = log(value / centre * odds) / constant->width;
}

#include "analysis/calibration/fit.h"

#include "models/world/scenario.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>

#define NOISE 0.03       /* of a measurement's logarithm; the loss turns linear beyond it */
#define NUDGE 1e-4       /* for slopes */
#define UNDETERMINED 0.9 /* a constant that keeps more than this share of its prior's width */
#define SUSPECT_WIDTHS 2.0
#define TOLERANCE 1e-4

enum { MOST_ITERATIONS = 40, MOST_REFIT_ITERATIONS = 6 };

/* The kinds of catalog entry whose constants are fitted: those of their figures that have a plausible range. */
static const struct {
    Family family;
    const char *kind;
    double width;
} fitted[] = {
    {.family = FAMILY_KERNEL, .kind = "kernel", .width = 1},
    {.family = FAMILY_COLLECTIVE, .kind = "nvlink", .width = 0.7},
    {.family = FAMILY_COLLECTIVE, .kind = "network", .width = 0.5},
    {.family = FAMILY_COLLECTIVE, .kind = "library", .width = 0.8},
    {.family = FAMILY_TRAINING, .kind = "generation", .width = 0.5},
    {.family = FAMILY_TRAINING, .kind = "platform", .width = 0.7},
    {.family = FAMILY_TRAINING, .kind = "framework", .width = 0.7},
    {.family = FAMILY_SERVING, .kind = "engine", .width = 0.7},
};

/* `offset` is in widths of the prior. */
static double value_at(const Constant *constant, double offset) {
    const double factor = exp(constant->width * offset);
    const double start = constant->start;
    return constant->param->unit == UNIT_SHARE ? start * factor / (1 - start + start * factor)
                                               : fmin(start * factor, constant->param->max);
}

static void set_value(Constant *constant, double value) {
    constant->value = value;
    LIST_EACH (place, constant->places)
        **place = value;
}

static void add_place(Fit *fit, Constant wanted, double *place) {
    Constant *found = NULL;
    LIST_EACH (constant, fit->constants)
        found = constant->param == wanted.param && text_equal(constant->entry, wanted.entry) ? constant : found;
    if (!found) {
        wanted.start = wanted.value = *place;
        LIST_PUSH(fit->constants, wanted);
        found = &fit->constants.items[fit->constants.count - 1];
    }
    LIST_PUSH(found->places, place);
}

static void find_constants(Fit *fit, const Catalog *catalog) {
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count);
    for (size_t row = 0; row < COUNT_OF(fitted); row++)
        for (CatalogEntry *const *entry = entries; entry < entries + count; entry++)
            for (const Param *param = (*entry)->kind->figures;
                 param->key && (*entry)->used && text_equal((*entry)->kind->name, fitted[row].kind);
                 param = param_next(param)) {
                if (param->most_plausible == 0)
                    continue;
                double *place = (double *)((char *)(*entry)->spec + param->offset);
                if (*place > 0 && (param->unit != UNIT_SHARE || *place < 1))
                    add_place(fit,
                              (Constant){.family = fitted[row].family,
                                         .entry = (*entry)->name,
                                         .param = param,
                                         .width = fitted[row].width},
                              place);
            }
}

/* One least-squares problem: its residuals are those of its rows, and then each constant's offset. */
typedef struct {
    Fit *fit;
    LIST(size_t) rows, constants;
    bool keeps_slopes;
    double *misses; /* log ratios, at the last evaluation */
} Problem;

static Problem pose(Fit *fit, Family family, const char *left_out, bool by_model) {
    Problem problem = {.fit = fit, .keeps_slopes = left_out != NULL, .misses = NEW(double, fit->set->all.count)};
    for (size_t row = 0; row < fit->set->all.count; row++) {
        const Measurement *measurement = &fit->set->all.items[row];
        if (measurement->family == family && !measurement->skipped &&
            !(left_out && text_equal(left_out, by_model ? measurement->model : measurement->series)))
            LIST_PUSH(problem.rows, row);
    }
    for (size_t index = 0; index < fit->constants.count; index++)
        if (fit->constants.items[index].family == family && fit->constants.items[index].determined)
            LIST_PUSH(problem.constants, index);
    return problem;
}

static void discard(Problem *problem) {
    free(problem->rows.items);
    free(problem->constants.items);
    free(problem->misses);
}

static double miss_of(const Fit *fit, size_t row) {
    return log(measurement_predict_s(&fit->set->all.items[row]) / fit->set->all.items[row].measured_s);
}

static double soft(double miss) {
    return miss / NOISE * sqrt(2 / (1 + hypot(1, miss / NOISE)));
}

static int residuals(const gsl_vector *offsets, void *context, gsl_vector *out) {
    Problem *problem = context;
    for (size_t i = 0; i < problem->constants.count; i++) {
        Constant *constant = &problem->fit->constants.items[problem->constants.items[i]];
        set_value(constant, value_at(constant, gsl_vector_get(offsets, i)));
        gsl_vector_set(out, problem->rows.count + i, gsl_vector_get(offsets, i));
    }
    for (size_t i = 0; i < problem->rows.count; i++) {
        problem->misses[i] = miss_of(problem->fit, problem->rows.items[i]);
        gsl_vector_set(out, i, soft(problem->misses[i]));
    }
    return GSL_SUCCESS;
}

static bool uses(const Measurement *measurement, const Constant *constant) {
    return catalog_find(measurement->subject->world->catalog, NULL, constant->entry, NULL)->used;
}

/* GSL asks for it at the point where it last took the residuals. */
static int jacobian(const gsl_vector *offsets, void *context, gsl_matrix *out) {
    const Problem *problem = context;
    Fit *fit = problem->fit;
    gsl_matrix_set_zero(out);
    for (size_t i = 0; i < problem->constants.count; i++) {
        Constant *constant = &fit->constants.items[problem->constants.items[i]];
        set_value(constant, value_at(constant, gsl_vector_get(offsets, i) + NUDGE));
        for (size_t j = 0; j < problem->rows.count; j++) {
            const size_t row = problem->rows.items[j];
            double *slope = &fit->slopes[row * fit->constants.count + problem->constants.items[i]];
            if (!problem->keeps_slopes)
                *slope =
                    uses(&fit->set->all.items[row], constant) ? (miss_of(fit, row) - problem->misses[j]) / NUDGE : 0;
            gsl_matrix_set(out, j, i, (soft(problem->misses[j] + *slope * NUDGE) - soft(problem->misses[j])) / NUDGE);
        }
        set_value(constant, value_at(constant, gsl_vector_get(offsets, i)));
        gsl_matrix_set(out, problem->rows.count + i, i, 1);
    }
    return GSL_SUCCESS;
}

static double offset_of(const Constant *constant) {
    const double odds = constant->param->unit == UNIT_SHARE ? (1 - constant->start) / (1 - constant->value) : 1;
    return log(constant->value / constant->start * odds) / constant->width;
}

/* With no iterations it only takes the slopes. */
static void solve(Problem *problem, size_t iterations) {
    const size_t count = problem->constants.count;
    if (!count)
        return;
    gsl_multifit_nlinear_parameters parameters = gsl_multifit_nlinear_default_parameters();
    gsl_multifit_nlinear_fdf function = {
        .f = residuals, .df = jacobian, .n = problem->rows.count + count, .p = count, .params = problem};
    gsl_multifit_nlinear_workspace *workspace =
        memory_checked(gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &parameters, function.n, count));
    gsl_vector *offsets = memory_checked(gsl_vector_alloc(count));
    for (size_t i = 0; i < count; i++)
        gsl_vector_set(offsets, i, offset_of(&problem->fit->constants.items[problem->constants.items[i]]));
    gsl_multifit_nlinear_init(offsets, &function, workspace);
    double cost = gsl_blas_dnrm2(gsl_multifit_nlinear_residual(workspace)), before = INFINITY;
    for (size_t done = 0;
         done < iterations && cost < before * (1 - TOLERANCE) && gsl_multifit_nlinear_iterate(workspace) == GSL_SUCCESS;
         done++) {
        before = cost;
        cost = gsl_blas_dnrm2(gsl_multifit_nlinear_residual(workspace));
    }
    for (size_t i = 0; i < count; i++) {
        Constant *constant = &problem->fit->constants.items[problem->constants.items[i]];
        set_value(constant, value_at(constant, gsl_vector_get(gsl_multifit_nlinear_position(workspace), i)));
    }
    gsl_vector_free(offsets);
    gsl_multifit_nlinear_free(workspace);
}

/* The posterior's covariance, in widths of the priors, is the inverse of I + S'S / NOISE^2. */
static void find_determined(const Problem *problem) {
    const Fit *fit = problem->fit;
    const size_t count = problem->constants.count;
    gsl_matrix *covariance = memory_checked(gsl_matrix_alloc(count, count));
    gsl_matrix_set_identity(covariance);
    LIST_EACH (row, problem->rows) {
        const double *slopes = &fit->slopes[*row * fit->constants.count];
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                *gsl_matrix_ptr(covariance, i, j) +=
                    slopes[problem->constants.items[i]] * slopes[problem->constants.items[j]] / (NOISE * NOISE);
    }
    gsl_linalg_cholesky_decomp1(covariance);
    gsl_linalg_cholesky_invert(covariance);
    for (size_t i = 0; i < count; i++)
        fit->constants.items[problem->constants.items[i]].determined =
            sqrt(gsl_matrix_get(covariance, i, i)) < UNDETERMINED;
    gsl_matrix_free(covariance);
}

static void fit_family(Fit *fit, Family family) {
    LIST_EACH (constant, fit->constants)
        constant->determined = constant->determined || constant->family == family;
    Problem all = pose(fit, family, NULL, false);
    solve(&all, 0);
    if (all.constants.count)
        find_determined(&all);
    discard(&all);
    Problem determined = pose(fit, family, NULL, false);
    solve(&determined, MOST_ITERATIONS);
    discard(&determined);
    LIST_EACH (constant, fit->constants) /* what is written is what the later families are fitted with */
        if (constant->family == family)
            set_value(constant,
                      constant->determined
                          ? fmin(fmax(strtod(label_format("%.3g", constant->value).text, NULL), constant->param->min),
                                 constant->param->unit == UNIT_SHARE ? 0.999 : INFINITY)
                          : constant->start);
}

Fit fit_create(Measurements *set) {
    Fit fit = {.set = set};
    LIST_EACH (subject, set->subjects)
        find_constants(&fit, (*subject)->world->catalog);
    fit.slopes = NEW(double, set->all.count *fit.constants.count);
    for (Family family = 0; family < FAMILIES; family++)
        fit_family(&fit, family);
    return fit;
}

void fit_destroy(Fit *fit) {
    LIST_EACH (constant, fit->constants)
        free(constant->places.items);
    free(fit->constants.items);
    free(fit->slopes);
}

double *fit_left_out_s(Fit *fit, Family family, bool by_model) {
    const Measurement *all = fit->set->all.items;
    double *predicted_s = NEW(double, fit->set->all.count), *whole = NEW(double, fit->constants.count);
    for (size_t i = 0; i < fit->constants.count; i++)
        whole[i] = fit->constants.items[i].value;
    for (size_t first = 0; first < fit->set->all.count; first++) {
        const char *group = by_model ? all[first].model : all[first].series;
        if (all[first].family != family || predicted_s[first] > 0)
            continue;
        Problem problem = pose(fit, family, group, by_model);
        solve(&problem, MOST_REFIT_ITERATIONS);
        discard(&problem);
        for (size_t row = first; row < fit->set->all.count; row++)
            if (all[row].family == family && text_equal(group, by_model ? all[row].model : all[row].series))
                predicted_s[row] = measurement_predict_s(&all[row]);
        for (size_t i = 0; i < fit->constants.count; i++)
            set_value(&fit->constants.items[i], whole[i]);
    }
    free(whole);
    return predicted_s;
}

const char *fit_suspect_series(const Fit *fit, const Constant *constant) {
    const char *series = NULL;
    double steepest = 0;
    for (size_t row = 0; fabs(offset_of(constant)) > SUSPECT_WIDTHS && row < fit->set->all.count; row++) {
        const double slope = fabs(fit->slopes[row * fit->constants.count + (size_t)(constant - fit->constants.items)]);
        series = slope > steepest ? fit->set->all.items[row].series : series;
        steepest = fmax(steepest, slope);
    }
    return series;
}

cJSON *fit_override(const Fit *fit) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", SCENARIO_FORMAT);
    cJSON *catalog = json_section(root, "catalog");
    LIST_EACH (constant, fit->constants) {
        if (!constant->determined)
            continue;
        size_t rows = 0;
        LIST_EACH (measurement, fit->set->all)
            rows += measurement->family == constant->family && !measurement->skipped && uses(measurement, constant);
        cJSON *figure = json_section(json_section(catalog, constant->entry), constant->param->key);
        if (constant->param->unit == UNIT_TIME)
            cJSON_AddStringToObject(figure, "value", label_format("%.6g us", constant->value * 1e6).text);
        else
            cJSON_AddNumberToObject(figure, "value", constant->value);
        cJSON_AddStringToObject(figure, "status", figure_status_names[STATUS_FITTED]);
        cJSON_AddStringToObject(
            figure, "source",
            label_format("rackcast calibrate, on %zu measured %s", rows, family_names[constant->family]).text);
    }
    return root;
}

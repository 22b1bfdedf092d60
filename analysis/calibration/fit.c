#include "analysis/calibration/fit.h"

#include "analysis/calibration/serving_times.h"
#include "models/jobs/training/training_job.h"
#include "models/world/scenario.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>

#define NOISE 0.03       /* of a measurement's logarithm; the loss turns linear beyond it */
#define NUDGE 1e-4       /* for slopes */
#define UNDETERMINED 0.9 /* a constant that keeps more than this share of its prior's width */
#define SUSPECT_WIDTHS 2.0
#define TOLERANCE 1e-3
#define NOTABLE_SLOPE 0.005 /* a row bears on a constant if one width of the prior moves it this much */

/* Runs of jobs are not independent evidence. All share some of the model's own error, and those of one model in one
 * series share more. These are the correlations. */
#define SHARED_BY_ALL 0.005
#define SHARED_IN_SERIES 0.1

/* First tokens scatter more, and many published runs stalled for seconds. Beyond this, such a row counts ever less. */
#define FIRST_TOKEN_NOISE 0.4

enum { MOST_ITERATIONS = 40 };

/* One least-squares problem: its residuals are those of its rows, and then each constant's offset. */
typedef struct {
    Fit *fit;
    LIST(size_t) rows, constants;
    double *weights;   /* for each of `rows` */
    double *misses;    /* log ratios, at the last evaluation */
    bool knows_slopes; /* the fit has them, so those that are 0 need not be taken again */
} Problem;

static double weight_of(const Measurements *set, const Measurement *row) {
    if (row->family != FAMILY_TRAINING && row->family != FAMILY_SERVING)
        return 1;
    double others = -1, siblings = -1;
    LIST_EACH (other, set->all)
        if (other->family == row->family && other->statistic == row->statistic) {
            others++;
            siblings += text_equal(other->series, row->series) && text_equal(other->model, row->model);
        }
    return 1 / sqrt((1 + SHARED_BY_ALL * others) * (1 + SHARED_IN_SERIES * siblings));
}

/* Which rows and constants are fitted together. */
typedef struct {
    Family family;
    bool first_token;   /* of serving: the rows and constants of the first token, or else those of the pace */
    Grouping *group_of; /* if there is one, the group `left_out` is left out */
    const char *left_out;
} Selection;

static bool has_row(Selection selection, const Measurement *row) {
    if (row->family != selection.family || row->skipped || measurement_is_first_token(row) != selection.first_token)
        return false;
    const char *group = selection.group_of ? selection.group_of(row) : NULL;
    return !group || !text_equal(group, selection.left_out);
}

static bool has_constant(Selection selection, const Constant *constant) {
    return constant->family == selection.family && constant->of_first_token == selection.first_token;
}

static Problem pose(Fit *fit, Selection selection) {
    const size_t rows = fit->set->all.count;
    Problem problem = {.fit = fit, .weights = NEW(double, rows), .misses = NEW(double, rows)};
    for (size_t row = 0; row < rows; row++) {
        const Measurement *measurement = &fit->set->all.items[row];
        if (!has_row(selection, measurement))
            continue;
        problem.weights[problem.rows.count] = weight_of(fit->set, measurement);
        LIST_PUSH(problem.rows, row);
    }
    for (size_t index = 0; index < fit->constants.count; index++)
        if (has_constant(selection, &fit->constants.items[index]) && fit->constants.items[index].determined)
            LIST_PUSH(problem.constants, index);
    return problem;
}

static void discard(Problem *problem) {
    free(problem->rows.items);
    free(problem->constants.items);
    free(problem->weights);
    free(problem->misses);
}

/* A step's transfers do not depend on its own family's constants, so they are not priced again. */
static double miss_of(const Fit *fit, size_t row) {
    const Measurement *measurement = &fit->set->all.items[row];
    if (measurement->family == FAMILY_SERVING)
        return log(serving_time_estimate_s(measurement) / measurement->measured_s);
    const double predicted_s =
        measurement->family == FAMILY_TRAINING
            ? step_estimate_s(training_job_step(measurement->subject->world->operations->jobs.all.items[0]))
            : measurement_predict_s(measurement);
    return log(predicted_s / measurement->measured_s);
}

static double soft(const Measurement *row, double miss) {
    if (measurement_is_first_token(row))
        return miss / hypot(miss, FIRST_TOKEN_NOISE) * sqrt(2 * FIRST_TOKEN_NOISE / NOISE);
    return miss / NOISE * sqrt(2 / (1 + hypot(1, miss / NOISE)));
}

static Constant *constant_at(const Problem *problem, size_t index) {
    return &problem->fit->constants.items[problem->constants.items[index]];
}

static void take_offsets(const Problem *problem, const gsl_vector *offsets) {
    for (size_t i = 0; i < problem->constants.count; i++)
        constant_at(problem, i)->offset = gsl_vector_get(offsets, i);
    constants_apply(&problem->fit->constants);
}

static int residuals(const gsl_vector *offsets, void *context, gsl_vector *out) {
    Problem *problem = context;
    take_offsets(problem, offsets);
    for (size_t i = 0; i < problem->constants.count; i++)
        gsl_vector_set(out, problem->rows.count + i, gsl_vector_get(offsets, i));
    for (size_t i = 0; i < problem->rows.count; i++) {
        problem->misses[i] = miss_of(problem->fit, problem->rows.items[i]);
        gsl_vector_set(out, i,
                       problem->weights[i] *
                           soft(&problem->fit->set->all.items[problem->rows.items[i]], problem->misses[i]));
    }
    return GSL_SUCCESS;
}

/* GSL asks for it at the point where it last took the residuals. */
static int jacobian(const gsl_vector *offsets, void *context, gsl_matrix *out) {
    Problem *problem = context;
    Fit *fit = problem->fit;
    gsl_matrix_set_zero(out);
    for (size_t i = 0; i < problem->constants.count; i++) {
        const size_t index = problem->constants.items[i];
        constant_at(problem, i)->offset = gsl_vector_get(offsets, i) + NUDGE;
        constants_apply(&fit->constants);
        for (size_t j = 0; j < problem->rows.count; j++) {
            const size_t row = problem->rows.items[j];
            const Measurement *measurement = &fit->set->all.items[row];
            const double miss = problem->misses[j];
            double *slope = &fit->slopes[row * fit->constants.count + index];
            const bool may_matter = problem->knows_slopes ? *slope != 0 : fit->uses[row * fit->constants.count + index];
            *slope = may_matter ? (miss_of(fit, row) - miss) / NUDGE : 0;
            gsl_matrix_set(out, j, i,
                           problem->weights[j] * (soft(measurement, miss + *slope * NUDGE) - soft(measurement, miss)) /
                               NUDGE);
        }
        constant_at(problem, i)->offset = gsl_vector_get(offsets, i);
        gsl_matrix_set(out, problem->rows.count + i, i, 1);
    }
    constants_apply(&fit->constants);
    const Family family = constant_at(problem, 0)->family;
    problem->knows_slopes = family == FAMILY_TRAINING || family == FAMILY_SERVING;
    return GSL_SUCCESS;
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
        gsl_vector_set(offsets, i, constant_at(problem, i)->offset);
    gsl_multifit_nlinear_init(offsets, &function, workspace);
    double cost = gsl_blas_dnrm2(gsl_multifit_nlinear_residual(workspace)), before = INFINITY;
    for (size_t done = 0;
         done < iterations && cost < before * (1 - TOLERANCE) && gsl_multifit_nlinear_iterate(workspace) == GSL_SUCCESS;
         done++) {
        before = cost;
        cost = gsl_blas_dnrm2(gsl_multifit_nlinear_residual(workspace));
    }
    take_offsets(problem, gsl_multifit_nlinear_position(workspace));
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

/* From the centres, with only the constants that the rows can determine. */
static void fit_selection(Fit *fit, Selection selection) {
    LIST_EACH (constant, fit->constants)
        if (has_constant(selection, constant)) {
            constant->determined = true;
            constant->offset = 0;
        }
    Problem all = pose(fit, selection);
    solve(&all, 0);
    if (all.constants.count)
        find_determined(&all);
    Problem determined = pose(fit, selection);
    determined.knows_slopes = all.knows_slopes;
    solve(&determined, MOST_ITERATIONS);
    discard(&all);
    discard(&determined);
}

/* First tokens are too noisy to say how fast a replica is, so they have only constants of their own. Those also bear a
 * little on the pace, so the two are fitted in turn. */
static void fit_from_start(Fit *fit, Family family, Grouping *group_of, const char *left_out) {
    const Selection selection = {.family = family, .group_of = group_of, .left_out = left_out};
    LIST_EACH (constant, fit->constants)
        constant->offset = constant->family == family ? 0 : constant->offset;
    fit_selection(fit, selection);
    if (family != FAMILY_SERVING)
        return;
    fit_selection(fit, (Selection){.family = family, .first_token = true, .group_of = group_of, .left_out = left_out});
    fit_selection(fit, selection);
}

/* What is written is what the later families are fitted with. Rounding a relative moves its heirs, so they go after it.
 */
static void round_value(Fit *fit, Constant *constant, const double *exact) {
    const double value = exact[constant - fit->constants.items];
    if (constant->relative != SIZE_MAX)
        round_value(fit, &fit->constants.items[constant->relative], exact);
    if (constant->determined)
        constants_move_to(&fit->constants, constant,
                          fmin(fmax(strtod(label_format("%.3g", value).text, NULL), constant->param->min),
                               constant->param->unit == UNIT_SHARE ? 0.999 : INFINITY));
}

static void fit_family(Fit *fit, Family family) {
    LIST_EACH (measurement, fit->set->all) /* with the links as the families before have fitted them */
        if (measurement->family == family && family != FAMILY_SERVING)
            measurement_predict_s(measurement);
    fit_from_start(fit, family, NULL, NULL);
    if (family == FAMILY_SERVING) { /* again, now that it is known what the closed form misses */
        LIST_EACH (measurement, fit->set->all)
            if (measurement->family == family)
                serving_time_align(measurement);
        fit_from_start(fit, family, NULL, NULL);
    }
    double *exact = NEW(double, fit->constants.count);
    for (size_t i = 0; i < fit->constants.count; i++)
        exact[i] = fit->constants.items[i].value;
    LIST_EACH (constant, fit->constants)
        if (constant->family == family)
            round_value(fit, constant, exact);
    constants_apply(&fit->constants);
    free(exact);
}

static bool *find_uses(const Fit *fit) {
    const size_t count = fit->constants.count;
    bool *uses = NEW(bool, fit->set->all.count *count);
    for (size_t row = 0; row < fit->set->all.count; row++)
        for (size_t own = 0; own < count; own++) {
            Catalog *catalog = fit->set->all.items[row].subject->world->catalog;
            if (!catalog_find(catalog, NULL, fit->constants.items[own].entry, NULL)->used)
                continue;
            for (size_t index = own; index != SIZE_MAX; index = fit->constants.items[index].relative)
                uses[row * count + index] = true;
        }
    return uses;
}

Fit fit_create(Measurements *set) {
    Fit fit = {.set = set, .constants = constants_find(set)};
    fit.slopes = NEW(double, set->all.count *fit.constants.count);
    fit.uses = find_uses(&fit);
    for (Family family = 0; family < FAMILIES; family++)
        fit_family(&fit, family);
    return fit;
}

void fit_destroy(Fit *fit) {
    constants_destroy(&fit->constants);
    free(fit->slopes);
    free(fit->uses);
}

const char *fit_by_series(const Measurement *measurement) {
    return measurement->series;
}

const char *fit_by_model(const Measurement *measurement) {
    return measurement->model;
}

double *fit_left_out_s(Fit *fit, Family family, Grouping *group_of) {
    const Measurement *all = fit->set->all.items;
    const size_t rows = fit->set->all.count;
    double *predicted_s = NEW(double, rows);
    Fit fold = *fit;
    fold.constants.items = memory_copy(fit->constants.items, fit->constants.count, sizeof(Constant));
    fold.slopes = NEW(double, rows * fit->constants.count);
    for (size_t first = 0; first < rows; first++) {
        const char *group = all[first].family == family ? group_of(&all[first]) : NULL;
        if (!group || predicted_s[first] > 0)
            continue;
        fit_from_start(&fold, family, group_of, group);
        for (size_t row = first; row < rows; row++)
            if (all[row].family == family && group_of(&all[row]) && text_equal(group, group_of(&all[row])))
                predicted_s[row] = measurement_predict_s(&all[row]);
    }
    for (size_t i = 0; i < fit->constants.count; i++)
        fold.constants.items[i].offset = fit->constants.items[i].offset;
    constants_apply(&fold.constants);
    free(fold.constants.items);
    free(fold.slopes);
    return predicted_s;
}

static double slope_of(const Fit *fit, size_t row, const Constant *constant) {
    return fabs(fit->slopes[row * fit->constants.count + (size_t)(constant - fit->constants.items)]);
}

/* The measurements whose prediction would notice a change of the constant. */
static size_t fit_rows_bearing_on(const Fit *fit, const Constant *constant) {
    size_t rows = 0;
    for (size_t row = 0; row < fit->set->all.count; row++)
        rows += slope_of(fit, row, constant) >= NOTABLE_SLOPE;
    return rows;
}

const char *fit_steepest_series(const Fit *fit, const Constant *constant) {
    const char *series = "";
    double steepest = -1;
    for (size_t row = 0; row < fit->set->all.count; row++)
        if (fit->set->all.items[row].family == constant->family && slope_of(fit, row, constant) > steepest) {
            series = fit->set->all.items[row].series;
            steepest = slope_of(fit, row, constant);
        }
    return series;
}

bool fit_is_suspect(const Constant *constant) {
    return fabs(constant->offset) > SUSPECT_WIDTHS;
}

cJSON *fit_override(const Fit *fit) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", SCENARIO_FORMAT);
    cJSON *catalog = json_section(root, "catalog");
    LIST_EACH (constant, fit->constants) {
        if (!constant->determined)
            continue;
        const size_t rows = fit_rows_bearing_on(fit, constant);
        cJSON *figure = json_section(json_section(catalog, constant->entry), constant->param->key);
        if (constant->param->unit == UNIT_TIME)
            cJSON_AddStringToObject(figure, "value", label_format("%.6g us", constant->value * 1e6).text);
        else
            cJSON_AddNumberToObject(figure, "value", strtod(label_format("%.3g", constant->value).text, NULL));
        cJSON_AddStringToObject(figure, "status", figure_status_names[STATUS_FITTED]);
        cJSON_AddStringToObject(
            figure, "source",
            label_format("rackcast calibrate; %zu of the measured %s bear on it", rows, family_names[constant->family])
                .text);
    }
    return root;
}

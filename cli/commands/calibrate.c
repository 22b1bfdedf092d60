/* rackcast calibrate: fits the catalog's constants to a site's measurements. */
#include "analysis/calibration/fit.h"
#include "cli/commands/commands.h"
#include "cli/print/fit_file.h"
#include "cli/terminal/terminal.h"

#include <string.h>

typedef struct {
    double rows[FAMILIES], sums[FAMILIES];
    double first_rows, first_sum; /* of times to the first token, which are in no family's sum */
} Errors;

static Errors errors_of(const Measurements *set) {
    Errors errors = {.rows = {0}};
    LIST_EACH (measurement, set->all)
        if (!measurement->skipped) {
            const bool first = measurement_is_first_token(measurement);
            *(first ? &errors.first_rows : &errors.rows[measurement->family]) += 1;
            *(first ? &errors.first_sum : &errors.sums[measurement->family]) +=
                fabs(measurement_predict_s(measurement) / measurement->measured_s - 1);
        }
    return errors;
}

static Label shown(const Constant *constant, double value) {
    return constant->param->unit == UNIT_TIME ? units_format(value, UNIT_TIME) : label_format("%.3g", value);
}

static void print_constant(FILE *stream, const Constant *constant) {
    fprintf(stream, "  %-38s %9s -> %s\n", label_format("%s.%s", constant->entry, constant->param->key).text,
            shown(constant, constant->start).text, shown(constant, constant->value).text);
}

static void print_fit(FILE *stream, const Fit *fit, const Errors *before, const Errors *after) {
    for (Family family = 0; family < FAMILIES; family++) {
        if (after->rows[family] == 0)
            continue;
        fprintf(stream, "Measured %s: %.0f. Mean error %.1f%% before, %.1f%% after.\n", family_names[family],
                after->rows[family], 100 * before->sums[family] / before->rows[family],
                100 * after->sums[family] / after->rows[family]);
        if (family == FAMILY_SERVING && after->first_rows > 0)
            fprintf(stream, "Measured first tokens: %.0f. Mean error %.1f%% before, %.1f%% after.\n", after->first_rows,
                    100 * before->first_sum / before->first_rows, 100 * after->first_sum / after->first_rows);
        LIST_EACH (constant, fit->constants)
            if (constant->family == family && constant->determined)
                print_constant(stream, constant);
        size_t kept = 0;
        LIST_EACH (constant, fit->constants)
            kept += constant->family == family && !constant->determined;
        if (kept)
            fprintf(stream, "  The data cannot determine the other %s, which keep their values.\n",
                    label_plural((double)kept, "constant").text);
    }
}

static void warn_of_doubts(const Fit *fit, const Errors *after) {
    const double poor_fit = 0.2;
    LIST_EACH (constant, fit->constants) {
        const char *series = fit_steepest_series(fit, constant);
        if (fit_is_suspect(constant))
            fprintf(stderr,
                    "warning: %s.%s moved unusually far, and rests most on %s\n help: check that series, or leave it "
                    "out with --skip\n",
                    constant->entry, constant->param->key, series);
    }
    for (Family family = 0; family < FAMILIES; family++)
        if (after->sums[family] > poor_fit * after->rows[family])
            fprintf(stderr,
                    "warning: the fit explains these %s poorly\n help: check that the cluster and the jobs are "
                    "described as they ran\n",
                    family_names[family]);
}

/* Such a fit says more about the measurements, or about how the cluster is described, than about the constant. */
static bool check_plausible(const Fit *fit, const Errors *before) {
    LIST_EACH (constant, fit->constants) {
        const Family family = constant->family;
        if (constant->determined && !constant_is_plausible(constant))
            return terminal_error(
                "the fit would move %s.%s from %s to %s, and only %s to %s is plausible, so nothing is written\n"
                "the model's mean error on these %s is %.1f%%, and the fit rests most on %s. Check that the cluster, "
                "the job "
                "and its software are described as they ran, or leave that out with --skip",
                constant->entry, constant->param->key, shown(constant, constant->start).text,
                shown(constant, constant->value).text, shown(constant, constant->param->least_plausible).text,
                shown(constant, constant->param->most_plausible).text, family_names[family],
                100 * before->sums[family] / before->rows[family], fit_steepest_series(fit, constant));
    }
    return true;
}

static bool is_calibration(const cJSON *old) {
    char *text = json_print(old, false);
    const bool ours = cJSON_GetArraySize(old) == 2 && json_get(old, "catalog") && strstr(text, "rackcast calibrate");
    free(text);
    return ours;
}

static bool read_all(const Arguments *arguments, Measurements *set) {
    const char *skip = arguments->values[OPTION_SKIP];
    Error error;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!measurements_read(set, arguments->operands[i], &error))
            return terminal_error("%s", error.text);
    bool skipped = false;
    LIST_EACH (measurement, set->all) {
        const bool named = skip && text_equal(measurement->series, skip);
        measurement->skipped = measurement->skipped || named;
        skipped = skipped || named;
    }
    return !skip || skipped ||
           terminal_error("no measurement is of the series \"%s\"\nname one from the column series, or a log's file",
                          skip);
}

static ExitStatus calibrate(const Arguments *arguments, Measurements *set) {
    const char *out = arguments->values[OPTION_OUT_FILE];
    const Errors before = errors_of(set);
    Fit fit = fit_create(set);
    if (!check_plausible(&fit, &before)) {
        fit_destroy(&fit);
        return EXIT_BAD_INPUT;
    }
    const Errors after = errors_of(set);
    cJSON *override = fit_override(&fit);
    if (!arguments->values[OPTION_QUIET])
        print_fit(arguments->values[OPTION_JSON] ? stderr : stdout, &fit, &before, &after);
    warn_of_doubts(&fit, &after);
    const bool saved = !out || fit_file_save(override, out);
    if (arguments->values[OPTION_JSON])
        terminal_json(override);
    else if (saved && !arguments->values[OPTION_QUIET])
        puts(out ? label_format("Wrote %s. Name it in the \"extends\" of a scenario.", out).text
                 : "Add --out FILE to keep the fit.");
    cJSON_Delete(override);
    fit_destroy(&fit);
    return saved ? EXIT_DONE : EXIT_FAILED;
}

static ExitStatus run(const Arguments *arguments) {
    const Param count = {.type = PARAM_COUNT, .min = 1, .max = MOST_GPUS};
    const char *const *values = arguments->values;
    Measurements set = {.options = {.scenario = values[OPTION_SCENARIO],
                                    .op = values[OPTION_OP],
                                    .software = values[OPTION_SOFTWARE],
                                    .unfitted = values[OPTION_FROM_SCRATCH] != NULL}};
    const bool ready =
        arguments_read(arguments, OPTION_GPUS, &count, &set.options.gpus) &&
        arguments_read(arguments, OPTION_PER_DOMAIN, &count, &set.options.per_domain) &&
        (!values[OPTION_OUT_FILE] || fit_file_may_replace(values[OPTION_OUT_FILE], "calibration", is_calibration)) &&
        read_all(arguments, &set);
    const ExitStatus status = ready ? calibrate(arguments, &set) : EXIT_BAD_INPUT;
    measurements_destroy(&set);
    return status;
}

const Command calibrate_command = {
    .name = "calibrate",
    .operand = "FILE...",
    .summary = "Fit the constants to tables, nccl-tests logs or Megatron logs",
    .examples = "  rackcast calibrate steps.csv --out site.json\n"
                "  rackcast calibrate all_reduce.log train.log.gz --scenario my.json --out site.json\n",
    .options = TAKES(OPTION_SCENARIO) | TAKES(OPTION_OUT_FILE) | TAKES(OPTION_OP) | TAKES(OPTION_GPUS) |
               TAKES(OPTION_PER_DOMAIN) | TAKES(OPTION_SOFTWARE) | TAKES(OPTION_SKIP) | TAKES(OPTION_FROM_SCRATCH) |
               TAKES(OPTION_JSON) | TAKES(OPTION_QUIET),
    .run = run,
};

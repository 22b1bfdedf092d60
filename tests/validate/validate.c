#include "tests/validate/validate.h"

#include "analysis/results/table_file.h"

#include <gsl/gsl_errno.h>
#include <math.h>

typedef struct {
    cJSON *header, *rows;
} Table;

static void on_row(void *context, const char *const *cells, size_t count) {
    Table *table = context;
    if (!table->header) {
        table->header = cJSON_CreateStringArray(cells, (int)count);
        return;
    }
    cJSON *row = json_append_object(table->rows);
    const cJSON *column = table->header->child;
    for (size_t i = 0; i < count && column; i++, column = column->next)
        cJSON_AddStringToObject(row, column->valuestring, cells[i]);
}

cJSON *validate_read(const char *folder, const char *file) {
    Table table = {.rows = cJSON_CreateArray()};
    Error error;
    if (!table_file_read(label_format("%s/%s", folder, file).text, on_row, &table, &error)) {
        fprintf(stderr, "%s\nusage: make validate DATA=FOLDER; docs/validation.md describes the folder\n", error.text);
        exit(2);
    }
    cJSON_Delete(table.header);
    return table.rows;
}

double validate_number(const cJSON *row, const char *column) {
    return strtod(json_text(row, column), NULL);
}

double errors_add(Errors *errors, double predicted, double measured) {
    const double error = predicted / measured - 1;
    *errors = (Errors){errors->count + 1, errors->sum + fabs(error), fmax(errors->worst, fabs(error))};
    return error;
}

bool errors_report(const Errors *errors, const char *name, double mean_target, double worst_target) {
    const double mean = errors->sum / errors->count;
    const bool met = (mean_target == 0 || mean <= mean_target) &&
                     (worst_target == 0 || (errors->count > 0 && errors->worst <= worst_target));
    printf("  %-38s %4.0f rows, mean %5.1f%%, worst %5.1f%%", name, errors->count, 100 * mean, 100 * errors->worst);
    if (mean_target + worst_target > 0)
        printf("; target: %s %g%%, %s", mean_target > 0 ? "mean" : "worst", 100 * (mean_target + worst_target),
               met ? "met" : "MISSED");
    putchar('\n');
    return met;
}

int main(int argc, char **argv) {
    gsl_set_error_handler_off();
    const char *folder = argc > 1 ? argv[1] : "";
    const bool met[] = {validate_training(folder), validate_collectives(folder), validate_expert_kernels(folder),
                        validate_wiring(folder)};
    return met[0] && met[1] && met[2] && met[3] ? 0 : 1;
}

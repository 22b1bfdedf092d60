#include "analysis/results/runs_file.h"

#include "analysis/evaluation/replicates.h"
#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

#include <math.h>

static const TableField runs_fields[] = {
    FIELD("run", INTEGER, NULL, "Its number, from 0"),
    FIELD("seed", INTEGER, NULL, "The --seed that repeats it alone"),
    FORMAT_FIELD,
    FIELD("KEY", NUMBER, NULL, "A column for each number of the summary, under its summary key and in that key's unit"),
    {0},
};

const TableSchema runs_table = {
    .name = "runs.csv", .about = "From run --out. A row for each run that finished.", .fields = runs_fields};

static void write_header(FILE *file, const Samples *samples) {
    cJSON *names = memory_checked(cJSON_CreateArray());
    for (const TableField *field = runs_fields; field[1].name; field++)
        cJSON_AddItemToArray(names, cJSON_CreateString(field->name));
    LIST_EACH (path, samples->paths)
        cJSON_AddItemToArray(names, cJSON_CreateString(*path));
    table_file_write_values(file, names);
    cJSON_Delete(names);
}

bool runs_file_write(const char *path, const Samples *samples, uint64_t seed, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    write_header(file, samples);
    for (size_t run = 0; run < samples->runs.count; run++) {
        const double *numbers = samples->runs.items[run];
        if (!numbers)
            continue;
        fprintf(file, "%zu,%llu,%d", run, (unsigned long long)replicates_seed(seed, run), RESULT_FORMAT);
        for (size_t i = 0; i < samples->paths.count; i++)
            fprintf(file, ",%s", isfinite(numbers[i]) ? json_digits(numbers[i]).text : "");
        fputc('\n', file);
    }
    return files_close(file, path, error);
}

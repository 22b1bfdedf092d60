#include "analysis/results/runs_file.h"

#include "analysis/evaluation/replicates.h"
#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

#include <math.h>

bool runs_file_write(const char *path, const Samples *samples, uint64_t seed, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs("run,seed,format,", file);
    table_file_write_row(file, samples->paths.items, samples->paths.count);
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

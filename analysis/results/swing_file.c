#include "analysis/results/swing_file.h"

#include "models/facility/facility_result.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static void write_point(void *file, const SwingPoint *point) {
    fprintf(file, "%s%.7g%s,%.7g,%.7g,%d\n", point->is_line ? "," : "", point->at, point->is_line ? "" : ",",
            point->watts[WAVE_RAW], point->watts[WAVE_SMOOTHED], RESULT_FORMAT);
}

bool swing_file_write(const char *path, const World *world, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs("time_s,frequency_hz,raw_w,smoothed_w,format\n", file);
    site_swing_visit(world->facility, write_point, file);
    return files_close(file, path, error);
}

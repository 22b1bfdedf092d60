#include "analysis/results/swing_file.h"

#include "analysis/results/table_file.h"
#include "models/facility/facility_result.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField swing_fields[] = {
    FIELD("time_s", NUMBER, "s", "The time within the longest step; empty in the spectrum"),
    FIELD("frequency_hz", NUMBER, "Hz", "The line's frequency; empty in the waveform"),
    FIELD("raw_w", NUMBER, "W", "The power at the meter, or the line's amplitude, without smoothing"),
    FIELD("smoothed_w", NUMBER, "W", "The same with the site's smoothing"),
    FORMAT_FIELD,
    {0},
};

const TableSchema swing_table = {.name = "swing.csv",
                                 .about = "From run --out. The site's widest swing of power: first a row for each "
                                          "point of the waveform, and then one for each line of its spectrum.",
                                 .fields = swing_fields};

static void write_point(void *file, const SwingPoint *point) {
    fprintf(file, "%s%.7g%s,%.7g,%.7g,%d\n", point->is_line ? "," : "", point->at, point->is_line ? "" : ",",
            point->watts[WAVE_RAW], point->watts[WAVE_SMOOTHED], RESULT_FORMAT);
}

bool swing_file_write(const char *path, const World *world, Error *error) {
    FILE *file = table_file_create(path, &swing_table, error);
    if (!file)
        return false;
    site_swing_visit(world->facility, write_point, file);
    return files_close(file, path, error);
}

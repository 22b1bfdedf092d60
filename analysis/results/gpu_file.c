#include "analysis/results/gpu_file.h"

#include "analysis/results/table_file.h"
#include "models/world/probes.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField gpu_fields[] = {
    FIELD("gpu", TEXT, NULL, "Its name"),
    FIELD("rack", INTEGER, NULL, "The number of its rack"),
    FIELD("slot", INTEGER, NULL, "Its place in the rack, from 0"),
    FIELD("mean_speed", NUMBER, "share", "Its true mean speed over the run, against a healthy GPU"),
    FIELD("up", INTEGER, NULL, "1 if telemetry last saw it up, and 0 if down"),
    FIELD("speed_score", NUMBER, "share", "Its last speed as telemetry measured it, with noise"),
    FIELD("nvlink_retransmitted_s", NUMBER, "s",
          "The time that its NVLinks have spent retransmitting, by their counters"),
    FIELD("port_retransmitted_s", NUMBER, "s", "The same for its network ports"),
    FORMAT_FIELD,
    {0},
};

const TableSchema gpu_table = {
    .name = "gpus.csv",
    .about = "From run --out. A row for each GPU of the first run that was slow, is down at the end, or retransmitted.",
    .fields = gpu_fields};

static double retransmitted_s(const World *world, const Pool *pool, PartKind kind, uint32_t gpu) {
    double sum_s = 0;
    for (uint32_t link = 0, each = pool->parts[kind].per_parent; link < each; link++)
        sum_s += telemetry_read(world->telemetry, SENSOR_RETRANSMITTED,
                                (Part){.pool = pool->index, .kind = kind, .index = gpu * each + link});
    return sum_s;
}

static Label cell(double value) {
    return isnan(value) ? (Label){.text = {0}} : label_format("%.5g", value);
}

static void write_gpu(FILE *file, const World *world, const Pool *pool, uint32_t index) {
    const Part gpu = {.pool = pool->index, .kind = PART_GPU, .index = index};
    const double speed = probes_mean_speed(world->probes, gpu), up = telemetry_read(world->telemetry, SENSOR_UP, gpu);
    const double nvlink_s = retransmitted_s(world, pool, PART_NVLINK, index);
    const double port_s = retransmitted_s(world, pool, PART_PORT, index);
    if (speed == 1 && up != 0 && !(nvlink_s + port_s > 0))
        return;
    const Label labels[GPU_COLUMNS] = {
        pool_part_name(pool, PART_GPU, index),
        label_format("%u", pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){.index = index})),
        label_format("%u", index % platform_rack_gpus(pool->platform)),
        cell(speed),
        cell(up),
        cell(telemetry_read(world->telemetry, SENSOR_SPEED_SCORE, gpu)),
        cell(nvlink_s),
        cell(port_s),
        cell(RESULT_FORMAT),
    };
    const char *cells[GPU_COLUMNS];
    for (size_t i = 0; i < GPU_COLUMNS; i++)
        cells[i] = labels[i].text;
    table_file_write_row(file, &gpu_table, cells, GPU_COLUMNS);
}

bool gpu_file_write(const char *path, const World *world, Error *error) {
    FILE *file = table_file_create(path, &gpu_table, error);
    if (!file)
        return false;
    LIST_EACH (pool, world->cluster->pools)
        for (uint32_t gpu = 0; gpu < pool_gpus(pool); gpu++)
            write_gpu(file, world, pool, gpu);
    return files_close(file, path, error);
}

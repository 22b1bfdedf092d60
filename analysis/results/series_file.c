#include "analysis/results/series_file.h"

#include "models/world/summary.h"
#include "models/world/version.h"
#include "sim/base/files.h"

#include <errno.h>
#include <hdf5.h>
#include <hdf5_hl.h>

enum { CHUNK_VALUES = 1 << 17, DEFLATE_LEVEL = 1, IMAGE_INCREMENT_BYTES = 1 << 16 };

/* Each statistic is a dataset of its own, whose name is the series' key with this suffix. */
static const struct {
    const char *suffix, *cell_method, *remark;
} statistics[STATISTICS] = {
    [STATISTIC_MEAN] = {.suffix = "", .cell_method = "time: mean", .remark = ""},
    [STATISTIC_LOW] = {.suffix = "_min", .cell_method = "time: minimum", .remark = " (the lowest in the bin)"},
    [STATISTIC_HIGH] = {.suffix = "_max", .cell_method = "time: maximum", .remark = " (the highest in the bin)"},
};

static Label dataset_name(const char *key, Statistic statistic) {
    return label_format("%s%s", key, statistics[statistic].suffix);
}

/* The file is built in memory, where only a bug or a lack of memory can fail a call, and then written like any other.
 * HDF5 itself reports a full disk late, and may then crash at exit. */
static hid_t must(hid_t result) {
    if (result < 0)
        memory_check_errno();
    REQUIRE(result >= 0);
    return result;
}

static hid_t untimed_properties(hid_t kind) {
    const hid_t properties = must(H5Pcreate(kind));
    must(H5Pset_obj_track_times(properties, false));
    return properties;
}

static hid_t text_type(size_t size) {
    const hid_t type = must(H5Tcopy(H5T_C_S1));
    must(H5Tset_size(type, size));
    must(H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

static void set_text(hid_t object, const char *key, const char *text) {
    const hid_t type = text_type(H5T_VARIABLE), space = must(H5Screate(H5S_SCALAR));
    const hid_t attribute = must(H5Acreate2(object, key, type, space, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Awrite(attribute, type, &text));
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

/* `columns` is 0 for one dimension. */
static hid_t write_array(hid_t file, const char *key, hid_t type, const void *values, hsize_t rows, hsize_t columns) {
    const int rank = columns ? 2 : 1;
    const hsize_t fitting = CHUNK_VALUES / (columns ? columns : 1) + 1;
    const hsize_t size[] = {rows, columns};
    const hsize_t chunk[] = {fitting < rows ? fitting : rows, columns};
    const hid_t properties = untimed_properties(H5P_DATASET_CREATE), space = must(H5Screate_simple(rank, size, NULL));
    if (H5Tget_class(type) != H5T_STRING) {
        must(H5Pset_chunk(properties, rank, chunk));
        must(H5Pset_shuffle(properties));
        must(H5Pset_deflate(properties, DEFLATE_LEVEL));
    }
    const hid_t dataset = must(H5Dcreate2(file, key, type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
    must(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    H5Sclose(space);
    H5Pclose(properties);
    return dataset;
}

static hid_t write_time(hid_t file, const Recorder *recorder) {
    double *starts_s = NEW(double, recorder->bins);
    for (size_t bin = 0; bin < recorder->bins; bin++)
        starts_s[bin] = clock_seconds((TimeNs)bin * recorder->resolution);
    const hid_t dataset = write_array(file, "time", H5T_NATIVE_DOUBLE, starts_s, recorder->bins, 0);
    free(starts_s);
    must(H5DSset_scale(dataset, "time"));
    set_text(dataset, "units", "s");
    set_text(dataset, "long_name", "Start of the bin");
    return dataset;
}

static hid_t open_axis(hid_t file, const Axis *axis) {
    if (H5Lexists(file, axis->key, H5P_DEFAULT) > 0)
        return must(H5Dopen2(file, axis->key, H5P_DEFAULT));
    int32_t *numbers = NEW(int32_t, axis->count);
    for (size_t i = 0; i < axis->count; i++)
        numbers[i] = (int32_t)i;
    const hid_t type = axis->labels ? text_type(H5T_VARIABLE) : must(H5Tcopy(H5T_NATIVE_INT32));
    const hid_t dataset =
        write_array(file, axis->key, type, axis->labels ? (const void *)axis->labels : numbers, axis->count, 0);
    H5Tclose(type);
    free(numbers);
    must(H5DSset_scale(dataset, axis->key));
    set_text(dataset, "units", "1");
    set_text(dataset, "long_name", label_format("The %s's %s", axis->key, axis->labels ? "name" : "number").text);
    return dataset;
}

static void write_series(hid_t file, hid_t time, const Series *series, Statistic statistic, size_t bins) {
    const double *const values[STATISTICS] = {
        [STATISTIC_MEAN] = series->means, [STATISTIC_LOW] = series->lows, [STATISTIC_HIGH] = series->highs};
    const hid_t dataset = write_array(file, dataset_name(series->info->key, statistic).text, H5T_NATIVE_DOUBLE,
                                      values[statistic], bins, series->axis ? series->columns : 0);
    set_text(dataset, "units", series->info->units);
    set_text(dataset, "long_name", label_format("%s%s", series->info->help, statistics[statistic].remark).text);
    set_text(dataset, "cell_methods", statistics[statistic].cell_method);
    must(H5DSattach_scale(dataset, time, 0));
    if (series->axis) {
        const hid_t axis = open_axis(file, series->axis);
        must(H5DSattach_scale(dataset, axis, 1));
        must(H5Dclose(axis));
    }
    must(H5Dclose(dataset)); /* which compresses and stores its last chunks */
}

static void describe_run(hid_t file, const Recorder *recorder, const Scenario *scenario) {
    const int format = RESULT_FORMAT;
    const double resolution_s = clock_seconds(recorder->resolution);
    must(H5LTset_attribute_int(file, "/", "format", &format, 1));
    must(H5LTset_attribute_double(file, "/", "resolution_s", &resolution_s, 1));
    must(H5LTset_attribute_double(file, "/", "duration_s", &scenario->duration_s, 1));
    set_text(file, "title", scenario->name);
    set_text(file, "source", "rackcast " RACKCAST_VERSION);
}

static bool save_image(hid_t file, const char *path, Error *error) {
    must(H5Fflush(file, H5F_SCOPE_GLOBAL));
    const size_t size = (size_t)must(H5Fget_file_image(file, NULL, 0));
    void *image = memory_new(size, 1);
    must(H5Fget_file_image(file, image, size));
    FILE *stream = files_create(path, error);
    if (stream)
        fwrite(image, 1, size, stream);
    free(image);
    return stream && files_close(stream, path, error);
}

bool series_file_write(const char *path, const Recorder *recorder, const Scenario *scenario, Error *error) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t creation = untimed_properties(H5P_FILE_CREATE), access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_core(access, IMAGE_INCREMENT_BYTES, false));
    const hid_t file = must(H5Fcreate(path, H5F_ACC_TRUNC, creation, access)), time = write_time(file, recorder);
    describe_run(file, recorder, scenario);
    LIST_EACH (series, recorder->series)
        for (Statistic statistic = 0; series->columns && statistic < STATISTICS; statistic++)
            write_series(file, time, series, statistic, recorder->bins);
    must(H5Dclose(time));
    const bool saved = save_image(file, path, error);
    H5Fclose(file);
    H5Pclose(access);
    H5Pclose(creation);
    return saved;
}

static bool read_table(hid_t file, const char *key, SeriesTable *table) {
    int rank = 0;
    hsize_t size[] = {0, 1};
    if (H5Lexists(file, key, H5P_DEFAULT) == 0)
        return true;
    if (H5LTget_dataset_ndims(file, key, &rank) < 0 || rank < 1 || rank > 2 ||
        H5LTget_dataset_info(file, key, size, NULL, NULL) < 0)
        return false;
    *table = (SeriesTable){
        .rows = size[0], .columns = size[1], .values = memory_new(size[0], size[1] * sizeof(double) + !size[1])};
    return H5LTread_dataset_double(file, key, table->values) >= 0;
}

bool series_file_read(const char *path, const char *key, Statistic statistic, SeriesTable *table, Error *error) {
    const Label name = dataset_name(key, statistic);
    *table = (SeriesTable){0};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_file_locking(access, false,
                             true)); /* the folder is locked, and network file systems refuse HDF5's lock */
    errno = 0;
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    const bool good = file >= 0 && read_table(file, name.text, table);
    if (!good)
        memory_check_errno();
    if (file >= 0)
        H5Fclose(file);
    H5Pclose(access);
    return good || error_set(error, "cannot read the series \"%s\" in %s\nrun the scenario again", name.text, path);
}

/* Reading the cells of one row of a table of measurements. */
#pragma once

#include "analysis/calibration/measurements.h"

enum { NVL72_RACK_GPUS = 72 };

typedef struct {
    Measurements *set;
    const char *name;
    const Sheet *sheet;
    Recipe recipe; /* of the row that is being read */
    bool failed;   /* only the first bad cell is reported, so the order of reading them matters */
    Error *error;
} Table;

const char *table_text(const Table *table, const char *column);
/* In lower case, on one line, and with a point for a decimal comma. */
const char *table_lowered(Table *table, const char *column);
/* Like `table_lowered`, for a cell that must not be empty. */
const char *table_required(Table *table, const char *column);
/* `fallback` is NaN if the cell is required. */
double table_number(Table *table, const char *column, double fallback);
uint32_t table_count(Table *table, const char *column, double fallback);
/* The position of the cell's word among `names`, which end with NULL. An empty cell that is optional gives their count.
 */
unsigned table_choice(Table *table, const char *column, const char *const *names, bool optional);
/* With the row's series, and the time in that column. */
Measurement table_measurement(Table *table, const char *column, double unit_s);
/* The row's model: a name in lower case, or the path of a file. */
const char *table_model(Table *table);
/* Makes it the job's. A model that a table has described comes before the catalog's of that name. */
void table_set_model(Table *table, const char *name);
/* Free text changes a job only in a published table, which has the column `licence`. In any other this gives "". */
const char *table_published_text(Table *table, const char *column);

/* Whether the row's platform is made of HGX nodes. */
bool table_has_nodes(Table *table);
/* `nvl_rack_gpus` is how many GPUs the run takes from each rack, unless the platform is made of HGX nodes. */
double table_racks_for(Table *table, double gpus, double nvl_rack_gpus);
/* Rows bring their own cluster, and keep only the site's catalog. */
void table_set_cluster(Table *table, double racks);

/* table_serving.c */
bool table_read_serving(Table *table);

/* table_steps.c */
/* A row that describes a model, which later rows may then name. */
bool table_read_model(Table *table);
bool table_read_step(Table *table);

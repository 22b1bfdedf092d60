#include "models/world/run_size.h"

#include "models/jobs/workload_type.h"
#include "models/world/probes.h"

#define LARGE_SERIES_BYTES 1e9
#define MOST_SERIES_BYTES 4e9

static bool check_series(Document *document, const World *world, bool writes) {
    const double values = probes_value_count(world), bytes = values * sizeof(double);
    const cJSON *place = json_get(world->scenario.output, "resolution");
    const Label cause =
        label_format("a resolution of %s makes %s values\nuse a coarser one, or remove the key",
                     units_format(probes_resolution_s(world), UNIT_TIME).text, label_count(values).text);
    if (bytes > MOST_SERIES_BYTES)
        return document_reject(document, place, "the series would take %s, and the limit is %s: %s",
                               units_format(bytes, UNIT_BYTES).text, units_format(MOST_SERIES_BYTES, UNIT_BYTES).text,
                               cause.text);
    if (writes && bytes > LARGE_SERIES_BYTES)
        document_warn(document, place, "the series will take up to %s, because %s",
                      units_format(bytes, UNIT_BYTES).text, cause.text);
    return true;
}

bool run_size_check(Document *document, const World *world, bool writes) {
    if (!check_series(document, world, writes))
        return false;
    LIST_EACH (job, world->operations->jobs.all)
        if ((*job)->spec.type->check_duration)
            (*job)->spec.type->check_duration(*job, document);
    return true;
}

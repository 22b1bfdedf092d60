#include "models/jobs/training/layout_census.h"

#include "models/workload/footprint.h"
#include "models/workload/layout.h"

#include <string.h>

typedef struct {
    LayoutSpace space;
    cJSON *rejected;
    size_t fitting;
    double nearest_bytes;
} Census;

static void reject(Census *census, const char *reason, const Training *training, const char *detail, bool is_better) {
    const TrainingSpec *spec = &training->spec;
    cJSON *entry = json_section(census->rejected, reason);
    if (!entry->child) {
        cJSON_AddNumberToObject(entry, "count", 0);
        cJSON_AddStringToObject(entry, "example", "");
    }
    if (is_better || json_number(entry, "count") == 0)
        cJSON_SetValuestring(json_get(entry, "example"),
                             label_format("tp %u, cp %u, pp %u, vp %u, %s%smicro_batch %u: %.*s", spec->tp, spec->cp,
                                          spec->pp, spec->vp,
                                          spec->ep > 1 ? label_format("ep %u, ", spec->ep).text : "",
                                          spec->fsdp ? label_format("fsdp %u, ", spec->fsdp).text : "",
                                          spec->micro_batch, (int)strcspn(detail, "\n"), detail)
                                 .text);
    cJSON_SetNumberHelper(json_get(entry, "count"), json_number(entry, "count") + 1);
}

/* With the most recompute that it may choose. */
static void check_memory(Census *census, const Training *training, uint32_t gpus) {
    const double needed_bytes = footprint_of(training, training_replicas(training, gpus)).total_bytes,
                 capacity_bytes = training->platform->hbm_bytes;
    if (needed_bytes <= capacity_bytes) {
        census->fitting++;
        return;
    }
    reject(census, "memory", training,
           label_format("it needs %s of %s%s", units_format(needed_bytes, UNIT_BYTES).text,
                        units_format(capacity_bytes, UNIT_BYTES).text,
                        training->redoes[REDO_FULL] ? ", even with full recompute" : "")
               .text,
           needed_bytes < census->nearest_bytes);
    census->nearest_bytes = fmin(census->nearest_bytes, needed_bytes);
}

/* A micro-batch that does not divide the batch is not counted, unless it is the only one or the smallest. */
static void count_grid(Census *census, Layout layout) {
    const LayoutSpace *space = &census->space;
    const CountRange sizes = layout_space_micro_batches(space), vps = layout_space_vps(space, layout.grid);
    for (layout.micro_batch = sizes.least; layout.micro_batch <= sizes.most; layout.micro_batch++) {
        layout.vp = vps.least;
        const bool shares = layout_space_shares_batch(space, layout);
        for (; (shares || layout.micro_batch == sizes.least) && layout.vp <= vps.most; layout.vp++) {
            const Training training = layout_space_training(space, layout);
            Error error;
            const char *key = layout_misfit(&training, layout.grid->gpus, &error);
            if (key)
                reject(census, key, &training, error.text, false);
            else if (!shares)
                reject(census, "global_batch", &training, "its replicas cannot share a batch near the recipe's", false);
            else
                check_memory(census, &training, layout.grid->gpus);
        }
    }
}

size_t layout_census(LayoutSpace space, cJSON *rejected) {
    Census census = {.space = space, .rejected = rejected, .nearest_bytes = INFINITY};
    Splits splits = layout_space_splits(&space);
    LIST_EACH (split, splits) {
        layout_space_find_grids(&space, split);
        layout_space_find_savings(&space, split);
        LIST_EACH (grid, split->grids)
            if (!grid->is_extra)
                count_grid(&census, (Layout){.split = split, .grid = grid, .saving = (uint32_t)split->savings.count});
    }
    layout_space_destroy_splits(&splits);
    return census.fitting;
}

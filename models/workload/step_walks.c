#include "models/workload/step_walks.h"

#include "sim/base/hash.h"
#include "sim/base/lookup.h"

#include <string.h>

enum { LEAST_KEPT = 32, KEPT_PER_REPLICA = 16 };

struct StepWalks {
    const Step *step;
    LIST(Cell) cells;      /* a row of stages for each walk that has been asked for */
    LIST(double) finish_s; /* a row of stages for each walk that has been made */
    Lookup lookup;         /* of the rows of `cells` */
    ReplicaLegs legs;      /* of the walk that was made last */
    PipelineBatch *batch;
};

StepWalks *step_walks_create(const Step *step) {
    StepWalks *walks = NEW(StepWalks, 1);
    *walks = (StepWalks){.step = step,
                         .legs = {.run_s = NEW(double, schedule_legs(step->shape)),
                                  .send_s = memory_new(step->shape.stages, sizeof(double[DIRECTIONS]))},
                         .batch = pipeline_batch_create(step->pipeline)};
    return walks;
}

void step_walks_destroy(StepWalks *walks) {
    pipeline_batch_destroy(walks->batch);
    free(walks->cells.items);
    free(walks->finish_s.items);
    free(walks->lookup.slots);
    free(walks->legs.run_s);
    free(walks->legs.send_s);
    free(walks);
}

void step_walks_forget(StepWalks *walks) {
    free(walks->lookup.slots);
    walks->lookup = (Lookup){0};
    walks->cells.count = walks->finish_s.count = 0;
}

void step_walks_trim(StepWalks *walks) {
    if (walks->lookup.count > LEAST_KEPT + (size_t)KEPT_PER_REPLICA * walks->step->job.replicas)
        step_walks_forget(walks);
}

/* Mixing each time of a cell in full would cost as much as a walk, so they are first summed with unlike weights. */
static uint64_t hash_of(const Cell *cells, uint32_t stages) {
    uint64_t hash = 0;
    for (uint32_t stage = 0; stage < stages; stage++) {
        uint64_t words[sizeof(Cell) / sizeof(uint64_t)], sum = stage;
        memcpy(words, &cells[stage], sizeof words);
        for (size_t word = 0; word < COUNT_OF(words); word++)
            sum = 5 * sum + words[word];
        hash += hash_next(&sum);
    }
    return hash;
}

uint32_t step_walks_ask(StepWalks *walks, const Cell *cells) {
    const uint32_t stages = walks->step->shape.stages, next = (uint32_t)(walks->cells.count / stages);
    const uint64_t hash = hash_of(cells, stages);
    for (Probe probe = lookup_probe(&walks->lookup, hash); lookup_next(&probe);)
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are wanted */
        if (memcmp(&walks->cells.items[(size_t)probe.index * stages], cells, stages * sizeof *cells) == 0)
            return probe.index;
    lookup_add(&walks->lookup, hash, next);
    for (uint32_t stage = 0; stage < stages; stage++)
        LIST_PUSH(walks->cells, cells[stage]);
    return next;
}

const double *step_walks_make(StepWalks *walks) {
    const Step *step = walks->step;
    const uint32_t stages = step->shape.stages;
    size_t row = walks->finish_s.count;
    while (walks->finish_s.count < walks->cells.count)
        LIST_PUSH(walks->finish_s, 0);
    for (; row < walks->cells.count; row += stages) {
        const Cell *cells = &walks->cells.items[row];
        step_reprice_legs(step, row ? cells - stages : NULL, cells, &walks->legs);
        pipeline_batch_add(walks->batch, &walks->legs, &walks->finish_s.items[row]);
    }
    pipeline_batch_finish(walks->batch);
    return walks->finish_s.items;
}

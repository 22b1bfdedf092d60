#include "models/jobs/serving/replica_count.h"

#include "sim/base/integers.h"

#define FIRST_GROWTH 0.1 /* of the replicas */

typedef struct {
    uint32_t replicas[DUTIES];
} Size;

typedef struct {
    Size size;
    bool passed;
} Attempt;

typedef struct {
    CountSearch search;
    Serving serving;
    LIST(Attempt) attempts;
} Sizer;

static double gpus_of(const Sizer *sizer, Size size) {
    double gpus = 0;
    for (Duty duty = 0; duty < DUTIES; duty++)
        gpus += (double)size.replicas[duty] * shape_gpus(&sizer->serving.shapes[duty]);
    return gpus;
}

static bool passes(Sizer *sizer, Size size) {
    LIST_EACH (attempt, sizer->attempts)
        if (attempt->size.replicas[DUTY_DECODE] == size.replicas[DUTY_DECODE] &&
            attempt->size.replicas[DUTY_PREFILL] == size.replicas[DUTY_PREFILL])
            return attempt->passed;
    if (gpus_of(sizer, size) > sizer->search.most_gpus)
        return false;
    for (Duty duty = 0; duty < DUTIES; duty++)
        sizer->serving.shapes[duty].replicas = size.replicas[duty];
    const bool passed = sizer->search.passes(sizer->search.context, &sizer->serving);
    LIST_PUSH(sizer->attempts, (Attempt){.size = size, .passed = passed});
    return passed;
}

/* Gives one duty all the GPUs that the other leaves, and at least one replica. */
static Size filled(const Sizer *sizer, Size size, Duty duty) {
    size.replicas[duty] = 0;
    const double left = sizer->search.most_gpus - gpus_of(sizer, size);
    size.replicas[duty] = (uint32_t)fmax(1, left / shape_gpus(&sizer->serving.shapes[duty]));
    return size;
}

/* Cuts the duties of a size that has too many GPUs by the same share. */
static Size within_limit(const Sizer *sizer, Size size) {
    const double share = fmin(1, sizer->search.most_gpus / gpus_of(sizer, size));
    for (Duty duty = 0; duty < DUTIES && size.replicas[duty]; duty++)
        size.replicas[duty] = (uint32_t)fmax(1, share * size.replicas[duty]);
    return size;
}

static bool grow(Sizer *sizer, Size *size) {
    *size = within_limit(sizer, *size);
    const Size start = *size;
    Size last = start;
    for (uint32_t steps = 1; gpus_of(sizer, *size) <= sizer->search.most_gpus; steps *= 2) {
        if (passes(sizer, *size))
            return true;
        last = *size;
        for (Duty duty = 0; duty < DUTIES; duty++)
            size->replicas[duty] += steps * (uint32_t)ceil(FIRST_GROWTH * start.replicas[duty]);
    }
    for (Duty duty = 0; duty < DUTIES && start.replicas[duty]; duty++) {
        *size = filled(sizer, last, duty);
        if (passes(sizer, *size))
            return true;
    }
    return false;
}

/* The most replicas of the duty that are known to fail beside these of the other, and are fewer than it has. */
static uint32_t most_that_failed(const Sizer *sizer, Size size, Duty duty) {
    const Duty other = duty == DUTY_DECODE ? DUTY_PREFILL : DUTY_DECODE;
    uint32_t most = 0;
    LIST_EACH (attempt, sizer->attempts)
        if (!attempt->passed && attempt->size.replicas[other] == size.replicas[other] &&
            attempt->size.replicas[duty] < size.replicas[duty])
            most = larger(most, attempt->size.replicas[duty]);
    return most;
}

/* The answer is likely to be near, so the steps down begin small. True if it cut any. */
static bool cut_back(Sizer *sizer, Size *size, Duty duty) {
    const uint32_t before = size->replicas[duty], slack = larger(1, (uint32_t)(sizer->search.tolerance * before));
    uint32_t failed = most_that_failed(sizer, *size, duty), step = failed ? before : slack;
    while (size->replicas[duty] > failed + slack) {
        Size fewer = *size;
        fewer.replicas[duty] -= smaller(step, (size->replicas[duty] - failed) / 2);
        step = smaller(before, 2 * step);
        if (passes(sizer, fewer))
            *size = fewer;
        else
            failed = fewer.replicas[duty];
    }
    return size->replicas[duty] < before;
}

bool replica_count_find(CountSearch search, Serving *serving) {
    Sizer sizer = {.search = search, .serving = *serving};
    Size size = {.replicas = {serving->shapes[DUTY_DECODE].replicas, serving->shapes[DUTY_PREFILL].replicas}};
    REQUIRE(size.replicas[DUTY_DECODE] > 0);
    const bool found = grow(&sizer, &size);
    for (bool again = found; again;) {
        cut_back(&sizer, &size, DUTY_DECODE);
        again = cut_back(&sizer, &size, DUTY_PREFILL) && search.tolerance == 0;
    }
    for (Duty duty = 0; found && duty < DUTIES; duty++)
        serving->shapes[duty].replicas = size.replicas[duty];
    free(sizer.attempts.items);
    return found;
}

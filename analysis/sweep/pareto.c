#include "analysis/sweep/pareto.h"

#include <math.h>

static bool dominates(const double *one, const double *other, size_t dimensions) {
    bool better = false;
    for (size_t i = 0; i < dimensions; i++) {
        if (one[i] > other[i])
            return false;
        better = better || one[i] < other[i];
    }
    return better;
}

bool *pareto_front(const double *costs, size_t count, size_t dimensions) {
    bool *on_front = NEW(bool, count);
    /* Each point meets only the front so far, which is far smaller than a large grid. */
    size_t *front = NEW(size_t, count), size = 0;
    for (size_t point = 0; point < count; point++) {
        const double *own = costs + point * dimensions;
        bool out = false;
        for (size_t i = 0; i < dimensions; i++)
            out = out || isnan(own[i]);
        for (size_t i = 0; !out && i < size; i++)
            out = dominates(costs + front[i] * dimensions, own, dimensions);
        if (out)
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < size; i++)
            if (!dominates(own, costs + front[i] * dimensions, dimensions))
                front[kept++] = front[i];
        front[kept] = point;
        size = kept + 1;
    }
    for (size_t i = 0; i < size; i++)
        on_front[front[i]] = true;
    free(front);
    return on_front;
}

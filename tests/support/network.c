#include "tests/support/network.h"

#include <gsl/gsl_randist.h>
#include <string.h>

GroupId network_add(Traffic *traffic, TenantId tenant, Pattern pattern, double bytes, GpuRange gpus, uint32_t stride) {
    GpuId *members = NEW(GpuId, gpus.count);
    for (uint32_t i = 0; i < gpus.count; i++)
        members[i].index = gpus.first + i * stride;
    const GroupId id = traffic_add_group(
        traffic, (GroupSpec){.tenant = tenant, .pattern = pattern, .bytes = bytes, .teams = 1, .team_size = gpus.count},
        members);
    free(members);
    return id;
}

void network_shuffle(RandomStream *stream, GpuId *gpus, uint32_t count, uint32_t limit) {
    GpuId *all = NEW(GpuId, limit);
    for (uint32_t i = 0; i < limit; i++)
        all[i].index = i;
    const gsl_rng generator = random_generator(stream);
    gsl_ran_shuffle(&generator, all, limit, sizeof *all);
    memcpy(gpus, all, count * sizeof *gpus);
    free(all);
}

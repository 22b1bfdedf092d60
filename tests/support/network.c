#include "tests/support/network.h"

#include <gsl/gsl_randist.h>
#include <string.h>

GroupId network_add(Traffic *traffic, TenantId tenant, Transfer transfer, GpuRange gpus, uint32_t stride) {
    GpuId *members = NEW(GpuId, gpus.count);
    for (uint32_t i = 0; i < gpus.count; i++)
        members[i].index = gpus.first + i * stride;
    const GroupId id = traffic_add_group(
        traffic,
        (GroupSpec){
            .tenant = tenant, .transfer = transfer, .calls = 1, .communicators = 1, .communicator_size = gpus.count},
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

bool network_prepare(Trial *trial, Collective collective, Benchmark *benchmark) {
    REQUIRE(trial->world);
    if (!trial->world->begun)
        world_step(trial->world);
    const Pool *pool = &trial->world->cluster->pools.items[0];
    GpuId *gpus = NEW(GpuId, collective.count);
    for (uint32_t rank = 0; rank < collective.count; rank++)
        gpus[rank].index = pool->domains.items[rank / collective.per_domain].first + rank % collective.per_domain;
    Error error;
    const bool ready = benchmark_prepare(benchmark, trial->world->fabrics[0], collective.op, collective.algorithm, gpus,
                                         collective.count, &error);
    free(gpus);
    return ready;
}

double *network_permutation(uint32_t hosts, FlowSet *set) {
    Trial trial = trial_create("{'cluster': {'platform': 'hgx-h100'}, 'fabric': {'routing': 'ecmp', 'queue_pairs': 1, "
                               "'radix': 512, 'leaf_downlinks': 64, 'spine_downlinks': 512}}",
                               (WorldOptions){0}, "cluster.racks=%u", hosts / 32);
    Links *links = trial.world->fabrics[0]->links;
    RandomStream stream = random_stream(1, "test", "permutation");
    GpuId *targets = NEW(GpuId, hosts);
    network_shuffle(&stream, targets, hosts, hosts);
    links->scope = NVLINK_OFF;
    for (uint32_t host = 0; host < hosts; host++)
        routing_send(&(Router){.links = links, .flows = set, .salt = 0, .every_flow = true}, targets[host],
                     targets[(host + 1) % hosts], 1e8);
    double *capacity_Bps = NEW(double, links->first[LINK_KINDS]);
    for (LinkId link = {0}; link.index < links->first[LINK_KINDS]; link.index++)
        capacity_Bps[link.index] = links_capacity_Bps(links, link);
    free(targets);
    trial_destroy(&trial);
    return capacity_Bps;
}

#include "models/fabric/patterns.h"

#include "sim/integers.h"

#include <gsl/gsl_sort_uint.h>

/* The members of a group, domain by domain. */
typedef struct {
    const Links *links;
    FlowSet *flows;
    GpuId *by_index; /* neighbours on NVLink share a rack where they can */
    GpuId *by_rail;  /* matching positions in two domains share a rail where they can */
    uint32_t *starts;
    uint32_t domains;
} Team;

static uint32_t team_size(const Team *team, uint32_t domain) {
    return team->starts[domain + 1] - team->starts[domain];
}

static Team team_create(const Links *links, const GpuId *gpus, uint32_t count, FlowSet *flows) {
    const Pool *pool = links->pool;
    Team team = {links, flows, memory_copy(gpus, count, sizeof *gpus), NEW(GpuId, count), NEW(uint32_t, count + 1), 0};
    gsl_sort_uint(&team.by_index->index, 1, count);
    for (uint32_t i = 1; i <= count; i++)
        if (i == count || pool_domain_of(pool, team.by_index[i]) != pool_domain_of(pool, team.by_index[i - 1]))
            team.starts[++team.domains] = i;
    GpuId *next = team.by_rail;
    for (uint32_t domain = 0; team.domains > 1 && domain < team.domains; domain++)
        for (uint32_t rail = 0; rail < pool->platform->gpus_per_tray; rail++)
            for (uint32_t i = team.starts[domain]; i < team.starts[domain + 1]; i++)
                if (pool_rail_of(pool, team.by_index[i]) == rail)
                    *next++ = team.by_index[i];
    return team;
}

static void team_destroy(Team *team) {
    free(team->by_index);
    free(team->by_rail);
    free(team->starts);
}

/* Every member of a domain sends `bytes` to the next over NVLink. */
static void circle(const Team *team, uint32_t domain, double bytes) {
    const GpuId *members = team->by_index + team->starts[domain];
    const uint32_t size = team_size(team, domain);
    for (uint32_t i = 0; size > 1 && i < size; i++)
        routing_send(team->links, members[i], members[(i + 1) % size], bytes, team->flows);
}

/* `bytes` in all from one domain to another, spread evenly over the members of each. */
static void stripe(const Team *team, uint32_t from, uint32_t to, double bytes) {
    const uint32_t senders = team_size(team, from), receivers = team_size(team, to), slices = senders * receivers;
    for (uint32_t slice = 0, end; slice < slices; slice = end) {
        const uint32_t sender = slice / receivers, receiver = slice / senders;
        end = smaller((sender + 1) * receivers, (receiver + 1) * senders);
        routing_send(team->links, team->by_rail[team->starts[from] + sender],
                     team->by_rail[team->starts[to] + receiver], bytes * (end - slice) / slices, team->flows);
    }
}

static void ring(const Team *team, double bytes) {
    for (uint32_t domain = 0; domain < team->domains; domain++) {
        /* Across domains, each channel swaps one NVLink edge for the network. */
        circle(team, domain, team->domains == 1 ? bytes : bytes * (1 - 1.0 / team_size(team, domain)));
        if (team->domains > 1)
            stripe(team, domain, (domain + 1) % team->domains, bytes);
    }
}

Spread patterns_emit(const Links *links, Pattern pattern, const GpuId *gpus, uint32_t count, double bytes,
                     FlowSet *flows) {
    if (pattern == PATTERN_SEND) {
        routing_send(links, gpus[0], gpus[1], bytes, flows);
        return (Spread){2, pool_domain_of(links->pool, gpus[0]) == pool_domain_of(links->pool, gpus[1]) ? 1 : 2};
    }
    Team team = team_create(links, gpus, count, flows);
    ring(&team, bytes);
    team_destroy(&team);
    return (Spread){count, team.domains};
}

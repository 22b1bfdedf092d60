#include "models/workload/exchanges.h"

#include "sim/integers.h"

#include <math.h>

typedef struct {
    GroupId group; /* NO_INDEX if the layout has no such collective */
    Pattern pattern;
    double time_s;
} Exchange;

struct Exchanges {
    const Training *training;
    const Chunk *chunks;
    uint32_t replicas, cells;
    Fabric *fabric;
    TenantId tenant;
    const GpuId *ranks;
    uint32_t first[EXCHANGE_KINDS + 1];
    Exchange *all;
    Worklist moved;
    LIST(GpuId) members;
};

static ExchangeKind kind_of(const Exchanges *exchanges, uint32_t tag) {
    ExchangeKind kind = 0;
    while (tag >= exchanges->first[kind + 1])
        kind++;
    return kind;
}

/* The same replica's cell on the next stage, or the one before; the pipeline wraps round. */
static uint32_t neighbour(const Exchanges *exchanges, uint32_t cell, ExchangeKind direction) {
    const uint32_t stride =
        direction == EXCHANGE_FORWARD ? exchanges->replicas : exchanges->cells - exchanges->replicas;
    return (cell + stride) % exchanges->cells;
}

static void add_team(Exchanges *exchanges, GroupSpec *spec, uint32_t first_rank, uint32_t stride) {
    for (uint32_t i = 0; i < spec->team_size; i++)
        LIST_PUSH(exchanges->members, exchanges->ranks[first_rank + i * stride]);
    spec->teams++;
}

static void describe_send(Exchanges *exchanges, ExchangeKind direction, uint32_t cell, GroupSpec *spec) {
    const Training *training = exchanges->training;
    const uint32_t size = training_cell_gpus(training), other = neighbour(exchanges, cell, direction);
    const bool wraps = direction == EXCHANGE_FORWARD ? other < cell : other > cell;
    if (other == cell || (wraps && training->spec.vp == 1))
        return;
    spec->pattern = PATTERN_SEND;
    spec->bytes = roofline_pp_bytes(training);
    spec->team_size = 2;
    for (; spec->teams < size; spec->teams++) {
        LIST_PUSH(exchanges->members, exchanges->ranks[cell * size + spec->teams]);
        LIST_PUSH(exchanges->members, exchanges->ranks[other * size + spec->teams]);
    }
}

static void describe_ring(GroupSpec *spec, uint32_t ranks, double buffer_bytes) {
    spec->pattern = PATTERN_RING;
    spec->team_size = ranks;
    spec->bytes = collective_ring_bytes(buffer_bytes, ranks);
}

/* Leaves the group's GPUs in `members`. */
static GroupSpec describe(Exchanges *exchanges, uint32_t tag) {
    const Training *training = exchanges->training;
    const ExchangeKind kind = kind_of(exchanges, tag);
    const uint32_t index = tag - exchanges->first[kind], tp = training->spec.tp, cp = training->spec.cp;
    GroupSpec spec = {.tenant = exchanges->tenant, .phase = kind, .tag = tag};
    exchanges->members.count = 0;
    if (kind == EXCHANGE_TP) {
        describe_ring(&spec, tp, roofline_tp_bytes(training));
        for (uint32_t team = 0; team < cp; team++)
            add_team(exchanges, &spec, (index * cp + team) * tp, 1);
    } else if (kind == EXCHANGE_CP) {
        describe_ring(&spec, cp, roofline_cp_bytes(training));
        for (uint32_t team = 0; team < tp; team++)
            add_team(exchanges, &spec, index * cp * tp + team, tp);
    } else if (kind == EXCHANGE_DP) {
        const uint32_t stage = index / tp, ranks = exchanges->replicas * cp;
        describe_ring(&spec, ranks, BF16_BYTES * roofline_stage_parameters(training, exchanges->chunks, stage));
        add_team(exchanges, &spec, stage * ranks * tp + index % tp, tp);
    } else {
        describe_send(exchanges, kind, index, &spec);
    }
    return spec;
}

Exchanges *exchanges_create(const Training *training, const Chunk *chunks, uint32_t replicas, Fabric *fabric,
                            TenantId tenant, const GpuId *ranks) {
    Exchanges *exchanges = NEW(Exchanges, 1);
    *exchanges = (Exchanges){.training = training,
                             .chunks = chunks,
                             .replicas = replicas,
                             .cells = replicas * training->spec.pp,
                             .fabric = fabric,
                             .tenant = tenant,
                             .ranks = ranks};
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++)
        exchanges->first[kind + 1] =
            exchanges->first[kind] + (kind == EXCHANGE_DP ? training->spec.pp * training->spec.tp : exchanges->cells);
    const uint32_t count = exchanges->first[EXCHANGE_KINDS];
    exchanges->all = NEW(Exchange, count);
    exchanges->moved = worklist_create(count);
    for (uint32_t tag = 0; tag < count; tag++) {
        const GroupSpec spec = describe(exchanges, tag);
        exchanges->all[tag].pattern = spec.pattern;
        exchanges->all[tag].group =
            spec.bytes > 0 ? traffic_add_group(fabric->traffic, spec, exchanges->members.items) : (GroupId){NO_INDEX};
    }
    return exchanges;
}

void exchanges_destroy(Exchanges *exchanges) {
    for (uint32_t tag = 0; tag < exchanges->first[EXCHANGE_KINDS]; tag++)
        if (exchanges->all[tag].group.index != NO_INDEX)
            traffic_remove_group(exchanges->fabric->traffic, exchanges->all[tag].group);
    worklist_destroy(&exchanges->moved);
    free(exchanges->members.items);
    free(exchanges->all);
    free(exchanges);
}

void exchanges_note_move(Exchanges *exchanges, uint32_t rank) {
    const uint32_t *first = exchanges->first, tp = exchanges->training->spec.tp,
                   cell = rank / training_cell_gpus(exchanges->training);
    const uint32_t tags[] = {
        first[EXCHANGE_TP] + cell,
        first[EXCHANGE_CP] + cell,
        first[EXCHANGE_FORWARD] + cell,
        first[EXCHANGE_FORWARD] + neighbour(exchanges, cell, EXCHANGE_BACKWARD),
        first[EXCHANGE_BACKWARD] + cell,
        first[EXCHANGE_BACKWARD] + neighbour(exchanges, cell, EXCHANGE_FORWARD),
        first[EXCHANGE_DP] + cell / exchanges->replicas * tp + rank % tp,
    };
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (exchanges->all[tags[i]].group.index != NO_INDEX)
            worklist_add(&exchanges->moved, tags[i]);
}

void exchanges_reroute(Exchanges *exchanges) {
    LIST_EACH (tag, exchanges->moved.pending) {
        describe(exchanges, *tag);
        traffic_move_group(exchanges->fabric->traffic, exchanges->all[*tag].group, exchanges->members.items);
    }
    worklist_clear(&exchanges->moved);
}

void exchanges_update(Exchanges *exchanges, Worklist *replicas) {
    Fabric *fabric = exchanges->fabric;
    for (uint32_t tag; traffic_next_change(fabric->traffic, exchanges->tenant, &tag);) {
        Exchange *exchange = &exchanges->all[tag];
        const double time_s =
            collective_time_s(&fabric->tuning, exchange->pattern, traffic_drain(fabric->traffic, exchange->group));
        if (time_s != exchange->time_s && tag < exchanges->first[EXCHANGE_DP])
            worklist_add(replicas, tag % exchanges->replicas);
        exchange->time_s = time_s;
    }
}

double exchanges_cell_s(const Exchanges *exchanges, ExchangeKind kind, uint32_t cell) {
    return exchanges->all[exchanges->first[kind] + cell].time_s;
}

double exchanges_sync_s(const Exchanges *exchanges, uint32_t stage) {
    const uint32_t tp = exchanges->training->spec.tp;
    double slowest_s = 0;
    for (uint32_t rank = 0; rank < tp; rank++)
        slowest_s = fmax(slowest_s, exchanges->all[exchanges->first[EXCHANGE_DP] + stage * tp + rank].time_s);
    return slowest_s;
}

#include "models/workload/exchanges.h"

#include "models/fabric/building_rings.h"
#include "models/workload/sync.h"
#include "sim/base/max_tree.h"

_Static_assert((int)EXCHANGE_KINDS <= (int)MOST_PHASES, "each kind is a phase");

typedef struct {
    GroupId group; /* NO_INDEX if the layout has no such collective */
    Pattern pattern;
    double fibre_saving;
    double buckets; /* the calls that `time_s` covers */
    double time_s;  /* while it is cut off, the time that it last took */
    bool cut_off;
} Exchange;

/* A kind has one group for each run of `span` ranks or, with `lanes`, that many interleaved groups in each run. */
typedef struct {
    uint32_t first_tag, span, lanes;
} Family;

struct Exchanges {
    double checkpoint_bytes; /* that each rank writes */
    PlacedJob job;
    const Chunk *chunks;
    CollectiveTuning tuning;
    uint32_t stage_gpus, gpus;
    Family families[EXCHANGE_KINDS + 1];
    Exchange *all;
    uint32_t cut_off;
    double (*cell_s)[PIPELINE_EXCHANGES]; /* for each cell, the `time_s` of its groups */
    MaxTree checkpoint_s;                 /* over the cells */
    Worklist moved;
    LIST(GpuId) members;
    ExchangeShape shape; /* of the group that `members` has */
};

static uint32_t tag_count(const Exchanges *exchanges) {
    return exchanges->families[EXCHANGE_KINDS].first_tag;
}

static ExchangeKind kind_of(const Exchanges *exchanges, uint32_t tag) {
    ExchangeKind kind = 0;
    while (tag >= exchanges->families[kind + 1].first_tag)
        kind++;
    return kind;
}

static uint32_t tag_of(const Exchanges *exchanges, ExchangeKind kind, uint32_t rank) {
    const Family *family = &exchanges->families[kind];
    return family->first_tag + rank / family->span * family->lanes + rank % family->lanes;
}

static uint32_t first_rank_of(const Exchanges *exchanges, uint32_t tag) {
    const Family *family = &exchanges->families[kind_of(exchanges, tag)];
    const uint32_t index = tag - family->first_tag;
    return index / family->lanes * family->span + index % family->lanes;
}

/* The same place on the next stage, or the one before; the pipeline wraps round. */
static uint32_t neighbour(const Exchanges *exchanges, uint32_t rank, ExchangeKind direction) {
    return (rank + (direction == EXCHANGE_FORWARD ? exchanges->stage_gpus : exchanges->gpus - exchanges->stage_gpus)) %
           exchanges->gpus;
}

/* `communicators` communicators of `size` ranks that are `stride` apart. Strided communicators interleave, and the
 * others follow each other. */
static void add_communicators(Exchanges *exchanges, GroupSpec *spec, uint32_t communicators, uint32_t size,
                              uint32_t stride) {
    const uint32_t first = first_rank_of(exchanges, spec->tag);
    spec->communicators = communicators;
    spec->communicator_size = exchanges->shape.size = size;
    exchanges->shape.stride = stride;
    for (uint32_t communicator = 0; communicator < communicators; communicator++)
        for (uint32_t i = 0; i < size; i++)
            LIST_PUSH(exchanges->members,
                      exchanges->job.ranks[first + communicator * (stride > 1 ? 1 : size) + i * stride]);
}

static void add_rings(Exchanges *exchanges, GroupSpec *spec, uint32_t communicators, uint32_t size, uint32_t stride,
                      double buffer_bytes) {
    spec->transfer = (Transfer){.pattern = PATTERN_RING, .bytes = collective_ring_bytes(buffer_bytes, size)};
    exchanges->shape.buffer_bytes = buffer_bytes;
    add_communicators(exchanges, spec, communicators, size, stride);
}

static void add_sends(Exchanges *exchanges, GroupSpec *spec, ExchangeKind direction) {
    const Training *training = exchanges->job.training;
    const uint32_t first = first_rank_of(exchanges, spec->tag), other = neighbour(exchanges, first, direction);
    spec->transfer = (Transfer){.pattern = PATTERN_SEND, .bytes = other == first ? 0 : roofline_token_bytes(training)};
    spec->communicator_size = 2;
    for (; spec->communicators < training_cell_gpus(training); spec->communicators++) {
        LIST_PUSH(exchanges->members, exchanges->job.ranks[first + spec->communicators]);
        LIST_PUSH(exchanges->members, exchanges->job.ranks[other + spec->communicators]);
    }
}

/* In one step, or in one checkpoint. Uneven routing makes a dispatch last longer, but moves no more bytes in all. */
static double calls_of(const Exchanges *exchanges, ExchangeKind kind, uint32_t stage) {
    const Training *training = exchanges->job.training;
    if (kind == EXCHANGE_BUILDINGS)
        return training->spec.sync_every > 1 ? 1.0 / training->spec.sync_every : 0;
    if (!exchange_is_in_pipeline(kind))
        return kind == EXCHANGE_CHECKPOINT ? 1 : 2;
    const double imbalance = kind == EXCHANGE_EP ? training_expert_imbalance(training) : 1;
    double calls = 0;
    for (uint32_t chunk = stage; chunk < training_chunks(training); chunk += training->spec.pp) {
        const Work *forward = &exchanges->chunks[chunk].work[PASS_FORWARD];
        const Work *backward = &exchanges->chunks[chunk].work[PASS_BACKWARD];
        const double each[EXCHANGE_DP] = {
            [EXCHANGE_TP] = forward->tp_calls + backward->tp_calls,
            [EXCHANGE_CP] = forward->cp_calls + backward->cp_calls,
            [EXCHANGE_FORWARD] = chunk + 1 < training_chunks(training),
            [EXCHANGE_BACKWARD] = chunk > 0,
            [EXCHANGE_EP] = (forward->ep_calls + backward->ep_calls) / imbalance,
            [EXCHANGE_FSDP] = forward->fsdp_calls + backward->fsdp_calls,
        };
        calls += each[kind];
    }
    return calls * training_shape(training, exchanges->job.replicas).microbatches;
}

/* The gradients go in `gradient_bytes`, and the weights come back in BF16; a call is the mean of the two. */
static void add_sync(Exchanges *exchanges, GroupSpec *spec, uint32_t size, uint32_t stride, double parameters) {
    const Training *training = exchanges->job.training;
    const double buckets = sync_buckets(training, parameters, size);
    add_rings(exchanges, spec, 1, size, stride,
              (BF16_BYTES + training->framework->gradient_bytes) / 2 * parameters / buckets);
    exchanges->all[spec->tag].buckets = buckets;
    spec->calls *= buckets;
    const Links *links = exchanges->job.fabric->links;
    if (training->spec.sync_every > 1 && links->wiring->buildings > 1)
        spec->transfer.buildings = WITHIN_BUILDINGS;
    else
        spec->transfer.fibre_saving = building_rings_saving(links, exchanges->members.items, size);
}

/* Each building has the whole model, spread over its GPUs, and they average what they have changed. */
static void add_averaging(Exchanges *exchanges, GroupSpec *spec) {
    static const double value_bytes[] = {[SYNC_BF16] = 2, [SYNC_FP32] = 4, [SYNC_INT8] = 1};
    const Training *training = exchanges->job.training;
    if (spec->calls == 0 || exchanges->job.fabric->wiring.buildings < 2)
        return;
    spec->transfer = (Transfer){.pattern = PATTERN_RING_TWICE,
                                .bytes = llm_parameters(&training->llm) * value_bytes[training->spec.sync_precision],
                                .buildings = BETWEEN_BUILDINGS};
    add_communicators(exchanges, spec, 1, exchanges->gpus, 1);
    exchanges->all[spec->tag].buckets = spec->calls;
}

/* A plain all-to-all sends a token once for each of its experts. The kernels that replaced it send it once to a GPU,
 * and once to another NVLink domain. Each piece of a split expert counts as an expert. */
static Transfer dispatch_of(const Training *training) {
    const Llm *llm = &training->llm;
    const uint32_t ranks = training_expert_gpus(training), copies = llm->top_k * (ranks / training->spec.ep);
    const double bytes = ranks > 1 ? roofline_expert_token_bytes(training) : 0;
    if (training->plain_dispatch)
        return (Transfer){.pattern = PATTERN_ALL_TO_ALL, .bytes = bytes * copies / ranks};
    return (Transfer){.pattern = PATTERN_EXPERTS,
                      .bytes = bytes,
                      .top_k = copies,
                      .expert_groups = llm->expert_groups,
                      .top_k_groups = llm->top_k_groups};
}

/* Leaves the group's GPUs in `members`. */
static GroupSpec describe(Exchanges *exchanges, uint32_t tag) {
    const Training *training = exchanges->job.training;
    const ExchangeKind kind = kind_of(exchanges, tag);
    const uint32_t tp = training->spec.tp;
    const uint32_t cp = training->spec.cp;
    const uint32_t ep = training_expert_gpus(training);
    const uint32_t replicas = exchanges->job.replicas;
    const uint32_t shards = training_shards(training);
    const uint32_t stage = first_rank_of(exchanges, tag) / exchanges->stage_gpus;
    const Parameters parameters = roofline_stage_parameters(training, exchanges->chunks, stage);
    GroupSpec spec = {
        .tenant = exchanges->job.tenant, .phase = kind, .tag = tag, .calls = calls_of(exchanges, kind, stage)};
    exchanges->members.count = 0;
    exchanges->shape = (ExchangeShape){0};
    exchanges->all[tag].buckets = 1;
    switch (kind) {
    case EXCHANGE_TP:
        add_rings(exchanges, &spec, cp, tp, 1, roofline_tp_bytes(training));
        break;
    case EXCHANGE_CP:
        add_rings(exchanges, &spec, tp, cp, tp, roofline_cp_bytes(training));
        break;
    case EXCHANGE_EP:
        spec.transfer = dispatch_of(training);
        add_communicators(exchanges, &spec, exchanges->families[kind].span / ep, ep, 1);
        break;
    case EXCHANGE_FSDP: /* one layer's worth at a time */
        add_rings(exchanges, &spec, tp, shards, tp, roofline_fsdp_bytes(training, exchanges->chunks, stage));
        break;
    case EXCHANGE_DP:
        add_sync(exchanges, &spec, roofline_dense_copies(training, replicas) / shards, tp * shards,
                 parameters.dense / shards);
        break;
    case EXCHANGE_EXPERT_DP:
        add_sync(exchanges, &spec, roofline_expert_copies(training, replicas), ep, parameters.expert);
        break;
    case EXCHANGE_BUILDINGS:
        add_averaging(exchanges, &spec);
        break;
    case EXCHANGE_CHECKPOINT: /* every rank writes an equal part */
        spec.transfer = (Transfer){.pattern = PATTERN_STORE, .bytes = exchanges->checkpoint_bytes};
        add_communicators(exchanges, &spec, 1, tp * cp, 1);
        break;
    default:
        add_sends(exchanges, &spec, kind);
    }
    return spec;
}

static void lay_out(Exchanges *exchanges) {
    const Training *training = exchanges->job.training;
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++) {
        Family *family = &exchanges->families[kind];
        const uint32_t sharding = training->spec.tp * training_shards(training);
        const uint32_t spans[EXCHANGE_KINDS] = {[EXCHANGE_EP] = training_expert_gpus(training),
                                                [EXCHANGE_FSDP] = sharding,
                                                [EXCHANGE_DP] = exchanges->stage_gpus,
                                                [EXCHANGE_EXPERT_DP] = exchanges->stage_gpus,
                                                [EXCHANGE_BUILDINGS] = exchanges->gpus};
        family->span = (uint32_t)least_common_multiple(training_cell_gpus(training), larger(1, spans[kind]));
        family->lanes = 1;
        if (kind == EXCHANGE_DP)
            family->lanes = sharding;
        else if (kind == EXCHANGE_EXPERT_DP)
            family->lanes = training_expert_gpus(training);
        family[1].first_tag = family->first_tag + exchanges->gpus / family->span * family->lanes;
    }
}

static void take_tuning(Exchanges *exchanges) {
    exchanges->tuning = exchanges->job.fabric->tuning;
    exchanges->tuning.expert_kernel = exchanges->job.training->expert_kernel;
}

Exchanges *exchanges_create(PlacedJob job, const Chunk *chunks) {
    const uint32_t stage_gpus = job.replicas * training_cell_gpus(job.training);
    const uint32_t stages = job.training->spec.pp;
    Exchanges *exchanges = NEW(Exchanges, 1);
    *exchanges = (Exchanges){.job = job,
                             .chunks = chunks,
                             .stage_gpus = stage_gpus,
                             .gpus = stage_gpus * stages,
                             .cell_s = memory_new((size_t)job.replicas * stages, sizeof *exchanges->cell_s),
                             .checkpoint_s = max_tree_create(job.replicas * stages)};
    exchanges->checkpoint_bytes = job.stores ? training_checkpoint_bytes(job.training) / exchanges->gpus : 0;
    take_tuning(exchanges);
    lay_out(exchanges);
    exchanges->all = NEW(Exchange, tag_count(exchanges));
    exchanges->moved = worklist_create(tag_count(exchanges));
    for (uint32_t tag = 0; tag < tag_count(exchanges); tag++) {
        const GroupSpec spec = describe(exchanges, tag);
        exchanges->all[tag].pattern = spec.transfer.pattern;
        exchanges->all[tag].fibre_saving = spec.transfer.fibre_saving;
        exchanges->all[tag].group = spec.transfer.bytes * spec.calls > 0
                                        ? traffic_add_group(job.fabric->traffic, spec, exchanges->members.items)
                                        : (GroupId){.index = NO_INDEX};
    }
    return exchanges;
}

void exchanges_destroy(Exchanges *exchanges) {
    for (uint32_t tag = 0; tag < tag_count(exchanges); tag++)
        if (exchanges->all[tag].group.index != NO_INDEX)
            traffic_remove_group(exchanges->job.fabric->traffic, exchanges->all[tag].group);
    max_tree_destroy(&exchanges->checkpoint_s);
    worklist_destroy(&exchanges->moved);
    free(exchanges->members.items);
    free(exchanges->cell_s);
    free(exchanges->all);
    free(exchanges);
}

static void note_group(Exchanges *exchanges, ExchangeKind kind, uint32_t rank) {
    if (exchanges->all[tag_of(exchanges, kind, rank)].group.index != NO_INDEX)
        worklist_add(&exchanges->moved, tag_of(exchanges, kind, rank));
}

void exchanges_note_move(Exchanges *exchanges, uint32_t rank) {
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++)
        note_group(exchanges, kind, rank);
    note_group(exchanges, EXCHANGE_FORWARD, neighbour(exchanges, rank, EXCHANGE_BACKWARD));
    note_group(exchanges, EXCHANGE_BACKWARD, neighbour(exchanges, rank, EXCHANGE_FORWARD));
}

void exchanges_reroute(Exchanges *exchanges) {
    LIST_EACH (tag, exchanges->moved.pending) {
        Traffic *traffic = exchanges->job.fabric->traffic;
        Exchange *exchange = &exchanges->all[*tag];
        const GroupSpec spec = describe(exchanges, *tag);
        if (spec.transfer.fibre_saving == exchange->fibre_saving) {
            traffic_move_group(traffic, exchange->group, exchanges->members.items);
            continue;
        }
        traffic_remove_group(traffic, exchange->group); /* it has entered or left a building */
        exchange->group = traffic_add_group(traffic, spec, exchanges->members.items);
        exchange->fibre_saving = spec.transfer.fibre_saving;
    }
    worklist_clear(&exchanges->moved);
}

/* NCCL takes the fastest of its algorithms for a gather or a scatter. */
double exchanges_call_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime line) {
    return pattern == PATTERN_RING ? collective_gather_s(tuning, ALGORITHM_FASTEST, line)
                                   : collective_time_s(tuning, pattern, line);
}

static double price_s(const Exchanges *exchanges, const Exchange *exchange) {
    const TransferTime line = traffic_transfer_time(exchanges->job.fabric->traffic, exchange->group);
    return exchange->buckets * exchanges_call_s(&exchanges->tuning, exchange->pattern, line);
}

/* Gives a group its time. The replicas whose pipelines have it are added to `replicas`. */
static void set_time(Exchanges *exchanges, uint32_t tag, double time_s, Worklist *replicas) {
    const ExchangeKind kind = kind_of(exchanges, tag);
    const uint32_t cell_gpus = training_cell_gpus(exchanges->job.training);
    const uint32_t first = first_rank_of(exchanges, tag) / cell_gpus;
    exchanges->all[tag].time_s = time_s;
    if (kind == EXCHANGE_CHECKPOINT)
        max_tree_set(&exchanges->checkpoint_s, first, time_s);
    if (!exchange_is_in_pipeline(kind))
        return;
    for (uint32_t cell = first, end = first + exchanges->families[kind].span / cell_gpus; cell < end; cell++) {
        exchanges->cell_s[cell][kind] = time_s;
        worklist_add(replicas, cell % exchanges->job.replicas);
    }
}

void exchanges_update(Exchanges *exchanges, Worklist *replicas) {
    Traffic *traffic = exchanges->job.fabric->traffic;
    take_tuning(exchanges); /* the fabric may have been wired anew */
    for (uint32_t tag; traffic_next_change(traffic, exchanges->job.tenant, &tag);) {
        if (tag >= FIRST_OTHER_TAG) {
            worklist_add(exchanges->job.other_changes, tag - FIRST_OTHER_TAG);
            continue;
        }
        Exchange *exchange = &exchanges->all[tag];
        const double time_s = price_s(exchanges, exchange);
        exchanges->cut_off = exchanges->cut_off + (time_s == INFINITY) - exchange->cut_off;
        exchange->cut_off = time_s == INFINITY;
        if (!exchange->cut_off && time_s != exchange->time_s)
            set_time(exchanges, tag, time_s, replicas);
    }
}

void exchanges_retune(Exchanges *exchanges, Worklist *replicas) {
    take_tuning(exchanges);
    for (uint32_t tag = 0; tag < tag_count(exchanges); tag++)
        if (exchanges->all[tag].group.index != NO_INDEX)
            set_time(exchanges, tag, price_s(exchanges, &exchanges->all[tag]), replicas);
}

bool exchanges_cut_off(const Exchanges *exchanges) {
    return exchanges->cut_off > 0;
}

const double *exchanges_cell_s(const Exchanges *exchanges, uint32_t cell) {
    return exchanges->cell_s[cell];
}

static const Exchange *slowest_lane(const Exchanges *exchanges, ExchangeKind kind, uint32_t rank) {
    const Exchange *lanes = &exchanges->all[tag_of(exchanges, kind, rank)], *slowest = lanes;
    for (uint32_t lane = 0; lanes->group.index != NO_INDEX && lane < exchanges->families[kind].lanes; lane++)
        slowest = lanes[lane].time_s > slowest->time_s ? &lanes[lane] : slowest;
    return slowest;
}

double exchanges_sync_s(const Exchanges *exchanges, uint32_t stage) {
    const uint32_t rank = stage * exchanges->stage_gpus;
    return slowest_lane(exchanges, EXCHANGE_DP, rank)->time_s +
           slowest_lane(exchanges, EXCHANGE_EXPERT_DP, rank)->time_s;
}

bool exchanges_line(const Exchanges *exchanges, ExchangeKind kind, uint32_t cell, Pattern *pattern,
                    TransferTime *line) {
    const uint32_t rank = cell * training_cell_gpus(exchanges->job.training);
    const Exchange *exchange =
        slowest_lane(exchanges, kind, exchange_is_in_pipeline(kind) ? rank : rank - rank % exchanges->stage_gpus);
    if (exchange->group.index == NO_INDEX)
        return false;
    *pattern = exchange->pattern;
    *line = traffic_transfer_time(exchanges->job.fabric->traffic, exchange->group);
    return true;
}

ExchangeShape exchanges_shape(Exchanges *exchanges, ExchangeKind kind, uint32_t stage) {
    const uint32_t tag = tag_of(exchanges, kind, stage * exchanges->stage_gpus);
    describe(exchanges, tag);
    exchanges->shape.buckets = exchanges->all[tag].buckets;
    return exchanges->shape;
}

double exchanges_buildings_s(const Exchanges *exchanges) {
    return exchanges->all[tag_of(exchanges, EXCHANGE_BUILDINGS, 0)].time_s;
}

double exchanges_checkpoint_s(const Exchanges *exchanges) {
    return max_tree_value(&exchanges->checkpoint_s);
}

#include "models/workload/exchanges.h"

#include "models/fabric/building_rings.h"
#include "models/workload/sync.h"
#include "sim/base/max_tree.h"

_Static_assert((int)EXCHANGE_KINDS <= (int)MOST_PHASES, "each kind is a phase");

/* When the job changes size, so do the bytes of its syncs and checkpoints. A group keeps its routes and their loads
 * until it is out by this share. */
#define MOST_DRIFT 1e-3

typedef struct {
    GroupId group; /* NO_INDEX if the layout has no such collective */
    Pattern pattern;
    double fibre_saving;
    double bytes;   /* of the calls that `time_s` covers, as the group was added */
    double scale;   /* the bytes of a call, over the group's. A change of size may cut a sync into other buckets */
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
    uint32_t stage_slots; /* `stage_gpus` at the job's largest size. Tags count slots, so a change of size keeps them */
    Family families[EXCHANGE_KINDS + 1];
    Exchange *all;
    uint32_t cut_off;
    double (*cell_s)[PIPELINE_EXCHANGES]; /* for each cell of slots, the `time_s` of its groups */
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

static uint32_t slot_of(const Exchanges *exchanges, uint32_t rank) {
    const uint32_t spare = exchanges->stage_slots - exchanges->stage_gpus;
    return spare ? rank + rank / exchanges->stage_gpus * spare : rank;
}

static uint32_t tag_of(const Exchanges *exchanges, ExchangeKind kind, uint32_t rank) {
    const Family *family = &exchanges->families[kind];
    return family->first_tag + slot_of(exchanges, rank) / family->span * family->lanes + rank % family->lanes;
}

static uint32_t first_rank_of(const Exchanges *exchanges, uint32_t tag) {
    const Family *family = &exchanges->families[kind_of(exchanges, tag)];
    const uint32_t index = tag - family->first_tag;
    const uint32_t slot = index / family->lanes * family->span + index % family->lanes;
    return slot - slot / exchanges->stage_slots * (exchanges->stage_slots - exchanges->stage_gpus);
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
    const uint32_t slots = exchanges->stage_slots * training->spec.pp;
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++) {
        Family *family = &exchanges->families[kind];
        const uint32_t sharding = training->spec.tp * training_shards(training);
        const uint32_t spans[EXCHANGE_KINDS] = {[EXCHANGE_EP] = training_expert_gpus(training),
                                                [EXCHANGE_FSDP] = sharding,
                                                [EXCHANGE_DP] = exchanges->stage_slots,
                                                [EXCHANGE_EXPERT_DP] = exchanges->stage_slots,
                                                [EXCHANGE_BUILDINGS] = slots};
        family->span = (uint32_t)least_common_multiple(training_cell_gpus(training), larger(1, spans[kind]));
        family->lanes = 1;
        if (kind == EXCHANGE_DP)
            family->lanes = sharding;
        else if (kind == EXCHANGE_EXPERT_DP)
            family->lanes = training_expert_gpus(training);
        family[1].first_tag = family->first_tag + slots / family->span * family->lanes;
    }
}

static void take_tuning(Exchanges *exchanges) {
    exchanges->tuning = exchanges->job.fabric->tuning;
    exchanges->tuning.expert_kernel = exchanges->job.training->expert_kernel;
}

static void take_size(Exchanges *exchanges) {
    const PlacedJob *job = &exchanges->job;
    exchanges->stage_gpus = job->replicas * training_cell_gpus(job->training);
    exchanges->gpus = exchanges->stage_gpus * job->training->spec.pp;
    exchanges->checkpoint_bytes = job->stores ? training_checkpoint_bytes(job->training) / exchanges->gpus : 0;
}

/* `spec` must be the last that was described. */
static void add_group(Exchanges *exchanges, GroupSpec spec) {
    Exchange *exchange = &exchanges->all[spec.tag];
    exchange->pattern = spec.transfer.pattern;
    exchange->bytes = spec.transfer.bytes * exchange->buckets;
    exchange->scale = 1;
    exchange->fibre_saving = spec.transfer.fibre_saving;
    exchange->group = spec.transfer.bytes * spec.calls > 0
                          ? traffic_add_group(exchanges->job.fabric->traffic, spec, exchanges->members.items)
                          : (GroupId){.index = NO_INDEX};
}

static void create_group(Exchanges *exchanges, uint32_t tag) {
    add_group(exchanges, describe(exchanges, tag));
}

static void remove_group(Exchanges *exchanges, uint32_t tag) {
    Exchange *exchange = &exchanges->all[tag];
    if (exchange->group.index != NO_INDEX)
        traffic_remove_group(exchanges->job.fabric->traffic, exchange->group);
    if (kind_of(exchanges, tag) == EXCHANGE_CHECKPOINT)
        max_tree_set(&exchanges->checkpoint_s, tag - exchanges->families[EXCHANGE_CHECKPOINT].first_tag, 0);
    exchanges->cut_off -= exchange->cut_off;
    *exchange = (Exchange){.group.index = NO_INDEX};
}

/* Visits the groups of one kind that begin in the replicas from `first` on. */
static void visit_groups(Exchanges *exchanges, ExchangeKind kind, uint32_t first,
                         void visit(Exchanges *exchanges, uint32_t tag)) {
    const Family *family = &exchanges->families[kind];
    const uint32_t skipped = first * training_cell_gpus(exchanges->job.training);
    for (uint32_t stage = 0; stage < exchanges->job.training->spec.pp; stage++) {
        const uint32_t start = stage * exchanges->stage_slots;
        for (uint32_t run = divide_up(start + skipped, family->span);
             run * family->span < start + exchanges->stage_gpus; run++)
            for (uint32_t lane = 0; lane < family->lanes; lane++)
                visit(exchanges, family->first_tag + run * family->lanes + lane);
    }
}

Exchanges *exchanges_create(PlacedJob job, const Chunk *chunks) {
    job.most_replicas = larger(job.replicas, job.most_replicas);
    const size_t cells = (size_t)job.most_replicas * job.training->spec.pp;
    Exchanges *exchanges = NEW(Exchanges, 1);
    *exchanges = (Exchanges){.job = job,
                             .chunks = chunks,
                             .stage_slots = job.most_replicas * training_cell_gpus(job.training),
                             .cell_s = memory_new(cells, sizeof *exchanges->cell_s),
                             .checkpoint_s = max_tree_create(cells)};
    take_size(exchanges);
    take_tuning(exchanges);
    lay_out(exchanges);
    exchanges->all = NEW(Exchange, tag_count(exchanges));
    exchanges->moved = worklist_create(tag_count(exchanges));
    for (uint32_t tag = 0; tag < tag_count(exchanges); tag++)
        exchanges->all[tag].group.index = NO_INDEX;
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++)
        visit_groups(exchanges, kind, 0, create_group);
    return exchanges;
}

static bool has_drifted(double bytes, double wanted_bytes) {
    return fabs(bytes - wanted_bytes) > MOST_DRIFT * wanted_bytes;
}

/* For a group that has ranks of every replica. */
static void resize_group(Exchanges *exchanges, uint32_t tag) {
    Exchange *exchange = &exchanges->all[tag];
    const double buckets_before = exchange->buckets;
    const GroupSpec spec = describe(exchanges, tag);
    exchange->scale *= buckets_before / exchange->buckets;
    if (exchange->group.index != NO_INDEX && exchange->fibre_saving == spec.transfer.fibre_saving &&
        !has_drifted(exchange->bytes, spec.transfer.bytes * exchange->buckets) &&
        traffic_resize_ring(exchanges->job.fabric->traffic, exchange->group, exchanges->members.items,
                            spec.communicator_size))
        return;
    remove_group(exchanges, tag);
    create_group(exchanges, tag);
}

void exchanges_resize(Exchanges *exchanges, const GpuId *ranks, uint32_t replicas, uint32_t kept_replicas) {
    const double written_bytes = exchanges->all[tag_of(exchanges, EXCHANGE_CHECKPOINT, 0)].bytes;
    const uint32_t gpus = replicas * training_replica_gpus(exchanges->job.training);
    const bool writes_change = has_drifted(written_bytes, exchanges->checkpoint_bytes * exchanges->gpus / gpus);
    const uint32_t kept_writers = writes_change ? 0 : kept_replicas;
    for (ExchangeKind kind = 0; exchange_is_in_pipeline(kind); kind++)
        visit_groups(exchanges, kind, kept_replicas, remove_group);
    visit_groups(exchanges, EXCHANGE_CHECKPOINT, kept_writers, remove_group);
    exchanges->job.ranks = ranks;
    exchanges->job.replicas = replicas;
    take_size(exchanges);
    for (ExchangeKind kind = 0; exchange_is_in_pipeline(kind); kind++)
        visit_groups(exchanges, kind, kept_replicas, create_group);
    for (ExchangeKind kind = EXCHANGE_DP; kind <= EXCHANGE_BUILDINGS; kind++)
        visit_groups(exchanges, kind, 0, resize_group);
    visit_groups(exchanges, EXCHANGE_CHECKPOINT, kept_writers, create_group);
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
        add_group(exchanges, spec);
    }
    worklist_clear(&exchanges->moved);
}

/* NCCL takes the fastest of its algorithms for a gather or a scatter. */
double exchanges_call_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime line) {
    return pattern == PATTERN_RING ? collective_gather_s(tuning, ALGORITHM_FASTEST, line)
                                   : collective_time_s(tuning, pattern, line);
}

static TransferTime line_of(const Exchanges *exchanges, const Exchange *exchange) {
    TransferTime line = traffic_transfer_time(exchanges->job.fabric->traffic, exchange->group);
    line.nvlink_s *= exchange->scale;
    line.network_s *= exchange->scale;
    return line;
}

static double price_s(const Exchanges *exchanges, const Exchange *exchange) {
    const TransferTime line = line_of(exchanges, exchange);
    return exchange->buckets * exchanges_call_s(&exchanges->tuning, exchange->pattern, line);
}

/* Gives a group its time. The replicas whose pipelines have it are added to `replicas`. */
static void set_time(Exchanges *exchanges, uint32_t tag, double time_s, Worklist *replicas) {
    const ExchangeKind kind = kind_of(exchanges, tag);
    const uint32_t cell_gpus = training_cell_gpus(exchanges->job.training);
    const uint32_t first = slot_of(exchanges, first_rank_of(exchanges, tag)) / cell_gpus;
    exchanges->all[tag].time_s = time_s;
    if (kind == EXCHANGE_CHECKPOINT)
        max_tree_set(&exchanges->checkpoint_s, first, time_s);
    if (!exchange_is_in_pipeline(kind))
        return;
    for (uint32_t cell = first, end = first + exchanges->families[kind].span / cell_gpus; cell < end; cell++) {
        exchanges->cell_s[cell][kind] = time_s;
        worklist_add(replicas, cell % exchanges->job.most_replicas);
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

const double *exchanges_cell_s(const Exchanges *exchanges, uint32_t stage, uint32_t replica) {
    return exchanges->cell_s[stage * exchanges->job.most_replicas + replica];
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
    *line = line_of(exchanges, exchange);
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

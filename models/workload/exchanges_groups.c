/* Which ranks each group of a job has, and what they send. */
#include "models/fabric/building_rings.h"
#include "models/workload/exchanges_state.h"
#include "models/workload/sync.h"

/* `communicators` communicators of `size` ranks that are `stride` apart. Strided communicators interleave, and the
 * others follow each other. */
static void add_communicators(Exchanges *exchanges, GroupSpec *spec, uint32_t communicators, uint32_t size,
                              uint32_t stride) {
    const uint32_t first = exchanges_first_rank(exchanges, spec->tag);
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
    const uint32_t first = exchanges_first_rank(exchanges, spec->tag),
                   other = exchanges_neighbour(exchanges, first, direction);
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

GroupSpec exchanges_describe(Exchanges *exchanges, uint32_t tag) {
    const Training *training = exchanges->job.training;
    const ExchangeKind kind = exchanges_kind(exchanges, tag);
    const uint32_t tp = training->spec.tp;
    const uint32_t cp = training->spec.cp;
    const uint32_t ep = training_expert_gpus(training);
    const uint32_t replicas = exchanges->job.replicas;
    const uint32_t shards = training_shards(training);
    const uint32_t stage = exchanges_first_rank(exchanges, tag) / exchanges->stage_gpus;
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

ExchangeShape exchanges_shape(Exchanges *exchanges, ExchangeKind kind, uint32_t stage) {
    const uint32_t tag = exchanges_tag(exchanges, kind, stage * exchanges->stage_gpus);
    exchanges_describe(exchanges, tag);
    exchanges->shape.buckets = exchanges->all[tag].buckets;
    return exchanges->shape;
}

/* Puts a job's groups on the fabric, and keeps them there as its ranks move and its size changes. */
#include "models/workload/exchanges_state.h"

_Static_assert((int)EXCHANGE_KINDS <= (int)MOST_PHASES, "each kind is a phase");

/* When the job changes size, so do the bytes of its syncs and checkpoints. A group keeps its routes and their loads
 * until it is out by this share. */
#define MOST_DRIFT 1e-3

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
    add_group(exchanges, exchanges_describe(exchanges, tag));
}

static void remove_group(Exchanges *exchanges, uint32_t tag) {
    Exchange *exchange = &exchanges->all[tag];
    if (exchange->group.index != NO_INDEX)
        traffic_remove_group(exchanges->job.fabric->traffic, exchange->group);
    if (exchanges_kind(exchanges, tag) == EXCHANGE_CHECKPOINT)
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
    exchanges_take_tuning(exchanges);
    lay_out(exchanges);
    exchanges->all = NEW(Exchange, exchanges_tag_count(exchanges));
    exchanges->moved = worklist_create(exchanges_tag_count(exchanges));
    for (uint32_t tag = 0; tag < exchanges_tag_count(exchanges); tag++)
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
    const GroupSpec spec = exchanges_describe(exchanges, tag);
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
    const double written_bytes = exchanges->all[exchanges_tag(exchanges, EXCHANGE_CHECKPOINT, 0)].bytes;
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
    for (uint32_t tag = 0; tag < exchanges_tag_count(exchanges); tag++)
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
    if (exchanges->all[exchanges_tag(exchanges, kind, rank)].group.index != NO_INDEX)
        worklist_add(&exchanges->moved, exchanges_tag(exchanges, kind, rank));
}

void exchanges_note_move(Exchanges *exchanges, uint32_t rank) {
    for (ExchangeKind kind = 0; kind < EXCHANGE_KINDS; kind++)
        note_group(exchanges, kind, rank);
    note_group(exchanges, EXCHANGE_FORWARD, exchanges_neighbour(exchanges, rank, EXCHANGE_BACKWARD));
    note_group(exchanges, EXCHANGE_BACKWARD, exchanges_neighbour(exchanges, rank, EXCHANGE_FORWARD));
}

void exchanges_reroute(Exchanges *exchanges) {
    LIST_EACH (tag, exchanges->moved.pending) {
        Traffic *traffic = exchanges->job.fabric->traffic;
        Exchange *exchange = &exchanges->all[*tag];
        const GroupSpec spec = exchanges_describe(exchanges, *tag);
        if (spec.transfer.fibre_saving == exchange->fibre_saving) {
            traffic_move_group(traffic, exchange->group, exchanges->members.items);
            continue;
        }
        traffic_remove_group(traffic, exchange->group); /* it has entered or left a building */
        add_group(exchanges, spec);
    }
    worklist_clear(&exchanges->moved);
}

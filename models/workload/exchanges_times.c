/* The time of each group, kept current as the traffic changes. */
#include "models/workload/exchanges_state.h"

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
    const ExchangeKind kind = exchanges_kind(exchanges, tag);
    const uint32_t cell_gpus = training_cell_gpus(exchanges->job.training);
    const uint32_t first = exchanges_slot(exchanges, exchanges_first_rank(exchanges, tag)) / cell_gpus;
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
    exchanges_take_tuning(exchanges); /* the fabric may have been wired anew */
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
    exchanges_take_tuning(exchanges);
    for (uint32_t tag = 0; tag < exchanges_tag_count(exchanges); tag++)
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
    const Exchange *lanes = &exchanges->all[exchanges_tag(exchanges, kind, rank)], *slowest = lanes;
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

double exchanges_buildings_s(const Exchanges *exchanges) {
    return exchanges->all[exchanges_tag(exchanges, EXCHANGE_BUILDINGS, 0)].time_s;
}

double exchanges_checkpoint_s(const Exchanges *exchanges) {
    return max_tree_value(&exchanges->checkpoint_s);
}

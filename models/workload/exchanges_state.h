/* The inside of `Exchanges`, shared by the files that implement exchanges.h. A group's tag is its place in `all`. */
#pragma once

#include "models/workload/exchanges.h"
#include "sim/base/max_tree.h"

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

static inline uint32_t exchanges_tag_count(const Exchanges *exchanges) {
    return exchanges->families[EXCHANGE_KINDS].first_tag;
}

static inline ExchangeKind exchanges_kind(const Exchanges *exchanges, uint32_t tag) {
    ExchangeKind kind = 0;
    while (tag >= exchanges->families[kind + 1].first_tag)
        kind++;
    return kind;
}

static inline uint32_t exchanges_slot(const Exchanges *exchanges, uint32_t rank) {
    const uint32_t spare = exchanges->stage_slots - exchanges->stage_gpus;
    return spare ? rank + rank / exchanges->stage_gpus * spare : rank;
}

static inline uint32_t exchanges_tag(const Exchanges *exchanges, ExchangeKind kind, uint32_t rank) {
    const Family *family = &exchanges->families[kind];
    return family->first_tag + exchanges_slot(exchanges, rank) / family->span * family->lanes + rank % family->lanes;
}

static inline uint32_t exchanges_first_rank(const Exchanges *exchanges, uint32_t tag) {
    const Family *family = &exchanges->families[exchanges_kind(exchanges, tag)];
    const uint32_t index = tag - family->first_tag;
    const uint32_t slot = index / family->lanes * family->span + index % family->lanes;
    return slot - slot / exchanges->stage_slots * (exchanges->stage_slots - exchanges->stage_gpus);
}

/* The same place on the next stage, or the one before; the pipeline wraps round. */
static inline uint32_t exchanges_neighbour(const Exchanges *exchanges, uint32_t rank, ExchangeKind direction) {
    return (rank + (direction == EXCHANGE_FORWARD ? exchanges->stage_gpus : exchanges->gpus - exchanges->stage_gpus)) %
           exchanges->gpus;
}

static inline void exchanges_take_tuning(Exchanges *exchanges) {
    exchanges->tuning = exchanges->job.fabric->tuning;
    exchanges->tuning.expert_kernel = exchanges->job.training->expert_kernel;
}

/* Leaves the group's GPUs in `members`. */
GroupSpec exchanges_describe(Exchanges *exchanges, uint32_t tag);

/* Shared by the files that implement fleet.h. */
#pragma once

#include "models/workload/serving/fleet.h"
#include "sim/base/max_tree.h"
#include "sim/engine/queue.h"

/* Where a prefix was last used. It is still there until that replica has taken in as much as it has room for. */
typedef struct {
    uint32_t replica; /* from 1; 0 for nowhere */
    double taken_bytes;
} Residence;

/* Which replicas have had each block of a request trace. */
typedef struct BlockPlaces BlockPlaces;

typedef struct {
    TimeNs arrived, queued, first_token;
    uint32_t input, output, made; /* `made` is brought up to date when it leaves a batch */
    uint32_t unread, chunk;       /* prompt tokens still to prefill, and those in the present pass */
    uint32_t calls;               /* the calls that its user will chain after this one */
    uint32_t rounds;              /* of a benchmark: how often its user will ask again after this chain */
    uint32_t context;             /* the tokens of the user's last call, which are cached at `residence` */
    uint32_t next;                /* the next query in its line, or in the free list */
    uint32_t last_block;          /* of its prompt, if a trace names them */
    Residence residence;
    double held_bytes;
    bool present, prefilled, untimed;
} Query;

typedef struct {
    uint32_t first, last, count;
} Line;

typedef struct {
    double done_at; /* on its replica's `progress` */
    uint32_t query;
} Runner;

typedef struct {
    const Iteration *iteration;
    Duty duty;
    bool up, draining, has_shared_prefix;
    bool holds; /* back its waiting prompts, until more have come */
    Speed speed;
    Line waiting, prefilling;
    LIST(Runner) running; /* a heap */
    double passes_made;
    double progress; /* the tokens that a request would have had, had it decoded in every pass */
    double slots, room_bytes, held_bytes, context_bytes, taken_bytes, counted_share;
    Lookback lookback; /* of the requests that decode, whose cache is `context_bytes` */
    TimeNs links_free;
    /* The stretch in progress, of passes that each take `growth` longer than the last. */
    EventTicket ticket;
    TimeNs begun;
    uint32_t passes;
    PassTime first, growth;
    double prompt_tokens;
} Replica;

struct Fleet {
    FleetSetup setup;
    Queue *queue;
    Iteration iterations[DUTIES];
    Replica *replicas;
    MaxTree spare[DUTIES]; /* higher for a replica with fewer requests; 0 for one that is down */
    uint32_t turn[DUTIES], up[DUTIES];
    Line stranded[DUTIES]; /* while no replica is up */
    LIST(Query) queries;   /* entry 0 is never used */
    uint32_t unused;
    BlockPlaces *blocks;
    size_t next_traced;
    RequestPage trace_page;
    TimeNs opened, counted_until;
    double longest_stretch_s;
    double present, waiting, cache_shares;
    uint32_t users_done; /* of a benchmark */
};

static inline TimeNs fleet_now(const Fleet *fleet) {
    return queue_now(fleet->queue);
}

static inline Query *query_at(const Fleet *fleet, uint32_t id) {
    return &fleet->queries.items[id];
}

static inline void fleet_count(const Fleet *fleet, Sum sum, double amount) {
    fleet->setup.tally->sums[sum] += amount;
}

static inline EventTicket fleet_schedule(Fleet *fleet, double delay_s, EventHandler *handler, uint32_t id) {
    return queue_schedule(fleet->queue, (Event){.time = clock_after(fleet_now(fleet), delay_s),
                                                .priority = 0,
                                                .id = id,
                                                .handler = handler,
                                                .owner = fleet});
}

/* fleet.c: the lines, and routing. */
void line_append(const Fleet *fleet, Line *line, uint32_t id);
uint32_t line_take(const Fleet *fleet, Line *line);
/* Brings the tally's integrals over time up to the present. Every event begins with this. */
void fleet_integrate(Fleet *fleet);
/* Refuses the requests at the head of a line that have waited too long. */
void fleet_expire(Fleet *fleet, Line *line);
void fleet_route(Fleet *fleet, uint32_t id);
/* The event handler that routes request `id`. */
void fleet_on_route(void *owner, uint32_t id);
/* After the requests of a replica, or their cache, have changed. */
void fleet_note_load(Fleet *fleet, uint32_t index);

/* fleet_users.c: where requests come from and go to. */
/* `outcome` is SUM_SERVED or a refusal. */
void users_answer(Fleet *fleet, uint32_t id, Sum outcome);
void users_note_first_token(const Fleet *fleet, Query *query);

/* fleet_prefixes.c */
BlockPlaces *prefixes_create(const Serving *serving);
void prefixes_destroy(BlockPlaces *places);
/* Makes every block new, for another lap of the trace. */
void prefixes_forget(BlockPlaces *places);
/* The replica that has the most of a prompt, or NO_INDEX. */
uint32_t prefixes_holder(const Fleet *fleet, const Query *query);
uint32_t prefixes_found(const Fleet *fleet, const Query *query, uint32_t index);
void prefixes_keep(Fleet *fleet, Query *query, uint32_t index, uint32_t found);

/* fleet_batch.c: one replica's continuous batch. */
/* Makes the replica look at its batch again before its present stretch of passes is over. */
void batch_wake(Fleet *fleet, uint32_t index);
/* The replica's requests lose their cache, and are sent again. */
void batch_scatter(Fleet *fleet, uint32_t index);
double batch_used_bytes(const Fleet *fleet, const Replica *replica);

#include "models/faults/stragglers.h"

#include "sim/engine/random.h"

#define SLOWEST_CHIP 0.05
#define MOST_EPISODES 2e7

typedef struct {
    Part part;
    RandomStream stream;
} Host;

struct Stragglers {
    ScriptSetup setup;
    double spread, slow_share, episode_every_s;
    Distribution slow_speed, episode_speed, episode_duration;
    cJSON *slow_hosts, *episodes;
    LIST(Host) hosts;
};

#define SPEED(field) RANDOM_QUANTITY(Stragglers, field, UNIT_SHARE, 0.001, 1)

static const Param slow_host_params[] = {
    {.key = "share",
     QUANTITY(Stragglers, slow_share, UNIT_SHARE, 0, 1),
     .help = "The chance that a tray is slow; MegaScale found about 0.5%"},
    {.key = "speed", SPEED(slow_speed), .help = "Its share of the nominal speed; MegaScale found about 90%"},
    {0},
};

static const Param episode_params[] = {
    {.key = "every",
     QUANTITY(Stragglers, episode_every_s, UNIT_TIME, 1, LONGEST_TIME_S),
     .help = "Mean time between the episodes of one tray"},
    {.key = "for",
     RANDOM_QUANTITY(Stragglers, episode_duration, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .help = "How long one lasts"},
    {.key = "speed", SPEED(episode_speed), .help = "The tray's share of the nominal speed meanwhile"},
    {0},
};

const Param stragglers_params[] = {
    {.key = "spread",
     QUANTITY(Stragglers, spread, UNIT_SHARE, 0, 0.3),
     .fallback = "0",
     .help = "Standard deviation of the chips' speeds. Those above the mean count as nominal"},
    {.key = "slow_hosts",
     NESTED(PARAM_SECTION, Stragglers, slow_hosts, slow_host_params),
     .absent = "none",
     .help = "Trays that are slow from the start, until they are evicted"},
    {.key = "episodes",
     NESTED(PARAM_SECTION, Stragglers, episodes, episode_params),
     .absent = "none",
     .help = "Trays that slow down at random times, and recover"},
    {0},
};

static void on_episode(void *owner, uint32_t index);

static void schedule_episode(Stragglers *stragglers, uint32_t index) {
    Queue *queue = stragglers->setup.queue;
    const Distribution gap = {.kind = DISTRIBUTION_EXPONENTIAL,
                              .first = stragglers->episode_every_s,
                              .second = 0,
                              .lowest = 1e-9,
                              .highest = INFINITY};
    queue_schedule(
        queue, (Event){.time = clock_after(queue_now(queue), random_draw(&stragglers->hosts.items[index].stream, &gap)),
                       .priority = PRIORITY_FAULT,
                       .id = index,
                       .handler = on_episode,
                       .owner = stragglers});
}

static void on_episode(void *owner, uint32_t index) {
    Stragglers *stragglers = owner;
    Host *host = &stragglers->hosts.items[index];
    const Fabric *fabric = stragglers->setup.fabrics[host->part.pool];
    const double speed = random_draw(&host->stream, &stragglers->episode_speed);
    const double duration_s = random_draw(&host->stream, &stragglers->episode_duration);
    if (parts_wired(fabric->links->pool, &fabric->wiring, PART_TRAY, host->part.index)) /* it stands in this phase */
        faults_submit(stragglers->setup.faults,
                      (Action){.kind = FAULT_GPU_SLOW, .part = host->part, .share = speed, .duration_s = duration_s});
    schedule_episode(stragglers, index);
}

static void start_host(Stragglers *stragglers, Pool *pool, uint32_t tray) {
    const ScriptSetup *setup = &stragglers->setup;
    const Part part = {.pool = pool->index, .kind = PART_TRAY, .index = tray};
    const Label name = cluster_own_name(setup->cluster, part);
    const GpuRange gpus = pool_gpus_in(pool, PART_TRAY, tray);
    RandomStream chips = random_stream(setup->seed, "spread", name.text);
    RandomStream luck = random_stream(setup->seed, "slow host", name.text);
    for (uint32_t gpu = gpus.first; stragglers->spread > 0 && gpu < gpus.first + gpus.count; gpu++) {
        const double speed = random_draw(&chips, &(Distribution){.kind = DISTRIBUTION_NORMAL,
                                                                 .first = 1,
                                                                 .second = stragglers->spread,
                                                                 .lowest = SLOWEST_CHIP,
                                                                 .highest = 1});
        if (speed < 1)
            faults_vary_chip(setup->faults, (Part){.pool = pool->index, .kind = PART_GPU, .index = gpu}, speed);
    }
    if (random_uniform(&luck) < stragglers->slow_share)
        faults_submit(
            setup->faults,
            (Action){.kind = FAULT_GPU_SLOW, .part = part, .share = random_draw(&luck, &stragglers->slow_speed)});
    if (stragglers->episodes) {
        LIST_PUSH(stragglers->hosts, (Host){.part = part, .stream = random_stream(setup->seed, "episodes", name.text)});
        schedule_episode(stragglers, (uint32_t)stragglers->hosts.count - 1);
    }
}

static void on_start(void *owner, uint32_t id) {
    Stragglers *stragglers = owner;
    (void)id;
    LIST_EACH (pool, stragglers->setup.cluster->pools)
        for (uint32_t tray = 0; tray < pool->parts[PART_TRAY].count; tray++)
            start_host(stragglers, pool, tray);
}

static double expected_episodes(const Stragglers *stragglers) {
    return stragglers->episodes
               ? stragglers->setup.cluster->trays * stragglers->setup.duration_s / stragglers->episode_every_s
               : 0;
}

static bool read(Stragglers *stragglers, Document *document, cJSON *section) {
    return param_read(document, section, stragglers_params, stragglers) &&
           (!stragglers->slow_hosts || param_read(document, stragglers->slow_hosts, slow_host_params, stragglers)) &&
           (!stragglers->episodes || param_read(document, stragglers->episodes, episode_params, stragglers)) &&
           (expected_episodes(stragglers) <= MOST_EPISODES ||
            document_reject(document, stragglers->episodes,
                            "the run would have %s episodes, and the limit is %s\nraise \"every\", which is for each "
                            "tray, or shorten the run",
                            label_count(expected_episodes(stragglers)).text, label_count(MOST_EPISODES).text));
}

Stragglers *stragglers_create(Document *document, cJSON *section, ScriptSetup setup) {
    Stragglers *stragglers = NEW(Stragglers, 1);
    stragglers->setup = setup;
    if (section && !read(stragglers, document, section)) {
        stragglers_destroy(stragglers);
        return NULL;
    }
    if (section)
        queue_schedule(
            setup.queue,
            (Event){.time = 0, .priority = PRIORITY_FAULT, .id = 0, .handler = on_start, .owner = stragglers});
    return stragglers;
}

void stragglers_destroy(Stragglers *stragglers) {
    if (stragglers)
        free(stragglers->hosts.items);
    free(stragglers);
}

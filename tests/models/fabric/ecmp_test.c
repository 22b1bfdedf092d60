/* With ECMP a flow stays on a cable that is degraded, so its route and its bytes say nothing of the change. */
#include "models/cluster/conditions.h"
#include "models/fabric/link_load.h"
#include "tests/support/expect.h"
#include "tests/support/network.h"

#define RACKS "{'cluster': {'platform': 'gb200-nvl72', 'racks': 4}}"
#define GB 1e9

enum { GPUS = 4 * 72, TENANTS = 3, GROUPS = 12, GROUP_SIZE = 12, MOST_FAULTS = 200 };

static Transfer transfer_of(uint32_t group) {
    static const Pattern patterns[] = {PATTERN_RING, PATTERN_SHIFT, PATTERN_ALL_TO_ALL, PATTERN_STORE};
    return (Transfer){.pattern = patterns[group % COUNT_OF(patterns)], .bytes = GB};
}

static void add_groups(Traffic *traffic) {
    RandomStream stream = random_stream(1, "test", "members");
    for (uint32_t tenant = 0; tenant < TENANTS; tenant++)
        traffic_set_pace(traffic, traffic_add_tenant(traffic), 0, 1);
    for (uint32_t group = 0; group < GROUPS; group++) {
        GpuId members[GROUP_SIZE];
        network_shuffle(&stream, members, GROUP_SIZE, GPUS);
        traffic_add_group(traffic,
                          (GroupSpec){.tenant = {.index = group % TENANTS},
                                      .tag = group,
                                      .transfer = transfer_of(group),
                                      .calls = 1,
                                      .communicators = 1,
                                      .communicator_size = GROUP_SIZE},
                          members);
    }
    traffic_settle(traffic);
}

/* Compares rates, since a group that is cut off takes for ever. */
static bool agrees_with_a_fresh_build(const Fabric *fabric) {
    Traffic *fresh = traffic_create(fabric->links, NULL);
    bool agrees = true;
    add_groups(fresh);
    for (GroupId id = {0}; id.index < GROUPS; id.index++) {
        const TransferTime kept = traffic_transfer_time(fabric->traffic, id), made = traffic_transfer_time(fresh, id);
        agrees = agrees && (kept.network_s == made.network_s || fabs(kept.network_s / made.network_s - 1) < 1e-9) &&
                 (kept.nvlink_s == made.nvlink_s || fabs(kept.nvlink_s / made.nvlink_s - 1) < 1e-9);
    }
    for (LinkId link = {0}; link.index < fabric->links->first[LINK_KINDS]; link.index++)
        agrees = agrees && link_is_used(fabric->traffic, link) == link_is_used(fresh, link) &&
                 (fabric->wiring.spec.routing != ROUTING_ECMP ||
                  fabs(link_load(fabric->traffic, link).queued_Bps - link_load(fresh, link).queued_Bps) < 1e-9 * GB);
    traffic_destroy(fresh);
    return agrees;
}

/* Lists every flow of the groups and adds them up. Each tenant has one cycle a second. */
static bool agrees_with_plain_sums(const Fabric *fabric) {
    const Links *links = fabric->links;
    const uint32_t count = links->first[LINK_KINDS];
    RandomStream stream = random_stream(1, "test", "members");
    FlowSet sets[GROUPS] = {0};
    double *bytes = NEW(double, (size_t)TENANTS *count);
    for (uint32_t group = 0; group < GROUPS; group++) {
        GpuId members[GROUP_SIZE];
        const Transfer transfer = transfer_of(group);
        network_shuffle(&stream, members, GROUP_SIZE, GPUS);
        patterns_emit(&(Router){.links = links, .flows = &sets[group], .salt = group}, &transfer, members, GROUP_SIZE);
        LIST_EACH (flow, sets[group].flows)
            for (uint32_t hop = 0; hop < flow->hops; hop++)
                bytes[group % TENANTS * count + flows_path(&sets[group], flow)[hop]] +=
                    flow->bytes * fmax(1, flow->copies);
    }
    bool agrees = true;
    for (uint32_t group = 0; group < GROUPS; group++) {
        double slowest_s = 0;
        LIST_EACH (flow, sets[group].flows) {
            slowest_s = fmax(slowest_s, flow->bytes / flow->limit_Bps);
            for (uint32_t hop = 0; hop < flow->hops; hop++) {
                const LinkId link = {.index = flows_path(&sets[group], flow)[hop]};
                const double usable_Bps = links_capacity_Bps(links, link) * links_usable_share(links, link);
                double sharers = 1;
                for (uint32_t other = 0; other < TENANTS && links_kind(links, link) != LINK_STORAGE; other++)
                    sharers += other == group % TENANTS ? 0 : fmin(1, bytes[other * count + link.index] / usable_Bps);
                if (!links_is_nvlink(links, link))
                    slowest_s = fmax(slowest_s, bytes[group % TENANTS * count + link.index] * sharers / usable_Bps);
            }
        }
        const double kept_s = traffic_transfer_time(fabric->traffic, (GroupId){.index = group}).network_s;
        agrees = agrees && (kept_s == slowest_s || fabs(kept_s / slowest_s - 1) < 1e-9);
        flows_destroy(&sets[group]);
    }
    free(bytes);
    return agrees;
}

typedef struct {
    const PartKind *kinds;
    uint32_t kind_count;
    uint32_t at_once, each_turn; /* faults */
    uint32_t healths;            /* a fault leaves 0, 0.2, 0.4 ... of the part: one of the first so many */
} Damage;

/* Each turn mends the oldest faults and makes new ones. Returns the number of turns that left a stale time or load. */
static uint32_t stale_turns(const char *routing, Damage damage) {
    Trial trial = trial_create(RACKS, (WorldOptions){0},
                               "fabric={'kind': 'roce', 'routing': '%s', 'planes': 2, 'tiers': 3, 'pod_leaves': 8, "
                               "'leaf_downlinks': 18, 'oversubscription': 3, 'storage': {'network': 'converged'}}",
                               routing);
    Fabric *fabric = trial.world->fabrics[0];
    Pool *pool = trial.world->cluster->pools.items;
    RandomStream stream = random_stream(1, "test", "faults");
    ConditionId faults[MOST_FAULTS] = {{0}};
    uint32_t stale = 0;
    add_groups(fabric->traffic);
    for (uint32_t turn = 0; turn < 40; turn++) {
        for (uint32_t i = 0; i < damage.each_turn; i++) {
            ConditionId *fault = &faults[(turn * damage.each_turn + i) % damage.at_once];
            const PartKind kind = damage.kinds[i % damage.kind_count];
            if (fault->index)
                conditions_remove(pool, *fault);
            const uint32_t part = trial_pick(&stream, pool->parts[kind].count);
            *fault = conditions_add(pool, kind, part, 0.2 * trial_pick(&stream, damage.healths));
        }
        fabric_settle(fabric);
        conditions_forget_changes(pool->conditions);
        traffic_settle(fabric->traffic);
        stale += !agrees_with_a_fresh_build(fabric) ||
                 (fabric->wiring.spec.routing == ROUTING_ECMP && !agrees_with_plain_sums(fabric));
    }
    trial_destroy(&trial);
    return stale;
}

TEST(damage_and_repair_of_every_kind_of_part_give_what_a_fresh_build_gives) {
    const char *const routings[] = {"ecmp", "adaptive"};
    const PartKind kinds[] = {PART_NVLINK, PART_NVSWITCH,     PART_PORT, PART_LEAF, PART_UPLINK,
                              PART_SPINE,  PART_SPINE_UPLINK, PART_CORE, PART_PLANE};
    for (size_t routing = 0; routing < COUNT_OF(routings); routing++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            const uint32_t stale = stale_turns(
                routings[routing],
                (Damage){.kinds = &kinds[kind], .kind_count = 1, .at_once = 3, .each_turn = 1, .healths = 4});
            EXPECT_THAT(stale == 0, "%s routing, part %zu of the list: %u stale turns", routings[routing], kind, stale);
        }
}

/* So many are dead that hashes miss several times, leaves lose their last uplink, and GPUs their last port. */
TEST(flows_that_are_moved_one_by_one_end_where_a_fresh_build_puts_them) {
    const PartKind kinds[] = {PART_UPLINK, PART_PORT, PART_SPINE_UPLINK, PART_UPLINK};
    for (uint32_t at_once = 8; at_once <= MOST_FAULTS; at_once *= 5)
        EXPECT_EQUAL(stale_turns("ecmp", (Damage){.kinds = kinds,
                                                  .kind_count = COUNT_OF(kinds),
                                                  .at_once = at_once,
                                                  .each_turn = 8,
                                                  .healths = 1}),
                     0);
}

/* The short job has met the long one on the uplinks, and has left before the fault. */
#define THREE_JOBS                                                                                                     \
    "{'seed': 1095, 'duration': '1300 s', 'cluster': {'platform': 'gb300-nvl72', 'racks': 4},"                         \
    "'fabric': {'oversubscription': 4, 'routing': 'ecmp', 'storage': {'network': 'converged'}}, 'jobs': {"             \
    "'short': {'model': 'llama3-8b', 'tp': 4, 'pp': 2, 'sequence': 2048, 'gpus': 8, 'batch_per_replica': 2,"           \
    "'arrival': '450 s', 'length': '222 s'}, 'burn': {'kind': 'synthetic', 'gpus': 20, 'priority': 1},"                \
    "'long': {'model': 'llama3-8b', 'tp': 2, 'sequence': 2048, 'gpus': 80, 'batch_per_replica': 1, 'overlap': false, " \
    "'priority': 1}}}"

static double network_loss_s(const char *target, bool exact) {
    Trial trial = trial_create(THREE_JOBS, (WorldOptions){.exact = exact},
                               "faults.events=[{'at': '900 s', 'kind': 'link_degraded', 'target': '%s', 'bandwidth': "
                               "'5%%', 'for': '177 s'}]",
                               target);
    const double lost_s = json_number(trial_run(&trial), "jobs.long.lost_s.network");
    trial_destroy(&trial);
    return lost_s;
}

TEST(jobs_lose_to_a_degraded_switch_what_the_slow_twin_says) {
    const char *const targets[] = {"plane0/spine0", "plane0/leaf0/uplink0", "plane0/leaf0", "plane0"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const double exact_s = network_loss_s(targets[i], true);
        EXPECT_THAT(exact_s > 0 && exact_s < 177, "%s costs %g s", targets[i], exact_s);
        EXPECT_NEAR(network_loss_s(targets[i], false), exact_s, 0.02);
    }
}

/* The traffic of each phase that meets damaged leaves or pods, and what it takes once it is spread as well as it can
 * be.
 *
 * The groups of one phase run together, so they are balanced together. Their crossings fall into tangles that share no
 * link with each other, and a change balances only its own tangle again. */
#include "models/fabric/traffic_state.h"

enum { MOST_TRUNKS = 4 };

/* The links of leaves and pods have consecutive ids. A trunk's number counts from the first of them. */
static uint32_t count_trunks(const Links *links) {
    return links->first[LINK_POD + 1] - links->first[LINK_LEAF];
}

static uint32_t trunk_number(const Links *links, LinkId link) {
    return link.index - links->first[LINK_LEAF];
}

/* The trunks that a crossing uses. Returns their count. */
static size_t list_trunks(const Links *links, const Crossing *crossing, uint32_t *trunks) {
    const uint32_t from_pod = wiring_pod_of(links->wiring, crossing->from);
    const uint32_t to_pod = wiring_pod_of(links->wiring, crossing->to);
    trunks[0] = trunk_number(links, links_id(links, LINK_LEAF, crossing->from, LINK_UP));
    trunks[1] = trunk_number(links, links_id(links, LINK_LEAF, crossing->to, LINK_DOWN));
    trunks[2] = trunk_number(links, links_id(links, LINK_POD, from_pod, LINK_UP));
    trunks[3] = trunk_number(links, links_id(links, LINK_POD, to_pod, LINK_DOWN));
    return from_pod == to_pod ? 2 : MOST_TRUNKS;
}

static void note_crossings(const Links *links, Balance *balance, const Crossings *crossings) {
    uint32_t trunks[MOST_TRUNKS];
    LIST_EACH (crossing, *crossings)
        for (size_t at = list_trunks(links, crossing, trunks); at-- > 0;)
            worklist_add(&balance->changed, trunks[at]);
}

static Balance *balance_of(Traffic *traffic, const GroupSpec *spec) {
    Balance **balance = &traffic->tenants.items[spec->tenant.index].balances[spec->phase];
    if (!*balance) {
        *balance = memory_copy(&(Balance){.tenant = spec->tenant,
                                          .phase = spec->phase,
                                          .changed = worklist_create(count_trunks(traffic->links))},
                               1, sizeof(Balance));
        LIST_PUSH(traffic->balances, *balance);
    }
    return *balance;
}

static bool are_equal(const Crossings *a, const Crossings *b) {
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (a->items[i].from != b->items[i].from || a->items[i].to != b->items[i].to ||
            a->items[i].flows != b->items[i].flows || a->items[i].bytes != b->items[i].bytes)
            return false;
    return a->count == b->count;
}

static void remove_member(Traffic *traffic, Balance *balance, Group *group) {
    Member *member = &balance->members.items[group->member - 1];
    note_crossings(traffic->links, balance, &member->crossings);
    free(member->crossings.items);
    *member = balance->members.items[--balance->members.count];
    traffic->groups.items[member->group].member = group->member;
    group->member = 0;
}

void balance_set_crossings(Traffic *traffic, uint32_t index, Crossings *crossings) {
    Group *group = &traffic->groups.items[index];
    if (!group->member && !crossings->count)
        return;
    Balance *balance = balance_of(traffic, &group->spec);
    crossings_merge(crossings);
    if (group->member && are_equal(&balance->members.items[group->member - 1].crossings, crossings))
        return;
    note_crossings(traffic->links, balance, crossings);
    if (group->member)
        remove_member(traffic, balance, group);
    if (!crossings->count)
        return;
    LIST_PUSH(balance->members,
              (Member){.group = index,
                       .crossings = {.items = memory_copy(crossings->items, crossings->count, sizeof(Crossing)),
                                     .count = crossings->count,
                                     .capacity = crossings->count}});
    group->member = (uint32_t)balance->members.count;
}

void balance_note_link(const Traffic *traffic, LinkId link) {
    LIST_EACH (balance, traffic->balances)
        if (!isnan(cable_times_find_s(&(*balance)->times, link)))
            worklist_add(&(*balance)->changed, trunk_number(traffic->links, link));
}

static void mark_changes(Traffic *traffic, const CableTimes *times, const CableTimes *others) {
    LIST_EACH (time, *times)
        if (cable_times_find_s(others, time->link) != time->seconds)
            worklist_add(&traffic->dirty_links, time->link.index);
}

/* Trunks that crossings join, as a forest. The root of a tree stands for its tangle. */
typedef struct {
    uint32_t parent;
    bool has_changed;
    Crossings crossings;
} Tangle;

static Tangle *root_of(Tangle *tangles, uint32_t trunk) {
    while (tangles[trunk].parent != trunk)
        trunk = tangles[trunk].parent = tangles[tangles[trunk].parent].parent;
    return &tangles[trunk];
}

/* Only the tangles that have changed get their crossings. */
static Tangle *find_tangles(const Links *links, const Balance *balance) {
    Tangle *tangles = NEW(Tangle, count_trunks(links));
    uint32_t trunks[MOST_TRUNKS];
    for (uint32_t trunk = 0; trunk < count_trunks(links); trunk++)
        tangles[trunk].parent = trunk;
    LIST_EACH (member, balance->members)
        LIST_EACH (crossing, member->crossings)
            for (size_t at = list_trunks(links, crossing, trunks); --at > 0;)
                root_of(tangles, trunks[at])->parent = root_of(tangles, trunks[0])->parent;
    LIST_EACH (trunk, balance->changed.pending)
        root_of(tangles, *trunk)->has_changed = true;
    LIST_EACH (member, balance->members)
        LIST_EACH (crossing, member->crossings) {
            list_trunks(links, crossing, trunks);
            Tangle *tangle = root_of(tangles, trunks[0]);
            if (tangle->has_changed)
                LIST_PUSH(tangle->crossings, *crossing);
        }
    return tangles;
}

static void rebalance(Traffic *traffic, Balance *balance) {
    const Links *links = traffic->links;
    Tangle *tangles = find_tangles(links, balance);
    CableTimes times = {0};
    LIST_EACH (time, balance->times)
        if (!root_of(tangles, trunk_number(links, time->link))->has_changed)
            LIST_PUSH(times, *time);
    for (uint32_t trunk = 0; trunk < count_trunks(links); trunk++) {
        Crossings *crossings = &tangles[trunk].crossings;
        crossings_merge(crossings);
        if (crossings->count)
            spray_balance(links, crossings, &times);
        free(crossings->items);
    }
    cable_times_sort(&times);
    mark_changes(traffic, &times, &balance->times);
    mark_changes(traffic, &balance->times, &times);
    free(tangles);
    free(balance->times.items);
    balance->times = times;
    worklist_clear(&balance->changed);
}

static void destroy_balance(Traffic *traffic, Balance *balance) {
    traffic->tenants.items[balance->tenant.index].balances[balance->phase] = NULL;
    LIST_EACH (member, balance->members) {
        traffic->groups.items[member->group].member = 0;
        free(member->crossings.items);
    }
    worklist_destroy(&balance->changed);
    free(balance->members.items);
    free(balance->times.items);
    free(balance);
}

void balance_settle(Traffic *traffic) {
    size_t kept = 0;
    LIST_EACH (balance, traffic->balances) {
        if ((*balance)->changed.pending.count)
            rebalance(traffic, *balance);
        if ((*balance)->members.count)
            traffic->balances.items[kept++] = *balance;
        else
            destroy_balance(traffic, *balance);
    }
    traffic->balances.count = kept;
}

void balance_forget(Traffic *traffic) {
    LIST_EACH (balance, traffic->balances)
        destroy_balance(traffic, *balance);
    traffic->balances.count = 0;
}

double balance_bytes(const Traffic *traffic, const Balance *balance, LinkId link) {
    const double seconds = cable_times_find_s(&balance->times, link);
    return isnan(seconds)
               ? 0
               : seconds * links_capacity_Bps(traffic->links, link) * links_usable_share(traffic->links, link);
}

#include "models/faults/storms.h"

#include "models/cluster/part_tree.h"
#include "models/fabric/link_load.h"

#define TIER_S 1e-3 /* for a switch's buffer to fill or drain: 50 MB at 400 Gb/s (assumed) */

typedef struct {
    FaultId fault;
    Part port;
    bool is_stuck;   /* the NIC takes nothing */
    bool is_ignored; /* the watchdog has acted */
    bool is_due;     /* its next step is scheduled */
    PartList paused; /* switches, in the order of `list_next` */
} Storm;

struct Storms {
    ScriptSetup setup;
    size_t faults_seen;
    LIST(Storm) all;
    LIST(uint32_t) active;
};

Storms *storms_create(ScriptSetup setup) {
    return memory_copy(&(Storms){.setup = setup}, 1, sizeof(Storms));
}

void storms_destroy(Storms *storms) {
    if (!storms)
        return;
    LIST_EACH (storm, storms->all)
        free(storm->paused.items);
    free(storms->all.items);
    free(storms->active.items);
    free(storms);
}

/* A storm's plane as it is now, and as it will be after one more step. */
typedef struct {
    const Storm *storm;
    const Fabric *fabric;
    const Pool *pool;
    uint32_t plane, gpu, leaf, pod; /* of the NIC */
    PartList next;
} Front;

static int compare_switches(const void *first, const void *second) {
    const Part *a = first, *b = second;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->index > b->index) - (a->index < b->index);
}

static bool is_listed(const PartList *switches, Part part) {
    return switches->count && bsearch(&part, switches->items, switches->count, sizeof part, compare_switches);
}

static Part switch_at(const Front *front, PartKind kind, uint32_t number) {
    return (Part){
        .pool = front->pool->index, .kind = kind, .index = parts_child(front->pool, kind, front->plane, number)};
}

static bool is_paused(const Front *front, PartKind kind, uint32_t number) {
    return is_listed(&front->storm->paused, switch_at(front, kind, number));
}

/* Traffic is spread over a pod's spines, so they fill together. So do a building's cores. */
static bool pod_is_paused(const Front *front, uint32_t pod) {
    return is_paused(front, PART_SPINE, pod * front->fabric->wiring.pod_spines);
}

static bool is_used(const Front *front, LinkKind kind, uint32_t number, LinkDirection direction) {
    return link_is_used(front->fabric->traffic, links_id(front->fabric->links, kind, number, direction));
}

static bool reaches_leaf(const Front *front, uint32_t leaf) {
    if (leaf == front->leaf)
        return is_used(front, LINK_NIC, front->gpu, LINK_DOWN);
    return pod_is_paused(front, wiring_pod_of(&front->fabric->wiring, leaf)) &&
           is_used(front, LINK_LEAF, leaf, LINK_UP);
}

static bool reaches_pod(const Front *front, uint32_t pod) {
    const Wiring *wiring = &front->fabric->wiring;
    if (pod == front->pod)
        return is_paused(front, PART_LEAF, front->leaf) && is_used(front, LINK_LEAF, front->leaf, LINK_DOWN);
    return wiring->cores && is_paused(front, PART_CORE, wiring_core_of(wiring, pod * wiring->pod_spines, 0)) &&
           is_used(front, LINK_POD, pod, LINK_UP);
}

static void add_switches(Front *front, PartKind kind, uint32_t first, uint32_t count, bool reached) {
    for (uint32_t number = first; number < first + count; number++)
        if (reached || (front->storm->is_stuck && is_paused(front, kind, number)))
            LIST_PUSH(front->next, switch_at(front, kind, number));
}

/* Pause frames stop if the port, its GPU or its leaf is down. */
static bool is_heard(const Cluster *cluster, const Front *front) {
    const Part port = front->storm->port, leaf = switch_at(front, PART_LEAF, front->leaf);
    return !front->storm->is_ignored && parts_wired(front->pool, &front->fabric->wiring, port.kind, port.index) &&
           !cluster_is_down(cluster, port) && !cluster_is_down(cluster, part_tree_parent(cluster, port)) &&
           !cluster_is_down(cluster, leaf) && !cluster_is_down(cluster, part_tree_parent(cluster, leaf));
}

/* The switches that are paused after the storm's next step, sorted. The caller frees the items. */
static PartList list_next(const Storms *storms, const Storm *storm) {
    const Fabric *fabric = storms->setup.fabrics[storm->port.pool];
    const Wiring *wiring = &fabric->wiring;
    const uint32_t planes = fabric->links->pool->parts[PART_PORT].per_parent;
    Front front = {.storm = storm,
                   .fabric = fabric,
                   .pool = fabric->links->pool,
                   .plane = storm->port.index % planes,
                   .gpu = storm->port.index / planes};
    if (!wiring->racks)
        return front.next;
    front.leaf = wiring_leaf_of(wiring, (GpuId){.index = front.gpu});
    front.pod = wiring_pod_of(wiring, front.leaf);
    if (!is_heard(storms->setup.cluster, &front))
        return front.next;
    for (uint32_t leaf = 0; leaf < wiring->leaves; leaf++)
        add_switches(&front, PART_LEAF, leaf, 1, reaches_leaf(&front, leaf));
    for (uint32_t pod = 0; pod < wiring->pods; pod++)
        add_switches(&front, PART_SPINE, pod * wiring->pod_spines, wiring->pod_spines, reaches_pod(&front, pod));
    if (wiring->cores)
        add_switches(&front, PART_CORE, wiring_core_of(wiring, front.pod * wiring->pod_spines, 0),
                     wiring->building_cores,
                     pod_is_paused(&front, front.pod) && is_used(&front, LINK_POD, front.pod, LINK_DOWN));
    if (front.next.count)
        qsort(front.next.items, front.next.count, sizeof(Part), compare_switches);
    return front.next;
}

static void step(const Storms *storms, Storm *storm) {
    const PartList next = list_next(storms, storm);
    LIST_EACH (part, storm->paused)
        if (!is_listed(&next, *part))
            faults_relieve(storms->setup.faults, storm->fault, CONDITION_PAUSED, *part);
    LIST_EACH (part, next)
        if (!is_listed(&storm->paused, *part))
            faults_congest(storms->setup.faults, storm->fault, CONDITION_PAUSED, *part);
    free(storm->paused.items);
    storm->paused = next;
}

static void on_step(void *owner, uint32_t index) {
    const Storms *storms = owner;
    Storm *storm = &storms->all.items[index];
    storm->is_due = false;
    if (faults_is_active(storms->setup.faults, storm->fault))
        step(storms, storm);
}

static void on_watchdog(void *owner, uint32_t index) {
    const Storms *storms = owner;
    Storm *storm = &storms->all.items[index];
    if (!faults_is_active(storms->setup.faults, storm->fault))
        return;
    storm->is_ignored = true;
    faults_congest(storms->setup.faults, storm->fault, CONDITION_DISCARDING, storm->port);
    step(storms, storm);
}

static void schedule(Storms *storms, double delay_s, uint32_t index, EventHandler *handler) {
    queue_schedule(storms->setup.queue, (Event){.time = clock_after(queue_now(storms->setup.queue), delay_s),
                                                .priority = PRIORITY_FAULT,
                                                .id = index,
                                                .handler = handler,
                                                .owner = storms});
}

static void find_new(Storms *storms) {
    for (; storms->faults_seen < faults_count(storms->setup.faults); storms->faults_seen++) {
        const FaultId id = {.index = (uint32_t)storms->faults_seen};
        const Action action = faults_record(storms->setup.faults, id).action;
        if (action.kind != FAULT_PAUSE_STORM)
            continue;
        if (isfinite(action.watchdog_s))
            schedule(storms, action.watchdog_s, (uint32_t)storms->all.count, on_watchdog);
        LIST_PUSH(storms->active, (uint32_t)storms->all.count);
        LIST_PUSH(storms->all, (Storm){.fault = id, .port = action.part, .is_stuck = action.share == 0});
    }
}

static bool will_move(const Storms *storms, const Storm *storm) {
    const PartList next = list_next(storms, storm);
    bool moves = next.count != storm->paused.count;
    LIST_EACH (part, next)
        moves = moves || !is_listed(&storm->paused, *part);
    free(next.items);
    return moves;
}

void storms_settle(Storms *storms) {
    find_new(storms);
    size_t kept = 0;
    LIST_EACH (index, storms->active) {
        Storm *storm = &storms->all.items[*index];
        if (!faults_is_active(storms->setup.faults, storm->fault) || storm->is_ignored)
            continue;
        storms->active.items[kept++] = *index;
        if (!storm->is_due && will_move(storms, storm)) {
            storm->is_due = true;
            schedule(storms, TIER_S, *index, on_step);
        }
    }
    storms->active.count = kept;
}

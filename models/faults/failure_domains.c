/* How many of each failing thing a part holds, and what goes down with one.
 *
 * A pluggable module carries a few links and a co-packaged engine many, and only replacing its switch mends the engine.
 * A module in a spine is taken to serve the same uplink of neighbouring leaves. */
#include "models/fabric/inventory.h"
#include "models/faults/random_state.h"
#include "sim/base/integers.h"

static double rate_of(double mtbf_s, double count) {
    return mtbf_s > 0 ? count / mtbf_s : 0;
}

/* The scenario's figure, or with NaN the optics' own. */
static double optics_rate(const RandomFaults *random, Cause cause, const Optics *optics, double rate_Bps) {
    const double mtbf_s = random->spec.mtbf_s[cause];
    const double rated_s = cause == CAUSE_FLAP ? optics->flap_mtbf_s : optics->mtbf_s;
    return rate_of(isnan(mtbf_s) ? rated_s : mtbf_s, rate_Bps / RATED_PORT_BPS);
}

static double tray_rate(const RandomFaults *random, const Fabric *fabric, Cause cause) {
    const Platform *platform = fabric->links->pool->platform;
    const double gpus = platform->gpus_per_tray;
    const double ports_Bps = gpus * fabric->wiring.spec.gpu_bandwidth_Bps;
    const double mtbf_s = random->spec.mtbf_s[cause];
    if (cause == CAUSE_OPTIC || cause == CAUSE_FLAP)
        return optics_rate(random, cause, fabric->pluggable, ports_Bps) +
               (cause == CAUSE_FLAP ? optics_rate(random, cause, fabric->switch_optics, ports_Bps) : 0);
    if (cause == CAUSE_LEAK)
        return rate_of(mtbf_s, platform->liquid_share > 0);
    const bool is_one_tray = platform->domain_gpus == platform->gpus_per_tray;
    if (!cause_traits[cause].per_gpu || (cause == CAUSE_NVLINK && is_one_tray))
        return 0;
    return rate_of(mtbf_s, gpus);
}

static double rack_rate(const RandomFaults *random, const Fabric *fabric, Cause cause) {
    const Pool *pool = fabric->links->pool;
    if (pool->parts[PART_NVSWITCH].parent != PART_RACK)
        return 0;
    if (cause == CAUSE_OPTIC && fabric->nvlink_optics)
        return optics_rate(random, cause, fabric->nvlink_optics, UPLINK_ENGINES * fabric->wiring.rack_nvlink_Bps);
    return rate_of(random->spec.mtbf_s[cause],
                   cause == CAUSE_SWITCH_TRAY ? pool->platform->nvswitches : cause == CAUSE_BACKPLANE);
}

/* The links of a switch that this process stands for. */
static uint32_t links_of(const Fabric *fabric, const Process *process) {
    const Wiring *wiring = &fabric->wiring;
    if (process->owner.kind != PART_LEAF)
        return process->owner.kind == PART_SPINE ? wiring->spine_uplinks : 0;
    return wiring->leaf_uplinks + (process->far_end || process->cause == CAUSE_FLAP ? 0 : wiring->trays_per_leaf);
}

static double switch_rate(const RandomFaults *random, const Fabric *fabric, const Process *process) {
    const double links_Bps = links_of(fabric, process) * fabric->wiring.port_Bps;
    const double mtbf_s = random->spec.mtbf_s[process->cause];
    if (process->cause == CAUSE_OPTIC || process->cause == CAUSE_FLAP)
        return optics_rate(random, process->cause, fabric->switch_optics, links_Bps);
    if (process->cause == CAUSE_LASER && fabric->wiring.spec.optics == OPTICS_CPO)
        return rate_of(mtbf_s, links_Bps / (random->spec.laser_engines * fabric->switch_optics->module_Bps));
    return rate_of(mtbf_s, process->cause == CAUSE_SWITCH && !process->far_end);
}

/* A long link has optics at each end. */
static double fibre_rate(const RandomFaults *random, const Fabric *fabric, const Process *process) {
    const Wiring *wiring = &fabric->wiring;
    if (process->owner.index >= wiring->fibres)
        return 0; /* it belongs to another phase */
    const Fibre *fibre = &wiring->topology.fibres[process->owner.index];
    if (process->cause == CAUSE_OPTIC)
        return optics_rate(random, CAUSE_OPTIC, fabric->long_optics, 2.0 * fibre->links * fibre->link_Bps);
    return rate_of(random->spec.mtbf_s[process->cause],
                   process->cause == CAUSE_FIBRE_CUT ? wiring->spec.campus.distance_m / 1000 : 0);
}

double domain_rate_per_s(const RandomFaults *random, const Process *process) {
    static const Cause of_equipment[PART_KINDS] = {
        [PART_STORAGE] = CAUSE_STORAGE, [PART_MANAGER] = CAUSE_MANAGEMENT, [PART_SHELF] = CAUSE_SHELF,
        [PART_FEED] = CAUSE_FEED,       [PART_UTILITY] = CAUSE_UTILITY,    [PART_PUMP] = CAUSE_PUMP,
        [PART_CDU] = CAUSE_CDU,         [PART_CHILLER] = CAUSE_CHILLER};
    const PartKind kind = process->owner.kind;
    if (process->far_end && kind != PART_LEAF && kind != PART_SPINE)
        return 0;
    if (part_is_facility(kind))
        return rate_of(random->spec.mtbf_s[process->cause], of_equipment[kind] == process->cause);
    const Fabric *fabric = random->setup.fabrics[process->owner.pool];
    if (kind == PART_TRAY)
        return tray_rate(random, fabric, process->cause);
    if (kind == PART_FIBRE)
        return fibre_rate(random, fabric, process);
    return kind == PART_RACK ? rack_rate(random, fabric, process->cause) : switch_rate(random, fabric, process);
}

bool domain_stops_jobs(const RandomFaults *random, const Process *process) {
    const Part owner = process->owner;
    if (owner.kind != PART_TRAY)
        return owner.kind == PART_RACK;
    const Fabric *fabric = random->setup.fabrics[owner.pool];
    return process->cause == CAUSE_OPTIC ? fabric->pluggable->module_Bps >= fabric->wiring.spec.gpu_bandwidth_Bps
                                         : process->cause != CAUSE_SLOW && process->cause != CAUSE_FLAP;
}

static uint32_t pick(Process *process, uint32_t count) {
    return (uint32_t)(random_uniform(&process->stream) * count);
}

/* The links in the failing module, engine or laser. */
static uint32_t module_links(const RandomFaults *random, const Fabric *fabric, const Optics *optics, Cause cause) {
    const double links = floor(optics->module_Bps / fabric->wiring.port_Bps + 1e-9) *
                         (cause == CAUSE_LASER ? random->spec.laser_engines : 1);
    return cause == CAUSE_FLAP ? 1 : (uint32_t)fmin(1e6, fmax(1, links));
}

/* Of `count` links, `stride` apart from `first`: the run of `size` that holds the one at `position`. */
static void take_run(Action *action, Part first, uint32_t count, uint32_t stride, uint32_t position, uint32_t size) {
    const uint32_t start = position / size * size;
    action->part = (Part){.pool = first.pool, .kind = first.kind, .index = first.index + start * stride};
    action->others = smaller(size, count - start) - 1;
    action->stride = stride;
}

static void draw_in_tray(const RandomFaults *random, Process *process, Action *action) {
    static const FaultKind kinds[CAUSES] = {[CAUSE_CORRUPTION] = FAULT_CORRUPTION,
                                            [CAUSE_SLOW] = FAULT_GPU_SLOW,
                                            [CAUSE_SOFTWARE] = FAULT_CRASH,
                                            [CAUSE_HANG] = FAULT_HANG,
                                            [CAUSE_LEAK] = FAULT_LEAK,
                                            [CAUSE_FLAP] = FAULT_LINK_FLAP};
    const Fabric *fabric = random->setup.fabrics[process->owner.pool];
    const Cause cause = process->cause;
    const uint32_t rails = fabric->wiring.rails;
    const uint32_t planes = fabric->wiring.spec.planes;
    const uint32_t pool = process->owner.pool;
    const uint32_t gpu = process->owner.index * rails + pick(process, rails);
    action->kind = kinds[cause];
    if (cause == CAUSE_OPTIC || cause == CAUSE_FLAP)
        take_run(action, (Part){.pool = pool, .kind = PART_PORT, .index = gpu * planes}, planes, 1,
                 pick(process, planes), module_links(random, fabric, fabric->pluggable, cause));
    else if (fault_strikes_job(action->kind) || (cause == CAUSE_GPU && !random->catalog))
        action->part = (Part){.pool = pool, .kind = PART_GPU, .index = gpu};
    if (cause == CAUSE_SLOW) {
        action->share = random_draw(&process->stream, &random->spec.slow_speed);
        action->duration_s = random_draw(&process->stream, &random->spec.slow_time);
    }
    action->relapse = cause_traits[cause].may_relapse ? random->spec.relapse : 0;
    action->relapse_s = random->spec.relapse_s;
}

/* The ports of a leaf's module that face GPUs, as far as those follow each other tray by tray. False for a port that
 * waits for its rack. Parts are numbered as the wiring has them. */
static bool take_host_ports(const Wiring *wiring, Part leaf, uint32_t port, uint32_t size, Action *action) {
    const uint32_t planes = wiring->spec.planes, number = leaf.index % wiring->leaves, start = port / size * size;
    const uint32_t *gpus = wiring->topology.leaf_gpus + wiring->topology.leaf_starts[number];
    const uint32_t cabled = wiring_leaf_gpus(wiring, number),
                   installed = wiring->racks * wiring->rack_trays * wiring->rails;
    if (port >= cabled || gpus[port] >= installed) {
        action->part.index = NO_INDEX;
        return false;
    }
    uint32_t count = 1;
    while (count < size && start + count < cabled && gpus[start + count] < installed &&
           gpus[start + count] == gpus[start] + count * wiring->rails)
        count++;
    take_run(action,
             (Part){.pool = leaf.pool, .kind = PART_PORT, .index = gpus[start] * planes + leaf.index / wiring->leaves},
             count, wiring->rails * planes, 0, size);
    return true;
}

static void draw_in_switch(const RandomFaults *random, Process *process, Action *action) {
    const Part owner = process->owner;
    const Fabric *fabric = random->setup.fabrics[owner.pool];
    const Wiring *wiring = &fabric->wiring;
    const uint32_t link = pick(process, links_of(fabric, process));
    const uint32_t size = module_links(random, fabric, fabric->switch_optics, process->cause);
    const uint32_t plane = owner.index / wiring->leaves;
    const uint32_t leaf = owner.index % wiring->leaves;
    Part holder = owner;
    if (owner.kind == PART_SPINE) {
        const uint32_t spines = wiring->pods * wiring->pod_spines;
        take_run(action,
                 (Part){.pool = owner.pool, .kind = PART_SPINE_UPLINK, .index = owner.index * wiring->spine_uplinks},
                 wiring->spine_uplinks, 1, link, size);
        if (process->far_end)
            holder = (Part){.pool = owner.pool,
                            .kind = PART_CORE,
                            .index = owner.index / spines * wiring->cores +
                                     wiring_core_of(wiring, owner.index % spines, link)};
    } else if (process->far_end) {
        take_run(action,
                 (Part){.pool = owner.pool, .kind = PART_UPLINK, .index = wiring_uplink_number(wiring, plane, 0, link)},
                 wiring->leaves, wiring->leaf_uplinks, leaf, size);
        holder = (Part){.pool = owner.pool,
                        .kind = PART_SPINE,
                        .index = plane * wiring->pods * wiring->pod_spines + wiring_spine_of(wiring, leaf, link)};
    } else if (link < wiring->leaf_uplinks) {
        take_run(action, (Part){.pool = owner.pool, .kind = PART_UPLINK, .index = owner.index * wiring->leaf_uplinks},
                 wiring->leaf_uplinks, 1, link, size);
    } else if (!take_host_ports(wiring, owner, link - wiring->leaf_uplinks, size, action)) {
        return;
    }
    action->kind = process->cause == CAUSE_FLAP ? FAULT_LINK_FLAP : FAULT_DOWN;
    action->holder = process->cause == CAUSE_OPTIC && wiring->spec.optics == OPTICS_CPO ? holder : (Part){0};
}

Action domain_draw(const RandomFaults *random, Process *process) {
    const Part owner = process->owner;
    const Cause cause = process->cause;
    Action action = {.kind = FAULT_DOWN, .part = owner, .cause = cause};
    if (owner.kind == PART_TRAY) {
        draw_in_tray(random, process, &action);
    } else if (owner.kind == PART_RACK && cause != CAUSE_BACKPLANE) {
        const Fabric *fabric = random->setup.fabrics[owner.pool];
        const uint32_t each =
            fabric->links->pool->platform->nvswitches * (cause == CAUSE_OPTIC ? fabric->wiring.nvswitch_uplinks : 1);
        action.part = (Part){.pool = owner.pool,
                             .kind = cause == CAUSE_OPTIC ? PART_NVSWITCH_UPLINK : PART_NVSWITCH,
                             .index = owner.index * each + pick(process, each)};
    } else if (owner.kind == PART_FIBRE && cause == CAUSE_OPTIC) {
        const Wiring *wiring = &random->setup.fabrics[owner.pool]->wiring;
        const uint32_t link = pick(process, wiring->topology.fibres[owner.index].links);
        action.part =
            (Part){.pool = owner.pool, .kind = PART_LONG_LINK, .index = owner.index * wiring->fibre_links + link};
    } else if ((owner.kind == PART_LEAF || owner.kind == PART_SPINE) && cause != CAUSE_SWITCH) {
        draw_in_switch(random, process, &action);
    }
    if (cause == CAUSE_FLAP || cause == CAUSE_STORAGE || cause == CAUSE_MANAGEMENT || cause == CAUSE_UTILITY)
        action.duration_s =
            random_draw(&process->stream, cause == CAUSE_FLAP ? &random->spec.flap_outage : &random->spec.outage);
    return action;
}

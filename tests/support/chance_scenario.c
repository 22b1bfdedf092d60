#include "tests/support/chance_scenario.h"

#include "sim/base/text.h"

#include <math.h>

#define HOUR_S 3600.0
#define TEXT_OF(...) arena_format(chance->arena, __VA_ARGS__)
#define ONE_OF(...) \
    ((const char *const[]){__VA_ARGS__})[chance_whole(chance, 0, COUNT_OF(((const char *const[]){__VA_ARGS__})) - 1)]

/* A list of members, some of which are there only by chance. Each is drawn in a statement of its own, because the order
 * in which a call's arguments are worked out differs between compilers. */
typedef struct {
    Chance *chance;
    const char *text;
} Members;

static Members members_create(Chance *chance) {
    return (Members){.chance = chance, .text = ""};
}

static void add(Members *members, const char *member) {
    members->text = arena_format(members->chance->arena, "%s%s%s", members->text, *members->text ? ", " : "", member);
}

static void maybe(Members *members, double probability, const char *member) {
    if (chance_of(members->chance, probability))
        add(members, member);
}

bool chance_of(Chance *chance, double probability) {
    return random_uniform(&chance->stream) < probability;
}

uint32_t chance_whole(Chance *chance, uint32_t lowest, uint32_t highest) {
    return lowest + (uint32_t)(random_uniform(&chance->stream) * (highest - lowest + 1));
}

double chance_moment_s(Chance *chance) {
    const double share = random_uniform(&chance->stream);
    return floor(chance->duration_s * (chance_of(chance, 0.5) ? floor(8 * share) / 8 : share));
}

/* From a hundredth of the run to a half. */
static double chance_span_s(Chance *chance) {
    return ceil(chance->duration_s / 100 * pow(50, random_uniform(&chance->stream)));
}

Chance chance_create(Arena *arena, uint64_t seed) {
    static const ChanceSite sites[] = {
        {.platform = "hgx-h100", .tray_gpus = 8, .trays = 4, .racks = 6, .planes = 1},
        {.platform = "hgx-b200", .tray_gpus = 8, .trays = 4, .racks = 4, .planes = 1},
        {.platform = "gb200-nvl72", .tray_gpus = 4, .trays = 18, .racks = 4, .planes = 1, .liquid = true},
        {.platform = "gb300-nvl72", .tray_gpus = 4, .trays = 18, .racks = 4, .planes = 2, .liquid = true},
        {.platform = "rubin-ultra-nvl576",
         .tray_gpus = 4,
         .trays = 18,
         .racks = 3,
         .planes = 8,
         .liquid = true,
         .optical = true}};
    Chance chance = {.arena = arena, .stream = random_stream(seed, "scenario", "")};
    chance.site = sites[chance_whole(&chance, 0, COUNT_OF(sites) - 1)];
    chance.site.racks = chance_whole(&chance, 2, chance.site.racks);
    chance.site.halls = !chance.site.optical && chance_of(&chance, 0.25);
    chance.duration_s = HOUR_S * (double[]){2, 8, 24, 96}[chance_whole(&chance, 0, 3)];
    return chance;
}

static uint32_t site_gpus(const Chance *chance) {
    return chance->site.racks * chance->site.trays * chance->site.tray_gpus;
}

static const char *checkpoint(Chance *chance) {
    Members keys = members_create(chance);
    maybe(&keys, 0.7, TEXT_OF("'interval': '%.0f s'", chance_span_s(chance) / 2 + 60));
    maybe(&keys, 0.4, TEXT_OF("'stall': '%u s'", chance_whole(chance, 1, 120)));
    maybe(&keys, 0.2, "'async': true");
    maybe(&keys, 0.2, "'to': 'memory'");
    return TEXT_OF("'checkpoint': {%s}", keys.text);
}

const char *chance_training(Chance *chance, uint32_t most_gpus, bool fixed_size) {
    static const struct {
        const char *keys;
        uint32_t gpus;
    } layouts[] = {{"'model': 'llama3-8b', 'tp': 4, 'pp': 2", 8},
                   {"'model': 'llama3-8b', 'tp': 8", 8},
                   {"'model': 'llama3-8b', 'tp': 4, 'cp': 4", 16},
                   {"'model': 'qwen3-30b-a3b', 'ep': 16, 'recompute': 'full'", 16}};
    const uint32_t which = chance_whole(chance, 0, COUNT_OF(layouts) - 1), unit = layouts[which].gpus,
                   most = most_gpus / unit, units = chance_of(chance, 0.4) ? most : chance_whole(chance, 1, most);
    Members keys = members_create(chance);
    add(&keys, TEXT_OF("%s, 'sequence': 2048, 'batch_per_replica': 4", layouts[which].keys));
    add(&keys, !fixed_size && chance_of(chance, 0.25) ? "'gpus': 'all'" : TEXT_OF("'gpus': %u", units * unit));
    maybe(&keys, 0.6, TEXT_OF("'recovery': '%s'", ONE_OF("wait", "shrink", units > 1 ? "drop" : "wait")));
    maybe(&keys, 0.8, checkpoint(chance));
    return keys.text;
}

static const char *inference(Chance *chance) {
    Members keys = members_create(chance);
    add(&keys, TEXT_OF("'kind': 'inference', 'model': 'llama3-8b', 'tp': %s", ONE_OF("1", "2", "8")));
    add(&keys, TEXT_OF("'replicas': %u", chance_whole(chance, 1, 6)));
    add(&keys, TEXT_OF("'traffic': {'input_tokens': 500, 'output_tokens': 20, 'rate': '%.6f /s'}",
                       chance_whole(chance, 20, 200) / chance->duration_s));
    maybe(&keys, 0.5, ONE_OF("'prefill': {'replicas': 1}", "'autoscale': {'load': '1%', 'down_delay': '0 s'}"));
    maybe(&keys, 0.2, "'cold_start': true");
    return keys.text;
}

const char *chance_job(Chance *chance) {
    const uint32_t kind = chance_whole(chance, 0, 4);
    if (kind > 1)
        return chance_training(chance, site_gpus(chance), false);
    return kind ? inference(chance)
                : TEXT_OF("'kind': 'synthetic', 'gpus': %u", 8 * chance_whole(chance, 1, site_gpus(chance) / 8));
}

/* The last of several has a length, which lets jobs that do not fit together take turns. */
static const char *jobs(Chance *chance) {
    Members all = members_create(chance);
    for (uint32_t job = 0, count = chance_whole(chance, 1, 4); job < count; job++) {
        Members keys = members_create(chance);
        add(&keys, chance_job(chance));
        maybe(&keys, 0.3, TEXT_OF("'arrival': '%.0f s'", chance_moment_s(chance)));
        maybe(&keys, 0.4, TEXT_OF("'priority': %u", chance_whole(chance, 0, 3)));
        maybe(&keys, job && job + 1 == count ? 1 : 0.2, TEXT_OF("'length': '%.0f s'", 2 * chance_span_s(chance)));
        add(&all, TEXT_OF("'job%u': {%s}", job, keys.text));
    }
    return TEXT_OF("'jobs': {%s}", all.text);
}

static const char *some_rack(Chance *chance) {
    return TEXT_OF("rack%u", chance_whole(chance, 0, chance->site.racks - 1));
}

static const char *some_tray(Chance *chance) {
    const char *rack = some_rack(chance);
    return TEXT_OF("%s/tray%u", rack, chance_whole(chance, 0, 3));
}

const char *chance_trays(Chance *chance) {
    return chance_of(chance, 0.3) ? some_rack(chance) : some_tray(chance);
}

static const char *some_link(Chance *chance) {
    const char *tray = some_tray(chance);
    const char *nvswitch = TEXT_OF("%s/nvswitch0", chance->site.liquid ? some_rack(chance) : tray);
    const char *port = TEXT_OF("%s/gpu0/port%u", tray, chance_whole(chance, 0, chance->site.planes - 1));
    return ONE_OF(port, port, TEXT_OF("%s/gpu1/nvlink0", tray), nvswitch, "plane0", "plane0/leaf0", "plane0/spine0",
                  chance->site.optical ? TEXT_OF("%s/uplink0", nvswitch) : port);
}

static const char *event(Chance *chance) {
    const char *trays = chance_trays(chance), *link = some_link(chance);
    const char *plant = ONE_OF("utility", "storage", "manager", chance->site.halls ? "b/feedA" : "feedA",
                               chance->site.halls ? "a/chiller0" : "chiller0", "rack0/shelf0",
                               chance->site.liquid ? "cdu0" : "storage");
    const char *notice = ONE_OF("0 s", "20 min");
    const struct {
        const char *kind, *target, *keys;
    } kinds[] = {
        {"down", trays, ""},
        {"down", trays, ""},
        {"down", link, ""},
        {"down", link, ""},
        {"down", plant, ""},
        {"gpu_slow", trays, ", 'speed': 0.6"},
        {"link_degraded", link, ", 'bandwidth': '30%'"},
        {"link_flap", link, TEXT_OF(", 'every': '%.0f s', 'outage': '20 s'", chance->duration_s / 10)},
        {"link_flap", link, TEXT_OF(", 'every': '%.0f s', 'outage': '50 s'", chance->duration_s / 10)},
        {"power_order", trays, ""},
        {"plate_blocked", trays, ""},
        {"curtailment", "utility", TEXT_OF(", 'to': '%u%%', 'notice': '%s'", chance_whole(chance, 0, 70), notice)},
        {"storage_slow", "storage", ", 'bandwidth': '5%'"},
        {chance->site.liquid ? "valve_stuck" : "down", chance->site.liquid ? "rack1" : "utility", ""},
        {"hang", trays, ""},
        {"crash", trays, ""},
        {"corruption", trays, ""}};
    enum { UNTIL_FOUND = 2 }; /* the last kinds, which take no "for" */
    const uint32_t which = chance_whole(chance, 0, COUNT_OF(kinds) - 1);
    Members keys = members_create(chance);
    add(&keys, TEXT_OF("'at': '%.0f s', 'kind': '%s', 'target': '%s'%s", chance_moment_s(chance), kinds[which].kind,
                       kinds[which].target, kinds[which].keys));
    maybe(&keys, which + UNTIL_FOUND < COUNT_OF(kinds) ? 0.6 : 0, TEXT_OF("'for': '%.0f s'", chance_span_s(chance)));
    return TEXT_OF("{%s}", keys.text);
}

static const char *faults(Chance *chance) {
    Members events = members_create(chance), random = members_create(chance), keys = members_create(chance);
    for (uint32_t left = chance_whole(chance, 0, 8); left; left--)
        add(&events, event(chance));
    add(&random, TEXT_OF("'catalog': true, 'gpu_mtbf': '%.0f s'", chance->duration_s * site_gpus(chance) / 4));
    maybe(&random, 0.3, TEXT_OF("'switch_tray_mtbf': '%.0f s'", 20 * chance->duration_s));
    maybe(&random, 0.2, TEXT_OF("'infant': {'factor': 3, 'fades': '%.0f s'}", chance_span_s(chance)));
    add(&keys, TEXT_OF("'events': [%s]", events.text));
    maybe(&keys, 0.5, TEXT_OF("'random': {%s}", random.text));
    maybe(&keys, 0.15, TEXT_OF("'replay': {'outages': [['rack1/tray1', %.0f, null]]}", chance_moment_s(chance)));
    return TEXT_OF("'faults': {%s}", keys.text);
}

static const char *operations(Chance *chance) {
    Members keys = members_create(chance);
    maybe(&keys, 0.6, TEXT_OF("'repair': '%.0f s'", chance_span_s(chance)));
    maybe(&keys, 0.2, "'queue': 'strict'");
    maybe(&keys, 0.3, "'requeue': true");
    maybe(&keys, 0.3, "'stragglers': 'evict'");
    maybe(&keys, 0.2, "'crews': 1");
    maybe(&keys, 0.2, "'detect': '0 s', 'restart': '0 s'");
    maybe(&keys, 0.2, "'work': {'tray': {'drain': 'rack'}, 'cable': {'drain': 'tray'}}");
    maybe(&keys, 0.2, TEXT_OF("'switch_tray_loss': '%s'", ONE_OF("survives", "disables")));
    maybe(&keys, 0.2, TEXT_OF("'engine_loss': '%s'", ONE_OF("survives", "disables")));
    maybe(&keys, 0.2, TEXT_OF("'engine_drain': '%s'", ONE_OF("switch", "domain")));
    return TEXT_OF("'operations': {%s}", keys.text);
}

static const char *fabric(Chance *chance) {
    Members keys = members_create(chance);
    maybe(&keys, 0.15, "'routing': 'ecmp', 'queue_pairs': 1");
    maybe(&keys, 0.3, TEXT_OF("'oversubscription': 2, 'leaf_downlinks': %u", chance->site.trays));
    maybe(&keys, 0.2, "'cross_rail': 'nvlink'");
    maybe(&keys, 0.2, "'storage': {'network': 'converged'}");
    return TEXT_OF("'fabric': {%s}", keys.text);
}

static const char *maintenance(Chance *chance) {
    const double at_s = chance_moment_s(chance), for_s = chance_span_s(chance) / 4;
    return TEXT_OF("'maintenance': {'work': {'at': '%.0f s', 'for': '%.0f s', %s}}", at_s, for_s,
                   ONE_OF("'target': 'rack0'", "'wave': 1", "'canary': 1, 'breaks': '30%'", "'target': 'rack1/tray2'",
                          "'target': 'feed*'",
                          chance->site.liquid ? "'target': 'cdu*', 'wave': 1" : "'target': 'chiller*'"));
}

/* The early phase adds a rack. The late one, after 70% of the run, changes the fabric, and may change the facility and
 * retire a rack. */
static const char *expansion(Chance *chance, bool long_run) {
    Members phases = members_create(chance), late = members_create(chance);
    maybe(&phases, long_run ? 0.6 : 0,
          TEXT_OF("'more': {'date': '1 d', 'add_racks': 1%s}", chance->site.halls ? ", 'hall': 'a'" : ""));
    add(&late, TEXT_OF("'date': '%.0f s'", 0.7 * chance->duration_s));
    add(&late,
        TEXT_OF("'fabric': {%s}", ONE_OF("'planes': 4", "'planes': 1", "'oversubscription': 3", "'tiers': 3",
                                         "'optics': 'cpo'", "'gpu_bandwidth': '200 Gb/s'", "'routing': 'ecmp'")));
    maybe(&late, 0.3,
          TEXT_OF("'power': {'redundancy': '4-makes-3', 'gpu_cap': '%s'}", chance->site.optical ? "2000 W" : "600 W"));
    maybe(&late, 0.3, "'cooling': {'cdu_redundancy': 'N+1', 'pumps': 3}");
    maybe(&late, 0.5, "'retire_racks': 1");
    maybe(&late, 0.5, "'recabling': {'link_time': '1 s'}");
    maybe(&phases, 0.7, TEXT_OF("'late': {%s}", late.text));
    return TEXT_OF("'expansion': {%s}", phases.text);
}

static const char *power(Chance *chance) {
    Members keys = members_create(chance);
    maybe(&keys, 0.3,
          ONE_OF("'redundancy': 'N'", "'ups_runtime': '5 s'", "'generators': 0", "'distribution': '800vdc'",
                 chance->site.optical ? "'gpu_cap': '2500 W'" : "'gpu_cap': '650 W'"));
    maybe(&keys, 0.2, "'battery': {'energy': '30 kWh', 'power': '200 kW'}");
    maybe(&keys, 0.3, "'curtail_by': 'pause'");
    maybe(&keys, 0.15, "'smoothing': {'ramp_up': '100 W/s', 'ramp_down': '20 W/s'}");
    maybe(&keys, 0.2, TEXT_OF("'switch_cords': '%s'", ONE_OF("by_plane", "in_turn")));
    return TEXT_OF("'power': {%s}", keys.text);
}

const char *chance_scenario(Chance *chance) {
    const ChanceSite *site = &chance->site;
    const bool long_run = chance->duration_s > 48 * HOUR_S;
    Members keys = members_create(chance);
    add(&keys, TEXT_OF("'seed': %u, 'duration': '%.0f s'", chance_whole(chance, 1, 1000), chance->duration_s));
    if (site->halls)
        add(&keys, TEXT_OF("'halls': {'a': {}, 'b': {}}, 'cluster': {'platform': '%s', 'racks': {'a': 1, 'b': %u}}",
                           site->platform, site->racks - 1));
    else
        add(&keys, TEXT_OF("'cluster': {'platform': '%s', 'racks': %u}", site->platform, site->racks));
    maybe(&keys, 0.4, expansion(chance, long_run));
    maybe(&keys, long_run ? 0.3 : 0, "'bringup': {}");
    add(&keys, power(chance));
    maybe(&keys, 0.3,
          TEXT_OF("'cooling': {%s}", ONE_OF("'supply': '40 C', 'racks_per_cdu': 1", "'valves': 'follow_load'")));
    maybe(&keys, 0.2, "'stragglers': {'spread': '3%', 'slow_hosts': {'share': '5%', 'speed': '60%'}}");
    maybe(&keys, 0.25, maintenance(chance));
    add(&keys, fabric(chance));
    add(&keys, jobs(chance));
    add(&keys, faults(chance));
    add(&keys, operations(chance));
    return TEXT_OF("{%s}", keys.text);
}

#include "analysis/audit/findings.h"
#include "analysis/variants/variants_folder.h"
#include "models/cluster/site_names.h"

#include <string.h>
#include <strings.h>

static const TableField findings_fields[] = {
    FIELD("rank", INTEGER, NULL, "The place of its repair in the order, from 1"),
    FIELD("step", INTEGER, NULL, "Repairs that pay off only together have the same step"),
    FIELD("kind", TEXT, NULL, "The kind of flaw, such as missing_uplink or crossed_cable"),
    FIELD("action", TEXT, NULL, "What to do, in words"),
    FIELD("from", TEXT, NULL, "The device at which the cable should start"),
    FIELD("from_port", TEXT, NULL, "The port there"),
    FIELD("to", TEXT, NULL, "The device at which it should end"),
    FIELD("to_port", TEXT, NULL, "The port there"),
    FIELD("found_from", TEXT, NULL, "The device at which it was found to start"),
    FIELD("found_from_port", TEXT, NULL, "The port there"),
    FIELD("found_to", TEXT, NULL, "The device at which it was found to end"),
    FIELD("found_to_port", TEXT, NULL, "The port there"),
    FIELD("gain", NUMBER, "tokens/s or B/s",
          "What mending it wins back, once those above it are mended. The summary's audit.ranked_by says which unit"),
    FIELD("harmless", BOOLEAN, NULL, "Whether this kind of flaw leaves the fabric as good as planned"),
    FIELD("part", TEXT, NULL, "The part, as fabric.mended takes it"),
    FIELD("pool", TEXT, NULL, "The pool whose fabric it is in"),
    FORMAT_FIELD,
    {0},
};

const TableSchema findings_table = {
    .name = "table.csv: audit",
    .about = "From audit --out. A row for each cable or switch to see to, the most valuable first.",
    .fields = findings_fields};

typedef struct {
    const World *world;
    const Pool *pool;
    const Survey *survey;
    const CableRepair *repair;
    const Flaw *flaw;
} Subject;

static Label switch_name(Subject subject, PartKind kind, uint32_t number) {
    return pool_part_name(subject.pool, kind, parts_index_of(subject.pool, &subject.survey->wiring, kind, number));
}

/* rackcast's name for the device at an end of the flaw's part. */
static Label device_by_wiring(Subject subject, size_t end) {
    const Wiring *wiring = &subject.survey->wiring;
    const uint32_t number = subject.flaw->number, planes = wiring->spec.planes,
                   spines = wiring->pods * wiring->pod_spines;
    if (number == NO_INDEX || (end && part_is_switch(subject.flaw->part_kind)))
        return (Label){.text = {0}};
    if (subject.flaw->part_kind == PART_PORT)
        return end ? switch_name(subject, PART_LEAF,
                                 number % planes * wiring->leaves + wiring->topology.leaf_of_gpu[number / planes])
                   : switch_name(subject, PART_TRAY, number / planes / wiring->rails);
    if (subject.flaw->part_kind == PART_UPLINK) {
        const uint32_t leaf = number / wiring->leaf_uplinks;
        return end ? switch_name(subject, PART_SPINE,
                                 leaf / wiring->leaves * spines +
                                     wiring_spine_of(wiring, leaf % wiring->leaves, number % wiring->leaf_uplinks))
                   : switch_name(subject, PART_LEAF, leaf);
    }
    if (subject.flaw->part_kind == PART_SPINE_UPLINK)
        return end ? label_format("a core") : switch_name(subject, PART_SPINE, number / wiring->spine_uplinks);
    return switch_name(subject, subject.flaw->part_kind, number);
}

static Label wanted_device(Subject subject, size_t end) {
    const char *name = subject.flaw->wanted[end].device;
    return *name ? label_format("%s", name) : device_by_wiring(subject, end);
}

/* "leaf3 port 17", "host7 mlx5_0". */
static Label show_plug(const char *device, const char *port) {
    return label_format("%s%s%s", device,
                        !*port                                        ? ""
                        : strspn(port, "0123456789/") == strlen(port) ? " port "
                                                                      : " ",
                        port);
}

/* " (the switch after leaf-b2)". rackcast counts from 0 and most sites from 1, so its own name alone would mislead. */
static Label describe_neighbour(Subject subject) {
    const Part part = as_built_part(subject.survey, subject.pool, subject.flaw);
    const uint32_t in_plane = subject.pool->parts[part.kind].per_parent, place = part.index % in_plane;
    if (site_names_of(subject.pool, part.kind, part.index))
        return (Label){.text = {0}};
    const char *before = place ? site_names_of(subject.pool, part.kind, part.index - 1) : NULL;
    const char *after = place + 1 < in_plane ? site_names_of(subject.pool, part.kind, part.index + 1) : NULL;
    return before  ? label_format(" (the switch after %s)", before)
           : after ? label_format(" (the switch before %s)", after)
                   : (Label){.text = {0}};
}

/* A switch that the files do not name is easier to find by its neighbour, and by one of its cables. */
static Label describe_switch(Subject subject, const char *name) {
    const bool is_nameless = !*subject.flaw->wanted[0].device;
    const Label task =
        label_format("Bring up %s%s, with its %s", name, is_nameless ? describe_neighbour(subject).text : "",
                     label_plural((double)subject.repair->flaws.count - 1, "cable").text);
    LIST_EACH (index, subject.repair->flaws) {
        const Plug below = subject.survey->flaws.items[*index].wanted[0];
        if (is_nameless && *below.device)
            return label_format("%s, such as that of %s", task.text, show_plug(below.device, below.port).text);
    }
    return task;
}

static Label describe_shared_port(const Flaw *flaw, const char *port, const char *one, const char *other) {
    const Label lines = flaw->lines[0] && flaw->lines[1]
                            ? label_format(", on lines %u and %u", flaw->lines[0], flaw->lines[1])
                            : (Label){.text = {0}};
    return label_format("Correct the %s%s: %s cannot go both to %s and to %s", flaw->is_in_plan ? "plan" : "file",
                        lines.text, port, one, other);
}

static Label describe(Subject subject) {
    const Flaw *flaw = subject.flaw;
    const Label from = show_plug(wanted_device(subject, 0).text, flaw->wanted[0].port),
                to = show_plug(wanted_device(subject, 1).text, flaw->wanted[1].port);
    const Label found_from = show_plug(flaw->found[0].device, flaw->found[0].port),
                found_to = show_plug(flaw->found[1].device, flaw->found[1].port);
    switch (flaw->kind) {
    case FLAW_MISSING_SWITCH:
        return describe_switch(subject, from.text);
    case FLAW_WRONG_PORT:
        if (strcasecmp(from.text, found_from.text) == 0)
            return label_format("%s is on %s, not %s", from.text, found_to.text, flaw->wanted[1].port);
        return label_format("%s joins %s, where the plan has %s and %s", found_from.text, found_to.text, from.text,
                            to.text);
    case FLAW_CROSSED:
        if (strcasecmp(from.text, found_from.text) == 0)
            return label_format("Move the cable of %s from %s to %s", from.text, found_to.text, to.text);
        return label_format("Move the cable between %s and %s to join %s and %s", found_from.text, found_to.text,
                            from.text, to.text);
    case FLAW_SLOW:
        return label_format("Reseat or replace the cable from %s to %s, which runs at %s", from.text, to.text,
                            units_format(flaw->rate_Bps, UNIT_BIT_RATE).text);
    case FLAW_OTHER_ADAPTER:
    case FLAW_OTHER_HOST:
        return label_format("%s holds %s, where the plan has %s", found_to.text, found_from.text, from.text);
    case FLAW_STRAY_HOST:
        if (flaw->count > 1)
            return label_format("%s without a name on %s fit no tray, and are left out",
                                label_plural(flaw->count, "adapter").text, flaw->found[1].device);
        return label_format("%s%s%s%s fits no tray, and is left out", from.text, *found_to.text ? ", on " : "",
                            found_to.text, *found_to.text ? "," : "");
    case FLAW_SHARED_PORT:
        return describe_shared_port(flaw, from.text, found_from.text, found_to.text);
    case FLAW_PIECE:
        return label_format("No cable joins %s%s to the other switches", from.text,
                            flaw->count > 1 ? label_format(" and %s more", label_count(flaw->count - 1).text).text
                                            : "");
    default:
        return label_format("Connect %s to %s", from.text, to.text);
    }
}

/* A flaw that has no part in the pool goes by its device's name. */
static Label part_name(Subject subject) {
    if (subject.flaw->number == NO_INDEX)
        return label_format("%s", subject.flaw->wanted[0].device);
    return cluster_part_name(subject.world->cluster, as_built_part(subject.survey, subject.pool, subject.flaw));
}

static cJSON *create_finding(Subject subject, uint32_t rank) {
    const Flaw *flaw = subject.flaw;
    cJSON *finding = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(finding, "part", part_name(subject).text);
    cJSON_AddStringToObject(finding, "kind", flaw_traits[flaw->kind].name);
    cJSON_AddNumberToObject(finding, "gain", flaw->within == NO_INDEX ? subject.repair->gain : 0);
    cJSON_AddBoolToObject(finding, "harmless", flaw_traits[flaw->kind].is_harmless);
    cJSON_AddNumberToObject(finding, "rank", rank);
    cJSON_AddNumberToObject(finding, "step", subject.repair->step);
    cJSON_AddNumberToObject(finding, "bandwidth_Bps",
                            flaw->kind == FLAW_MISSING_SWITCH ? subject.repair->lost_Bps
                                                              : cable_repairs_lost_Bps(subject.survey, flaw));
    cJSON_AddStringToObject(finding, "action", describe(subject).text);
    cJSON_AddStringToObject(finding, "pool", subject.pool->name);
    static const char *const keys[][4] = {{"from", "from_port", "found_from", "found_from_port"},
                                          {"to", "to_port", "found_to", "found_to_port"}};
    for (size_t end = 0; end < COUNT_OF(keys); end++) {
        const Label device = wanted_device(subject, end);
        const char *const texts[] = {device.text, flaw->wanted[end].port, flaw->found[end].device,
                                     flaw->found[end].port};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            cJSON_AddStringToObject(finding, keys[end][i], texts[i]);
    }
    return finding;
}

static Subject subject_of(const World *world, const CableRepair *repair, uint32_t flaw) {
    const Survey *survey = world->site.as_built[repair->pool].survey;
    return (Subject){.world = world,
                     .pool = cluster_pool(world->cluster, repair->pool),
                     .survey = survey,
                     .repair = repair,
                     .flaw = &survey->flaws.items[flaw]};
}

void findings_add(const World *world, const CableRepair *repair, uint32_t rank, cJSON *list) {
    LIST_EACH (flaw, repair->flaws)
        if (subject_of(world, repair, *flaw).flaw->within == NO_INDEX)
            cJSON_AddItemToArray(list, create_finding(subject_of(world, repair, *flaw), rank));
}

void findings_add_rows(const World *world, const CableRepair *repair, uint32_t rank, cJSON *sheet) {
    LIST_EACH (flaw, repair->flaws) {
        cJSON *finding = create_finding(subject_of(world, repair, *flaw), rank);
        variants_folder_add_row(sheet, &findings_table, finding);
        cJSON_Delete(finding);
    }
}

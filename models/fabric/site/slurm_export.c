#include "models/fabric/site/slurm_export.h"

#include "models/cluster/site_names.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    SlurmTopology *topology;
    const Pool *pool;
    bool names_pool;
    /* For each tray and switch, the switch that its first cable goes up to; NO_INDEX if it has none. */
    uint32_t *above[PART_KINDS];
} Export;

static const PartKind tiers[] = {PART_TRAY, PART_LEAF, PART_SPINE, PART_CORE};

/* Only letters, digits and "._-" are left, so a name means nothing special to Slurm or to YAML. */
static const char *plain_name(Export *export, const char *name, bool is_in_pool) {
    const bool leads = is_in_pool && export->names_pool;
    char *plain =
        arena_format(&export->topology->arena, "%s%s%s", leads ? export->pool->name : "", leads ? "-" : "", name);
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._", *at))
            *at = '-';
    return plain;
}

static const char *name_of(Export *export, PartKind kind, uint32_t index) {
    const bool is_numbered_in_pool = part_is_switch(kind) && !site_names_of(export->pool, kind, index);
    return plain_name(export, pool_part_name(export->pool, kind, index).text, is_numbered_in_pool);
}

static uint32_t *blanks(Export *export, PartKind kind) {
    const size_t count = export->pool->parts[kind].count;
    uint32_t *indices = arena_adopt(&export->topology->arena, NEW(uint32_t, count));
    for (size_t at = 0; at < count; at++)
        indices[at] = NO_INDEX;
    return indices;
}

/* It goes by the wiring's frame, so a missing cable moves nothing to another switch. */
static void follow_first_cables(Export *export, const Wiring *wiring) {
    for (uint32_t tray = 0; tray < export->pool->parts[PART_TRAY].count; tray++) {
        if (!wiring_serves(wiring, tray / wiring->rack_trays))
            continue;
        const uint32_t leaf = wiring_leaf_of(wiring, (GpuId){.index = tray * wiring->rails});
        export->above[PART_TRAY][tray] = leaf;
        if (!wiring->leaf_uplinks)
            continue;
        const uint32_t spine = export->above[PART_LEAF][leaf] = wiring_spine_of(wiring, leaf, 0);
        if (wiring->spine_uplinks)
            export->above[PART_SPINE][spine] = wiring_core_of(wiring, spine, 0);
    }
}

/* The entry of a part, which is added if `*slot` has no position yet. */
static SlurmEntry *entry_of(Export *export, SlurmEntryList *list, uint32_t *slot, PartKind kind, uint32_t index) {
    if (*slot == NO_INDEX) {
        *slot = (uint32_t)list->count;
        LIST_PUSH(*list, (SlurmEntry){.name = name_of(export, kind, index)});
    }
    return &list->items[*slot];
}

/* Buildings have their own cores, and Slurm runs no job across two roots, so several tops get one above them. */
static void add_tree(Export *export) {
    SlurmEntryList *switches = &export->topology->switches;
    SlurmEntry root = {.name = plain_name(export, "root", true), .holds_switches = true};
    const uint32_t *lower_slots = NULL;
    for (size_t tier = 0; tier < COUNT_OF(tiers); tier++) {
        const PartKind kind = tiers[tier];
        uint32_t *slots = tier + 1 < COUNT_OF(tiers) ? blanks(export, tiers[tier + 1]) : NULL;
        for (uint32_t index = 0; index < export->pool->parts[kind].count; index++) {
            const uint32_t upper = export->above[kind][index];
            if (lower_slots ? lower_slots[index] == NO_INDEX : upper == NO_INDEX)
                continue;
            SlurmEntry *entry =
                slots && upper != NO_INDEX ? entry_of(export, switches, &slots[upper], tiers[tier + 1], upper) : &root;
            entry->holds_switches = kind != PART_TRAY;
            LIST_PUSH(entry->members, name_of(export, kind, index));
        }
        lower_slots = slots;
    }
    if (root.members.count > 1)
        LIST_PUSH(*switches, root);
    else
        free(root.members.items);
}

static void add_blocks(Export *export) {
    const Pool *pool = export->pool;
    const bool by_domain = pool->platform->domain_gpus > pool->platform->gpus_per_tray;
    const PartKind kind = by_domain ? PART_DOMAIN : PART_LEAF;
    uint32_t *slots = blanks(export, kind);
    for (uint32_t tray = 0; tray < pool->parts[PART_TRAY].count; tray++) {
        const uint32_t leaf = export->above[PART_TRAY][tray], block = by_domain ? pool->tray_domains.items[tray] : leaf;
        if (leaf == NO_INDEX)
            continue;
        SlurmEntry *entry = entry_of(export, &export->topology->blocks, &slots[block], kind, block);
        LIST_PUSH(entry->members, name_of(export, PART_TRAY, tray));
    }
    export->topology->has_nvlink_blocks |= by_domain;
}

void slurm_export_add(SlurmTopology *topology, const Pool *pool, const Wiring *wiring, bool names_pool) {
    Export export = {.topology = topology, .pool = pool, .names_pool = names_pool};
    for (size_t tier = 0; tier < COUNT_OF(tiers); tier++)
        export.above[tiers[tier]] = blanks(&export, tiers[tier]);
    follow_first_cables(&export, wiring);
    add_tree(&export);
    add_blocks(&export);
}

void slurm_export_destroy(SlurmTopology *topology) {
    LIST_EACH (entry, topology->switches)
        free(entry->members.items);
    LIST_EACH (entry, topology->blocks)
        free(entry->members.items);
    free(topology->switches.items);
    free(topology->blocks.items);
    arena_clear(&topology->arena);
}

/* Slurm takes brackets only in a name that also ends in one. */
static bool slurm_takes(const char *list) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = name_list_item_length(list);
        if (memchr(list, '[', length) && list[length - 1] != ']')
            return false;
    }
    return true;
}

static void write_members(const SlurmEntry *entry, FILE *out) {
    Arena arena = {0};
    const char *list = name_list_shorten(&entry->members, &arena);
    if (slurm_takes(list))
        fputs(list, out);
    else
        LIST_EACH (name, entry->members)
            fprintf(out, "%s%s", name == entry->members.items ? "" : ",", *name);
    arena_clear(&arena);
}

/* The smallest block's nodes, and then twice as many for as long as there are blocks enough. */
static void write_block_sizes(const SlurmEntryList *blocks, const char *separator, FILE *out) {
    size_t base = SIZE_MAX;
    LIST_EACH (block, *blocks)
        base = block->members.count < base ? block->members.count : base;
    for (size_t count = 1; count <= blocks->count; count *= 2)
        fprintf(out, "%s%zu", count > 1 ? separator : "", count * base);
}

void slurm_export_tree(const SlurmTopology *topology, FILE *out) {
    fputs("# topology.conf for TopologyPlugin=topology/tree, written by rackcast\n", out);
    LIST_EACH (entry, topology->switches) {
        fprintf(out, "SwitchName=%s %s=", entry->name, entry->holds_switches ? "Switches" : "Nodes");
        write_members(entry, out);
        fputc('\n', out);
    }
}

void slurm_export_blocks(const SlurmTopology *topology, FILE *out) {
    fputs("# topology.conf for TopologyPlugin=topology/block, written by rackcast\n", out);
    LIST_EACH (entry, topology->blocks) {
        fprintf(out, "BlockName=%s Nodes=", entry->name);
        write_members(entry, out);
        fputc('\n', out);
    }
    fputs("BlockSizes=", out);
    write_block_sizes(&topology->blocks, ",", out);
    fputc('\n', out);
}

/* In quotes, a name such as "no" or "010" stays text. */
static void write_yaml_entries(const SlurmEntryList *entries, const char *key, FILE *out) {
    LIST_EACH (entry, *entries) {
        fprintf(out, "      - %s: \"%s\"\n        %s: \"", key, entry->name,
                entry->holds_switches ? "children" : "nodes");
        write_members(entry, out);
        fputs("\"\n", out);
    }
}

void slurm_export_yaml(const SlurmTopology *topology, FILE *out) {
    fprintf(
        out,
        "# topology.yaml, written by rackcast\n---\n- topology: tree\n  cluster_default: %s\n  tree:\n    switches:\n",
        topology->has_nvlink_blocks ? "false" : "true");
    write_yaml_entries(&topology->switches, "switch", out);
    fprintf(out, "- topology: block\n  cluster_default: %s\n  block:\n    block_sizes: [",
            topology->has_nvlink_blocks ? "true" : "false");
    write_block_sizes(&topology->blocks, ", ", out);
    fputs("]\n    blocks:\n", out);
    write_yaml_entries(&topology->blocks, "block", out);
}

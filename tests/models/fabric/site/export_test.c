#include "tests/support/design_map.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/site_text.h"
#include "tests/support/trial.h"

#define CAMPUS                                                                                                    \
    "{'halls': {'a': {'building': 'north'}, 'b': {'building': 'south'}}, 'cluster': {'platform': 'gb200-nvl72', " \
    "'racks': {'a': 3, 'b': 3}}, 'fabric': {'planes': 2, 'between_buildings': {'distance': '2 km', "              \
    "'oversubscription': 4}}}"

#define NAMED "{'cluster': {'platform': 'hgx-h100', 'racks': 1, 'names': {'hosts': 'n[1-4]-ib', 'leaves': 'ib[1-8]'}}}"

static const char *const designs[] = {
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 16}, 'fabric': {'pod_leaves': 8, 'spine_downlinks': 24}}",
    "{'cluster': {'platform': 'hgx-h100', 'racks': 21}, 'fabric': {'planes': 2, 'oversubscription': 3}}",
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}}",
    (CAMPUS),
    NAMED,
};

static CableMap design_of(const char *scenario) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", "");
    REQUIRE(trial.world);
    const CableMap map = design_map_create(trial.world->cluster->pools.items, &trial.world->fabrics[0]->wiring);
    trial_destroy(&trial);
    return map;
}

/* What `rackcast cables` prints with these options, gzipped and read back. */
static CableMap exported(const char *scenario, const char *options) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", scenario);
    shell_run(&shell, "rackcast cables s.json %s | gzip >out", options);
    CableMap map = {0};
    Error error;
    EXPECT_THAT(site_file_read(label_format("%s/out", shell.folder).text, &(SiteFileOptions){0}, &map, &error), "%s",
                error.text);
    shell_destroy(&shell);
    return map;
}

static size_t cables_not_in(const CableMap *whole, const CableMap *part) {
    size_t absent = 0;
    LIST_EACH (cable, part->cables) {
        CableEnd ends[2];
        for (size_t end = 0; end < 2; end++)
            ends[end] = (CableEnd){.device = cable_map_find(whole, part->devices.items[cable->ends[end].device].name),
                                   .port = cable->ends[end].port};
        const uint32_t same = cable_map_find_cable(whole, ends[0], ends[1]);
        absent +=
            same == NO_INDEX || fabs(whole->cables.items[same].rate_Bps - cable->rate_Bps) > 1e-5 * cable->rate_Bps;
    }
    return absent;
}

TEST(the_printed_cable_map_reads_back_as_the_design) {
    for (size_t at = 0; at < COUNT_OF(designs); at++) {
        CableMap design = design_of(designs[at]), read = exported(designs[at], "");
        EXPECT_EQUAL(read.cables.count, design.cables.count);
        EXPECT_EQUAL(read.devices.count, design.devices.count);
        EXPECT_EQUAL(cables_not_in(&design, &read), 0);
        LIST_EACH (device, design.devices)
            EXPECT(device->kind == DEVICE_SWITCH ||
                   text_equal(device->group, read.devices.items[cable_map_find(&read, device->name)].group));
        cable_map_destroy(&design);
        cable_map_destroy(&read);
    }
}

/* Six racks in a row, 0.9 m apart, with leaves for three racks each. The leaves stand at racks 1 and 4, and the spines
 * halfway between those. Each cable has 5 m of drops. */
TEST(lengths_and_media_follow_the_floor_plan) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", "{'cluster': {'platform': 'gb200-nvl72', 'racks': 6}, 'fabric': {'radix': 108}}");
    shell_write(&shell, "campus.json", CAMPUS);
    const struct {
        const char *arguments, *kinds;
    } cases[] = {
        {"s.json", "host,5,multimode host,6,multimode leaf_spine,7,multimode\n"},
        /* In rows of one, 40 m apart, the outer racks are 40 m from their leaves, and those 60 m from the spines. */
        {"s.json --set fabric.floor_plan.row_racks=1 --set fabric.floor_plan.row_pitch=40m",
         "host,45,multimode host,5,multimode leaf_spine,65,single-mode\n"},
        {"s.json --set fabric.optics=cpo", "host,5,single-mode host,6,single-mode leaf_spine,7,single-mode\n"},
        {"campus.json | grep -e long -e kind", "long_link,2005,single-mode\n"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        EXPECT_CONTAINS(shell_run(&shell, "rackcast cables %s | sed 1d | cut -d, -f2,10,11 | LC_ALL=C sort -u | xargs",
                                  cases[at].arguments)
                            .out,
                        cases[at].kinds);
    shell_destroy(&shell);
}

TEST(the_links_between_buildings_carry_their_share_of_a_buildings_bandwidth) {
    CableMap map = exported(CAMPUS, "");
    double total_Bps = 0;
    LIST_EACH (cable, map.cables)
        total_Bps += strstr(map.devices.items[cable->ends[0].device].name, "core") ? cable->rate_Bps : 0;
    EXPECT_NEAR(total_Bps, 3 * 72 * 50e9 / 4, 1e-5);
    cable_map_destroy(&map);
}

/* Whether the design has a cable between the two devices that a line of Slurm's tree joins. */
static bool is_cabled(const CableMap *design, const CableMap *tree, const SiteCable *line) {
    const uint32_t lower = cable_map_find(design, tree->devices.items[line->ends[0].device].name);
    const uint32_t upper = cable_map_find(design, tree->devices.items[line->ends[1].device].name);
    LIST_EACH (cable, design->cables)
        if (cable->ends[0].device == lower && cable->ends[1].device == upper)
            return true;
    return false;
}

TEST(slurms_tree_reads_back_as_one_tree_of_the_designs_own_cables_with_every_host) {
    for (size_t at = 0; at < COUNT_OF(designs); at++) {
        CableMap design = design_of(designs[at]), tree = exported(designs[at], "--format slurm-tree");
        CableMap yaml = exported(designs[at], "--format slurm-yaml");
        EXPECT_EQUAL(tree.cables.count, tree.devices.count - 1);
        LIST_EACH (line, tree.cables)
            EXPECT(is_cabled(&design, &tree, line) ||
                   text_equal(tree.devices.items[line->ends[1].device].name, "root"));
        LIST_EACH (device, design.devices)
            EXPECT(device->kind == DEVICE_SWITCH || cable_map_find(&tree, device->name) != NO_INDEX);
        EXPECT(yaml.cables.count == tree.cables.count && !cables_not_in(&tree, &yaml));
        cable_map_destroy(&design);
        cable_map_destroy(&tree);
        cable_map_destroy(&yaml);
    }
}

TEST(slurms_blocks_read_back_as_the_nvlink_domains) {
    static const char *const formats[] = {"--format slurm-block", "--format slurm-yaml"};
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        CableMap map = exported(designs[0], formats[at]);
        for (uint32_t tray = 0; tray < 16 * 18; tray++) {
            const uint32_t host = cable_map_find(&map, label_format("rack%u/tray%u", tray / 18, tray % 18).text);
            EXPECT(host != NO_INDEX &&
                   text_equal(map.devices.items[host].group, label_format("domain%u", tray / 18).text));
        }
        cable_map_destroy(&map);
    }
}

TEST(the_sites_own_names_are_written_as_slurm_takes_them) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", NAMED);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast cables s.json --format slurm-tree").out,
                    "SwitchName=ib1 Nodes=n1-ib,n2-ib,n3-ib,n4-ib\n");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast cables s.json | grep n3-ib/gpu7/ | cut -d, -f4,14").out, "ib8,rack0\n");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast cables s.json --pool mian").err, "did you mean \"main\"?");
    shell_destroy(&shell);
}

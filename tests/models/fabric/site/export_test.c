#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/site_text.h"
#include "tests/support/trial.h"

static const char *const designs[] = {
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 16}, 'fabric': {'pod_leaves': 8, 'spine_downlinks': 24}}",
    "{'cluster': {'platform': 'hgx-h100', 'racks': 21}, 'fabric': {'planes': 2, 'oversubscription': 3}}",
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}}",
};

static CableMap design_of(const char *scenario) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", "");
    REQUIRE(trial.world);
    const CableMap map = cable_map_of_design(trial.world->cluster->pools.items, &trial.world->fabrics[0]->wiring);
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
    EXPECT_THAT(cable_map_read(label_format("%s/out", shell.folder).text, &map, &error), "%s", error.text);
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
        absent += same == NO_INDEX || whole->cables.items[same].rate_Bps != cable->rate_Bps;
    }
    return absent;
}

TEST(the_printed_cable_map_reads_back_as_the_design) {
    for (size_t at = 0; at < COUNT_OF(designs); at++) {
        CableMap design = design_of(designs[at]), read = exported(designs[at], "");
        EXPECT_EQUAL(read.cables.count, design.cables.count);
        EXPECT_EQUAL(read.devices.count, design.devices.count);
        EXPECT_EQUAL(cables_not_in(&design, &read), 0);
        cable_map_destroy(&design);
        cable_map_destroy(&read);
    }
}

#include "tests/support/expect.h"
#include "tests/support/site_text.h"

#define TREE "n09 S1; n10 S1; m1-2 S2; m2-2 S2; S1 TOP; S2 TOP;"
#define YAML                                                                                                \
    "---\n- topology: racks\n  cluster_default: true\n  block:\n    block_sizes: [2]\n    blocks:\n"        \
    "      - block: b1\n        nodes: n[09-11]\n      - block: padding\n- topology: plain\n  flat: true\n" \
    "- topology: fabric\n  tree:\n    switches:\n      - switch: s1\n        nodes: n[09-10]\n"             \
    "      - {switch: s2, nodes: \"m[1-2]-2\"}\n      - switch: top\n        children: s[1-2]\n"

TEST(the_three_forms_of_a_tree_give_one_outline) {
    EXPECT_CABLES(
        "# a site\nswitchname=s1 NODES=n[09-10] LinkSpeed=9 # a leaf\nSwitchName = s2 \\\n Nodes=\"m[1,2]-2\"\n"
        "SwitchName=top Switches=s1,s2",
        TREE);
    EXPECT_CABLES("$ scontrol show topology\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[09-10]\n"
                  "SwitchName=s2 Level=0 LinkSpeed=1 Nodes=m[1-2]-2 Switches=(null)\n"
                  "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[09-10],m[1-2]-2 Switches=s[1-2]\n",
                  TREE);
    EXPECT_CABLES(YAML, TREE);
}

TEST(a_yaml_file_gives_its_tree_and_blocks_or_the_topology_that_is_named) {
    CableMap both = {0}, blocks = {0};
    site_text_add(YAML, (SiteFileOptions){0}, &both);
    site_text_add(YAML, (SiteFileOptions){.topology = "racks"}, &blocks);
    EXPECT(both.is_outline && text_equal(both.devices.items[cable_map_find(&both, "n10")].group, "b1"));
    EXPECT_EQUAL(cable_map_find(&both, "n11"), NO_INDEX);
    EXPECT(blocks.is_outline && blocks.devices.count == 3 && !blocks.cables.count);
    EXPECT_CONTAINS(site_text_cables(YAML, (SiteFileOptions){.topology = "rack"}).text, "did you mean \"racks\"?");
    EXPECT_CONTAINS(site_text_cables(YAML, (SiteFileOptions){.topology = "plain"}).text, "lists no nodes");
    cable_map_destroy(&both);
    cable_map_destroy(&blocks);
}

TEST(blocks_join_real_cables_but_a_tree_does_not) {
    CableMap map = {0};
    site_text_add("BlockName=b1 BlockIndex=0 Nodes=n[1-2] BlockSize=2\nBlockName=b2\n"
                  "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[1-2] BlockSize=4\nBlockSizes=2,4\n",
                  (SiteFileOptions){0}, &map);
    EXPECT(text_equal(site_text_add("from,to\nleaf,N2\n", (SiteFileOptions){0}, &map).text, ""));
    EXPECT(text_equal(site_text_describe(&map).text, "n2 LEAF;"));
    EXPECT(!map.is_outline && text_equal(map.devices.items[cable_map_find(&map, "n2")].group, "b1"));
    EXPECT_CONTAINS(site_text_add("SwitchName=s Nodes=n1", (SiteFileOptions){0}, &map).text, "cannot make one map");
    cable_map_destroy(&map);
}

TEST(a_line_of_a_slurm_topology_that_cannot_be_read_is_named) {
#define LEAF "SwitchName=s1 Nodes=n1\n"
    EXPECT_UNREADABLE(LEAF "SwitchName=s2 Node=n2\n", "line 2: \"Node=n2\" is not a setting");
    EXPECT_UNREADABLE(LEAF "SwitchName=s2 Nodes=n[4-2]\n", "line 2: the brackets of \"n[4-2]\"");
    EXPECT_UNREADABLE(LEAF "SwitchName=s2 Nodes=n2, n3\n", "line 2: \"n3\" is not a setting");
    EXPECT_UNREADABLE(LEAF "SwitchName=top Switches=s[1-2]\n\n", "line 2: the switch \"s2\" is not defined");
    EXPECT_UNREADABLE(LEAF LEAF, "line 2: the switch \"s1\" is defined twice");
    EXPECT_UNREADABLE(LEAF "SwitchName=n1 Nodes=n2\n", "line 2: \"n1\" names both");
    EXPECT_UNREADABLE(LEAF "Include more.conf\n", "line 2: Include is not followed");
    EXPECT_UNREADABLE(YAML "      - switch: s3\n        node: n1\n", "line 20: \"node\" is not a key of a switch");
    EXPECT_UNREADABLE(YAML "   switch: [\n", "line 20: this is not valid YAML");
}

#include "tests/support/expect.h"
#include "tests/support/site_text.h"

#define LEAF "Switch\t65 \"S-00a1\"\t\t# \"MF0;leaf1:MQM9701/U1\" enhanced port 0 lid 73 lmc 0\n"
#define TO_HOST "[1]\t\"H-00b1\"[1](b1) \t\t# \"n1 mlx5_0\" lid 647 4xNDR\n"

TEST(a_cable_that_both_ends_list_counts_once_and_parallel_cables_each_count) {
    EXPECT_CABLES("#\n# Topology file: generated\n\nvendid=0x2c9\nswitchguid=0xa1(a1)\n" LEAF TO_HOST
                  "[33]\t\"S-00a2\"[1]\t\t# \"MF0;spine1:MQM9701/U1\" lid 2 4xNDR\n"
                  "[34]\t\"S-00a2\"[2]\t\t# \"MF0;spine1:MQM9701/U1\" lid 2 2xHDR\n"
                  "[65]\t\"H-00c1\"[1](c1) \t\t# \"Mellanox Technologies Aggregation Node\" lid 9 4xNDR\n\n"
                  "Switch\t65 \"S-00a2\"\t\t# \"MF0;spine1:MQM9701/U1\" enhanced port 0 lid 2 lmc 0\n"
                  "[1]\t\"S-00a1\"[33]\t\t# \"MF0;leaf1:MQM9701/U1\" lid 73 4xNDR\n\n"
                  "Ca\t1 \"H-00b1\"\t\t# \"n1 mlx5_0\"\n"
                  "[1](b1) \t\"S-00a1\"[1]\t\t# lid 647 lmc 0 \"MF0;leaf1:MQM9701/U1\" lid 73 4xNDR\n",
                  "n1[mlx5_0] LEAF1[1] 400G; LEAF1[33] SPINE1[1] 400G; LEAF1[34] SPINE1[2] 100G;");
}

TEST(a_terminal_log_of_a_director_is_read_with_the_extras_of_grouping_and_full) {
    EXPECT_CABLES("=~= PuTTY log =~=\r\n[root@ufm ~]# ibnetdiscover -g -f\r\nChassis 1 (guid 0x1)\r\n"
                  "Switch41 \"S-01\"# \"MF0;ib1:MCS8500/L16/U2\" enhanced port 0 lid 3 lmc 0\r\n"
                  "[1][ext 7]\"H-02\"[2](2) # \"n1 HCA-1\" lid 5 4xFDR10 s=4 w=2 v=4\r\n"
                  "ibwarn: [71] mad_rpc: failed\r\n"
                  "[21]\"S-03\"[4][ext 1]# \"MF0;ib1:MCS8500/S01/U1\" lid 6 4x???\r\n[root@ufm ~]# ",
                  "n1[HCA-1/2] IB1/L16/U2[1] 40G; IB1/L16/U2[21] IB1/S01/U1[4];");
}

TEST(nodes_with_factory_names_or_the_same_name_stay_apart) {
    CableMap map = {0};
    site_text_add(LEAF "[1] \"H-01\"[1](1) # \"MT4129 ConnectX7   Mellanox Technologies\" lid 1 4xNDR\n"
                       "[2] \"H-02\"[1](2) # \"MT4129 ConnectX7   Mellanox Technologies\" lid 2 4xNDR\n"
                       "[3] \"H-03\"[1](3) # \"localhost HCA-1\" lid 3 4xNDR\n"
                       "[4] \"H-04\"[1](4) # \"localhost HCA-1\" lid 4 4xNDR\n"
                       "[5] \"S-05\"[1] # \"Quantum Mellanox Technologies\" lid 5 4xNDR\n"
                       "[6] \"S-06\"[1] # \"Quantum Mellanox Technologies\" lid 6 4xNDR\n"
                       "[7] \"S-07\"[1] # \"MF0;leaf1:MQM9701/U1\" lid 7 4xNDR\n",
                  (SiteFileOptions){0}, &map);
    size_t unnamed = 0;
    LIST_EACH (device, map.devices)
        unnamed += device->is_unnamed;
    EXPECT_EQUAL(map.cables.count, 7);
    EXPECT_EQUAL(map.devices.count, 7);
    EXPECT_EQUAL(unnamed, 5);
    cable_map_destroy(&map);
}

TEST(the_list_of_ports_gives_the_same_cables) {
    EXPECT_CABLES("DR path slid 0; dlid 0; 0,1 -> new Switch {00a1} portnum 0 lid 0-0 \"\"\n"
                  "SW    73  1 0x00a1 4x NDR - CA   647  1 0x00b1 ( 'leaf-1' - 'n1 mlx5_0' )\n"
                  "SW    73  2 0x00a1 4x ???                                    'leaf-1'\n"
                  "SW    73 33 0x00a1 4x DDR - SW     2  1 0x00a2 ( 'leaf-1' - 'Bob's spine' )\n"
                  "CA   647  1 0x00b1 4x NDR - SW    73  1 0x00a1 ( 'n1 mlx5_0' - 'leaf-1' )\n",
                  "n1[mlx5_0] LEAF-1[1] 400G; LEAF-1[33] BOB'S SPINE[1] 20G;");
}

TEST(a_line_of_a_dump_that_cannot_be_read_is_named) {
    EXPECT_UNREADABLE(LEAF TO_HOST "[2]\t\"H-00b2\"[1](b2) # \"n2 ml", "line 3: ibnetdiscover prints no line such");
    EXPECT_UNREADABLE(LEAF "--More--\n" TO_HOST, "line 2: ibnetdiscover prints no line such as \"--More--\"");
    EXPECT_UNREADABLE(LEAF "[2] \"H-b2\"[1](b2) # \"n2 a\" lid 1 4xZDR\n", "line 2: \"4xZDR\" is not a width");
    EXPECT_UNREADABLE(TO_HOST LEAF, "line 1: this port has no Switch or Ca line");
    EXPECT_UNREADABLE(LEAF "[2] \"H-b2\"[1](b2) # \"n\033[2J a\" lid 1 4xNDR\n", "line 2: the name \"n?[2J\"");
    EXPECT_UNREADABLE("SW 73 1 0x00a1 4x NDR - CA 647 1 0x00b1 ( 'leaf-1' - 'n1\n", "line 1: ");
    EXPECT_UNREADABLE(LEAF, "it lists no cables");
}

#include "tests/support/expect.h"
#include "tests/support/site_text.h"

#define NDT "#StartDevice,StartPort,EndDevice,EndPort,LinkType\n"

TEST(ufm_sheets_take_the_spellings_of_discovery_and_join_its_map) {
    CableMap map = {0};
    site_text_add(NDT "N1,N1 ibp11s0f0,A-IB0,Port 1, Data\n", (SiteFileOptions){0}, &map);
    site_text_add(NDT "A-IB0,Port 21,A-IB1,Blade 4_Port 2/20,Data\nA-IB1,Blade 04_Port 2/20,A-IB0,Port 21,Data\n",
                  (SiteFileOptions){0}, &map);
    site_text_add("Switch 41 \"S-01\" # \"MF0;a-ib0:MQM8700/U1\"\n"
                  "[21] \"S-02\"[20] # \"MF0;a-ib1:MCS8500/L04/U2\" lid 1 4xHDR\n",
                  (SiteFileOptions){0}, &map);
    EXPECT(text_equal(site_text_describe(&map).text, "n1[ibp11s0f0] A-IB0[1]; A-IB0[21] A-IB1/L04/U2[20] 200G;"));
    EXPECT(text_equal(map.devices.items[cable_map_find(&map, "a-ib1/l04/u2")].chassis, "a-ib1"));
    cable_map_destroy(&map);
}

TEST(a_field_sheet_names_servers_within_their_racks) {
    EXPECT_CABLES("Cabling of hall 2\n\n,rack #,#Fields:StartDevice,StartPort,EndDevice,EndPort,Speed,,Cable Length\n"
                  ",r1,Server 1 IB Port 1,IB Port 1,ib0,Port 1,200000,200G HDR cable,40\n,,,,,,,,,a note\n"
                  ",r2,Server 1 IB Port 1,IB Port 1,ib0,Port 2,200000,200G HDR cable,20\n",
                  "r1/server 1[IB Port 1] IB0[1] 200G 40m; r2/server 1[IB Port 1] IB0[2] 200G 20m;");
}

TEST(each_sheet_of_the_cable_validation_tool_is_read) {
    EXPECT_CABLES("Rack,U,Name,HCA/Port,Rack,Name,Name,Port\nA,28,x3,1,B,30,q1,1/3\nA,24,x4,3,B,30,q1,sw1p2\n"
                  "B,30,q1,9,C,2,q2,1\n",
                  "x3[mlx5_0] Q1[1/3]; x4[mlx5_2] Q1[sw1p2]; Q1[9] Q2[1];");
    EXPECT_CABLES("A-Rack,A-U,A-Node Name,A-Type,A-Port,Z-Rack,Z-RU,Z-Node Name,Z-Type,Z-Port\n"
                  "A,2,x,Switch,swp1s0,B,11,y,Host,rail5\n",
                  "y[rail5] X[swp1s0];");
    EXPECT_CABLES("A-Node,A-Port,Z-Node,Z-Port,Protocol\nx,enp3s0,y,swp1,ethernet\nx,1,z,1,nvlink\n",
                  "x[enp3s0] Y[swp1];");
}

TEST(netbox_is_read_as_it_imports_and_as_it_exports) {
#define NETBOX "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,status,length,length_unit\n"
    EXPECT_CABLES(NETBOX "x,dcim.interface,Ethernet1/1,y,dcim.interface,eth0,connected,10,ft\n"
                         "y,dcim.powerport,PSU1,pdu,dcim.poweroutlet,1,connected,,\n"
                         "x,dcim.interface,Ethernet1/2,z,dcim.interface,eth0,decommissioning,,\n",
                  "y[eth0] X[Ethernet1/1] 3.048m;");
    EXPECT_CABLES("ID,Label,Side A,Termination A,Side B,Termination B,Length\n1,,y,ens1,x,swp1,2.50 Meters\n",
                  "y[ens1] X[swp1] 2.5m;");
    EXPECT_CABLES("ID,Device A,Termination A,Device B,Termination B\n1,y,ens1,x,swp1\n", "y[ens1] X[swp1];");
    EXPECT_UNREADABLE(NETBOX "y,dcim.interface,eth0,p,dcim.frontport,1\n", "line 2: this cable ends at a patch panel");
}

TEST(a_user_can_name_the_columns) {
    const char *sheet = "Von;Buchse;Nach;Ziel 2;Ziel 1;Meter\nx;1;y;7;8;2,5\n";
    SiteFileOptions options = {.end_headings = {{"Von", "Buchse"}, {"Nach", "Ziel 1"}},
                               .cable_headings[CABLE_LENGTH] = "Meter"};
    EXPECT(text_equal(site_text_cables(sheet, options).text, "x[1] Y[8] 2.5m;"));
    options.end_headings[1][END_PORT] = "Ziel 3";
    EXPECT_CONTAINS(site_text_cables(sheet, options).text, "line 1: no column is headed \"Ziel 3\"");
    EXPECT_UNREADABLE(sheet, "name them under \"columns\"");
}

TEST(rates_and_lengths_are_read_in_their_units) {
    EXPECT_CABLES("from,to,speed,Length (ft)\na,s,400,100\nb,s,1.6T,50 cm\nc,s,HDR100,n/a\nd,s,\"25,000\",\ne,s,EDR,\n",
                  "a S 400G 30.48m; b S 1600G 0.5m; c S 100G; d S 25G; e S 100G;");
    EXPECT_UNREADABLE("from,to,speed\na,s,400G\na,s,fast\n", "line 3: \"fast\" is not a cable's rate");
    EXPECT_UNREADABLE("from,to,length\na,s,-3\n", "line 2: \"-3\" is not a cable's length");
    EXPECT_UNREADABLE("from,to\na,s\n\nb,\n", "line 4: this cable has no device under \"to\"");
}

TEST(the_switches_of_two_pools_stay_apart) {
    const char *sheet = "pool,kind,from,to,to_port\na,host,rack0/tray0/gpu0/port0,plane0/leaf0,0\n"
                        "b,host,rack1/tray0/gpu0/port0,plane0/leaf0,0\n";
    EXPECT_CABLES(sheet, "rack0/tray0[gpu0/port0] PLANE0/LEAF0[0]; rack1/tray0[gpu0/port0] B/PLANE0/LEAF0[0];");
    EXPECT(text_equal(site_text_cables(sheet, (SiteFileOptions){.pool = "b"}).text,
                      "rack1/tray0[gpu0/port0] PLANE0/LEAF0[0];"));
    EXPECT_CONTAINS(site_text_cables(sheet, (SiteFileOptions){.pool = "c"}).text, "none is in \"c\"");
}

TEST(what_spreadsheets_do_to_a_sheet_changes_nothing) {
    EXPECT_CABLES("\ufeff" NDT "N1,N1\u00a0ib0,S,Port\u00a01\r\n" NDT "'=N2,ib0,S,2.0\r\n",
                  "n1[ib0] S[1]; =n2[ib0] S[2];");
    EXPECT_CABLES("from;to;speed\na;s;2.0E+05\nb;s;200 000\n", "a S 200G; b S 200G;");
}

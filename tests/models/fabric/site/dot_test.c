#include "tests/support/expect.h"
#include "tests/support/site_text.h"

TEST(a_graph_tells_hosts_from_switches_by_role_or_else_by_port) {
    EXPECT_CABLES("graph \"lab\" {\n \"a\" [function=\"leaf\" memory=\"768\"]\n \"b\" [role=super_spine]\n"
                  " \"a\":\"swp1\" -- \"x\":\"eth1\" [left_mac=\"a0:00\"]\n \"a\":\"eth0\" -- \"b\":\"eth0\"\n"
                  " \"c\":\"eth0\" -- \"a\":\"swp2\"\n \"c\":\"swp1s0\" -- \"y\":\"rail0\"\n"
                  " \"x\":\"eth1\" -- \"a\":\"swp1\"\n}",
                  "x[eth1] A[swp1]; A[eth0] B[eth0]; C[eth0] A[swp2]; y[rail0] C[swp1s0];");
}

TEST(the_rest_of_the_dot_language_is_read) {
    EXPECT_CABLES(
        "/* a\nplan */ strict Digraph\n{ rankdir=LR; graph [label=<<b>x</b>>]; edge [speed=\"400G\"] // note\n"
        "subgraph cluster_a { node [role=leaf]; a, \"b\" + \"-1\"; a }\n# a line of cpp\n"
        "h:p0:n -> a -> c [length=3][speed=200]; {a b-1 a} -> \"edge\" [tailport=9]}",
        "h[p0] A 200G 3m; A C 200G 3m; A[9] EDGE 400G; B-1[9] EDGE 400G;");
    EXPECT_CABLES("graph { a -- b; a -- b }", "a B; a B;");
}

TEST(a_line_of_a_graph_that_cannot_be_read_is_named) {
    EXPECT_UNREADABLE("graph {\na -- b\na -- ;\n}", "line 3: expected a name, but found \";\"");
    EXPECT_UNREADABLE("graph {\na -- b\n", "line 2: expected }, but found the end of the file");
    EXPECT_UNREADABLE("graph {\n\na -- \"b\n}", "line 3: a quote that starts on this line never ends");
    EXPECT_UNREADABLE("graph {\na -- b [speed=fast]}", "line 2: \"fast\" is not a cable's speed");
    EXPECT_UNREADABLE("graph {{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{ a", "fewer levels of subgraphs");
}

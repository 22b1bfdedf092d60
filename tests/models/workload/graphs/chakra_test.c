/* Chakra's files as others write them, and what is said of bad ones. */
#include "tests/support/expect.h"
#include "tests/support/trace_files.h"

/* From the table of fields, byte by byte. Node 0 has no id, and follows node 5, which comes later in the file. It has
 * a control parent that is no node. Node 5 is as STAGE writes it: num_ops 1,000, and is_cpu_op as an int32. */
#define BY_HAND                                               \
    "\\000"                                                   \
    "\\012\\030\\004\\040\\011\\052\\001\\005\\070\\254\\002" \
    "\\041\\010\\005\\030\\004\\122\\014\\012\\007num_ops\\110\\350\\007\\122\\015\\012\\011is_cpu_op\\070\\000"

static const GraphOptions usual = {.flop_s = 1e6, .memory_Bps = 1e6};

static Label read_in(Shell *shell, const char *name, GraphOptions options, Graph *graph) {
    Error error = {.text = {0}};
    graph_read(label_format("%s/%s", shell->folder, name).text, options, &shell->arena, graph, &error);
    return label_format("%s", error.text);
}

/* Empties the folder for the next case. */
static void expect_refusal(Shell *shell, const char *words) {
    Graph graph;
    GraphOptions options = usual;
    cJSON *groups = cJSON_Parse("{\"1\": [0, 1], \"2\": [0, 1], \"3\": [1]}");
    options.groups = groups;
    EXPECT_CONTAINS(read_in(shell, "t", options, &graph).text, words);
    cJSON_Delete(groups);
    shell_run(shell, "rm t/*");
}

TEST(bytes_written_by_hand_are_read_plain_or_gzipped) {
    Shell shell = shell_create();
    shell_run(&shell, "mkdir t && printf '%s' >t/x.0.et && gzip <t/x.0.et >t/x.1.et && gzip <t/x.0.et >t/x.2.et.gz",
              BY_HAND);
    Graph graph;
    EXPECT(!*read_in(&shell, "t/x", usual, &graph).text);
    EXPECT(graph.world == 3 && graph.nodes.count == 6 && graph.counts_elements);
    for (size_t node = 0; node + 1 < graph.nodes.count; node += 2) {
        EXPECT(graph.nodes.items[node].id == 0 && graph.nodes.items[node].parents == 1);
        EXPECT_NEAR(graph.nodes.items[node].seconds, 300e-6, 1e-6);
        EXPECT_NEAR(graph.nodes.items[node + 1].seconds, 2 * 1000 / usual.flop_s, 1e-6);
    }
    shell_destroy(&shell);
}

TEST(a_missing_rank_is_named_unless_others_may_stand_in) {
    Shell shell = shell_create();
    Graph graph;
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(0, 8, 0));
    WRITE_RANK(&shell, "t", 2, ALL_REDUCE(0, 8, 0));
    EXPECT(!*read_in(&shell, "t", (GraphOptions){.fill_ranks = true}, &graph).text && graph.world == 3);
    expect_refusal(&shell, "rank 1 is missing, and node 1 (reduce) of rank 0 needs it");
    WRITE_RANK(&shell, "t", 0, COMPUTE(1, 0), HAND_OVER(CHAKRA_SEND, 0, 1, 8, 0));
    expect_refusal(&shell, "rank 1 is missing, and node 2 (p2p) of rank 0");
    WRITE_RANK(&shell, "t", 1, COMPUTE(1, 0));
    expect_refusal(&shell, "rank 0 is missing");
    shell_destroy(&shell);
}

TEST(a_lost_last_rank_is_known_from_an_export_or_from_any_group) {
    Shell shell = shell_create();
    Graph graph;
    Error error;
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(0, 8, 0));
    WRITE_RANK(&shell, "t", 1, ALL_REDUCE(0, 8, 0));
    shell_run(&shell, "printf '{\"7\": [1, 2], // unused\\r\\n}' | iconv -t UTF-16 >t/groups.json");
    EXPECT_CONTAINS(read_in(&shell, "t", usual, &graph).text, "rank 2 is missing");
    shell_run(&shell, "rm t/*");
    const Label path = label_format("%s/t/t.0.et", shell.folder);
    ChakraWriter *writer = chakra_create(path.text, (ChakraOrigin){.platform = "", .ranks = 2}, &error);
    chakra_write(writer, (ChakraNode)ALL_REDUCE(0, 8, 0));
    EXPECT(chakra_close(writer, &error));
    EXPECT_CONTAINS(read_in(&shell, "t", usual, &graph).text, "rank 1 is missing");
    shell_destroy(&shell);
}

TEST(a_transfer_without_its_partner_is_named) {
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(1, 8, 0));
    WRITE_RANK(&shell, "t", 1, ALL_REDUCE(1, 8, 0), ALL_REDUCE(1, 8, 1));
    expect_refusal(&shell, "node 2 (reduce) of rank 1, a collective of group \"1\", has no partner on rank 0");
    WRITE_RANK(&shell, "t", 0, COMPUTE(1, 0));
    WRITE_RANK(&shell, "t", 1, ALL_REDUCE(1, 8, 0));
    expect_refusal(&shell, "node 1 (reduce) of rank 1, a collective of group \"1\", has no partner on rank 0");
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(3, 8, 0));
    WRITE_RANK(&shell, "t", 1, ALL_REDUCE(3, 8, 0));
    expect_refusal(&shell, "node 1 (reduce) of rank 0 is a collective of group \"3\", which that rank is not in");
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(1, 8, 0));
    WRITE_RANK(&shell, "t", 1, {.type = CHAKRA_COLLECTIVE, .name = "", .collective = CHAKRA_BROADCAST, .group = 1});
    expect_refusal(&shell, "its partner, node 1 of rank 1, is broadcast");
    WRITE_RANK(&shell, "t", 0, HAND_OVER(CHAKRA_SEND, 0, 1, 8, 0));
    WRITE_RANK(&shell, "t", 1, HAND_OVER(CHAKRA_RECEIVE, 0, 1, 8, 0), HAND_OVER(CHAKRA_RECEIVE, 0, 1, 8, 0));
    expect_refusal(&shell, "node 2 (p2p) of rank 1 receives from rank 0");
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(9, 8, 0));
    expect_refusal(&shell, "group \"9\", whose ranks are not known");
    shell_destroy(&shell);
}

TEST(a_cycle_is_named_within_a_rank_and_across_ranks) {
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, COMPUTE(1, 2), COMPUTE(1, 3), COMPUTE(1, 2));
    WRITE_RANK(&shell, "t", 1, COMPUTE(1, 0));
    expect_refusal(&shell, "node 2 (gemm) of rank 0 waits for node 3 (gemm) of rank 0, which waits for the first");
    WRITE_RANK(&shell, "t", 0, ALL_REDUCE(1, 8, 0), ALL_REDUCE(2, 8, 1));
    WRITE_RANK(&shell, "t", 1, ALL_REDUCE(2, 8, 0), ALL_REDUCE(1, 8, 1));
    expect_refusal(&shell, "would deadlock: node 1 (reduce) of rank 0 waits for node 2 (reduce) of rank 1");
    for (uint32_t rank = 0; rank < 2; rank++)
        WRITE_RANK(&shell, "t", rank, HAND_OVER(CHAKRA_RECEIVE, 1 - rank, rank, 8, 0),
                   HAND_OVER(CHAKRA_SEND, rank, 1 - rank, 8, 1));
    expect_refusal(&shell, "would deadlock: node 1 (p2p) of rank 0 waits for node 2 (p2p) of rank 1");
    shell_destroy(&shell);
}

TEST(a_trace_with_no_durations_says_what_it_needs) {
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, COMPUTE(0, 0));
    expect_refusal(&shell, "duration_micros, or num_ops");
    WRITE_RANK(&shell, "t", 0, {.type = CHAKRA_COMPUTE, .name = "aten::mm", .on_host = true});
    expect_refusal(&shell, "no durations, from node 1 (aten::mm) of rank 0");
    shell_destroy(&shell);
}

TEST(an_archive_of_a_trace_is_refused_as_such) {
    Shell shell = shell_create();
    Graph graph;
    WRITE_RANK(&shell, "t", 0, COMPUTE(5, 0));
    shell_run(&shell, "tar czf t.tar.gz t");
    EXPECT_CONTAINS(read_in(&shell, "t.tar.gz", usual, &graph).text, "is an archive");
    shell_destroy(&shell);
}

TEST(a_cut_or_huge_or_foreign_file_is_refused) {
    static const char *const cases[][2] = {
        {"head -c -3 whole >t/t.0.et", "is cut short"},
        {"gzip <whole | head -c -9 >t/t.0.et", "is cut short"},
        {"printf '\\377\\377\\377\\377\\177' >t/t.0.et", "over 16 MB"},
        {"head -c 50000000 /dev/zero | gzip -1 >t/t.0.et", "node 0 of rank 0 has the id of another node"},
        {"printf '\\003abc' >t/t.0.et", "is not Chakra's"},
        {": >t/t.0.et", "has no nodes"},
        {"cp whole t/a.0.et; cp whole t/b.1.et", "different traces"},
        {": >t/notes.txt", "there is no trace at"},
    };
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, COMPUTE(5, 0), COMPUTE(5, 7));
    shell_run(&shell, "cp t/t.0.et whole");
    expect_refusal(&shell, "node 2 (gemm) of rank 0 depends on node 7");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_run(&shell, "%s", cases[i][0]);
        expect_refusal(&shell, cases[i][1]);
    }
    shell_destroy(&shell);
}

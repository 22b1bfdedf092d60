/* Targets for execution traces. A trace that is taken is also walked, which must end, and in a finite time. */
#include "models/workload/graphs/graph_files.h"
#include "models/workload/graphs/lateness.h"
#include "sim/input/input_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

#define RANK_BREAK "NEXT RANK"

/* Every channel is on the one link. */
static void walk(const Graph *graph) {
    const size_t channels = graph->channels.count;
    LinkPrices prices = {.calls = NEW(CallPrice, graph->calls.count + 1),
                         .stretches = NEW(double, channels + 1),
                         .first_links = NEW(uint32_t, channels + 1),
                         .link_count = 1};
    double *slowness = NEW(double, graph->ranks.count);
    for (size_t call = 0; call < graph->calls.count; call++)
        prices.calls[call] = (CallPrice){.alone_s = 1e-5 + graph->calls.items[call].bytes / 1e11, .busy = 0.9};
    for (uint32_t channel = 0; channel < channels; channel++) {
        LIST_PUSH(prices.links, (ChannelLink){.share = 1});
        prices.first_links[channel + 1] = channel + 1;
        prices.stretches[channel] = 1;
    }
    for (size_t rank = 0; rank < graph->ranks.count; rank++)
        slowness[rank] = 1;
    const WalkPlan plan = {.graph = graph, .links = &prices, .slowness = slowness, .scale = (double[LIMITS]){1, 1, 1}};
    const double step_s = walk_graph(&plan).step_s;
    REQUIRE(isfinite(step_s) && step_s >= 0 && isfinite(lateness_find(plan, step_s).even_s));
    free(prices.calls);
    free(prices.stretches);
    free(prices.first_links);
    free(prices.links.items);
    free(slowness);
}

static void read_and_walk(const char *path, bool fill_ranks) {
    Arena arena = {0};
    Graph graph;
    Error error = {.text = {0}};
    cJSON *groups = cJSON_Parse("{\"1\": [0, 1], \"2\": [1]}");
    if (graph_read(path, (GraphOptions){.groups = groups, .fill_ranks = fill_ranks, .flop_s = 1e15, .memory_Bps = 1e12},
                   &arena, &graph, &error))
        walk(&graph);
    else
        REQUIRE(*error.text);
    cJSON_Delete(groups);
    arena_clear(&arena);
}

/* The input is one rank's file, or two with RANK_BREAK between them. */
void fuzz_chakra(FuzzInput input) {
    Error error;
    size_t length;
    char *bytes = input_file_read(input.path, SIZE_MAX / 2, &length, &error);
    REQUIRE(bytes);
    const char *mark = memmem(bytes, length, RANK_BREAK, strlen(RANK_BREAK));
    fuzz_write("rank.0.et", bytes, mark ? (size_t)(mark - bytes) : length);
    unlink("rank.1.et");
    if (mark)
        fuzz_write("rank.1.et", mark + strlen(RANK_BREAK), length - (size_t)(mark - bytes) - strlen(RANK_BREAK));
    read_and_walk("./rank", !mark);
    free(bytes);
}

void fuzz_events(FuzzInput input) {
    read_and_walk(input.path, true);
}

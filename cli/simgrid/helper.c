/* rackcast-simgrid: solves one flow problem with SimGrid. See sim/flows/solver_problem.h for what it reads and writes.
 *
 * SimGrid allows one route for each pair of hosts and keeps a table of all pairs. So hosts are mere handles here: with
 * M the root of the number of flows, flow i goes from host i / M to host M + i % M, over its own links. */
#include "sim/flows/solver_problem.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <stdio.h>

typedef struct {
    const Flow *flow;
    sg_host_t from, to;
    double *finish_s;
} Transfer;

static void *read_array(size_t count, size_t size) {
    void *items = memory_new(count, size);
    REQUIRE(fread(items, size, count, stdin) == count);
    return items;
}

/* Links have no latency, because CM02 would weight each flow by it. */
static void write_platform(FILE *file, const ProblemHeader *header, const double *capacity_Bps, const FlowSet *set,
                           size_t side) {
    fputs("<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
          "<platform version=\"4.1\"><zone id=\"z\" routing=\"Full\">\n",
          file);
    for (size_t host = 0; host < 2 * side; host++)
        fprintf(file, "<host id=\"h%zu\" speed=\"1f\"/>\n", host);
    for (size_t link = 0; link < header->links; link++)
        fprintf(file, "<link id=\"l%zu\" bandwidth=\"%.17gBps\" latency=\"0s\"/>\n", link, capacity_Bps[link]);
    for (size_t index = 0; index < header->flows; index++) {
        const Flow *flow = &set->flows.items[index];
        fprintf(file, "<route src=\"h%zu\" dst=\"h%zu\" symmetrical=\"NO\">", index / side, side + index % side);
        for (uint32_t hop = 0; hop < flow->hops; hop++)
            fprintf(file, "<link_ctn id=\"l%u\"/>", flows_path(set, flow)[hop]);
        fputs("</route>\n", file);
    }
    fputs("</zone></platform>\n", file);
    REQUIRE(fflush(file) == 0);
}

/* These make SimGrid's sharing pure max-min. Its default precision puts 13% errors into short flows, and one finer
 * than the clock's last bit leaves flows unfinished. The old option
 * names are kept as aliases by later releases, and the new ones abort 3.32. */
static void start_engine(FILE *platform) {
    char flags[][40] = {"rackcast-simgrid",
                        "--cfg=network/model:CM02",
                        "--cfg=network/crosstraffic:0",
                        "--cfg=network/TCP-gamma:0",
                        "--cfg=surf/precision:1e-12",
                        "--cfg=maxmin/precision:1e-9",
                        "--cfg=contexts/stack-size:64",
                        "--cfg=contexts/guard-size:0",
                        "--log=root.thres:error"};
    char *arguments[COUNT_OF(flags) + 1] = {0};
    int count = COUNT_OF(flags);
    for (int i = 0; i < count; i++)
        arguments[i] = flags[i];
    simgrid_init(&count, arguments);
    simgrid_load_platform(label_format("/proc/self/fd/%d", fileno(platform)).text);
}

static void send_flow(int argc, char **argv) {
    const Transfer *transfer = sg_actor_self_get_data();
    (void)argc;
    (void)argv;
    if (transfer->flow->start_s > 0)
        sg_actor_sleep_until(transfer->flow->start_s);
    sg_host_sendto(transfer->from, transfer->to, transfer->flow->bytes);
    *transfer->finish_s = simgrid_get_clock();
}

static sg_host_t host_at(size_t number) {
    return sg_host_by_name(label_format("h%zu", number).text);
}

int main(void) {
    ProblemHeader header;
    if (fread(&header, sizeof header, 1, stdin) != 1 || header.version != PROBLEM_VERSION) {
        fputs("this program is run by \"rackcast --solver simgrid\", of the same version\n", stderr);
        return 2;
    }
    const double *capacity_Bps = read_array(header.links, sizeof(double));
    FlowSet set = {0};
    set.flows.items = read_array(header.flows, sizeof(Flow));
    set.links.items = read_array(header.hops, sizeof(uint32_t));
    const size_t side = (size_t)ceil(sqrt((double)header.flows));
    FILE *platform = tmpfile();
    REQUIRE(platform && side > 0);
    write_platform(platform, &header, capacity_Bps, &set, side);
    start_engine(platform);
    Transfer *transfers = NEW(Transfer, header.flows);
    double *finish_s = NEW(double, header.flows);
    for (size_t index = 0; index < header.flows; index++) {
        transfers[index] = (Transfer){.flow = &set.flows.items[index],
                                      .from = host_at(index / side),
                                      .to = host_at(side + index % side),
                                      .finish_s = &finish_s[index]};
        for (uint32_t copy = 0; copy < transfers[index].flow->copies; copy++) {
            sg_actor_t actor = sg_actor_init("flow", transfers[index].from);
            sg_actor_set_data(actor, &transfers[index]);
            sg_actor_start(actor, send_flow, 0, NULL);
        }
    }
    simgrid_run();
    for (size_t index = 0; index < header.flows; index++)
        REQUIRE(finish_s[index] > 0);
    const bool written = fwrite(finish_s, sizeof(double), header.flows, stdout) == header.flows && fflush(stdout) == 0;
    _Exit(written ? 0 : 1); /* taking the engine apart would take as long as the run */
}

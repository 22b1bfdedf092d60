/* The commands that run a test on idle nodes, and wait for it. */
#include "teaching/console/console.h"

#define COLLECTIVE_S 60.0
#define MESSAGE_BYTES 0x1p34
/* Assumed. Of the baseline, and of the nominal speed: lower readings are beyond the noise of a test. */
#define PASS_MARK 0.94

enum { MOST_TESTED_TRAYS = 2304 };

#define RULE "+---------------------------+------------------------------------------------+\n"

static bool read_idle_trays(Call *call) {
    if (!call_read_parts(call, GPU_KINDS, NULL))
        return false;
    call_resolve(call, PART_TRAY);
    if (call->parts.count > MOST_TESTED_TRAYS)
        return call_reject(call, "a test takes at most %d nodes", MOST_TESTED_TRAYS);
    LIST_EACH (tray, call->parts) {
        const uint32_t job = monitor_tray(call->monitor, *tray).job;
        if (job != NO_INDEX)
            return error_set(call->error, "%s is in use by %s\nstop the job, or drain the node and restart it",
                             call_name(call, *tray).text, monitor_job(call->monitor, job)->name);
        if (tray->pool != call->parts.items->pool)
            return call_reject(call, "a test stays within one pool");
    }
    return true;
}

/* Returns when it began. */
static TimeNs run_for(const Call *call, double seconds, bool burns) {
    Scene *scene = call->console->scene;
    const TimeNs from = scene_now(scene);
    oncall_hold_for_test(scene->oncall, &call->parts, burns, true);
    scene_advance(scene, clock_after(from, seconds));
    return from;
}

/* After its readings have been taken. */
static bool release(const Call *call, bool burns) {
    Scene *scene = call->console->scene;
    oncall_hold_for_test(scene->oncall, &call->parts, burns, false);
    scene_advance(scene, scene_now(scene));
    return true;
}

/* "" for a pass. */
static Label judge(const GpuTest *test, size_t level) {
    if (!test->present)
        return label_format("does not answer");
    if (level == 0)
        return label_format("%s", test->registered ? "" : "is not in the fabric");
    if (level == 1 && !test->links_up)
        return label_format("NVLink down");
    if (level == 1)
        return label_format("%s", test->links_clean ? "" : "NVLink errors");
    return test->score >= PASS_MARK
               ? (Label){.text = {0}}
               : label_format("%.0f%% of target, at %.0f C", 100 * test->score, test->temperature_c);
}

static bool diag(Call *call) {
    /* Level 3's time is NVIDIA's; the others are assumed. */
    static const struct {
        const char *number, *name;
        double seconds;
    } levels[] = {{.number = "1", .name = "software", .seconds = 10},
                  {.number = "2", .name = "pcie and nvlink", .seconds = 120},
                  {.number = "3", .name = "targeted_stress", .seconds = 2100}};
    const char *asked = call_option(call, "-r") ? call_option(call, "-r") : "1";
    size_t top = 0;
    while (top < COUNT_OF(levels) && !text_equal(levels[top].number, asked))
        top++;
    if (top == COUNT_OF(levels))
        return call_reject(call, "the level is 1, 2 or 3");
    if (!read_idle_trays(call))
        return false;
    const bool burns = top + 1 == COUNT_OF(levels);
    const TimeNs from = run_for(call, levels[top].seconds, burns);
    fprintf(call->out, "Successfully ran diagnostic for group.\n" RULE "| %-25s | %-46s |\n" RULE, "Diagnostic",
            "Result");
    for (size_t level = 0; level <= top; level++) {
        size_t failures = 0;
        LIST_EACH (tray, call->parts) {
            const GpuRange gpus = part_tree_gpus(call->cluster, *tray);
            for (Part gpu = {.pool = tray->pool, .kind = PART_GPU, .index = gpus.first};
                 gpu.index < gpus.first + gpus.count; gpu.index++) {
                const Label finding = judge((const GpuTest[]){monitor_test_gpu(call->monitor, gpu, from)}, level);
                if (finding.text[0] && !failures++)
                    fprintf(call->out, "| %-25s | %-46s |\n", levels[level].name, "Fail");
                if (finding.text[0])
                    fprintf(call->out, "|   %-23s | %-46s |\n", call_name(call, gpu).text, finding.text);
            }
        }
        if (!failures)
            fprintf(call->out, "| %-25s | %-46s |\n", levels[level].name, "Pass");
    }
    fputs(RULE, call->out);
    return release(call, burns);
}

static bool read_collective(Call *call, NvlinkScope *scope) {
    const char *nvlink = call_option(call, "--nvlink") ? call_option(call, "--nvlink") : "on";
    *scope = text_equal(nvlink, "off") ? NVLINK_OFF : NVLINK_DOMAIN;
    if (*scope != NVLINK_OFF && !text_equal(nvlink, "on"))
        return call_reject(call, "--nvlink is on or off");
    return read_idle_trays(call) && (part_tree_gpus(call->cluster, *call->parts.items).count > 1 ||
                                     call_reject(call, "a node with one GPU cannot run a collective alone"));
}

/* Prints a line on a run of the call's trays, and returns its share of the baseline. */
static double measure(const Call *call, size_t first, size_t end, NvlinkScope scope, TimeNs from) {
    LIST(GpuId) gpus = {0};
    bool *chosen = NEW(bool, call->cluster->trays);
    const Pool *pool = &call->cluster->pools.items[call->parts.items->pool];
    for (const Part *tray = call->parts.items + first; tray < call->parts.items + end; tray++) {
        const GpuRange range = part_tree_gpus(call->cluster, *tray);
        chosen[pool->parts[PART_TRAY].first_number + tray->index] = true;
        for (uint32_t gpu = range.first; gpu < range.first + range.count; gpu++)
            LIST_PUSH(gpus, (GpuId){.index = gpu});
    }
    const CollectiveTest test = monitor_test_collective(call->monitor, pool->index, gpus.items, (uint32_t)gpus.count,
                                                        scope, MESSAGE_BYTES, from);
    const double share = test.busbw_Bps / test.baseline_Bps;
    fprintf(call->out, "%7zu %8s %9.1f %4.0f%%  ", gpus.count,
            share > 0 ? label_format("%.1f", test.busbw_Bps / 1e9).text : "failed", test.baseline_Bps / 1e9,
            100 * share);
    call_print_trays(call, chosen);
    free(gpus.items);
    free(chosen);
    return share;
}

static bool collective(Call *call) {
    NvlinkScope scope;
    if (!read_collective(call, &scope))
        return false;
    fprintf(call->out, "# all_reduce_perf, %.0f B; bandwidths in GB/s\n#  GPUs    busbw  baseline        nodes\n",
            MESSAGE_BYTES);
    size_t first = 0, end = call->parts.count;
    const bool bisects = call->verb->tag;
    double share = measure(call, first, end, scope, run_for(call, COLLECTIVE_S, false));
    while (bisects && share < PASS_MARK && end - first > 1 && !call->console->scene->over) {
        const size_t middle = (first + end) / 2;
        const TimeNs from = run_for(call, COLLECTIVE_S, false);
        const double lower = measure(call, first, middle, scope, from), upper = measure(call, middle, end, scope, from);
        share = fmin(lower, upper);
        if (share < PASS_MARK && lower <= upper)
            end = middle;
        else if (share < PASS_MARK)
            first = middle;
    }
    if (bisects && share < PASS_MARK)
        fprintf(call->out, "It narrows down to %s.\n", call_name(call, call->parts.items[first]).text);
    else if (bisects)
        fputs("The last round reads well. If the one before did not, look between its halves.\n", call->out);
    return release(call, false);
}

const Verb test_verbs[] = {
    {.name = "dcgmi diag",
     .usage = "[-r 1|2|3] PARTS",
     .summary = "Test idle nodes, and wait for the result",
     .details = "Level 1 takes 10 s and finds GPUs that are absent. 2 takes 2 min and adds the NVLinks. 3 takes 35 min "
                "and adds a "
                "burn, which finds GPUs that are slow or hot.",
     .options = "-r: ",
     .run = diag},
    {.name = "nccl-test",
     .usage = "[--nvlink off] PARTS",
     .summary = "Run an all-reduce on idle nodes",
     .details = "It takes a minute. The baseline is of healthy hardware. With --nvlink off it tests the network.",
     .options = "--nvlink: ",
     .run = collective,
     .tag = false},
    {.name = "bisect",
     .usage = "[--nvlink off] PARTS",
     .summary = "Halve idle nodes until the slow one is left",
     .details = "Each round runs an all-reduce on both halves, and takes a minute.",
     .options = "--nvlink: ",
     .run = collective,
     .tag = true},
    {0},
};

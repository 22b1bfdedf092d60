/* What the router of an inference job knows of its replicas. */
#include "teaching/console/call.h"

static Label number_or_dash(double value, const char *unit) {
    return isnan(value) ? label_format("-") : label_format("%.0f%s", value, unit);
}

static bool replicas(Call *call) {
    uint32_t index;
    size_t count;
    if (!call_read_job(call, &index))
        return false;
    const JobView *job = monitor_job(call->monitor, index);
    const ReplicaView *views = monitor_replicas(call->monitor, index, &count);
    if (!count) {
        fprintf(call->out, "%s has no replicas that serve.\n", job->name);
        return true;
    }
    bool *chosen = NEW(bool, call->cluster->trays);
    fputs("REPLICA ROLE    STATE   RUNNING WAITING CACHE    ITL NODELIST\n", call->out);
    for (const ReplicaView *view = views; view < views + count; view++) {
        fprintf(call->out, "%7td %-7s %-7s %7s %7s %5s %6s ", view - views, view->role, view->state,
                number_or_dash(view->running, "").text, number_or_dash(view->waiting, "").text,
                isnan(view->cache_share) ? "-" : label_format("%.1f%%", 100 * view->cache_share).text,
                number_or_dash(1e3 * view->itl_s, "ms").text);
        for (int mark = true; mark >= 0; mark--) {
            for (uint32_t rank = view->ranks.first; rank < view->ranks.first + view->ranks.count; rank++)
                chosen[monitor_tray_of_rank(call->monitor, index, rank)] = mark;
            if (mark)
                call_print_trays(call, chosen);
        }
    }
    free(chosen);
    return true;
}

const Verb serving_looks[] = {
    {.name = "replicas",
     .usage = "[JOB]",
     .summary = "The replicas of an inference job, with their load and speed",
     .details = "ITL is the time between tokens now. A replica that loses a GPU takes a spare and reloads by itself.",
     .options = NULL,
     .run = replicas},
    {0},
};

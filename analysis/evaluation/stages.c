#include "analysis/evaluation/stages.h"

/* Fine enough to show the pace of a part that takes hours, and so coarse that threads seldom write at once. */
#define TICKS_IN_PART 100000

static bool report_stage(void *listener, double share_done) {
    const Stages *stages = listener;
    return outcome_report_progress(stages->whole, stages->from + share_done * (stages->to - stages->from));
}

RunProgress stages_next(Stages *stages, double work, double work_after) {
    stages->from = stages->to;
    if (work > 0)
        stages->to += (1 - stages->to) * work / (work + work_after);
    return (RunProgress){.report = report_stage, .listener = stages};
}

void headway_count(Headway *headway, long long *counted, double share_done) {
    const long long ticks = share_done > 0 ? (long long)(share_done * TICKS_IN_PART) : 0;
    if (ticks <= *counted)
        return;
    headway->ticks += ticks - *counted;
    *counted = ticks;
}

double headway_parts(const Headway *headway) {
    return (double)headway->ticks / TICKS_IN_PART;
}

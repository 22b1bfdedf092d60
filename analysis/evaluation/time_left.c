#include "analysis/evaluation/time_left.h"

#include <math.h>
#include <string.h>

#define WINDOW_SHARE (1.0 / 3) /* of the time so far */
#define LEAST_WINDOW_S 3.0
#define LEAST_EVIDENCE_S 0.5
/* The marks are so far apart that they always reach back over the window. */
#define MARK_GAP_SHARE (1.0 / 64)
#define LEAST_MARK_GAP_S 0.1
#define WARNS_AFTER_S 30.0
#define LONG_WAIT_S 120.0

void time_left_note(TimeLeft *left, Milestone reached) {
    if (reached.share_done < left->latest.share_done)
        left->count = 0;
    left->latest = reached;
    const double gap_s = fmax(LEAST_MARK_GAP_S, MARK_GAP_SHARE * reached.at_s);
    if (reached.share_done <= 0 || (left->count && reached.at_s - left->marks[left->count - 1].at_s < gap_s))
        return;
    if (left->count == TIME_LEFT_MARKS)
        memmove(left->marks, left->marks + 1, --left->count * sizeof *left->marks);
    left->marks[left->count++] = reached;
}

static double round_up_s(double seconds) {
    const double step_s = seconds < 20 ? 1 : seconds < 60 ? 5 : seconds < 600 ? 30 : seconds < 3600 ? 60 : 1800;
    return step_s * ceil(seconds / step_s);
}

double time_left_s(const TimeLeft *left) {
    if (!left->count)
        return NAN;
    const Milestone now = left->latest;
    const double opens_s = now.at_s - fmax(LEAST_WINDOW_S, WINDOW_SHARE * now.at_s);
    const Milestone *since = &left->marks[left->count - 1];
    while (since > left->marks && (since->at_s > opens_s || since->share_done >= now.share_done))
        since--;
    const double window_s = now.at_s - since->at_s, gained = now.share_done - since->share_done;
    return window_s >= LEAST_EVIDENCE_S && gained > 0 ? round_up_s(window_s * fmax(0, 1 - now.share_done) / gained)
                                                      : NAN;
}

bool time_left_warns(TimeLeft *left) {
    const bool warns = !left->has_warned && left->latest.at_s >= WARNS_AFTER_S && time_left_s(left) > LONG_WAIT_S;
    left->has_warned |= warns;
    return warns;
}

/* The time left, on a made-up clock, and the shares of work from which it comes. */
#include "analysis/evaluation/stages.h"
#include "analysis/evaluation/tasks.h"
#include "analysis/evaluation/time_left.h"
#include "tests/support/expect.h"

#include <sched.h>

/* Works at an even pace until that milestone, and is heard five times a second. Returns how often it warned. */
static int work_until(TimeLeft *left, double at_s, double share_done) {
    const Milestone from = left->latest;
    const int reports = (int)(5 * (at_s - from.at_s));
    int warnings = 0;
    for (int report = 1; report <= reports; report++) {
        const double part = (double)report / reports;
        time_left_note(left, (Milestone){.at_s = from.at_s + part * (at_s - from.at_s),
                                         .share_done = from.share_done + part * (share_done - from.share_done)});
        warnings += time_left_warns(left);
    }
    return warnings;
}

/* The estimate is rounded up, by a quarter at most. */
static bool is_about(const TimeLeft *left, double true_s) {
    return time_left_s(left) >= 0.999 * true_s && time_left_s(left) <= 1.25 * true_s;
}

TEST(an_even_pace_gives_the_true_time_left_throughout) {
    const double whole_s = 3000;
    TimeLeft left = {0};
    EXPECT(isnan(time_left_s(&left)));
    for (int at_s = 2; at_s < whole_s; at_s *= 2) {
        work_until(&left, at_s, at_s / whole_s);
        EXPECT_THAT(is_about(&left, whole_s - at_s), "%g s left at %d s", time_left_s(&left), at_s);
    }
}

TEST(set_up_is_not_taken_for_the_pace) {
    TimeLeft left = {0};
    work_until(&left, 60, 0);
    EXPECT(isnan(time_left_s(&left)));
    work_until(&left, 62, 0.1);
    EXPECT(is_about(&left, 18));
}

/* The mean pace would give 150 s and 1,350 s. */
TEST(the_time_left_follows_a_change_of_pace) {
    TimeLeft slowing = {0}, quickening = {0};
    work_until(&slowing, 60, 0.41);
    work_until(&slowing, 150, 0.5);
    EXPECT(is_about(&slowing, 500));
    work_until(&quickening, 60, 0.01);
    work_until(&quickening, 150, 0.1);
    EXPECT(is_about(&quickening, 900));
}

TEST(work_that_begins_again_forgets_its_old_pace) {
    TimeLeft left = {0};
    work_until(&left, 100, 1);
    time_left_note(&left, (Milestone){.at_s = 100.2, .share_done = 0});
    work_until(&left, 110.2, 0.2);
    EXPECT(is_about(&left, 40));
}

TEST(a_stall_lengthens_the_time_left_and_keeps_it_finite) {
    TimeLeft left = {0};
    work_until(&left, 10, 0.5);
    work_until(&left, 17, 0.5);
    EXPECT(isfinite(time_left_s(&left)) && time_left_s(&left) > 10);
}

TEST(only_long_work_warns_and_only_once) {
    TimeLeft brief = {0}, slow_starter = {0}, long_work = {0};
    EXPECT_EQUAL(work_until(&brief, 140, 1), 0);
    EXPECT_EQUAL(work_until(&slow_starter, 15, 0.001) + work_until(&slow_starter, 60, 1), 0);
    EXPECT_EQUAL(work_until(&long_work, 29, 0.01), 0);
    EXPECT_EQUAL(work_until(&long_work, 2900, 1), 1);
}

static bool keep_share(void *listener, double share_done) {
    *(double *)listener = share_done;
    return true;
}

TEST(stages_share_the_whole_by_their_work_and_never_go_back) {
    double whole = 0;
    Stages stages = {.whole = {.report = keep_share, .listener = &whole}};
    outcome_report_progress(stages_next(&stages, 1, 3), 1);
    EXPECT(whole == 0.25);
    const RunProgress longer_than_thought = stages_next(&stages, 10, 10);
    outcome_report_progress(longer_than_thought, 0);
    EXPECT(whole == 0.25);
    outcome_report_progress(longer_than_thought, 1);
    EXPECT(whole == 0.625);
    outcome_report_progress(stages_next(&stages, 5, 0), 1);
    EXPECT(whole == 1);
}

enum { WORKERS = 4 };

typedef struct {
    atomic_int arrivals;
    double heard, heard_at_half;
} Meeting;

static void wait_for_all(Meeting *meeting, int times) {
    meeting->arrivals++;
    while (meeting->arrivals < times * WORKERS)
        sched_yield();
}

static void stop_at_half(void *context, size_t number, RunProgress progress) {
    Meeting *meeting = context;
    outcome_report_progress(progress, 0.5);
    wait_for_all(meeting, 1);
    outcome_report_progress(progress, 0.5);
    wait_for_all(meeting, 2);
    if (number == 0)
        meeting->heard_at_half = meeting->heard;
    wait_for_all(meeting, 3);
}

TEST(progress_counts_the_tasks_under_way_on_every_thread) {
    Meeting meeting = {0};
    EXPECT(tasks_run((Tasks){.count = WORKERS, .workers = WORKERS, .work = stop_at_half, .context = &meeting},
                     (RunProgress){.report = keep_share, .listener = &meeting.heard}));
    EXPECT(meeting.heard_at_half == 0.5);
}

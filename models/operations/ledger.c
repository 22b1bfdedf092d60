#include "models/operations/ledger.h"

static Progress sum(Progress a, const Progress *b) {
    a.running_s += b->running_s;
    a.running_gpu_s += b->running_gpu_s;
    a.credited_s += b->credited_s;
    a.credited_gpu_s += b->credited_gpu_s;
    a.steps += b->steps;
    a.tokens += b->tokens;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        a.slowed_s[cause] += b->slowed_s[cause];
    return a;
}

void ledger_run(Ledger *ledger, const Pace *pace, double seconds) {
    const double steps = seconds * pace->steps_per_s, credited_s = seconds * pace->credited;
    Progress stretch = {seconds, seconds * pace->gpus,     credited_s, credited_s * pace->gpus,
                        steps,   steps * pace->step_tokens};
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        stretch.slowed_s[cause] = seconds * pace->lost[cause];
    ledger->unsaved = sum(ledger->unsaved, &stretch);
    ledger->ran_s += seconds;
    ledger->steps_ran += steps;
    ledger->allocated_gpu_s += seconds * pace->gpus;
}

void ledger_stop(Ledger *ledger, const Pace *pace, LostCause cause, double seconds) {
    ledger->stopped_s[cause] += seconds;
    ledger->failure_gpu_s += cause == LOST_CHECKPOINT ? 0 : seconds * pace->gpus;
    ledger->allocated_gpu_s += seconds * pace->gpus;
}

void ledger_save(Ledger *ledger) {
    ledger->saved = ledger_progress(ledger);
    ledger->unsaved = (Progress){0};
}

void ledger_roll_back(Ledger *ledger) {
    ledger->stopped_s[LOST_REWORK] += ledger->unsaved.running_s;
    ledger->failure_gpu_s += ledger->unsaved.running_gpu_s;
    ledger->unsaved = (Progress){0};
}

Progress ledger_progress(const Ledger *ledger) {
    return sum(ledger->saved, &ledger->unsaved);
}

double ledger_lost_s(const Ledger *ledger, LostCause cause) {
    return ledger_progress(ledger).slowed_s[cause] + ledger->stopped_s[cause];
}

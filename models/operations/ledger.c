#include "models/operations/ledger.h"

static Progress sum(Progress a, Progress b) {
    return (Progress){a.running_s + b.running_s,   a.running_gpu_s + b.running_gpu_s,
                      a.credited_s + b.credited_s, a.credited_gpu_s + b.credited_gpu_s,
                      a.steps + b.steps,           a.tokens + b.tokens,
                      a.slow_gpu_s + b.slow_gpu_s, a.network_s + b.network_s};
}

void ledger_run(Ledger *ledger, const Pace *pace, double seconds) {
    const double steps = seconds / pace->actual_s, credited_s = seconds * (pace->nominal_s / pace->actual_s);
    ledger->unsaved = sum(ledger->unsaved, (Progress){
                                               .running_s = seconds,
                                               .running_gpu_s = seconds * pace->gpus,
                                               .credited_s = credited_s,
                                               .credited_gpu_s = credited_s * pace->gpus,
                                               .steps = steps,
                                               .tokens = steps * pace->step_tokens,
                                               .slow_gpu_s = steps * (pace->actual_s - pace->at_full_speed_s),
                                               .network_s = steps * (pace->at_full_speed_s - pace->nominal_s),
                                           });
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
    return sum(ledger->saved, ledger->unsaved);
}

double ledger_lost_s(const Ledger *ledger, LostCause cause) {
    const Progress progress = ledger_progress(ledger);
    return cause == LOST_SLOW_GPU  ? progress.slow_gpu_s
           : cause == LOST_NETWORK ? progress.network_s
                                   : ledger->stopped_s[cause];
}

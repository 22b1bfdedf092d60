#include "models/operations/ledger.h"

void ledger_run(Ledger *ledger, const Pace *pace, uint32_t up, double seconds) {
    Progress *kept = &ledger->kept;
    const double steps = seconds * pace->steps_per_s;
    kept->running_s += seconds;
    kept->running_gpu_s += seconds * up;
    kept->credited_s += seconds * pace->credited;
    kept->credited_gpu_s += seconds * pace->credited * pace->gpus;
    kept->steps += steps;
    kept->tokens += steps * pace->step_tokens;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
        const double gpus = pace->lost[cause] * pace->gpus - (cause == LOST_WAITING ? pace->gpus - up : 0);
        kept->slowed_s[cause] += seconds * pace->lost[cause];
        kept->slowed_gpu_s[cause] += gpus > 1e-6 ? seconds * gpus : 0;
    }
    ledger->ran_s += seconds;
    ledger->steps_ran += steps;
    ledger->allocated_gpu_s += seconds * pace->gpus;
}

void ledger_stop(Ledger *ledger, const Pace *pace, uint32_t up, LostCause cause, double seconds) {
    ledger->stopped_s[cause] += seconds;
    ledger->stopped_gpu_s[cause] += seconds * up;
    ledger->failure_gpu_s += cause == LOST_CHECKPOINT ? 0 : seconds * pace->gpus;
    ledger->allocated_gpu_s += seconds * pace->gpus;
}

void ledger_roll_back(Ledger *ledger, const Progress *to) {
    if (to->running_s >= ledger->kept.running_s)
        return;
    ledger->stopped_s[LOST_REWORK] += ledger->kept.running_s - to->running_s;
    ledger->stopped_gpu_s[LOST_REWORK] += ledger->kept.running_gpu_s - to->running_gpu_s;
    ledger->failure_gpu_s += ledger->kept.running_gpu_s - to->running_gpu_s;
    ledger->kept = *to;
}

double ledger_lost_s(const Ledger *ledger, LostCause cause) {
    return ledger->kept.slowed_s[cause] + ledger->stopped_s[cause];
}

double ledger_lost_gpu_s(const Ledger *ledger, LostCause cause) {
    return ledger->kept.slowed_gpu_s[cause] + ledger->stopped_gpu_s[cause];
}

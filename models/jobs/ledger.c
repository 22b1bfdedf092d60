#include "models/jobs/ledger.h"

/* The share of the job's GPUs that failures keep from working. */
static double share_out(const Pace *pace) {
    return pace->lost[LOST_WAITING] + pace->lost[LOST_SHRUNK] + pace->lost[LOST_RESTART] + pace->lost[LOST_DETECT];
}

static double slowed_gpus(const Pace *pace, Holding holding, LostCause cause) {
    const LostCause has_those_down = pace->lost[LOST_WAITING] > 0 ? LOST_WAITING : LOST_SHRUNK;
    return pace->lost[cause] * pace->gpus - (cause == has_those_down ? pace->gpus - holding.up : 0);
}

void ledger_run(Ledger *ledger, const Pace *pace, Holding holding, double seconds) {
    Progress *kept = &ledger->kept;
    const double steps = seconds * pace->steps_per_s,
                 short_s = holding.short_by ? seconds * (1 - holding.size_share) : 0, sized_s = seconds - short_s;
    kept->running_s += seconds;
    kept->running_gpu_s += seconds * holding.up;
    kept->working_gpu_s += seconds * pace->gpus * (1 - share_out(pace));
    kept->credited_s += sized_s * pace->credited;
    kept->credited_gpu_s += seconds * pace->credited * pace->gpus;
    kept->steps += steps;
    kept->tokens += steps * pace->step_tokens;
    kept->slowed_s[LOST_SHRUNK] += short_s;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
        const double gpus = slowed_gpus(pace, holding, cause);
        kept->slowed_s[cause] += sized_s * pace->lost[cause];
        kept->slowed_gpu_s[cause] += gpus > 1e-6 ? seconds * gpus : 0;
    }
    ledger->ran_s += seconds;
    ledger->steps_ran += steps;
    ledger->allocated_gpu_s += seconds * pace->gpus;
    ledger->failure_gpu_s += seconds * pace->gpus * share_out(pace);
    ledger->short_gpu_s += seconds * holding.short_by;
}

void ledger_stop(Ledger *ledger, const Pace *pace, Holding holding, LostCause cause, double seconds) {
    ledger->stopped_s[cause] += seconds;
    ledger->stopped_gpu_s[cause] += seconds * holding.up;
    ledger->failure_gpu_s += cause == LOST_CHECKPOINT ? 0 : seconds * pace->gpus;
    ledger->allocated_gpu_s += seconds * pace->gpus;
    ledger->short_gpu_s += seconds * holding.short_by;
}

void ledger_roll_back(Ledger *ledger, const Progress *to) {
    if (to->running_s >= ledger->kept.running_s)
        return;
    ledger->stopped_s[LOST_REWORK] += ledger->kept.running_s - to->running_s;
    ledger->stopped_gpu_s[LOST_REWORK] += ledger->kept.running_gpu_s - to->running_gpu_s;
    ledger->failure_gpu_s += ledger->kept.working_gpu_s - to->working_gpu_s;
    ledger->kept = *to;
}

double ledger_lost_s(const Ledger *ledger, LostCause cause) {
    return ledger->kept.slowed_s[cause] + ledger->stopped_s[cause];
}

double ledger_lost_gpu_s(const Ledger *ledger, LostCause cause) {
    return ledger->kept.slowed_gpu_s[cause] + ledger->stopped_gpu_s[cause];
}

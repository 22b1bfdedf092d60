#include "models/jobs/trained_result.h"

#include <float.h>

TrainedResult trained_result(const Job *job, TrainerFacts trainer, double elapsed_s) {
    const Training *training = trainer.training;
    const Ledger *ledger = &job->ledger;
    const Progress *kept = &ledger->kept;
    const double flop = kept->tokens * training_flop_per_token(training) * trainer.passes;
    return (TrainedResult){
        .step_time_s = ledger->ran_s / ledger->steps_ran,
        .steps = kept->steps,
        .tokens = kept->tokens,
        .tokens_per_s = kept->tokens / elapsed_s,
        .tokens_per_gpu_s = kept->tokens / fmax(DBL_MIN, ledger->allocated_gpu_s),
        .mfu = flop / fmax(DBL_MIN, ledger->allocated_gpu_s * training_peak_flop_s(training)),
        .target_tokens = job->spec.tokens,
        .failure_gpu_s = ledger->failure_gpu_s + ledger->short_gpu_s,
        .stalls = job->record.stalls,
        .dropped = job->record.dropped,
        .evictions = job->record.evicted,
        .false_evictions = job->record.wrongly_evicted,
        .checkpoint_interval_s = saves_interval_s(job, trainer.saves),
        .checkpoint_stall_s = saves_stall_s(job, trainer.saves),
        .memory = footprint_of(training, trainer.replicas),
        .memory_capacity_bytes = training->platform->hbm_bytes,
    };
}

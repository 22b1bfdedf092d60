/* Shared by the files that implement job.h. */
#pragma once

#include "models/jobs/job.h"

#define NOTE(job, event, ...) \
    JOURNAL((job)->context->journal, job_now(job), event, (job)->spec.name, label_format(__VA_ARGS__).text)

static inline TimeNs job_now(const Job *job) {
    return queue_now(job->context->queue);
}

static inline bool job_trains(const Job *job) {
    return job->spec.kind == JOB_TRAINING;
}

static inline bool job_site_lacks(const Job *job, PartKind kind) {
    return cluster_is_down(job->context->cluster, cluster_single(job->context->cluster, kind));
}

/* job.c */
/* At its present size. */
const Nominal *job_nominal(Job *job);
const Nominal *job_nominal_at(Job *job, uint32_t gpus);
void job_enter(Job *job, JobState state);
/* Ends the present state after that time. */
void job_set_timer(Job *job, double delay_s);
void job_set_timer_at(Job *job, TimeNs time);
double job_draw_restart_s(Job *job);
/* The mean of those draws. */
double job_usual_restart_s(const Job *job);
/* What it should deliver at its present size. At a smaller size even the best placement may be ragged, or the batch
 * uneven, so each GPU should also do as well as at full size. */
double job_due_tokens_per_s(Job *job);
/* Makes the world settle at that time. */
EventTicket job_set_alarm(Job *job, TimeNs time);

/* job_tolls.c: the GPUs that a job lacks, and whose fault its lost time is. */
/* After all jobs have been placed. */
void tolls_count_lack(Job *job);
Cause tolls_cause_of_lack(const Job *job);
/* After its ledger has been given so many seconds. */
void tolls_pay_for_lack(Job *job, double seconds);
/* Puts what else failures have cost since the last call down to the cause of the latest stop. */
void tolls_pay_for_stops(Job *job);

/* job_place.c */
void job_wait_for(Job *job, const char *reason);
/* Tells the other models who holds the GPUs that it has taken and released. */
void job_hand_over(const Job *job);

/* job_price.c */
/* At its present pace. It must have a length or a target of tokens. */
double job_time_to_end_s(const Job *job);

/* job_saves.c */
/* What a checkpoint before a planned stop would stall it for, if it had to reach that tier. */
double saves_stop_stall_s(const Job *job, Tier tier);
/* Whether the one that must reach `stop_tier` can be written, and takes less time than the work that it saves. */
bool saves_pay_before_stop(const Job *job);
/* Whether some copy of a checkpoint in memory would outlive the GPUs that are marked in `leaving`. */
bool saves_outlive(const Job *job, const bool *leaving);
/* When its timer ends while it runs. */
void saves_fall_due(Job *job);
void saves_begin(Job *job);
void saves_finish(Job *job);
/* Follows the price of a step and of writing to storage. */
void saves_follow(Job *job, StepTime time);
/* Drops what is on its way, and goes back to the last checkpoint, which is no later than `latest` if that is given. */
void saves_roll_back(Job *job, const Progress *latest);
/* After one of its GPUs has gone down. */
void saves_note_loss(Job *job, GpuId gpu);

/* job_storage.c */
/* To write or read its checkpoint with the links to itself, while the storage has that share of its speed. */
double job_storage_alone_s(const Job *job, double share);
/* Whether a restart would read its checkpoint from storage. */
bool job_storage_has_checkpoint(const Job *job);
/* Both set the timer of a restart: as it begins, and as the storage's speed changes. */
void job_storage_begin_restart(Job *job);
void job_storage_follow_restart(Job *job);
/* Puts some of the time that the ledger has under that cause down to slow storage. */
void job_storage_blame(Job *job, LostCause cause, double seconds);
/* After its ledger has been given the time from `since` until now. */
void job_storage_accrue(Job *job, TimeNs since);

/* job_faults.c */
void job_interrupt(Job *job, Cause cause, const char *reason);
/* Handles a job that is cut off or stalled. True if it cannot step. */
bool stalls_follow(Job *job, bool cut_off);
void stalls_run_out(Job *job);
void stalls_pause(Job *job, Cause cause, double seconds);

/* job_drops.c: going on without the replicas that have lost a GPU. */
bool drops_apply(const Job *job);
/* True if it took GPUs. */
bool drops_mend(Job *job);
/* The processes on these GPUs have died. */
void drops_kill(Job *job, GpuRange gpus);
/* Gives up the replicas that cannot reach the others. False if that explains nothing, or the job drops none. */
bool drops_give_up_cut_off(Job *job, Cause cause);
/* The share of its replicas that would have no gap on these GPUs. */
double drops_share_working_on(const Job *job, const GpuList *gpus);
void drops_destroy(Drops *drops);
/* Every replica works again. */
void drops_reset(Job *job);

/* Readies a job that lacks GPUs to restart without their replicas. False if it cannot. */
bool drops_restart(Job *job);
/* The price of its step, in which a replica that is out cuts nobody off. */
StepTime drops_price(Job *job);
/* Scales a pace to the replicas that work. */
void drops_scale(const Job *job, Pace *pace);

/* job_regroup.c: stopping on purpose, for more GPUs or for better ones. */
/* Whether it could have more GPUs now, and they are worth a restart. */
bool regroup_growth_pays(const Job *job);
/* For a job that could go on without the replicas that have gaps: whether it does better with spares in other
 * domains. */
bool regroup_far_spares_pay(Job *job);
/* After any of its ranks has been given another GPU. */
void regroup_note_move(Job *job);
/* After the fabric has changed. */
void regroup_forget_prices(Job *job);
/* After its step has been priced. True if it has stopped, or given up its start, in order to move. */
bool regroup_follow(Job *job, StepTime time, bool starting);

/* job_power.c: gives the facility the shape of the job's power, and sets what the ramp limits cost it. */
void power_shape_step(Job *job, StepTime time);
void power_shape_burn(Job *job);

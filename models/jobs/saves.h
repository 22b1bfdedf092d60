/* Checkpoints, for any kind of job that loses work when it fails: when they fall, what they stall, what a failure rolls
 * back, the read within a restart, and silent corruption.
 *
 * To have them, a kind
 *   - takes `saving_params`;
 *   - calls `job_spec_read_checkpoint` as it is read, and sets `spec->checkpoint.bytes`;
 *   - puts SAVES_HOOKS and its own `save_basis` in its table, with the hooks marked "usual" below or its own that call
 *     them;
 *   - calls `saves_confirm_start` in place of `job_confirm_start`, and `saves_follow` whenever it has set its pace.
 * If `spec->checkpoint.priced`, its writes should be PATTERN_STORE groups in SAVES_PHASE of its tenant, which
 * `saves_declare` paces. Without those, `saves_alone_s` gives the time of a write.
 *
 * Checked: against timelines worked out by hand and renewal theory, in tests/models/jobs/. */
#pragma once

#include "models/jobs/job_life.h"
#include "models/workload/exchanges.h"

enum { SAVES_PHASE = EXCHANGE_CHECKPOINT };

#define SAVES_HOOKS                                                                                                 \
    .needs_storage = saves_need_storage, .save_before_stop = saves_before_stop, .stop_stall_s = saves_stop_stall_s, \
    .strike = saves_strike

/* Called by job.c, for a kind that has `save_basis`. */
void saves_create(Job *job);
void saves_destroy(Job *job);

/* SAVES_HOOKS. */
bool saves_need_storage(const Job *job);
/* True if it has begun to save, because that takes less time than the work that it saves. Otherwise it rolls back. */
bool saves_before_stop(Job *job, Stop stop);
double saves_stop_stall_s(const Job *job);
/* After corruption its work is wrong, and it finds out later. Crashes and hangs strike the whole job. */
bool saves_strike(Job *job, FaultId id, const Action *action);

/* The usual `on_timer`, `checkpoint`, `roll_back`, `note_reach`, `released` and `accrue`. */
void saves_on_timer(Job *job);
void saves_begin(Job *job);
void saves_roll_back(Job *job, const Progress *latest);
void saves_note_reach(Job *job, GpuId gpu);
void saves_release(Job *job);
void saves_accrue(Job *job, TimeNs since);

/* While it is priced. */
void saves_declare(Job *job);
void saves_confirm_start(Job *job);
/* Follows the present time of a step, and of a write to storage were no other job writing. */
void saves_follow(Job *job, double step_s, double write_s);
/* Whether a checkpoint is on its way to storage in the background. The job's pace does not hold until it has landed. */
bool saves_are_uploading(const Job *job);
/* The rate of failure that it went by at its last checkpoint or start. */
double saves_stops_per_gpu_s(const Job *job);
/* To write or read its checkpoint from `gpus` with the links to itself, while the storage has that share of its speed.
 */
double saves_alone_s(const Job *job, uint32_t gpus, double share);

/* For its result and the hooks that look at it. `basis` is usually that of its full size. */
/* Warns of an interval that is shorter than a step. */
void saves_check_interval(const Job *job, SaveBasis basis, Document *document);
/* The running time between checkpoints as the run begins, or 0; and the stall for each. */
double saves_interval_s(const Job *job, SaveBasis basis);
double saves_stall_s(const Job *job, SaveBasis basis);
/* The mean rate at which its checkpoints are written to storage. */
double saves_storage_Bps(const Job *job, SaveBasis basis);
/* What a failure would take it back to. */
const Progress *saves_safe(const Job *job);
/* For `explain_loss`, when work that was rolled back is its worst loss. */
Label saves_explain_rework(const Job *job, SaveBasis basis);

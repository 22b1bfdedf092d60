/* A kind of job: one table that says how its work is read, placed, told of changes, priced, accrued and summarised.
 *
 * job.h has the life that all jobs share, and calls this table for the rest. Other code asks for a capability or a
 * hook, never which kind a job is. A kind keeps its keys behind `job->spec.work` and its state behind `job->work`, and
 * moves its job on with job_life.h.
 *
 * Only `name`, `read`, `price` and `activity` are needed. For any other hook, NULL means what its comment says after
 * "Else", or that there is nothing to do.
 *
 * Checked: with a small kind of its own, in tests/models/jobs/toy_kind_test.c. */
#pragma once

#include "models/jobs/job_result.h"
#include "models/workload/serving/serving.h"
#include "models/workload/training.h"

typedef struct Monitor Monitor;
typedef struct JobView JobView;

/* What a job's requests did, as means over one tick. The latencies are NaN if there were no tokens. */
typedef struct {
    TimeNs from, until;
    double requests_per_s, refused_per_s, tokens_per_s, ttft_s, itl_s, waiting, cache_share;
    double tokens;   /* since the start */
    double replicas; /* that decode, and are up now */
} RequestReading;

/* What a job's checkpoints are timed by: the job at some size, alone on a healthy pool. */
typedef struct {
    uint32_t gpus;  /* that write them, and whose loss stops the job */
    double step_s;  /* it saves no more often */
    double write_s; /* of one checkpoint to storage; 0 unless that is priced */
} SaveBasis;

/* Receives one step of a job as a timeline, with a lane for each stage. */
typedef struct {
    void (*add_span)(void *writer, uint32_t lane, const char *kind, const char *name, double start_s, double end_s);
    void (*name_job)(void *writer, const char *name);
    void (*name_lane)(void *writer, uint32_t lane, const char *name);
    void *writer;
} Tracer;

struct WorkloadType {
    const char *name; /* the value of "kind" */

    /* Its ranks wait for each other. So it needs the fabric between them, is stopped before a part is taken from it,
     * has its stragglers evicted, takes time to restart, and measures its "length" in credited work. */
    bool lockstep;
    /* It takes and gives up GPUs while it runs, so a drain need not wait for it or stop it. */
    bool elastic;
    /* It only draws power, and so wears a latent defect only as far as its load does. */
    bool artificial;
    /* Its tokens go to users, so they are counted apart from those that are trained on, and have a price. */
    bool sells_tokens;
    /* Its load is drawn by chance, so runs differ with the seed even if nothing fails. */
    bool has_random_load;
    /* Its series are of requests and their latencies, from `read_requests`. Else they are of steps. */
    bool records_requests;

    /* Reading. */
    const Param *shared_params[4]; /* those of job_keys.h that it takes, beside `placing_params` */
    const Param *params;           /* its own keys */
    size_t spec_size;              /* of the struct that they fill */
    /* Completes and sizes a job whose keys and pool have been read. False after rejecting it. */
    bool (*read)(Document *document, const JobSite *site, JobSpec *spec);
    /* Else it works at any size. */
    bool (*works_at)(const JobSpec *spec, uint32_t gpus);
    /* Says that it can never be placed. Else the message is about "gpus". */
    void (*reject_size)(Document *document, const JobSpec *spec, const Placement *placement);
    /* Sets `job->work`. The document is for warnings. */
    void (*create)(Job *job, Document *document);
    void (*destroy)(Job *job);

    /* Placing. Those that return a bool say whether the job took GPUs. */
    /* For a job that waits. Else it starts once every rank has a GPU. */
    bool (*place)(Job *job);
    /* For a job that cannot be placed whole, and has nobody to pre-empt. */
    bool (*place_short)(Job *job);
    /* For a job that is alive: takes spares, and with `may_grow` further GPUs. */
    bool (*mend)(Job *job, bool may_grow);
    /* After `job_take` has given it GPUs. */
    void (*placed)(Job *job, PlacementOutcome outcome);
    /* After it has given up all its GPUs. */
    void (*released)(Job *job);
    /* Keeps only its first `gpus` ranks, and runs on. Else it can only be pre-empted whole. */
    void (*shed)(Job *job, uint32_t gpus);
    /* Whether it cannot start while the storage is down. */
    bool (*needs_storage)(const Job *job);

    /* Being told of changes. */
    /* The speed of a rank's GPU may have changed. */
    void (*note_rank)(Job *job, uint32_t rank);
    /* The clocks of a run of ranks have changed. Else `note_rank` hears of each. */
    void (*note_clocks)(Job *job, GpuRange ranks);
    /* The reach of one of its GPUs may have changed. Else `lose` hears of a GPU that is down. */
    void (*note_reach)(Job *job, GpuId gpu);
    /* A part that it uses has gone while it is alive. `job_fail_with` suits a job that cannot go on without. */
    void (*lose)(Job *job, Part part);
    /* A hang, a crash or corruption. True if it will clear the fault itself. `job_strike_whole` suits most. Else the
     * job runs on unharmed. */
    bool (*strike)(Job *job, FaultId id, const Action *action);
    /* Gives up the ranks that are cut off. True if the others can go on. Else the job fails. */
    bool (*drop_cut_off)(Job *job, Cause cause);
    /* The share of its working ranks that would go on without the GPUs marked in `leaving`. Else none would. */
    double (*share_without)(const Job *job, const bool *leaving);
    /* Its fabric or its GPUs' cap has changed. `gpus` is its new full size, or 0 if the site is too small for it. */
    void (*follow_phase)(Job *job, uint32_t gpus);
    /* The timer that it set while it ran or saved has ended. */
    void (*on_timer)(Job *job);

    /* Stopping. */
    /* At its present size. A kind that has this hook checkpoints as saves.h describes. */
    SaveBasis (*save_basis)(const Job *job);
    /* Before a planned stop. True if it has entered JOB_STOPPING to save its work. Else it stops at once, losing none.
     */
    bool (*save_before_stop)(Job *job, Stop stop);
    /* How long such a save to storage would take. */
    double (*stop_stall_s)(const Job *job);
    /* Begins a checkpoint, while it runs. Only for a kind that has `save_basis`. */
    void (*checkpoint)(Job *job);
    /* For a kind that never has work to save: the answer to an order to checkpoint, as a message and a remedy. */
    const char *checkpoint_refusal;
    /* After a failure: goes back to its last safe work, no later than `latest` if that is given. Else all is lost. */
    void (*roll_back)(Job *job, const Progress *latest);
    /* It has entered a state in which it is not alive. */
    void (*stopped)(Job *job);

    /* Pricing, in every settling pass between its arrival and its end. */
    /* Tells the fabric how hard it loads its links. */
    void (*declare_pace)(Job *job);
    /* Sets `job->pace`. A job that is `starting` calls `job_confirm_start`, unless it cannot start after all. True if
     * it no longer loads the links as it declared, or wants to be placed again. If it sets `job->pace_holds`, the hooks
     * for pricing are not called again until the job is told of a change. */
    bool (*price)(Job *job, bool starting);
    /* What its GPUs do while it runs. */
    Activity (*activity)(Job *job);
    /* Its speed at its present size, as a share of that at its full size. Else speed is in step with size. */
    double (*share_of_full_speed)(Job *job);

    /* Accruing: its ledger has been given the time from `since` until now. */
    void (*accrue)(Job *job, TimeNs since);

    /* Being looked at. */
    /* Needed with `records_requests`. */
    RequestReading (*read_requests)(const Job *job);
    /* Completes what the scheduler's tools show of it in a drill, and publishes that. Else `view` is published as it
     * is. */
    void (*publish)(const Job *job, Monitor *monitor, JobView view);
    /* Before a run: warns of what lies beyond its end. */
    void (*check_duration)(const Job *job, Document *document);
    /* The mean rate at which it writes to storage. */
    double (*storage_Bps)(const Job *job);
    void (*trace)(const Job *job, const Tracer *tracer);

    /* Being tried out, apart from a run. */
    /* The training, or the service, whose layouts `rackcast layouts` ranks. With neither, the job has none to rank. */
    const Training *(*layout_to_search)(const JobSpec *spec);
    const Serving *(*service_to_search)(const JobSpec *spec);
    /* The service of which bring-up's serving test runs replicas. Else that test cannot use the job. */
    const Serving *(*service_to_test)(const JobSpec *spec);

    /* Writes a healthy step as the Chakra files PREFIX.RANK.et, and adds what it wrote to `summary`. */
    bool (*export_step)(const Job *job, const char *prefix, cJSON *summary, Error *error);

    /* For a plan, which simulates each phase on its own: whether the job's section has events at given times; and
     * moving those to a run that begins at `from_s`, when the job has already been open for `open_s`. */
    bool (*has_timed_keys)(const cJSON *section);
    void (*skip_time)(Document *document, cJSON *section, double from_s, double open_s);

    /* Summarising. */
    const Metric *metrics; /* its own */
    /* Sets `cap_slowdown`, and names the bottleneck that it has when little time is lost. */
    void (*describe)(const Job *job, JobResult *result);
    /* A sentence on its worst loss, with a space before it; or nothing. */
    Label (*explain_loss)(const Job *job, LostCause worst);
    /* Adds its own metrics to its section of the summary. */
    void (*summarise)(const Job *job, const JobResult *result, Tariff tariff, cJSON *section);
    /* Whether its result rests on the assumed defaults among its own keys. */
    bool (*used_defaults)(const Job *job);
    /* Adds any other figure that it had to assume to a list; see sim/input/assumed.h. */
    void (*list_assumed)(const Job *job, cJSON *list);
};

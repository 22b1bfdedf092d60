#include "models/jobs/job_keys.h"

#include "models/jobs/job_spec.h"

static const char *const target_names[] = {"storage", "memory", NULL};
static const char *const recovery_names[] = {"wait", "shrink", "drop", NULL};

const Param checkpoint_params[] = {
    {.key = "interval",
     QUANTITY(CheckpointSpec, interval_s, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .word = "auto",
     .fallback = "auto",
     .help = "Running time between checkpoints; at least one step. \"auto\" is the best for the rate of the random "
             "faults, or without any for the field's"},
    {.key = "stall",
     QUANTITY(CheckpointSpec, stall_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "priced from its size, and host_bandwidth or fabric.storage",
     .help = "How long the job pauses for each"},
    {.key = "to",
     CHOICE(CheckpointSpec, target, target_names),
     .fallback = "storage",
     .help = "Where it is kept: in storage, or in the memory of each host and of its twin in the next rack"},
    {.key = "async",
     FLAG(CheckpointSpec, async),
     .fallback = "false",
     .help = "Whether the job goes on once it is copied to the hosts. It is safe only when it has arrived"},
    {.key = "persist",
     QUANTITY(CheckpointSpec, persist_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "1 h",
     .help = "For checkpoints to memory: the running time between those that are also written to storage"},
    {.key = "host_bandwidth",
     QUANTITY(CheckpointSpec, host_Bps, UNIT_BYTE_RATE, 1e6, 1e15),
     .fallback = "1.6 GB/s",
     .help = "The rate at which a GPU's state is copied to its host. The default was measured on one GB200 rack "
             "(marin-community/marin, pull 7929)"},
    {0},
};

const Param placing_params[] = {
    {.key = "pool", TEXT(JobSpec, pool_name), .absent = "the only pool", .help = "The pool that it runs in"},
    {.key = "halls",
     CUSTOM(JobSpec, halls),
     .schema = "{\"type\": [\"string\", \"array\"]}",
     .form = "a list of halls' names",
     .absent = "any",
     .help = "The halls that it is held to"},
    {.key = "arrival",
     QUANTITY(JobSpec, arrival_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "0 s",
     .help = "When it joins the queue"},
    {.key = "length",
     QUANTITY(JobSpec, length_s, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .absent = "it runs to the end",
     .help = "The credited time after which it is done; longer in proportion while it is shrunk"},
    {.key = "time_limit",
     QUANTITY(JobSpec, limit_s, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .absent = "none; the queue then plans by its length",
     .help = "How long it may hold its GPUs before it is ended. Backfill plans by it"},
    {.key = "tenant", TEXT(JobSpec, tenant_name), .absent = "none", .help = "Whose share, quota and racks it uses"},
    {.key = "priority",
     COUNT(JobSpec, priority, 0, 1e9),
     .absent = "its tenant's, or else 0",
     .help = "It is placed before jobs of lower priority, and pre-empts them if it must"},
    {0},
};

const Param size_params[] = {
    {.key = "gpus",
     COUNT(JobSpec, gpus, 1, MOST_GPUS),
     .word = "all",
     .help = "Its size. \"all\" is every whole replica that is available at each start, and after each checkpoint"},
    {.key = "segment",
     COUNT(JobSpec, segment, 1, MOST_GPUS),
     .word = "all",
     .fallback = "all",
     .help = "GPUs taken from each NVLink domain. \"all\" takes as many as keep its tensor, context and expert groups "
             "whole"},
    {.key = "segment_nodes",
     COUNT(JobSpec, segment_nodes, 1, MOST_GPUS),
     .absent = "see segment",
     .help = "The segment in trays, as Slurm's --segment counts"},
    {.key = "spread_segments",
     FLAG(JobSpec, spreads_segments),
     .absent = "true with segment; false with segment_nodes, as in Slurm",
     .help = "Whether each segment needs a domain of its own"},
    {.key = "spare_racks",
     COUNT(JobSpec, spare_racks, 0, MOST_RACKS),
     .absent = "none",
     .help = "With \"gpus\": \"all\": the racks' worth that it leaves free in a healthy pool"},
    {0},
};

const Param layout_params[] = {
    {.key = "layout",
     CUSTOM(JobSpec, layout),
     .schema = "{\"type\": [\"string\", \"object\"]}",
     .form = "\"auto\", or the record of a choice as a resolved scenario has it",
     .absent = "auto for a job that gives no parallel size, unless it runs as it is; otherwise as given",
     .help = "\"auto\" chooses the keys of the layout that are not given: for training the fastest that fit, with the "
             "segment, and for a service those that hold its target on the fewest GPUs"},
    {0},
};

const Param saving_params[] = {
    {.key = "tokens",
     QUANTITY(JobSpec, tokens, UNIT_NONE, 1, 1e21),
     .absent = "it runs to the end",
     .help = "The target at which it is done, such as \"15T\""},
    {.key = "checkpoint",
     CUSTOM(JobSpec, checkpoint.section),
     .children = checkpoint_params,
     .schema = "{\"type\": \"boolean\"}",
     .form = "an object, true for its defaults, or false for no checkpoint at all",
     .absent = "true with random or logged faults or latent defects; otherwise it saves only before a planned stop",
     .help = "How the job saves its work"},
    {0},
};

const Param recovery_params[] = {
    {.key = "recovery",
     CHOICE(JobSpec, recovery, recovery_names),
     .absent = "shrink with \"gpus\": \"all\", or else wait",
     .help = "After a failure: restart when it has all its GPUs, restart on fewer, or go on without the replicas hit"},
    {.key = "least_gpus",
     COUNT(JobSpec, least_gpus, 1, MOST_GPUS),
     .absent = "the least that fits in memory",
     .help = "How far it may shrink"},
    {0},
};

/* What is wrong with the parts of a site right now.
 *
 * A condition leaves a part some share of its ability: speed for a GPU, bandwidth for a link, 0 for a part that is
 * down. A part's health is the least share among its active conditions, so overlapping faults clear independently.
 *
 * Some conditions leave a part's health alone and say something else about it, such as that a CDU has lost its water.
 * These side conditions are stored with the site's facility, and name a part by its number in the whole site.
 *
 * Conditions of congestion leave a part's health alone too: a port that is paused is up, and has no errors. But it
 * carries less. They are stored with the part's pool, and only a RoCE fabric has them.
 *
 * Only faults/ writes here, and facility/ for the GPUs and switches that it turns off. The other models read the list
 * of changes in the settling pass. */
#pragma once

#include "models/cluster/cluster.h"

typedef enum {
    CONDITION_IMPAIRED,       /* any part is down or slow. The side conditions follow */
    CONDITION_WATER_LOSS,     /* a CDU gets only a share of its facility water */
    CONDITION_VALVE_STUCK,    /* a CDU's control valve; the share is its position */
    CONDITION_CDU_LEAK,       /* a CDU loses coolant */
    CONDITION_STANDBY,        /* a pump is stopped until somebody starts it */
    CONDITION_CURTAILED,      /* the utility allows only a share of GRID_POWER_W */
    CONDITION_VOLTAGE_SAG,    /* the utility gives only a share of its voltage */
    CONDITION_TRAY_LEAK,      /* a tray loses coolant */
    CONDITION_PLATE_BLOCKED,  /* a GPU's cold plate gets only a share of its flow */
    CONDITION_DRAINED,        /* a GPU is down on purpose */
    CONDITION_WRONG_FIRMWARE, /* a GPU's tray has other firmware than its rack */
    CONDITION_MISCABLED,      /* a GPU has a cable in the wrong port */
    CONDITION_UNREGISTERED,   /* a GPU came up before its switch trays */
    CONDITION_HUNG,           /* a GPU hangs its job */
    CONDITION_NEW_FIRMWARE,   /* a tray has been given a release that will take it down */
    CONDITION_REMAP_PENDING,  /* a GPU has contained a memory error, and remaps that row at its next reset */
    /* The side conditions that bar a GPU: it stays on and answers, but takes no work. */
    CONDITION_WRONG_DRIVER, /* its tray has another driver than its domain, so IMEX shares no memory with it */
    CONDITION_UNCONTAINED,  /* it could not contain a memory error */
    CONDITION_REMAP_FAILED, /* it has no spare left for a bad row of memory */
    CONDITION_GSP_HUNG,     /* its system processor (GSP) does not answer the driver */
    CONDITION_NVLINK_FATAL, /* it has lost an NVLink since its last reset */
    /* The conditions of congestion. */
    CONDITION_PAUSING,    /* a GPU's port takes only a share of its rate, and sends pause frames for the rest */
    CONDITION_PAUSED,     /* a switch that a pause storm has reached */
    CONDITION_DISCARDING, /* a leaf's watchdog drops all that is meant for a port */
    CONDITION_ECN_OFF,    /* a leaf's uplink, a spine or a core marks no packets */
    CONDITION_ECN_EARLY,  /* one of those marks packets before it has a queue */
    CONDITION_PFC_OFF,    /* one of those drops packets where it should pause their senders */
    CONDITION_INCAST,     /* a leaf's port keeps only a share of its rate while very many send to it */
    CONDITION_KINDS,
} ConditionKind;

bool condition_is_congestion(ConditionKind condition);
bool condition_bars_gpu(ConditionKind condition);

#define GRID_POWER_W 0x1p40 /* more than any site draws; a power of two, so that shares of it are exact */

typedef struct {
    uint32_t index;
} ConditionId;

typedef struct {
    ConditionKind condition; /* never a side condition in the changes of a pool of racks */
    PartKind kind;
    uint32_t index; /* within the pool; for a side condition, the part's number in the site */
    double before, after;
} HealthChange;

Conditions *conditions_create(void);
void conditions_destroy(Conditions *conditions);

/* Impairs a part. */
ConditionId conditions_add(Pool *pool, PartKind kind, uint32_t index, double share);
/* `pool` is the cluster's `site` for a side condition. */
void conditions_remove(Pool *pool, ConditionId id);
/* 1 for a part that is not impaired. `conditions` may be NULL, for a pool in perfect health. */
double conditions_health(const Conditions *conditions, PartKind kind, uint32_t index);
/* Whether none of `count` consecutive parts is impaired or congested. */
bool conditions_all_whole(const Conditions *conditions, PartKind kind, uint32_t first, uint32_t count);

ConditionId conditions_add_congestion(Pool *pool, ConditionKind condition, PartKind kind, uint32_t index, double share);
/* The least share that congestion of one kind leaves to a part, or 1 if it has none. */
double conditions_congestion(const Conditions *conditions, ConditionKind condition, PartKind kind, uint32_t index);
/* The share of its rate that a link or switch carries: its health, or less if it is congested. Incast is left out,
 * because its cost depends on the traffic. */
double conditions_carried_share(const Conditions *conditions, PartKind kind, uint32_t index);
/* The same for `count` parts in a row. */
void conditions_carried_shares(const Conditions *conditions, PartKind kind, uint32_t first, uint32_t count,
                               double *shares);
/* Whether any part has a condition of congestion. */
bool conditions_any_congestion(const Conditions *conditions);

/* `number` is a GPU's or tray's number in the site, or an index in the list of equipment. */
ConditionId conditions_add_side(Cluster *cluster, ConditionKind condition, uint32_t number, double share);
/* The least share that side conditions of this kind leave to the part, or 1 if it has none. */
double conditions_side_share(const Cluster *cluster, ConditionKind condition, uint32_t number);
/* Whether the GPU with this number in the site has any condition that bars it. */
bool conditions_gpu_is_barred(const Cluster *cluster, uint32_t number);
/* One more than the highest `number` that a side condition of this kind can have. */
uint32_t conditions_side_count(const Cluster *cluster, ConditionKind condition);

/* In order, since they were last forgotten. */
const HealthChange *conditions_changes(const Conditions *conditions, size_t *count);
/* The part that one of the changes of `pool` is about. */
Part conditions_changed_part(const Cluster *cluster, const Pool *pool, const HealthChange *change);
void conditions_forget_changes(Conditions *conditions);

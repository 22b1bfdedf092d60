/* The inside of `Bringup`, shared by the files that implement it. Trays and racks are numbered through the site. */
#pragma once

#include "models/bringup/arrivals.h"
#include "models/bringup/bringup.h"
#include "models/bringup/gates.h"
#include "models/operations/retirement.h"
#include "sim/base/integers.h"
#include "sim/engine/random.h"

typedef enum {
    PHASE_BLOCKED, /* waiting for its prerequisites */
    PHASE_EARLY,   /* waiting for its racks, their cooling or their power */
    PHASE_QUEUED,
    PHASE_WORK,
    PHASE_TO_DIAGNOSE,
    PHASE_DIAGNOSE,
    PHASE_PARTS,
    PHASE_TO_REPAIR,
    PHASE_REPAIR,
    PHASE_PAUSE,  /* between tests that keep failing with no fault found */
    PHASE_OUTAGE, /* until parts that are down for some other reason are back */
    PHASE_DONE,
} Phase;

/* What a task's time is spent on. */
typedef enum {
    SPENT_WORK,
    SPENT_REWORK,
    SPENT_DELIVERY,
    SPENT_COOLING_DATE,
    SPENT_POWER_DATE,
    SPENT_CREW,
    SPENT_EQUIPMENT,
    SPENT_PARTS,
    SPENT_POWER,
    SPENT_COOLING,
    SPENT_OTHER_TEST,
    SPENT_OUTAGE,
    SPENT_OFF_SHIFT,    /* part of a span, and never its outlay */
    SPENT_BEFORE_PHASE, /* the part of a wait for a date that lies before the task's phase; never an outlay either */
    SPENT_KINDS,
} Spent;

/* Whether a task makes progress during this kind of time. Otherwise it waits. */
static inline bool spent_is_work(Spent on) {
    return on == SPENT_WORK || on == SPENT_REWORK;
}

static inline bool spent_awaits_date(Spent on) {
    return on == SPENT_DELIVERY || on == SPENT_COOLING_DATE || on == SPENT_POWER_DATE;
}

typedef struct {
    Spent on;
    uint32_t resource; /* for a crew or equipment */
} Outlay;

typedef struct {
    Outlay outlay;
    TimeNs from, to;
    double off_shift_s; /* the part of the span for which the crew that it had or needed was off shift */
    uint32_t earlier;   /* the previous span of the same task; 0 for none */
} TaskSpan;

typedef struct {
    Remedy remedy;
    uint32_t tray;
    Defect *defect; /* NULL for a swap, which mends all that is in the tray */
    Part gpu;       /* whose cables are renewed, if there is no defect */
} Fix;

/* What only a task that has failed needs. */
typedef struct {
    Verdict verdict;
    LIST(Fix) fixes;
    uint32_t lacks[SPARE_KINDS];
    uint32_t fruitless; /* failures in a row with no fault found */
    TimeNs fruitless_since;
    bool interrupted; /* an outage interrupted it, so the whole test is run again */
} Rework;

typedef struct {
    uint32_t stage, first_tray, end_tray;
    Phase phase;
    uint32_t blockers; /* prerequisites that are not finished */
    uint32_t cause;    /* the prerequisite that finished last, or NO_INDEX */
    uint32_t last_span, attempts, failures, false_alarms, probes, found;
    TimeNs since, started; /* when its present phase began, and when its first attempt did */
    double reading;
    RandomStream stream;
    Rework *rework;
    bool runs;      /* it is not finished already, and applies to some of its racks */
    bool is_swap;   /* it swaps a tray that the rest of its rack has gone on without */
    bool is_retest; /* it takes a part through the stages that follow maintenance, one after another */
} StageTask;

/* One run of a test, for the manifest. */
typedef struct {
    uint32_t stage, first_tray, end_tray, gpus;
    const char *campaign; /* the maintenance that it followed, or NULL */
    TimeNs from, to;
    double reading, healthy_Bps;
    uint32_t suspects;
    Suspect first_suspect;
} TestRun;

/* The retests of one part of a campaign of maintenance. */
typedef struct {
    uint32_t campaign, task;
    uint32_t visits; /* so far */
    TimeNs since;    /* when it was last held back */
} Retest;

typedef struct {
    LIST(Retest) parts;     /* campaign by campaign, in the order of their tasks */
    uint32_t *firsts;       /* for each campaign, its first in `parts` */
    LIST(uint32_t) waiting; /* tasks that wait for room */
    double count, failures, unresolved, held_gpu_s;
} Retests;

/* The tasks of one stage. */
typedef struct {
    uint32_t first, end;
    uint32_t queued;   /* how many */
    uint32_t lowest;   /* no task before this one is queued */
    Outlay blocked_by; /* what was lacking the last time that a task could not start */
    uint32_t holder;   /* the facility's job number for the stage's GPUs; NO_INDEX if it puts no load on them */
} Line;

typedef struct {
    Pool *pool;
    uint32_t first_tray, end_tray, hall;
    Need has;
    uint32_t trays_aside;
    TimeNs admitted;
    uint32_t admitted_trays;
} RackState;

typedef struct {
    uint32_t rack;
    bool aside, swapping;
    uint32_t retests; /* how many hold it back from jobs */
    bool sits_out;    /* it was down when its retest began, and is left to its repair */
    TimeNs reworked;  /* when it or its cables last were; 0 for never */
    const StageTask *load_of;
    TimeNs admitted;
    TimeNs joined; /* when it came back from being set aside */
    bool injected; /* one of its NVLink switches is down on purpose */
    FaultId injection;
} TrayState;

/* The racks of one phase of an expansion. */
typedef struct {
    TimeNs begins; /* its date, or its first delivery if a tracker has an earlier one */
    uint32_t racks_to_admit;
} WaveState;

/* The use of one trade or kind of equipment. Times count open hours only, are summed over all its crews or pieces, and
 * are up to date as of `since`. */
typedef struct {
    uint32_t count, most_count; /* now, and the largest so far; NO_INDEX for no limit */
    uint32_t busy, most_busy;
    double busy_s, paid_s;
    double offered_s;  /* while there were racks to bring up */
    double stand_by_s; /* idle time since its last task, which is paid only if another task follows */
    TimeNs since;
    TimeNs leaves;  /* if it is idle until then, it is sent away */
    TimeNs awaited; /* the start of a shift for which an event is queued */
} Usage;

/* What the defects that escaped bring-up have to do with one job. */
typedef struct {
    uint32_t holds[DEFECT_KINDS];
    double lost_gpu_s[LOST_CAUSES]; /* as last seen */
} JobEscapes;

/* The GPU time of all jobs. */
typedef struct {
    double held_gpu_s, stragglers_gpu_s, stops_gpu_s;
} JobsTime;

struct Bringup {
    const BringupPlan *plan;
    Operations *operations;
    const OperationsSetup *setup;
    Defects *defects;
    Gates *gates;
    Sizing sizing;
    Arrival *arrivals;
    WaveState *waves;
    RackState *racks;
    TrayState *trays;
    LIST(StageTask)
    tasks; /* stage by stage; then the retests; then, if racks may go on without trays, a swap for each tray */
    Line lines[MOST_PLAN_STAGES + 1];
    LIST(TaskSpan) spans;
    LIST(uint32_t) reworks; /* tasks that wait for a crew or for parts, in order */
    LIST(uint32_t) outages; /* tasks */
    LIST(TestRun) runs;     /* in the order of their ends */
    Retests retests;
    struct Acceptance *acceptance; /* NULL unless a trainee gives the orders */
    Usage *usages;                 /* for each resource */
    uint32_t *hall_tests;          /* for each hall, the tests under load that are running there */
    uint32_t stock[SPARE_KINDS], used[SPARE_KINDS];
    uint32_t racks_to_admit;
    uint32_t last_admission; /* the task that admitted a rack last */
    bool may_start, short_of_room;
    bool is_staffed; /* a wave has begun, and has racks to admit */

    LIST(GpuId) scratch;
    LIST(Defect *) escapes;
    JobEscapes *jobs;
    double slowed_gpu_s[DEFECT_KINDS];
    TimeNs month_ends; /* 0 until the last rack is admitted, and TIME_NEVER once the month is over */
    JobsTime month;    /* the totals when the first month began; once it is over, the time within it */
    double spare_w;    /* as the facility last gave it */
    double idle_w;     /* of the withheld GPUs that are on and not in a test */
    double energy_j, site_energy_j, energy_share;
};

static inline TimeNs bringup_now(const Bringup *bringup) {
    return queue_now(bringup->setup->queue);
}

static inline const Stage *task_stage(const Bringup *bringup, const StageTask *task) {
    return &bringup->plan->stages.items[task->stage];
}

static inline uint32_t task_index(const Bringup *bringup, const StageTask *task) {
    return (uint32_t)(task - bringup->tasks.items);
}

/* A retest is the work of those who did the maintenance, so it takes none of bring-up's crews or equipment. */
static inline uint32_t task_resource(const StageTask *task, uint32_t resource) {
    return task->is_retest ? NO_INDEX : resource;
}

static inline Part bringup_tray(const Bringup *bringup, uint32_t tray) {
    return cluster_numbered_part(bringup->setup->cluster, PART_TRAY, tray);
}

static inline TimeNs bringup_retired(const Bringup *bringup, uint32_t rack) {
    return retirement_time(bringup->operations->retirement, rack);
}

#define EACH_RACK(number, bringup, task)                              \
    for (uint32_t number = (bringup)->trays[(task)->first_tray].rack; \
         (number) <= (bringup)->trays[(task)->end_tray - 1].rack; (number)++)

/* tasks.c: the graph of tasks. */
void tasks_create(Bringup *bringup);
/* Unblocks the tasks that have no prerequisites. */
void tasks_begin(Bringup *bringup);
/* The task of a stage that covers a tray. */
StageTask *task_at(const Bringup *bringup, size_t stage, uint32_t tray);
Label task_unit_name(const Bringup *bringup, const StageTask *task);
/* Whether the stage still has to be done on a rack. */
bool task_applies(const Bringup *bringup, size_t stage, uint32_t rack);
/* The earliest that a task can start: its phase of the expansion has begun, and its racks are there with the cooling
 * and power that it needs. `last` gets whichever of these comes last. */
TimeNs task_earliest(const Bringup *bringup, const StageTask *task, Spent *last);
/* The span from the task's last change until now. */
TaskSpan task_span(const Bringup *bringup, const StageTask *task, Outlay outlay);
/* Moves a task to `phase`, and puts the time since its last change down to `outlay`. */
void task_enter(Bringup *bringup, StageTask *task, Phase phase, Outlay outlay);
void task_schedule(Bringup *bringup, const StageTask *task, TimeNs time, EventHandler *handler);
void task_queue(Bringup *bringup, StageTask *task, Outlay outlay);
void task_finish(Bringup *bringup, StageTask *task);

/* hardware.c: what tasks do to racks. */
void hardware_withhold(Bringup *bringup);
/* Fills a rack or turns it on, as far as `need`. */
void hardware_bring_to(Bringup *bringup, uint32_t index, Need need);
/* Fills a task's racks or turns them on, as far as it needs. */
void hardware_prepare(Bringup *bringup, const StageTask *task);
/* Whether the task's test can have its GPUs now. If not, `lacks` says why. */
bool hardware_has_room(const Bringup *bringup, const StageTask *task, Spent *lacks);
void hardware_load(Bringup *bringup, const StageTask *task, bool on);
/* The GPUs of a pool that take part in the task. The result is valid until the next call. */
Specimen hardware_specimen(Bringup *bringup, const StageTask *task, const Pool *pool);
void hardware_admit(Bringup *bringup, const StageTask *task);
void hardware_admit_rack(Bringup *bringup, uint32_t index);
void hardware_admit_tray(Bringup *bringup, uint32_t tray);
/* The defects that are still in a tray go into service with it. */
void hardware_let_escape(Bringup *bringup, uint32_t tray);

/* staffing.c: how many crews and pieces of equipment there are, and their hours. */
/* Before any task: finds when each wave begins, and has its crews come then. */
void staffing_begin(Bringup *bringup);
/* After a rack's admission: a wave's crews go with its last rack. */
void staffing_note_admission(Bringup *bringup, uint32_t rack);
/* Whether a crew or piece of this resource is free and on shift. Always true for NO_INDEX. */
bool staffing_is_free(Bringup *bringup, uint32_t resource);
/* Takes one crew or piece of a resource, and returns when `work_s` of work will be done. */
TimeNs staffing_take(Bringup *bringup, uint32_t resource, double work_s);
void staffing_release(Bringup *bringup, uint32_t resource);
/* A resource's usage, brought up to the present. */
Usage staffing_usage(const Bringup *bringup, uint32_t resource);

/* dispatch.c: which tasks start. */
/* An event after which the queued tasks look again. Its owner is the bring-up. */
void dispatch_on_chance(void *owner, uint32_t id);
/* What a test that began at `task->since` finds now. The run is recorded, and the caller owns the verdict. */
Verdict dispatch_judge(Bringup *bringup, const StageTask *task);
/* After the settling pass: tests that lacked room look again if a job or the facility has made some. */
void dispatch_settle(Bringup *bringup);

/* rework.c: troubleshooting and repair. */
/* Begins the troubleshooting of a failed test, and takes ownership of the verdict. */
void rework_begin(Bringup *bringup, StageTask *task, Verdict verdict);
void rework_dispatch(Bringup *bringup);
/* After the settling pass: lets the tests go on whose outages are over. */
void rework_settle(Bringup *bringup);
void rework_destroy(StageTask *task);
Remedy rework_remedy_for(DefectKind kind);
/* As bits. */
unsigned rework_symptoms_of(DefectKind kind);
/* Takes out all that is wrong inside a tray, and counts its defects for the task. */
void rework_swap_tray(Bringup *bringup, StageTask *task, uint32_t tray);
/* Takes out the defects that the stages finished before the run have found. */
void rework_forget_found(Bringup *bringup);

/* retests.c: the tests that follow maintenance. */
/* While the tasks are created: adds one for each part of each campaign that works on trays. */
void retests_create(Bringup *bringup);
/* Before any defect is exposed: draws those that maintenance will cause, and asks for the parts that it has worked on.
 */
bool retests_begin(Bringup *bringup, Document *document);
/* Takes a retest on to its next stage, or gives its part back after the last. */
void retests_go_on(Bringup *bringup, StageTask *task);
/* Before each of its tests: leaves out the trays that are down. */
void retests_call_roll(Bringup *bringup, const StageTask *task);
const char *retests_campaign_name(const Bringup *bringup, const StageTask *task);

/* acceptance.c: starts the trainee's orders that can start. */
void acceptance_dispatch(struct Acceptance *acceptance);

/* escapes.c */
void escapes_settle(Bringup *bringup);
/* The GPU time that jobs have lost to escaped defects of one kind. */
double escapes_lost_gpu_s(const Bringup *bringup, DefectKind kind);

/* first_month.c */
void first_month_settle(Bringup *bringup);
/* The jobs' GPU time in the month after the last admission; NaN unless the run has lasted to the month's end. */
JobsTime first_month_time(const Bringup *bringup);

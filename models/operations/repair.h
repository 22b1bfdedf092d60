/* Mending what is broken.
 *
 * `repair` is the whole time out of service when nothing is short. It ends with the hands-on work and the retest, and
 * what comes before them is diagnosis and logistics. The work needs a part from stock, then a crew on shift, and then
 * its drain; waiting for any of them adds to the time. Each queue is first come, first served. A part that is used is
 * ordered again at once.
 *
 * Checked: against the finite-source queue, in tests/models/operations/repair_test.c. */
#pragma once

#include "models/operations/drains.h"
#include "sim/engine/calendar.h"

typedef enum { WORK_CABLE, WORK_TRAY, WORK_SWITCH_TRAY, WORK_SWITCH, WORK_FACILITY, WORK_CLASSES } WorkClass;
typedef enum { DRAIN_NONE, DRAIN_TRAY, DRAIN_RACK, DRAIN_SWITCH, DRAIN_DOMAIN } DrainScope;

typedef struct {
    Distribution repair, time, lead_time;
    DrainScope drain;
    uint32_t stock;    /* NO_INDEX for no limit */
    bool usual_repair; /* the scenario gives no `repair` time, so the class's usual one applies */
} WorkSpec;

typedef struct {
    Distribution repair;
    DrainScope engine_drain;
    uint32_t crews; /* 0 for no limit */
    double retest_s, retest_catches;
    cJSON *shift_section, *work_section, *work_sections[WORK_CLASSES];
    Calendar shift;
    WorkSpec work[WORK_CLASSES];
} RepairSpec;

typedef struct {
    double begun, drawn, finished, open, relapses, failed_retests;
    double mean_s, crew_wait_s, stock_wait_s, crew_busy, most_crews, parts[WORK_CLASSES];
} RepairResult;

typedef struct Repairs Repairs;

extern const Param repair_params[], work_params[];

/* What a class of work has unless the scenario says otherwise. */
typedef struct {
    const char *time, *drain;            /* as a scenario would write them */
    double repair_scale_h, repair_shape; /* of a Weibull distribution */
    const char *repair_source;
} UsualWork;

extern const UsualWork repair_usual_work[WORK_CLASSES];
extern const Metric repair_metrics[];

/* Completes `spec`, which has been read from `section` with `repair_params`. */
bool repair_read(Document *document, const cJSON *section, uint32_t first_day, RepairSpec *spec);
/* Whether the time out of service of any class is drawn by chance. */
bool repair_is_random(const RepairSpec *spec);

WorkClass repair_class_of(const Cluster *cluster, const Action *action);

Repairs *repairs_create(const RepairSpec *spec, const JobContext *context, Drains *drains);
void repairs_destroy(Repairs *repairs);
void repairs_open(Repairs *repairs, FaultId fault, const Action *action);
/* For a site's state at the start. Begins a fault that is `age_s` old and has `left_s` of its repair to go; or has one
 * come back after `delay_s`, because its last repair will not last. */
void repairs_inherit(Repairs *repairs, const Action *action, double age_s, double left_s);
void repairs_await_relapse(Repairs *repairs, const Action *action, double delay_s);
bool repairs_were_ordered(const Repairs *repairs, WorkClass class);
RepairResult repairs_result(const Repairs *repairs);

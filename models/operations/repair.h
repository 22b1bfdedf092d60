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
#include "sim/calendar.h"

typedef enum { WORK_CABLE, WORK_TRAY, WORK_SWITCH_TRAY, WORK_SWITCH, WORK_FACILITY, WORK_CLASSES } WorkClass;
typedef enum { DRAIN_NONE, DRAIN_TRAY, DRAIN_RACK, DRAIN_SWITCH, DRAIN_USUAL } DrainScope;

typedef struct {
    Distribution time, lead_time;
    DrainScope drain;
    uint32_t stock; /* NO_INDEX for no limit */
} WorkSpec;

typedef struct {
    Distribution repair;
    uint32_t crews; /* 0 for no limit */
    double retest_s, retest_catches;
    cJSON *shift_section, *work_section, *work_sections[WORK_CLASSES];
    Calendar shift;
    WorkSpec work[WORK_CLASSES];
} RepairSpec;

typedef struct {
    double begun, finished, open, relapses, failed_retests;
    double mean_s, crew_wait_s, stock_wait_s, crew_busy, most_crews, parts[WORK_CLASSES];
} RepairResult;

typedef struct Repairs Repairs;

extern const Param repair_params[], work_params[];
extern const char *const repair_usual_times[WORK_CLASSES];
extern const Metric repair_metrics[];

/* Completes `spec`, which has been read with `repair_params`. */
bool repair_read(Document *document, uint32_t first_day, RepairSpec *spec);

WorkClass repair_class_of(const Cluster *cluster, const Action *action);

Repairs *repairs_create(const RepairSpec *spec, const JobContext *context, Drains *drains);
void repairs_destroy(Repairs *repairs);
void repairs_open(Repairs *repairs, FaultId fault, const Action *action);
RepairResult repairs_result(const Repairs *repairs);

/* What jobs lose in the 30 days after the last admission, to escaped defects and to anything else.
 *
 * The window follows each run's own bring-up, so plans that end on different days can be compared.
 *
 * Checked: against the same days without the slow GPU, in tests/models/bringup/cost_test.c. */
#include "models/bringup/bringup_state.h"

#define MONTH_S (30 * 86400.0)

static JobsTime so_far(const Bringup *bringup) {
    JobsTime time = {0};
    LIST_EACH (job, bringup->operations->jobs.all) {
        const Ledger *ledger = &(*job)->ledger;
        time.held_gpu_s += ledger->allocated_gpu_s;
        for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
            time.stops_gpu_s += lost_by_stop(cause) ? ledger_lost_gpu_s(ledger, cause) : 0;
            time.stragglers_gpu_s += lost_to_straggler(cause) ? ledger_lost_gpu_s(ledger, cause) : 0;
        }
    }
    return time;
}

/* It only makes the world settle then. */
static void on_month_end(void *owner, uint32_t id) {
    (void)owner;
    (void)id;
}

void first_month_settle(Bringup *bringup) {
    if (bringup->racks_to_admit || !bringup->operations->jobs.all.count)
        return;
    if (!bringup->month_ends) {
        bringup->month = so_far(bringup);
        bringup->month_ends = clock_after(bringup_now(bringup), MONTH_S);
        queue_schedule(bringup->setup->queue, (Event){.time = bringup->month_ends,
                                                      .priority = PRIORITY_REPAIR,
                                                      .id = 0,
                                                      .handler = on_month_end,
                                                      .owner = bringup});
    } else if (bringup_now(bringup) >= bringup->month_ends) {
        /* A rollback can turn what was lost before the month into rework. */
        const JobsTime now = so_far(bringup), began = bringup->month;
        bringup->month = (JobsTime){.held_gpu_s = now.held_gpu_s - began.held_gpu_s,
                                    .stragglers_gpu_s = fmax(0, now.stragglers_gpu_s - began.stragglers_gpu_s),
                                    .stops_gpu_s = fmax(0, now.stops_gpu_s - began.stops_gpu_s)};
        bringup->month_ends = TIME_NEVER;
    }
}

JobsTime first_month_time(const Bringup *bringup) {
    return bringup->month_ends == TIME_NEVER
               ? bringup->month
               : (JobsTime){.held_gpu_s = NAN, .stragglers_gpu_s = NAN, .stops_gpu_s = NAN};
}

#include "models/operations/recabling.h"

#define SHORTEST_WORK_S 1e-6 /* so that each turn has an instant of its own */

void recabling_order(Recabling *recabling, const JobContext *context, RecablingWork work) {
    const TimeNs now = queue_now(context->queue);
    const double left_s = recabling->is_due       ? recabling->work.duration_s
                          : recabling->ends > now ? clock_seconds(recabling->ends - now)
                                                  : 0;
    if (work.duration_s + left_s == 0)
        return;
    if (left_s > 0)
        work.links += round(recabling->work.links * left_s / recabling->work.duration_s);
    work.duration_s = fmin(LONGEST_TIME_S, work.duration_s + left_s);
    recabling->work = work;
    recabling->is_due = true;
}

/* Those that have stopped are held until all have. */
static bool jobs_have_stopped(const JobRoll *jobs, const Fabric *fabric) {
    bool stopped = true;
    LIST_EACH (job, jobs->all)
        if ((*job)->fabric == fabric && job_needs_network(*job)) {
            job_set_hold(*job, HOLD_RECABLING, true);
            job_stop(*job, (Stop){.cause = CAUSE_PLANNED, .purpose = "while the fabric is recabled"});
            stopped = stopped && !job_is_alive(*job);
        }
    return stopped;
}

static void set_share(const JobRoll *jobs, Fabric *fabric, double share) {
    if (share == fabric->recabling_share)
        return;
    LIST_EACH (job, jobs->present)
        job_accrue(*job);
    fabric->recabling_share = share;
    LIST_EACH (job, jobs->all)
        if ((*job)->fabric == fabric)
            job_follow_phase(*job);
}

static TimeNs turn_ends(const Recabling *recabling) {
    const uint32_t after = recabling->work.turns - 1 - recabling->turn;
    return recabling->ends - (recabling->ends - recabling->begun) / recabling->work.turns * after;
}

static void on_turn_over(void *owner, uint32_t id) {
    (void)owner; /* `recabling_act` follows */
    (void)id;
}

/* Brings back the planes that are out, and drains those of the present turn, if there is one. */
static void take_turn(Recabling *recabling, const JobContext *context, Fabric *fabric) {
    const uint32_t planes = fabric->wiring.spec.planes, turns = recabling->work.turns;
    for (; recabling->drained; recabling->drained--)
        faults_clear(context->faults, recabling->drains[recabling->drained - 1]);
    for (uint32_t plane = recabling->turn; recabling->turn < turns && plane < planes; plane += turns)
        recabling->drains[recabling->drained++] =
            faults_drain(context->faults,
                         (Part){.pool = fabric->links->pool->index, .kind = PART_PLANE, .index = plane}, CAUSE_PLANNED);
    set_share(context->roll, fabric, (double)recabling->drained / planes);
    if (recabling->drained)
        queue_schedule(context->queue,
                       (Event){.time = turn_ends(recabling), .priority = PRIORITY_JOB, .handler = on_turn_over});
}

static Label describe(const RecablingWork *work) {
    return label_format("%s moved in %s, %s", label_plural(work->links, "link").text,
                        units_format(work->duration_s, UNIT_TIME).text,
                        work->turns > 1 ? "a plane at a time" : "with no plane left for jobs");
}

void recabling_act(Recabling *recabling, const JobContext *context, Fabric *fabric) {
    const TimeNs now = queue_now(context->queue);
    const char *pool = fabric->links->pool->name;
    if (recabling->is_due) {
        if (recabling->work.turns == 1 && !jobs_have_stopped(context->roll, fabric))
            return;
        LIST_EACH (job, context->roll->all)
            if ((*job)->fabric == fabric)
                job_set_hold(*job, HOLD_RECABLING, false);
        JOURNAL(context->journal, now, "recabling", pool, describe(&recabling->work).text);
        recabling->is_due = false;
        recabling->turn = 0;
        recabling->begun = now;
        recabling->ends = clock_after(now, fmax(SHORTEST_WORK_S, recabling->work.duration_s));
        take_turn(recabling, context, fabric);
    } else if (recabling->ends && now >= turn_ends(recabling)) {
        recabling->turn++;
        take_turn(recabling, context, fabric);
        if (recabling->drained)
            return;
        recabling->ends = 0;
        JOURNAL(context->journal, now, "recabled", pool, "every plane is back in service");
    }
}

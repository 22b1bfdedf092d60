/* What each leg of a replica's pipeline takes, from the speed and the transfers of its cell. */
#include "models/workload/step_state.h"

static Leg price_leg(const Step *step, uint32_t leg, const Cell *cell, StepSplit *split) {
    const ExposedShares *exposed = &step->exposed;
    const Work *work = step_work(step, leg);
    const double compute_s = work_compute_s(work) * cell->slowness;
    double cover_s = compute_s;
    const double tp_s = overlap_exposed_s(work->tp_calls * cell->exchange_s[EXCHANGE_TP], exposed->tp, &cover_s);
    const double cp_s = overlap_exposed_s(work->cp_calls * cell->exchange_s[EXCHANGE_CP], exposed->cp, &cover_s);
    const double ep_s = overlap_exposed_s(work->ep_calls * cell->exchange_s[EXCHANGE_EP], exposed->ep, &cover_s);
    const double fsdp_s =
        overlap_exposed_s(work->fsdp_calls * cell->exchange_s[EXCHANGE_FSDP], exposed->fsdp, &cover_s);
    const double busy_s = compute_s + tp_s + cp_s + ep_s + fsdp_s, host_s = overlap_host_wait_s(work, busy_s);
    const ExchangeKind direction =
        schedule_pass(step->shape, leg) == PASS_BACKWARD ? EXCHANGE_BACKWARD : EXCHANGE_FORWARD;
    const double send_s = pipeline_sends(step->shape, leg) ? cell->exchange_s[direction] : 0;
    const double stall_s = exposed->pp * send_s;
    if (split) {
        const double launching_s = overlap_host_wait_s(&(Work){.launch_s = work->launch_s}, busy_s);
        const double parts_s[STEP_CAUSES] = {
            [STEP_MATMUL] = work->matmul_s * cell->slowness,
            [STEP_ATTENTION] = work->attention_s * cell->slowness,
            [STEP_ELEMENTWISE] = work->elementwise_s * cell->slowness,
            [STEP_IMBALANCE] = work->imbalance_s * cell->slowness,
            [STEP_TP] = tp_s,
            [STEP_CP] = cp_s,
            [STEP_EP] = ep_s,
            [STEP_FSDP] = fsdp_s,
            [STEP_PP] = stall_s,
            [STEP_HOST] = launching_s,
            [STEP_OFFLOAD] = host_s - launching_s,
        };
        for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
            split->cause_s[cause] += parts_s[cause] * step->shape.microbatches;
    }
    return (Leg){.run_s = compute_s + host_s + tp_s + cp_s + ep_s + fsdp_s,
                 .send_s = send_s,
                 .stall_s = stall_s,
                 .host_s = host_s,
                 .varying_s = work->attention_s * cell->slowness};
}

void step_price_legs(Step *step, uint32_t stage, StepSplit *split) {
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++) {
        const uint32_t own = schedule_stage(step->shape, leg);
        step->legs[leg] = price_leg(step, leg, &step->cells[own], own == stage ? split : NULL);
    }
}

static bool differ_only_in_sends(const Cell *a, const Cell *b) {
    for (ExchangeKind kind = 0; exchange_is_in_pipeline(kind); kind++)
        if (kind != EXCHANGE_FORWARD && kind != EXCHANGE_BACKWARD && a->exchange_s[kind] != b->exchange_s[kind])
            return false;
    return a->slowness == b->slowness;
}

static void price_runs(const Step *step, uint32_t stage, const Cell *cell, double *run_s) {
    const uint32_t chain = schedule_chain(step->shape);
    for (uint32_t chunk = stage; chunk < chain / 2; chunk += step->shape.stages) {
        const uint32_t legs[PASSES] = {
            [PASS_FORWARD] = chunk, [PASS_BACKWARD] = chain - 1 - chunk, [PASS_WEIGHTS] = chain + chunk};
        for (Pass pass = 0; pass < PASSES && legs[pass] < schedule_legs(step->shape); pass++)
            run_s[legs[pass]] = price_leg(step, legs[pass], cell, NULL).run_s;
    }
}

void step_reprice_legs(const Step *step, const Cell *before, const Cell *cells, ReplicaLegs *legs) {
    legs->stall_share = step->exposed.pp;
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        legs->send_s[stage][PASS_FORWARD] = cells[stage].exchange_s[EXCHANGE_FORWARD];
        legs->send_s[stage][PASS_BACKWARD] = cells[stage].exchange_s[EXCHANGE_BACKWARD];
        if (!before || !differ_only_in_sends(&before[stage], &cells[stage]))
            price_runs(step, stage, &cells[stage], legs->run_s);
    }
}

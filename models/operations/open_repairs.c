#include "models/operations/open_repairs.h"

#include "models/faults/past_faults.h"

static void follow_to_start(void *listener, PastFault past) {
    const Operations *operations = listener;
    const Action *action = &past.action;
    if (action->duration_s > 0 || fault_traits[action->kind].needs_reset ||
        !fault_is_repaired(action->kind, action->every))
        return;
    const RepairSpec *spec = &operations->repair;
    const Distribution *repair = &spec->work[repair_class_of(operations->setup.cluster, action)].repair;
    double at_s = -past.age_s;
    while (at_s < 0) {
        const double opened_s = at_s;
        at_s += random_draw(&past.stream, repair);
        if (at_s > 0) {
            repairs_inherit(operations->repairs, action, -opened_s, at_s);
            return;
        }
        if (random_uniform(&past.stream) >= action->relapse)
            return;
        if (random_uniform(&past.stream) >= spec->retest_catches)
            at_s -= log1p(-random_uniform(&past.stream)) * action->relapse_s;
    }
    repairs_await_relapse(operations->repairs, action, at_s);
}

static void on_start(void *owner, uint32_t id) {
    Operations *operations = owner;
    (void)id;
    past_faults_draw(operations->setup.random, follow_to_start, operations);
}

void open_repairs_schedule(Operations *operations) {
    queue_schedule(operations->setup.queue,
                   (Event){.time = 0, .priority = PRIORITY_FAULT, .handler = on_start, .owner = operations});
}

#include "models/faults/past_faults.h"

#include "models/faults/random_state.h"

#define LOOK_BACK_S (365 * 86400.0)

/* A part that fails more often than this in a year is down from one of its latest faults, if at all. */
enum { MOST_OF_A_PROCESS = 200 };

typedef struct {
    const RandomFaults *random;
    void (*hear)(void *listener, PastFault fault);
    void *listener;
} Recall;

bool past_faults_are_wanted(const RandomFaults *random, bool by_default) {
    return random->expected > 0 &&
           (random->has_open_repairs_key ? random->open_repairs : by_default && !random->infant);
}

static void recall_process(void *listener, Process process, uint64_t key) {
    const Recall *recall = listener;
    const double first_faults = cause_traits[process.cause].may_relapse ? 1 - recall->random->spec.relapse : 1;
    process.stream = random_stream(key, process.far_end ? "far past" : "near past", cause_names[process.cause]);
    PastFault fault = {0};
    for (int count = 0; count < MOST_OF_A_PROCESS; count++) {
        fault.age_s -= log1p(-random_uniform(&process.stream)) / (process.rate_per_s * first_faults);
        if (!(fault.age_s < LOOK_BACK_S))
            return;
        fault.stream = (RandomStream){.state = hash_mix(process.stream.state, 0)};
        if (random_faults_draw(recall->random, &process, &fault.action))
            recall->hear(recall->listener, fault);
    }
}

void past_faults_draw(RandomFaults *random, void (*hear)(void *listener, PastFault fault), void *listener) {
    random_faults_visit(random, recall_process, &(Recall){.random = random, .hear = hear, .listener = listener});
}

/* Where the replicas are. Each duty is a role of the job's placement, and its replicas are equal runs of that role's
 * ranks. A job whose replicas do both duties has only role 0. */
#include "models/jobs/serving/deployment.h"

Duty deployment_duty_of_role(const Serving *serving, uint32_t role) {
    const Duty wider = serving_wider_duty(serving);
    if (role == 0)
        return wider;
    return wider == DUTY_DECODE ? DUTY_PREFILL : DUTY_DECODE;
}

/* The replicas that decode are numbered first. */
static uint32_t first_replica(const Serving *serving, Duty duty) {
    return duty == DUTY_DECODE ? 0 : serving->shapes[DUTY_DECODE].replicas;
}

typedef struct {
    uint32_t role;
    GpuRange ranks; /* counted from the role's first */
} PlaceInRole;

static PlaceInRole place_of(const Serving *serving, uint32_t replica) {
    const Duty duty = serving_duty_of(serving, replica);
    const uint32_t size = shape_gpus(&serving->shapes[duty]);
    return (PlaceInRole){.role = duty == deployment_duty_of_role(serving, 0) ? 0 : 1,
                         .ranks = {.first = (replica - first_replica(serving, duty)) * size, .count = size}};
}

GpuRange deployment_ranks_of(const Job *job, uint32_t replica) {
    const PlaceInRole place = place_of(serving_of(job), replica);
    return (GpuRange){.first = job->placement.request.roles[place.role].ranks.first + place.ranks.first,
                      .count = place.ranks.count};
}

const GpuId *deployment_gpus_of(const Job *job, uint32_t replica) {
    const PlaceInRole place = place_of(serving_of(job), replica);
    return placement_of_role(&job->placement, place.role) + place.ranks.first;
}

uint32_t deployment_replica_of(const Job *job, uint32_t rank) {
    const Serving *serving = serving_of(job);
    const Request *request = &job->placement.request;
    const uint32_t role = request_role_of(request, rank);
    const Duty duty = deployment_duty_of_role(serving, role);
    return first_replica(serving, duty) +
           (rank - request->roles[role].ranks.first) / shape_gpus(&serving->shapes[duty]);
}

/* Making a job's checkpoints, and what is said about them. */
#include "models/jobs/saves_state.h"

void saves_create(Job *job) {
    job->saves = NEW(Saves, 1);
}

void saves_destroy(Job *job) {
    free(job->saves->taints.items);
    free(job->saves);
}

void saves_check_interval(const Job *job, SaveBasis basis, Document *document) {
    const CheckpointSpec *spec = &job->spec.checkpoint;
    if (spec->interval_s > 0 && spec->interval_s < basis.step_s)
        document_warn(document, json_get(spec->section, "interval"),
                      "this is shorter than a step, which takes %s\nthe job checkpoints after every step",
                      units_format(basis.step_s, UNIT_TIME).text);
}

double saves_stops_per_gpu_s(const Job *job) {
    return job->saves->stops_per_gpu_s;
}

const Progress *saves_safe(const Job *job) {
    return &job->saves->safe[TIER_MEMORY];
}

double saves_storage_Bps(const Job *job, SaveBasis basis) {
    const CheckpointSpec *spec = &job->spec.checkpoint;
    const double interval_s = saves_interval_s(job, basis);
    return interval_s > 0 ? spec->bytes / fmax(interval_s, spec->to_memory ? spec->persist_s : 0) : 0;
}

Label saves_explain_rework(const Job *job, SaveBasis basis) {
    if (job->spec.checkpoint.interval_s > 0)
        return label_format(" It saves every %s.", units_format(job->spec.checkpoint.interval_s, UNIT_TIME).text);
    return saves_interval_s(job, basis) == 0 ? label_format(" The job has no checkpoints.") : (Label){0};
}

#include "analysis/layouts/layout_search.h"

#include "models/jobs/training/nominal.h"
#include "models/jobs/training/training_job.h"
#include "models/jobs/workload_type.h"
#include "models/workload/bound.h"
#include "models/workload/footprint.h"
#include "models/workload/layout.h"

#include <string.h>

#define BUDGET_GPUS 2e6 /* summed over the layouts that are priced */

enum { LEAST_PRICED = 30, MOST_CP = 64, MOST_VP = 16, MOST_MICRO_BATCH = 8, NARROWEST_EXPERT_PIECE = 4096 };

/* Recompute: the job's own choice unless that is full, the MLPs', or all. Each is tried if the one before does not fit.
 */
typedef enum { SAVING_NONE, SAVING_MLP, SAVING_FULL } Saving;

typedef struct {
    TrainingSpec spec;
    Saving saving;
    double bound_s, step_s, memory_bytes;
} Candidate;

typedef struct {
    const JobSpec *job;
    const Training *training;
    uint32_t gpus;
    const Fabric *fabric;
    LIST(Candidate) candidates;
    cJSON *rejected;
} Search;

static Training training_with(const Search *search, const Candidate *candidate) {
    Training training = *search->training;
    training.spec = candidate->spec;
    training.redoes[REDO_FULL] = candidate->saving == SAVING_FULL;
    if (candidate->saving == SAVING_MLP)
        for (Redo module = 0; module < REDO_KINDS; module++)
            training.redoes[module] = module == (training.llm.experts ? REDO_MOE_ACT : REDO_MLP);
    return training;
}

static void reject(Search *search, const char *reason, const Training *training, const char *detail) {
    cJSON *entry = json_get(search->rejected, reason);
    if (!entry) {
        entry = json_section(search->rejected, reason);
        cJSON_AddNumberToObject(entry, "count", 0);
        cJSON_AddStringToObject(entry, "example",
                                label_format("tp %u, cp %u, pp %u, vp %u, micro_batch %u: %.*s", training->spec.tp,
                                             training->spec.cp, training->spec.pp, training->spec.vp,
                                             training->spec.micro_batch, (int)strcspn(detail, "\n"), detail)
                                    .text);
    }
    cJSON_SetNumberHelper(json_get(entry, "count"), json_number(entry, "count") + 1);
}

static void consider(Search *search, Candidate candidate) {
    Training own = training_with(search, &candidate);
    const Training *training = &own;
    const JobSpec job = training_job_with_layout(search->job, &own);
    const uint32_t replicas = training_replicas(training, search->gpus);
    Error error;
    const char *key = layout_misfit(training, search->gpus, &error);
    if (key) {
        reject(search, key, training, error.text);
        return;
    }
    if (job.request.block % candidate.spec.tp) {
        reject(search, "domain", training, "its tensor-parallel groups would span NVLink domains");
        return;
    }
    candidate.memory_bytes = footprint_of(training, replicas).total_bytes;
    if (candidate.memory_bytes <= training->platform->hbm_bytes) {
        candidate.bound_s = bound_step_s(training, replicas, search->fabric);
        LIST_PUSH(search->candidates, candidate);
    } else if (candidate.saving != SAVING_FULL) {
        candidate.saving++;
        consider(search, candidate);
    } else {
        reject(search, "memory", training,
               label_format("it needs %s of %s, even with full recompute",
                            units_format(candidate.memory_bytes, UNIT_BYTES).text,
                            units_format(training->platform->hbm_bytes, UNIT_BYTES).text)
                   .text);
    }
}

static void vary_sharding(Search *search, TrainingSpec spec) {
    spec.fsdp = 0;
    consider(search, (Candidate){.spec = spec});
    spec.fsdp = search->gpus / spec.pp / spec.tp;
    if (spec.pp == 1 && spec.fsdp > 1)
        consider(search, (Candidate){.spec = spec});
}

/* Only wide experts are split. */
static void vary_experts(Search *search, TrainingSpec spec) {
    const Llm *llm = &search->training->llm;
    const uint32_t stage_gpus = search->gpus / spec.pp;
    const uint32_t most_pieces = llm->experts ? larger(1, llm->expert_ffn / NARROWEST_EXPERT_PIECE) : 1;
    for (spec.ep = larger(1, (uint32_t)ceil(spec.expert_imbalance)); spec.ep <= larger(1, llm->experts); spec.ep++)
        for (spec.expert_tp = 1; spec.expert_tp <= most_pieces; spec.expert_tp *= 2) {
            const uint32_t group = spec.ep * spec.expert_tp;
            REQUIRE(spec.ep > 0 && group > 0);
            if (llm->experts % spec.ep == 0 && stage_gpus % group == 0)
                vary_sharding(search, spec);
        }
}

/* Of the values of vp that give the largest chunk the same number of layers, only the smallest is tried. */
static void vary_the_rest(Search *search, TrainingSpec spec) {
    const Llm *llm = &search->training->llm;
    const uint32_t stage_layers = divide_up(llm->layers + llm->mtp_layers, spec.pp);
    const uint32_t most_vp = spec.pp > 1 && spec.schedule != SCHEDULE_1F1B ? smaller(MOST_VP, stage_layers) : 1;
    for (spec.vp = spec.schedule == SCHEDULE_INTERLEAVED ? 2 : 1; spec.vp <= most_vp; spec.vp++)
        for (spec.micro_batch = 1;
             spec.micro_batch <= MOST_MICRO_BATCH &&
             (spec.vp == 1 || divide_up(stage_layers, spec.vp) < divide_up(stage_layers, spec.vp - 1));
             spec.micro_batch *= 2)
            vary_experts(search, spec);
}

static void list_candidates(Search *search) {
    const Training *training = search->training;
    TrainingSpec spec = training->spec;
    spec.global_batch =
        (uint32_t)fmin(1e9, training_step_tokens(training, training_replicas(training, search->gpus)) / spec.sequence);
    spec.batch_per_replica = 0;
    spec.layers_per_chunk = NULL;
    spec.jitter = spec.sequence_spread = 0;
    for (spec.tp = 1; spec.tp <= training->platform->domain_gpus && spec.tp <= training->llm.heads; spec.tp++)
        for (spec.cp = 1; spec.cp <= MOST_CP; spec.cp++)
            for (spec.pp = 1; spec.pp <= smaller(training->llm.layers, 256); spec.pp++)
                if (search->gpus % (spec.tp * spec.cp * spec.pp) == 0)
                    vary_the_rest(search, spec);
}

/* For candidates that are all priced, or all unpriced; unpriced ones go by their bounds. */
static int fastest_first(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    const double left = a->step_s > 0 ? a->step_s : a->bound_s;
    const double right = b->step_s > 0 ? b->step_s : b->bound_s;
    return left != right ? (left > right) - (left < right)
                         : (a->memory_bytes > b->memory_bytes) - (a->memory_bytes < b->memory_bytes);
}

static size_t price_the_best(Search *search, uint32_t wanted, bool exhaustive) {
    const size_t most = exhaustive ? search->candidates.count
                                   : (size_t)fmin((double)search->candidates.count,
                                                  wanted + fmax(LEAST_PRICED, BUDGET_GPUS / search->gpus));
    Candidate *all = search->candidates.items;
    size_t priced = 0;
    if (!all)
        return 0;
    qsort(all, search->candidates.count, sizeof *all, fastest_first);
    for (; priced < most && (priced < wanted || all[priced].bound_s < all[wanted - 1].step_s); priced++) {
        Training training = training_with(search, &all[priced]);
        const JobSpec job = training_job_with_layout(search->job, &training);
        all[priced].step_s = nominal_price(&job, search->fabric, search->gpus, false).routed_s;
        qsort(all, priced + 1, sizeof *all, fastest_first);
    }
    return priced;
}

static void describe(const Search *search, const Candidate *candidate, cJSON *item) {
    static const char *const keys[] = {"tp", "cp", "pp", "vp", "ep", "expert_tp", "fsdp", "micro_batch"};
    const Training training = training_with(search, candidate);
    const uint32_t replicas = training_replicas(&training, search->gpus);
    const double tokens_per_s = training_step_tokens(&training, replicas) / candidate->step_s;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cJSON_AddNumberToObject(
            item, keys[i],
            *(const uint32_t *)((const char *)&training.spec + param_find(training_params, keys[i])->offset));
    cJSON_AddNumberToObject(item, "dp", replicas);
    const char *const savings[] = {"none", training.llm.experts ? "moe_act" : "mlp", "full"};
    const bool as_given = candidate->saving == SAVING_NONE && !search->training->redoes[REDO_FULL];
    cJSON_AddItemToObject(item, "recompute",
                          as_given ? cJSON_Duplicate(training.spec.recompute, true)
                                   : cJSON_CreateString(savings[candidate->saving]));
    cJSON_AddNumberToObject(item, "step_time_s", candidate->step_s);
    cJSON_AddNumberToObject(item, "lower_bound_s", candidate->bound_s);
    cJSON_AddNumberToObject(item, "tokens_per_s", tokens_per_s);
    cJSON_AddNumberToObject(item, "mfu",
                            tokens_per_s * training_flop_per_token(&training) /
                                (search->gpus * training_peak_flop_s(&training)));
    cJSON_AddNumberToObject(item, "memory_bytes", candidate->memory_bytes);
}

void layout_search(const JobSpec *job, const Fabric *fabric, uint32_t wanted, bool exhaustive, cJSON *summary) {
    cJSON *layouts = cJSON_AddArrayToObject(summary, "layouts");
    Search search = {.job = job,
                     .training = job->type->layout_to_search(job),
                     .gpus = job->request.most_gpus,
                     .fabric = fabric,
                     .rejected = json_section(summary, "rejected")};
    list_candidates(&search);
    const size_t priced = price_the_best(&search, wanted, exhaustive);
    for (size_t i = 0; i < priced && i < wanted; i++)
        describe(&search, &search.candidates.items[i], json_append_object(layouts));
    cJSON_AddStringToObject(summary, "job", job->name);
    cJSON_AddNumberToObject(summary, "gpus", search.gpus);
    cJSON_AddNumberToObject(summary, "fitting", (double)search.candidates.count);
    const Candidate *all = search.candidates.items;
    cJSON_AddNumberToObject(summary, "priced", (double)priced);
    if (all && priced < search.candidates.count && all[priced].bound_s < all[wanted - 1].step_s)
        cJSON_AddNumberToObject(summary, "unpriced_bound_s", all[priced].bound_s);
    free(search.candidates.items);
}

#include "models/jobs/job_spec.h"

#include "models/workload/layout.h"

#include "sim/base/integers.h"
#include "sim/engine/clock.h"

static bool read_segment(Document *document, JobSpec *spec) {
    const uint32_t tp = spec->training.spec.tp, domain = spec->pool->platform->domain_gpus;
    const uint32_t segment = spec->gpus ? smaller(spec->gpus, spec->segment) : spec->segment;
    const cJSON *node = json_get(spec->section, "segment");
    REQUIRE(segment > 0 && tp > 0);
    if (spec->segment > domain)
        return document_reject(document, node,
                               "a segment of %u does not fit in an NVLink domain of %u GPUs\nuse at most %u",
                               spec->segment, domain, domain);
    if (segment % tp && tp % segment)
        return document_reject(
            document, node, "a segment of %u would split a tensor-parallel group of %u between domains\nuse %s",
            segment, tp,
            segment + tp > domain + segment % tp ? label_format("%u", larger(1, segment / tp * tp)).text
                                                 : label_nearest_multiples(segment, tp).text);
    if (spec->gpus % segment)
        return document_reject(document, node, "%u GPUs are not whole segments of %u\nuse a segment of %s", spec->gpus,
                               segment, label_nearest_divisors_up_to(segment, spec->gpus, domain).text);

    return true;
}

/* Leaves `checkpoint_section` an object, or NULL. */
static bool settle_checkpoint_key(Document *document, const JobSite *site, JobSpec *spec) {
    cJSON *node = spec->checkpoint_section;
    if (node && !cJSON_IsBool(node) && !cJSON_IsObject(node))
        return document_reject(document, node,
                               "this cannot be %s\nwrite an object such as { \"interval\": \"30 min\" }, or false",
                               json_kind(node));
    spec->checkpoint.at_stop = !cJSON_IsFalse(node);
    if (cJSON_IsTrue(node))
        json_reset(node, cJSON_Object);
    if (!node && site->breaks)
        node = document_choose(document, spec->section, "checkpoint", "{}");
    spec->checkpoint_section = cJSON_IsObject(node) ? node : NULL;
    return true;
}

static bool read_checkpoint(Document *document, const JobSite *site, JobSpec *spec) {
    const Fabric *fabric = site->fabrics[spec->pool->index];
    if (!settle_checkpoint_key(document, site, spec) ||
        (spec->checkpoint_section &&
         !param_read(document, spec->checkpoint_section, checkpoint_params, &spec->checkpoint)))
        return false;
    spec->checkpoint.has_stall = json_get(spec->checkpoint_section, "stall");
    spec->checkpoint.to_memory = spec->checkpoint.target == TO_MEMORY;
    if (spec->checkpoint_section && !spec->checkpoint.to_memory &&
        !text_equal(json_text(spec->checkpoint_section, "persist"), param_find(checkpoint_params, "persist")->fallback))
        document_warn(document, json_get(spec->checkpoint_section, "persist"),
                      "every checkpoint goes to storage, so this changes nothing\nadd \"to\": \"memory\"");
    spec->checkpoint.priced =
        spec->checkpoint_section && (!spec->checkpoint.has_stall || !job_spec_saves_in_place(spec));
    spec->request.reach = (spec->checkpoint.priced && fabric->wiring.spec.storage.network == STORAGE_CONVERGED) ||
                                  spec->recovery == RECOVERY_DROP
                              ? REACH_ALL
                              : REACH_DOMAIN;
    return true;
}

/* It is placed like a job of one-GPU replicas. */
static bool read_synthetic(Document *document, const JobSite *site, cJSON *section, JobSpec *spec) {
    TrainingSpec *layout = &spec->training.spec;
    layout->tp = layout->cp = layout->pp = layout->ep = 1;
    if (!param_read(document, section, synthetic_job_params, spec) ||
        !(spec->pool = cluster_pool_for(site->cluster, document, section)) ||
        !synthetic_resolve(document, site->duration_s, &spec->synthetic))
        return false;
    job_spec_choose_blocks(spec, site->packs);
    spec->request.reach = REACH_DOMAIN;
    return (!spec->segment || read_segment(document, spec)) && job_spec_reserve(document, site, spec);
}

static uint32_t block_of(const Pool *pool, const ReplicaShape *shape) {
    const uint32_t size = larger(1, shape_gpus(shape)), domain = pool->platform->domain_gpus;
    return size <= domain ? size : (uint32_t)greatest_common_divisor(size, domain);
}

/* Replicas that do both duties start with as many as there is room for, unless the job may pre-empt others. */
static bool read_inference(Document *document, const JobSite *site, cJSON *section, JobSpec *spec) {
    Serving *serving = &spec->serving;
    Request *request = &spec->request;
    if (!param_read(document, section, inference_job_params, spec) ||
        !(spec->pool = cluster_pool_for(site->cluster, document, section)) ||
        !serving_resolve(document, site->catalog, spec->pool, section, serving))
        return false;
    ReplicaShape *decode = &serving->shapes[DUTY_DECODE];
    const ReplicaShape *prefill = &serving->shapes[DUTY_PREFILL],
                       *wider = &serving->shapes[serving_wider_duty(serving)];
    const bool split = serving_is_split(serving);
    spec->gpus = decode->replicas * shape_gpus(decode) + prefill->replicas * shape_gpus(prefill);
    *request = (Request){.unit = split ? spec->gpus : shape_gpus(decode), .reach = REACH_DOMAIN};
    request_set_block(request, block_of(spec->pool, decode));
    if (split) {
        request->wide_ranks = wider->replicas * shape_gpus(wider);
        request->wide_block = block_of(spec->pool, wider);
        request_set_block(request, (uint32_t)greatest_common_divisor(request->block, block_of(spec->pool, prefill)));
    }
    if (!job_spec_reserve(document, site, spec))
        return false;
    decode->replicas = split ? decode->replicas : request->most_gpus / request->unit;
    request->least_gpus = spec->priority ? request->least_gpus : request->unit;
    return true;
}

static bool read_training(Document *document, const JobSite *site, cJSON *section, JobSpec *spec) {
    if (!param_read(document, section, training_job_params, spec) ||
        !(spec->pool = cluster_pool_for(site->cluster, document, section)) || !read_checkpoint(document, site, spec) ||
        !training_resolve(document, site->catalog, spec->pool, section, &spec->training))
        return false;
    if (site->any_layout && spec->gpus) { /* one replica of one GPU stands in, to check the size and the segment */
        TrainingSpec *layout = &spec->training.spec;
        layout->global_batch +=
            layout->batch_per_replica * larger(1, spec->gpus / training_replica_gpus(&spec->training));
        layout->batch_per_replica = layout->fsdp = 0;
        layout->tp = layout->cp = layout->pp = layout->ep = 1;
    } else if (spec->gpus && !layout_check(document, section, &spec->training,
                                           (LayoutSize){.gpus = spec->gpus, .multiple_of = larger(1, spec->segment)})) {
        return false;
    }
    job_spec_choose_blocks(spec, site->packs);
    if (!spec->gpus && !site->any_layout)
        job_spec_weigh_blocks(site, spec);
    if ((spec->segment && !read_segment(document, spec)) || !job_spec_reserve(document, site, spec) ||
        (!spec->gpus && !site->any_layout &&
         !layout_check(document, section, &spec->training,
                       (LayoutSize){.gpus = spec->request.most_gpus, .multiple_of = 1})))
        return false;
    if (!spec->gpus && !json_get(section, "recovery"))
        spec->recovery = RECOVERY_SHRINK;
    if (spec->least_gpus && spec->recovery != RECOVERY_SHRINK)
        return document_reject(document, json_get(section, "least_gpus"),
                               "this job does not shrink\nremove the key, or add \"recovery\": \"shrink\"");
    spec->fewest_gpus =
        spec->recovery == RECOVERY_WAIT || site->any_layout ? spec->request.most_gpus : job_spec_fewest_gpus(spec);
    spec->request.least_gpus = spec->recovery == RECOVERY_SHRINK ? spec->fewest_gpus : spec->request.most_gpus;
    if (spec->recovery == RECOVERY_DROP && spec->request.most_gpus == spec->request.unit)
        return document_reject(document, json_get(section, "recovery"),
                               "the job has no replica that the others could go on without\nuse more replicas, or "
                               "smaller expert and FSDP groups");
    if (spec->request.block % spec->training.spec.tp)
        document_warn(document, json_get(section, "tp"),
                      "tensor-parallel groups of %u span NVLink domains, which is slow\n"
                      "use a tp that divides the domain, or a segment that is a multiple of tp",
                      spec->training.spec.tp);
    return true;
}

bool job_spec_read(Document *document, const JobSite *site, cJSON *section, JobSpec *spec) {
    *spec = (JobSpec){.name = section->string, .section = section};
    cJSON *kind = json_get(section, "kind");
    if (kind && !param_read_value(document, kind, param_find(job_params, "kind"), &spec->kind))
        return false;
    const Param *own = spec->kind == JOB_SYNTHETIC   ? synthetic_job_params
                       : spec->kind == JOB_INFERENCE ? inference_job_params
                                                     : training_job_params;
    for (const cJSON *member = section->child; member; member = member->next)
        if (param_find(job_params, member->string) && !param_find(own, member->string))
            return document_reject(document, member, "%s %s job has no \"%s\"\nremove it, or change \"kind\"",
                                   spec->kind == JOB_INFERENCE ? "an" : "a", job_kind_names[spec->kind],
                                   member->string);
    if (json_get(section, "length") && json_get(section, "tokens"))
        return document_reject(document, json_get(section, "tokens"),
                               "a job ends after its \"length\" or at its \"tokens\"\ngive one of them");
    if (json_get(section, "spare_racks") && cJSON_IsNumber(json_get(section, "gpus")))
        return document_reject(
            document, json_get(section, "spare_racks"),
            "a job of a fixed size has as spares whatever it leaves\nremove the key, and install more racks");
    return (spec->kind == JOB_SYNTHETIC   ? read_synthetic
            : spec->kind == JOB_INFERENCE ? read_inference
                                          : read_training)(document, site, section, spec);
}

#include "models/jobs/choice.h"

#include "models/jobs/job_size.h"
#include "models/workload/serving/sample_store.h"
#include "sim/base/hash.h"

#include <inttypes.h>
#include <string.h>

#define DIGEST_KEY "chosen_for"
#define ANY_DIGEST "any"

bool choice_check(Document *document, const JobSpec *spec) {
    const cJSON *layout = spec->layout;
    return !layout || (cJSON_IsString(layout) && text_equal(layout->valuestring, "auto")) ||
           (cJSON_IsObject(layout) && json_get(layout, DIGEST_KEY)) ||
           document_reject(document, layout,
                           "the layout cannot be %s\nwrite \"auto\", and give any key that is to stay fixed, such as "
                           "\"tp\", in the job itself",
                           cJSON_IsString(layout) ? label_format("\"%s\"", text_tidy(layout->valuestring).text).text
                                                  : json_kind(layout));
}

static bool is_given(const Document *document, const JobSpec *spec, const char *key) {
    const cJSON *member = spec->section->child;
    for (uint32_t i = 0; member && i < spec->written_keys; i++, member = member->next) {
        if (!text_equal(member->string, key))
            continue;
        const cJSON *chosen = cJSON_IsObject(spec->layout) ? json_get(spec->layout, key) : NULL;
        return !chosen || !cJSON_Compare(member, chosen, true) || !document_same_origin(document, member, chosen);
    }
    return false;
}

unsigned choice_open_keys(const Document *document, const JobSpec *spec, const char *const *keys) {
    unsigned open = 0;
    for (unsigned i = 0; keys[i]; i++)
        open |= is_given(document, spec, keys[i]) ? 0 : 1U << i;
    return open;
}

/* A key that has been given since the record was made leaves it, or a copy of the scenario might take it for chosen. */
void choice_clear(Document *document, const JobSpec *spec, const char *const *keys, unsigned open) {
    cJSON *cleared = document_copy(document, &(cJSON){.type = cJSON_Array});
    for (unsigned i = 0; keys[i]; i++)
        if (open & 1U << i)
            cJSON_AddItemToArray(cleared, cJSON_DetachItemFromObjectCaseSensitive(spec->section, keys[i]));
        else if (cJSON_IsObject(spec->layout))
            cJSON_DeleteItemFromObjectCaseSensitive(spec->layout, keys[i]);
}

uint64_t choice_digest_number(uint64_t digest, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return hash_mix(digest, bits);
}

uint64_t choice_digest_text(uint64_t digest, const char *text) {
    for (; text && *text; text++)
        digest = hash_mix(digest, (unsigned char)*text);
    return hash_mix(digest, 0);
}

uint64_t choice_digest_json(uint64_t digest, const cJSON *node) {
    if (!node)
        return digest;
    digest = choice_digest_text(hash_mix(digest, (uint64_t)cJSON_IsTrue(node)), node->valuestring);
    digest = choice_digest_number(digest, cJSON_IsNumber(node) ? node->valuedouble : 0);
    for (const cJSON *child = node->child; child; child = child->next)
        digest = choice_digest_json(choice_digest_text(digest, child->string), child);
    return digest;
}

uint64_t choice_digest_fields(uint64_t digest, const Param *table, const void *fields) {
    for (const Param *param = table; param->key; param = param_next(param)) {
        const void *field = (const char *)fields + param->offset;
        if (param->type == PARAM_QUANTITY)
            digest = choice_digest_number(digest, *(const double *)field);
        else if (param->type == PARAM_COUNT || param->type == PARAM_CHOICE)
            digest = hash_mix(digest, *(const uint32_t *)field);
        else if (param->type == PARAM_FLAG)
            digest = hash_mix(digest, *(const bool *)field);
    }
    return digest;
}

uint64_t choice_digest_entry(uint64_t digest, const Catalog *catalog, const void *entry_spec) {
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count);
    for (size_t i = 0; entry_spec && i < count; i++)
        if (entries[i]->spec == entry_spec)
            return choice_digest_fields(digest, entries[i]->kind->figures, entry_spec);
    return digest;
}

uint64_t choice_digest_wiring(uint64_t digest, const Fabric *fabric) {
    const Wiring *wiring = &fabric->wiring;
    const Pool *pool = fabric->links->pool;
    const double sizes[] = {wiring->port_Bps, wiring->congested_share, wiring->racks, wiring->leaves,
                            wiring->pods,     wiring->buildings};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        digest = choice_digest_number(digest, sizes[i]);
    LIST_EACH (domain, pool->domains)
        digest = choice_digest_number(hash_mix(digest, domain->count), pool->clocks.gpus[domain->first].configured);
    digest = choice_digest_fields(digest, fabric_params, &wiring->spec);
    return choice_digest_fields(digest, campus_params, &wiring->spec.campus);
}

/* Only the sum of the free GPUs counts, because other jobs may be placed in several ways while a scenario is read. */
static uint64_t digest_room(uint64_t digest, const JobSite *site, const JobSpec *spec) {
    const Pool *pool = spec->pool;
    const Roster *roster = &(job_spec_is_standing(spec) ? site->rosters : site->empty_rosters)[pool->index];
    uint64_t free_gpus = 0;
    for (size_t domain = 0; domain < pool->domains.count; domain++) {
        if (!request_allows(&spec->request, domain))
            continue;
        free_gpus += roster->free_gpus[domain][REACH_DOMAIN];
        digest = hash_mix(digest, domain);
    }
    const uint64_t asked[] = {free_gpus,         spec->gpus,
                              spec->segment,     spec->spreads_segments,
                              spec->spare_racks, spec->recovery == RECOVERY_DROP};
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        digest = hash_mix(digest, asked[i]);
    return digest;
}

uint64_t choice_digest(const JobSite *site, const JobSpec *spec, const Llm *llm) {
    uint64_t digest = choice_digest_text(choice_digest_fields(0, llm_params, llm), llm->pattern);
    LLM_EACH_KIND (kind, llm)
        digest = choice_digest_fields(digest, layer_params, &kind->spec);
    const Fabric *fabric = site->fabrics[spec->pool->index];
    const void *const entries[] = {llm->kernels, spec->pool->platform_entry->spec, fabric->tuning.nvlink,
                                   fabric->tuning.network, fabric->tuning.library};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        digest = choice_digest_entry(digest, site->catalog, entries[i]);
    return digest_room(choice_digest_wiring(digest, fabric), site, spec);
}

static Label digest_digits(uint64_t digest) {
    return label_format("%016" PRIx64, digest);
}

static Label print(const cJSON *value) {
    char *printed = memory_checked(cJSON_PrintUnformatted(value));
    const Label text = label_format("%s", printed);
    cJSON_free(printed);
    return text;
}

Label choice_describe(const cJSON *record) {
    Label text = {.text = {0}};
    for (const cJSON *member = cJSON_IsObject(record) ? record->child : NULL; member; member = member->next)
        if (!text_equal(member->string, DIGEST_KEY))
            label_list(&text, label_format("%s %s", member->string,
                                           cJSON_IsString(member) ? member->valuestring : print(member).text)
                                  .text);
    return text;
}

Label choice_recorded(const JobSpec *spec, uint64_t digest) {
    Label choice = {.text = {0}};
    const char *made_for = cJSON_IsObject(spec->layout) ? json_text(spec->layout, DIGEST_KEY) : "";
    if (!text_equal(made_for, digest_digits(digest).text) && !text_equal(made_for, ANY_DIGEST))
        return choice;
    for (const cJSON *member = spec->layout->child; member; member = member->next)
        if (!text_equal(member->string, DIGEST_KEY))
            label_list(&choice, label_format("\"%s\": %s", member->string, print(member).text).text);
    return choice;
}

cJSON *choice_pin(const cJSON *record) {
    if (!cJSON_IsObject(record))
        return NULL;
    cJSON *pinned = memory_checked(cJSON_Duplicate(record, true));
    cJSON_ReplaceItemInObjectCaseSensitive(pinned, DIGEST_KEY, memory_checked(cJSON_CreateString(ANY_DIGEST)));
    return pinned;
}

/* The key also has all that the digest leaves out, so that a note never changes a result. */
Label choice_once(const JobSite *site, const JobSpec *spec, uint64_t digest,
                  Label (*choose)(const JobSite *site, const JobSpec *spec)) {
    const Roster *roster = &(job_spec_is_standing(spec) ? site->rosters : site->empty_rosters)[spec->pool->index];
    const bool hashes = site->fabrics[spec->pool->index]->wiring.spec.routing == ROUTING_ECMP;
    uint64_t key = hash_mix(hash_mix(digest, hashes ? site->seed : 0), 2U * site->packs + site->overbooks);
    for (size_t domain = 0; domain < spec->pool->domains.count; domain++)
        key = hash_mix(key, roster->free_gpus[domain][REACH_DOMAIN]);
    Label choice = site->samples ? sample_store_find_note(site->samples, key) : (Label){.text = {0}};
    if (*choice.text)
        return choice;
    choice = choose(site, spec);
    if (site->samples && *choice.text)
        sample_store_keep_note(site->samples, key, choice);
    return choice;
}

void choice_write(Document *document, JobSpec *spec, uint64_t digest, Label choice) {
    const char *record = arena_format(document_arena(document), "{%s%s\"" DIGEST_KEY "\": \"%s\"}", choice.text,
                                      *choice.text ? ", " : "", digest_digits(digest).text);
    spec->layout = document_choose(document, spec->section, "layout", record);
    for (const cJSON *member = spec->layout->child; member; member = member->next)
        if (!text_equal(member->string, DIGEST_KEY))
            document_choose(document, spec->section, member->string, print(member).text);
}

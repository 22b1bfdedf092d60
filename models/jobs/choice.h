/* The record of a layout that was chosen for a job, which every kind with "layout": "auto" keeps in the same way.
 *
 * The chosen keys are written into the job's section, as any default is. The key "layout" then repeats them, beside a
 * digest of all that the choice rests on:
 *
 *     "tp": 4, "pp": 8, "layout": { "tp": 4, "pp": 8, "chosen_for": "91c0f3a2b4d5e6f7" }
 *
 * So a scenario that is read again knows a choice from a key that was given. It keeps the choice while the digest is
 * the same, as it is for another seed, and chooses again once the job, the hardware or its room has changed.
 *
 * Checked: in tests/models/jobs/training/layout_choice_test.c. */
#pragma once

#include "models/catalog/llm.h"
#include "models/jobs/job_spec.h"

/* False after rejecting the key "layout". */
bool choice_check(Document *document, const JobSpec *spec);
/* Those of `keys`, which end with NULL, that the job was not given: bit i stands for key i. */
unsigned choice_open_keys(const Document *document, const JobSpec *spec, const char *const *keys);
/* Takes those keys out of the job's section, so that no copy of the scenario reads them as given. They stay alive for
 * as long as the document does. */
void choice_clear(Document *document, const JobSpec *spec, const char *const *keys, unsigned open);

/* Mixes in the plain values of a struct that `table` has filled. */
uint64_t choice_digest_fields(uint64_t digest, const Param *table, const void *fields);
uint64_t choice_digest_number(uint64_t digest, double number);
uint64_t choice_digest_text(uint64_t digest, const char *text);
uint64_t choice_digest_json(uint64_t digest, const cJSON *node);
/* Mixes in the figures of the catalog's entry whose spec is `entry_spec`, which may be NULL. */
uint64_t choice_digest_entry(uint64_t digest, const Catalog *catalog, const void *entry_spec);
/* The wiring of a pool's fabric, and the caps on its GPUs. */
uint64_t choice_digest_wiring(uint64_t digest, const Fabric *fabric);
/* The model, and the platform, the fabric and the GPUs that the job could have. */
uint64_t choice_digest(const JobSite *site, const JobSpec *spec, const Llm *llm);

/* A choice is the members of a JSON object, as text: "\"tp\": 4, \"pp\": 8". It is "" if there is none. */

/* That of the job's own record, if it was made for this digest. */
Label choice_recorded(const JobSpec *spec, uint64_t digest);
/* A copy of a record that holds for any digest, for the caller to delete. NULL for anything but a record. */
cJSON *choice_pin(const cJSON *record);
/* What `choose` returns, which is called only if no other job or run of the study has asked the same. */
Label choice_once(const JobSite *site, const JobSpec *spec, uint64_t digest,
                  Label (*choose)(const JobSite *site, const JobSpec *spec));
/* Writes a choice and its record into the job's section. */
void choice_write(Document *document, JobSpec *spec, uint64_t digest, Label choice);
/* A record's keys for people to read: "tp 4, pp 8". It is "" for anything but a record, NULL included. */
Label choice_describe(const cJSON *record);

#include "analysis/variants/variant.h"

#include "analysis/plan/planner.h"

const char *const variant_status_names[VARIANT_STATUSES] = {"done", "passed", "failed", "invalid", "error"};

StudyRequest variant_request(Arena *arena, StudyRequest base, Override override) {
    base.overrides = overrides_with(arena, base.overrides, override);
    return base;
}

cJSON *variant_assumptions(const Study *study) {
    if (study->planner)
        return planner_assumptions(study->planner);
    cJSON *outline = summary_create(study->world);
    cJSON *list = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    return list;
}

VariantStatus variant_status(const cJSON *record) {
    VariantStatus status = 0;
    while (status < VARIANT_STATUSES && !text_equal(variant_status_names[status], json_text(record, "status")))
        status++;
    return status;
}

static cJSON *begin_record(VariantStatus status) {
    cJSON *record = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(record, "status", variant_status_names[status]);
    return record;
}

static cJSON *describe(Document *document, const Diagnostic *diagnostic) {
    return cJSON_CreateString(arena_format(document_arena(document), "%s%s%s", diagnostic->key,
                                           *diagnostic->key ? ": " : "", diagnostic->message));
}

/* The document's error if it has one, and otherwise `error`. */
static cJSON *record_trouble(VariantStatus status, Document *document, const Error *error) {
    document_reject(document, NULL, "%s", error->text);
    cJSON *record = begin_record(status);
    cJSON_AddItemToObject(record, "error", describe(document, document_error(document)));
    cJSON_AddStringToObject(record, "remedy", document_error(document)->remedy);
    return record;
}

static bool any_check_passed(const cJSON *summary) {
    const cJSON *checks = json_get(summary, "checks"), *check;
    cJSON_ArrayForEach (check, checks)
        if (text_equal(json_text(check, "result"), "passed"))
            return true;
    return false;
}

static cJSON *record_result(const Study *study, RunOutcome outcome) {
    const VariantStatus if_no_check_failed = any_check_passed(study->summary) ? VARIANT_PASSED : VARIANT_DONE;
    cJSON *record = begin_record(outcome == RUN_CHECK_FAILED ? VARIANT_FAILED : if_no_check_failed);
    cJSON *list = cJSON_AddArrayToObject(record, "warnings");
    size_t count;
    const Diagnostic *warnings = document_warnings(study->document, &count);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, describe(study->document, &warnings[i]));
    /* They would double the record, and hardly differ between variants. */
    cJSON_DeleteItemFromObjectCaseSensitive(study->summary, "assumptions");
    cJSON_AddItemToObject(record, "summary", cJSON_Duplicate(study->summary, true));
    return record;
}

typedef struct {
    RunProgress progress;
    bool gave_up;
} Watch;

static bool watch_progress(void *listener, double share_done) {
    Watch *watch = listener;
    if (!outcome_report_progress(watch->progress, share_done))
        watch->gave_up = true;
    return !watch->gave_up;
}

cJSON *variant_run(StudyRequest request, RunProgress progress) {
    Study study = study_create(request);
    Watch watch = {.progress = progress};
    Error error = {.text = {0}};
    const RunProgress watched = {.report = watch_progress, .listener = &watch};
    const RunOutcome outcome =
        study.world ? study_run(&study, watched, &error) : evaluation_rejection_outcome(study.document);
    cJSON *record = NULL;
    if (!watch.gave_up && outcome_is_complete(outcome))
        record = record_result(&study, outcome);
    else if (!watch.gave_up)
        record = record_trouble(outcome == RUN_REFUSED ? VARIANT_INVALID : VARIANT_ERROR, study.document, &error);
    study_destroy(&study);
    return record;
}

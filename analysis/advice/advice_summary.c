/* The summary of a search for advice, and its folder. */
#include "analysis/advice/advice.h"
#include "analysis/advice/advising.h"
#include "analysis/variants/variants_folder.h"

static const char *const standing_names[STANDINGS] = {
    [STANDING_OPEN] = "not_yet_confirmed",    [STANDING_REFUSED] = "refused", [STANDING_NO_GAIN] = "no_gain",
    [STANDING_TOO_DEAR] = "too_dear",         [STANDING_OUTDONE] = "outdone", [STANDING_ADDS_NOTHING] = "adds_nothing",
    [STANDING_UNCONFIRMED] = "within_chance", [STANDING_ADVISED] = "advised"};

/* Where the scenario then stands: the aim, and each job's pace. */
static void add_results(cJSON *item, const AdviceTrial *trial) {
    static const char *const keys[] = {"goodput", "tokens_per_s", "copy_steps_per_s", "within_target", "finished_s"};
    const cJSON *jobs = json_get(trial->summary, "jobs"), *job;
    cJSON_AddNumberToObject(item, "value", trial->value);
    cJSON *results = json_section(item, "jobs");
    cJSON_ArrayForEach (job, jobs)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (json_get(job, keys[i]))
                cJSON_AddNumberToObject(json_section(results, job->string), keys[i], json_number(job, keys[i]));
}

static void add_gain(cJSON *item, const Candidate *candidate) {
    cJSON *set = cJSON_AddArrayToObject(item, "set");
    LIST_EACH (setting, candidate->trial->set)
        cJSON_AddItemToArray(set, cJSON_CreateString(*setting));
    cJSON_AddNumberToObject(item, "gain", candidate->gain.share);
    cJSON_AddNumberToObject(item, "ci95", candidate->gain.ci95);
    cJSON_AddNumberToObject(item, "cost", candidate->gain.cost);
    if (*candidate->reason.text)
        cJSON_AddStringToObject(item, "reason", candidate->reason.text);
    if (candidate->broken_check)
        cJSON_AddStringToObject(item, "fails_check", candidate->broken_check);
}

static void add_candidate(cJSON *summary, const Candidate *candidate) {
    const bool is_advised = candidate->standing == STANDING_ADVISED;
    cJSON *item = json_append_object(json_get(summary, is_advised ? "advice" : "tried"));
    cJSON_AddStringToObject(item, "lever", candidate->lever->kind);
    cJSON_AddStringToObject(item, "what", candidate->lever->what);
    cJSON_AddStringToObject(item, "needs", candidate->lever->needs);
    add_gain(item, candidate);
    if (is_advised) {
        add_results(item, candidate->trial);
        return;
    }
    cJSON_AddStringToObject(item, "verdict", standing_names[candidate->standing]);
    cJSON_DeleteItemFromObjectCaseSensitive(item, "ci95"); /* it may rest on a single run */
}

cJSON *advice_summary(const Advising *advising, bool is_complete) {
    const Study *base = advising->levers.base;
    cJSON *summary = variants_folder_manifest("advise");
    cJSON_AddStringToObject(summary, "name", json_text(base->summary, "name"));
    cJSON_AddStringToObject(summary, "currency", json_text(base->summary, "currency"));
    cJSON_AddNumberToObject(summary, "duration_s", base->world->scenario.duration_s);
    cJSON_AddBoolToObject(summary, "complete", is_complete);
    cJSON_AddNumberToObject(summary, "runs", fmax(0, json_number(advising->base->summary, "runs")));
    cJSON *aim = json_section(summary, "aim");
    cJSON_AddStringToObject(aim, "kind", aim_names[advising->aim.kind]);
    cJSON_AddStringToObject(aim, "goal", goal_names[advising->aim.column.goal]);
    if (advising->aim.column.path)
        cJSON_AddStringToObject(aim, "path", advising->aim.column.path);
    add_results(json_section(summary, "as_it_stands"), advising->base);
    cJSON_AddNumberToObject(json_get(summary, "as_it_stands"), "cost", advising->base->spending);
    cJSON_AddArrayToObject(summary, "advice");
    if (advising->together.trial) {
        add_gain(json_section(summary, "together"), &advising->together);
        add_results(json_get(summary, "together"), advising->together.trial);
    }
    cJSON_AddArrayToObject(summary, "tried");
    LIST_EACH (candidate, advising->candidates)
        add_candidate(summary, candidate);
    static const char *const copied[] = {"seed", "projection", "projected", "assumptions"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (json_get(base->summary, copied[i]))
            cJSON_AddItemToObject(summary, copied[i], cJSON_Duplicate(json_get(base->summary, copied[i]), true));
    return summary;
}

bool advice_may_write(const char *folder, Error *error) {
    cJSON *manifest = variants_folder_manifest("advise");
    const bool may = variants_folder_may_write(folder, manifest, error);
    cJSON_Delete(manifest);
    return may;
}

static const TableField advice_fields[] = {
    FIELD("lever", TEXT, NULL, "The kind of change"),
    FIELD("what", TEXT, NULL, "The change, in words"),
    FIELD("verdict", TEXT, NULL, "advised, within_chance, adds_nothing, outdone, too_dear, no_gain or refused"),
    FIELD("gain", NUMBER, "share",
          "How much better the aim gets, so that 1 is twice the work; rough unless it is advised"),
    FIELD("ci95", NUMBER, "share", "Half the width of the gain's 95% interval"),
    FIELD("cost", NUMBER, "money", "What it adds over the run; negative for a saving"),
    FIELD("set", TEXT, NULL, "A JSON list of the PATH=VALUE that --set takes to make the change"),
    FORMAT_FIELD,
    {0},
};

const TableSchema advice_table = {
    .name = "table.csv: advise",
    .about = "From advise --out. A row for each change that was tried: the advice, best first, and then the rest.",
    .fields = advice_fields};

static void add_rows(cJSON *table, const cJSON *items) {
    const cJSON *item;
    cJSON_ArrayForEach (item, items) {
        cJSON *judged = memory_checked(cJSON_Duplicate(item, true));
        if (!json_get(judged, "verdict"))
            cJSON_AddStringToObject(judged, "verdict", standing_names[STANDING_ADVISED]);
        variants_folder_add_row(table, &advice_table, judged);
        cJSON_Delete(judged);
    }
}

bool advice_write(const char *folder, const cJSON *summary, Error *error) {
    cJSON *manifest = variants_folder_manifest("advise"), *table = variants_folder_begin_table(&advice_table);
    add_rows(table, json_get(summary, "advice"));
    add_rows(table, json_get(summary, "tried"));
    const bool written = advice_may_write(folder, error) && variants_folder_claim(folder, manifest, error) &&
                         variants_folder_write_results(folder, summary, table, error);
    cJSON_Delete(manifest);
    cJSON_Delete(table);
    return written;
}

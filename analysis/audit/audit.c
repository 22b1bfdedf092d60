#include "analysis/audit/audit.h"

#include "analysis/audit/findings.h"
#include "analysis/audit/ranking.h"
#include "analysis/variants/variants_folder.h"
#include "models/fabric/site/survey/survey_notes.h"

#include <math.h>

enum { MOST_LISTED = 50000 }; /* findings; the rest are only counted */

typedef struct {
    double counts[FLAW_KINDS];
    double harmless, plan_differences, unplanned_cables, inferred_adapters, unlisted;
    double hosts, switches, cables;
    double as_built, mended, lost_Bps, trials;
    Label against, ranked_by;
} AuditResult;

#define TALLY(field) MEASURE(AuditResult, field, UNIT_NONE)

static const Metric audit_metrics[] = {
    {.key = "against",
     STATEMENT(AuditResult, against),
     .help = "What the fabric was compared with: \"plan\", \"design\", or \"symmetry\" if it has another shape than "
             "the design"},
    {.key = "hosts", TALLY(hosts), .help = "Hosts with a name in the files"},
    {.key = "switches", TALLY(switches), .help = "Switches in the files"},
    {.key = "cables", TALLY(cables), .help = "Cables in the files"},
    {.key = "missing_switches",
     TALLY(counts[FLAW_MISSING_SWITCH]),
     .help = "Switches that should be there and are not"},
    {.key = "missing_host_cables",
     TALLY(counts[FLAW_MISSING_HOST_CABLE]),
     .help = "Cables from hosts to leaves that are missing, those of a missing switch too"},
    {.key = "missing_uplinks",
     TALLY(counts[FLAW_MISSING_UPLINK]),
     .help = "Cables between switches that are missing, those of a missing switch too"},
    {.key = "crossed_cables", TALLY(counts[FLAW_CROSSED]), .help = "Cables on a wrong rail, leaf or spine"},
    {.key = "slow_cables", TALLY(counts[FLAW_SLOW]), .help = "Cables that came up below their rate"},
    {.key = "wrong_port_cables", TALLY(counts[FLAW_WRONG_PORT]), .help = "Cables on a wrong port of the right switch"},
    {.key = "harmless", TALLY(harmless), .help = "Those, and the other differences that take no bandwidth"},
    {.key = "stray_hosts", TALLY(counts[FLAW_STRAY_HOST]), .help = "Hosts that fit no tray"},
    {.key = "separate_pieces",
     TALLY(counts[FLAW_PIECE]),
     .help = "Groups of switches that no cable joins to the rest of their plane"},
    {.key = "shared_ports", TALLY(counts[FLAW_SHARED_PORT]), .help = "Ports that the files give two cables"},
    {.key = "plan_differences",
     TALLY(plan_differences),
     .help = "Cables and switches of the plan that were not found as it has them"},
    {.key = "unplanned_cables",
     TALLY(unplanned_cables),
     .help = "Cables that were found, and that the plan does not mention"},
    {.key = "inferred_adapters",
     TALLY(inferred_adapters),
     .help = "Adapters without a name that were placed by their leaf and port"},
    {.key = "ranked_by",
     STATEMENT(AuditResult, ranked_by),
     .help = "What a finding's gain is in: \"tokens_per_s\" or, if no repair wins any tokens, \"bandwidth_Bps\""},
    {.key = "tokens_per_s.as_built",
     TALLY(as_built),
     .help = "Of all jobs together, in a trial without other faults; null if no job makes tokens"},
    {.key = "tokens_per_s.mended", TALLY(mended), .help = "The same after every repair"},
    {.key = "bandwidth_Bps",
     MEASURE(AuditResult, lost_Bps, UNIT_BIT_RATE),
     .help = "What all the repairs win back, each way"},
    {.key = "trials", TALLY(trials), .help = "Runs that the ranking took"},
    {.key = "unlisted",
     TALLY(unlisted),
     .help = "Findings that are counted but left out of the list, because it is too long"},
    {0},
};

const SummarySection audit_sections[] = {{.path = "audit", .metrics = audit_metrics}, {0}};

bool audit_check(Document *document, const World *world) {
    LIST_EACH (pool, world->cluster->pools)
        if (world->site.as_built[pool->index].survey)
            return true;
    return document_reject(
        document, param_place(world->scenario.root, "fabric"),
        "there is nothing to audit\nname the output of ibnetdiscover, or a cable sheet, in \"fabric.as_built\"");
}

static void add_note(cJSON *notes, const World *world, const Pool *pool, const char *text) {
    const Label note = pool && world->cluster->pools.count > 1 ? label_format("in pool %s, %s", pool->name, text)
                                                               : label_format("%s", text);
    cJSON_AddItemToArray(notes, cJSON_CreateString(note.text));
}

static void add_surveys(const World *world, AuditResult *result, cJSON *notes) {
    bool has_plan = false, is_design = true;
    LIST_EACH (pool, world->cluster->pools) {
        const Survey *survey = world->site.as_built[pool->index].survey;
        if (!survey)
            continue;
        has_plan |= survey->has_plan;
        is_design &= survey->is_design;
        result->hosts += survey->hosts;
        result->switches += survey->switches;
        result->cables += survey->is_outline ? 0 : survey->cables;
        result->inferred_adapters += survey->inferred;
        result->unplanned_cables += survey->unplanned;
        const SurveyNotes own = survey_notes(survey);
        for (size_t index = 0; index < own.count; index++)
            add_note(notes, world, pool, own.items[index].fact.text);
        if (survey->unplanned)
            add_note(notes, world, pool,
                     label_format("the plan does not mention %s of the cables that were found",
                                  label_count(survey->unplanned).text)
                         .text);
        if (survey->is_outline)
            add_note(notes, world, pool, "Slurm's files list no cables, so only absent hosts can be found");
    }
    result->against = label_format("%s", has_plan ? "plan" : is_design ? "design" : "symmetry");
}

static void add_repairs(const World *world, const CableRepairs *repairs, AuditResult *result) {
    LIST_EACH (repair, *repairs) {
        result->lost_Bps += repair->lost_Bps;
        LIST_EACH (index, repair->flaws) {
            const Flaw *flaw = &world->site.as_built[repair->pool].survey->flaws.items[*index];
            result->counts[flaw->kind]++;
            result->harmless += flaw_traits[flaw->kind].is_harmless;
            result->plan_differences += flaw->is_against_plan;
        }
    }
}

/* A trial leaves the phases out, so it has the surveyed racks only if no phase begins with the run. */
static bool can_make_trials(const World *world) {
    const Expansion *expansion = &world->expansion;
    return world->operations->jobs.named && (expansion->phases.count < 2 || expansion->phases.items[1].at_s > 0);
}

/* False if it was interrupted. */
static bool rank(const World *world, CableRepairs *repairs, RunProgress progress, AuditResult *result, cJSON *notes) {
    RepairTrials trials = repair_trials_create(world, progress);
    const Ranking ranking = can_make_trials(world) ? ranking_by_tokens(repairs, &trials) : (Ranking){.mended = 0};
    const bool makes_tokens = ranking.mended > 0,
               by_tokens = makes_tokens && repairs->count && repairs->items[0].gain > 0;
    if (!by_tokens)
        ranking_by_bandwidth(repairs);
    result->ranked_by = label_format("%s", by_tokens ? "tokens_per_s" : "bandwidth_Bps");
    result->as_built = makes_tokens ? ranking.as_built : NAN;
    result->mended = makes_tokens ? ranking.mended : NAN;
    result->trials = trials.made;
    if (trials.outcome != RUN_DONE)
        add_note(notes, world, NULL, label_format("the jobs could not be tried: %s", trials.error.text).text);
    else if (!makes_tokens && trials.made)
        add_note(notes, world, NULL, "the jobs make no tokens, even with every repair");
    else if (ranking.is_bundled)
        add_note(notes, world, NULL,
                 "there are too many repairs to try each alone, so some were tried together and share what they win");
    repair_trials_destroy(&trials);
    return trials.outcome != RUN_CUT_SHORT;
}

/* Returns how many repairs are listed. */
static size_t list_findings(const World *world, const CableRepairs *repairs, AuditResult *result, cJSON *findings) {
    size_t listed = 0, rows = 0;
    LIST_EACH (repair, *repairs) {
        if (rows < MOST_LISTED)
            findings_add(world, repair, (uint32_t)++listed, findings);
        else
            result->unlisted += repair->findings;
        rows += repair->flaws.count;
    }
    return listed;
}

static bool write_folder(const World *world, const char *folder, const CableRepair *repairs, size_t count,
                         const cJSON *summary, Error *error) {
    cJSON *manifest = variants_folder_manifest("audit"), *sheet = variants_folder_begin_table(&findings_table);
    for (uint32_t index = 0; index < count; index++)
        findings_add_rows(world, &repairs[index], index + 1, sheet);
    const bool written =
        variants_folder_claim(folder, manifest, error) && variants_folder_write_results(folder, summary, sheet, error);
    cJSON_Delete(manifest);
    cJSON_Delete(sheet);
    return written;
}

static bool may_write(const char *folder, Error *error) {
    cJSON *manifest = variants_folder_manifest("audit");
    const bool may = !folder || variants_folder_may_write(folder, manifest, error);
    cJSON_Delete(manifest);
    return may;
}

RunOutcome audit_run(const World *world, const char *folder, RunProgress progress, cJSON **summary, Error *error) {
    if (!may_write(folder, error))
        return RUN_REFUSED;
    AuditResult result = {.trials = 0};
    CableRepairs repairs = cable_repairs_list(world);
    cJSON *notes = memory_checked(cJSON_CreateArray()), *findings = memory_checked(cJSON_CreateArray());
    add_surveys(world, &result, notes);
    add_repairs(world, &repairs, &result);
    RunOutcome outcome = rank(world, &repairs, progress, &result, notes) ? RUN_DONE : RUN_CUT_SHORT;
    const size_t listed = list_findings(world, &repairs, &result, findings);
    *summary = summary_begin(world);
    cJSON *section = json_section(*summary, "audit");
    metric_write(audit_metrics, &result, section);
    cJSON_AddItemToObject(section, "notes", notes);
    cJSON_AddItemToObject(section, "findings", findings);
    if (outcome == RUN_CUT_SHORT)
        outcome_interrupted(error);
    else if (folder && !write_folder(world, folder, repairs.items, listed, *summary, error))
        outcome = RUN_FAILED;
    cable_repairs_destroy(&repairs);
    return outcome;
}

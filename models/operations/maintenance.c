#include "models/operations/campaign.h"

#include "models/cluster/part_tree.h"
#include "models/cluster/target.h"
#include "sim/base/integers.h"

#define LOOK_EVERY_S 300.0

enum { MOST_LOOKS = 2000 };

static TimeNs now(const Campaign *campaign) {
    return queue_now(campaign->context->queue);
}

static void schedule(Campaign *campaign, TimeNs time, uint32_t id, EventHandler *handler) {
    queue_schedule(campaign->context->queue,
                   (Event){.time = time, .priority = PRIORITY_REPAIR, .id = id, .handler = handler, .owner = campaign});
}

static void note(const Campaign *campaign, const char *detail) {
    JOURNAL(campaign->context->journal, now(campaign), "maintenance", campaign->name, detail);
}

/* As telemetry shows it. */
static bool seems_up(const Campaign *campaign, Part tray) {
    const GpuRange gpus = pool_gpus_in(cluster_pool(campaign->context->cluster, tray.pool), PART_TRAY, tray.index);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        if (telemetry_read(campaign->context->telemetry, SENSOR_UP,
                           (Part){.pool = tray.pool, .kind = PART_GPU, .index = gpu}) == 0)
            return false;
    return true;
}

static void on_wave(void *owner, uint32_t id);

static void conclude(Campaign *campaign, Outcome outcome) {
    campaign->outcome = outcome;
    campaign->result.finished_s = clock_seconds(now(campaign));
    if (outcome == OUTCOME_DONE)
        note(campaign, "it is done");
    else
        note(campaign, outcome == OUTCOME_STOPPED ? "it stays stopped" : "it is rolled back");
    if (outcome != OUTCOME_DONE || campaign->every_s == 0)
        return;
    const double rounds = floor((campaign->result.finished_s - campaign->at_s) / campaign->every_s) + 1;
    campaign->end = 0;
    schedule(campaign, clock_after(0, campaign->at_s + rounds * campaign->every_s), 0, on_wave);
}

static void on_break(void *owner, uint32_t index) {
    Campaign *campaign = owner;
    Faults *faults = campaign->context->faults;
    const Doomed doomed = campaign->doomed.items[index];
    if (!faults_is_active(faults, doomed.release))
        return;
    campaign->result.broken_trays++;
    const Action action = {
        .kind = FAULT_BAD_FIRMWARE, .part = doomed.tray, .cause = CAUSE_UPGRADE, .event = campaign->event};
    LIST_PUSH(campaign->broken, faults_submit(faults, action));
    faults_clear(faults, doomed.release); /* the fault has the release from here on */
}

static void on_drained(void *owner, uint32_t id, FaultId drain);

static void drain_parts(Campaign *campaign) {
    campaign->at_work = true;
    campaign->awaited = campaign->end - campaign->first;
    for (size_t part = campaign->first; part < campaign->end; part++)
        LIST_PUSH(campaign->drains->pending, (DrainOrder){.part = campaign->parts.items[part],
                                                          .cause = CAUSE_PLANNED,
                                                          .handler = on_drained,
                                                          .owner = campaign});
}

void campaign_stop(Campaign *campaign, bool rolls_back) {
    if (!rolls_back || !campaign->end) {
        conclude(campaign, OUTCOME_STOPPED);
        return;
    }
    campaign->reverting = true;
    campaign->first = 0;
    drain_parts(campaign);
}

static void on_soaked(Campaign *campaign, uint32_t id) {
    const size_t trays = campaign->watched.count + campaign->fallen;
    if ((double)campaign->fallen <= campaign->stop_above * (double)trays) {
        if (campaign->end == campaign->parts.count)
            conclude(campaign, OUTCOME_DONE);
        else
            on_wave(campaign, id);
        return;
    }
    note(campaign, label_format("it stops: %zu of the wave's %s went down", campaign->fallen,
                                label_plural((double)trays, "tray").text)
                       .text);
    campaign_stop(campaign, campaign->rolls_back);
}

/* A tray may be back from its repair before the soak ends, so the wave is looked at throughout. */
static void on_look(void *owner, uint32_t id) {
    Campaign *campaign = owner;
    if (campaign->halted)
        return;
    size_t kept = 0;
    LIST_EACH (tray, campaign->watched)
        if (seems_up(campaign, *tray))
            campaign->watched.items[kept++] = *tray;
    campaign->fallen += campaign->watched.count - kept;
    campaign->watched.count = kept;
    const TimeNs next = clock_after(now(campaign), fmax(LOOK_EVERY_S, campaign->soak_s / MOST_LOOKS));
    if (campaign->retested || now(campaign) < campaign->soak_end)
        schedule(campaign, campaign->retested || next < campaign->soak_end ? next : campaign->soak_end, id, on_look);
    else
        on_soaked(campaign, id);
}

static void doom(Campaign *campaign, Part tray) {
    const JobContext *context = campaign->context;
    schedule(campaign, clock_after(now(campaign), campaign->shows_after_s), (uint32_t)campaign->doomed.count, on_break);
    LIST_PUSH(
        campaign->doomed,
        (Doomed){.tray = tray, .release = faults_plant_condition(context->faults, CONDITION_NEW_FIRMWARE, tray, 0)});
    for (size_t at = campaign->first; campaign->script && at < campaign->end; at++)
        if (part_tree_holds(context->cluster, campaign->parts.items[at], tray))
            script_account_for(campaign->script, campaign->event - 1, campaign->parts.items[at]);
}

/* Those of the wave, or all that were rolled back. */
static void hand_to_retests(Campaign *campaign) {
    const Maintenance *maintenance = campaign->maintenance;
    for (size_t part = campaign->first; maintenance->retester && part < campaign->end; part++)
        campaign->retested += maintenance->retester(maintenance->retest_owner,
                                                    (uint32_t)(campaign - maintenance->campaigns), (uint32_t)part);
}

static void on_worked(void *owner, uint32_t id) {
    Campaign *campaign = owner;
    const JobContext *context = campaign->context;
    LIST_EACH (drain, campaign->drained)
        faults_clear(context->faults, *drain);
    campaign->drained.count = 0;
    campaign->at_work = false;
    if (campaign->reverting) {
        LIST_EACH (doomed, campaign->doomed)
            faults_clear(context->faults, doomed->release);
        LIST_EACH (fault, campaign->broken)
            faults_clear(context->faults, *fault);
        hand_to_retests(campaign);
        if (!campaign->retested)
            conclude(campaign, OUTCOME_ROLLED_BACK);
        return;
    }
    campaign->result.parts += (double)(campaign->end - campaign->first);
    LIST_EACH (tray, campaign->watched) {
        RandomStream stream =
            random_stream(context->seed, campaign->name, cluster_own_name(context->cluster, *tray).text);
        if (random_uniform(&stream) < campaign->breaks)
            doom(campaign, *tray);
    }
    hand_to_retests(campaign);
    if (campaign->halted)
        campaign_stop(campaign, campaign->undoes);
    const TimeNs shown = clock_after(now(campaign) + 1, telemetry_lag_s(context->telemetry));
    campaign->soak_end = clock_after(shown, campaign->soak_s);
    schedule(campaign, shown, id, on_look);
}

/* A rack that will be retested after work on its switches stays out for the work too. A job that restarted on it in
 * between would be killed by the tests. */
static void keep_rack_for_retest(const Campaign *campaign, FaultId drain) {
    const JobContext *context = campaign->context;
    const Part part = faults_record(context->faults, drain).action.part;
    if (campaign->maintenance->retester && part.kind == PART_NVSWITCH && context->losses.switch_tray != LOSS_SURVIVED)
        faults_widen_drain(context->faults, drain, part_tree_parent(context->cluster, part));
}

static void on_drained(void *owner, uint32_t id, FaultId drain) {
    Campaign *campaign = owner;
    keep_rack_for_retest(campaign, drain);
    LIST_PUSH(campaign->drained, drain);
    if (--campaign->awaited == 0)
        schedule(campaign, clock_after(now(campaign), random_draw(&campaign->stream, &campaign->time)), id, on_worked);
}

static void watch_trays(Campaign *campaign, Part part) {
    const Pool *pool = cluster_pool(campaign->context->cluster, part.pool);
    const GpuRange gpus = part_is_made_of_trays(part.kind) ? pool_gpus_in(pool, part.kind, part.index) : (GpuRange){0};
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu += pool->platform->gpus_per_tray) {
        const Part tray = {.pool = part.pool, .kind = PART_TRAY, .index = pool_tray_of(pool, (GpuId){.index = gpu})};
        if (seems_up(campaign, tray))
            LIST_PUSH(campaign->watched, tray);
    }
}

static void on_wave(void *owner, uint32_t id) {
    Campaign *campaign = owner;
    if (campaign->halted)
        return;
    const TimeNs opens = calendar_next_open(&campaign->window, now(campaign));
    if (opens > now(campaign)) {
        schedule(campaign, opens, id, on_wave);
        return;
    }
    const size_t left = campaign->parts.count - campaign->end;
    const size_t wave = campaign->wave ? campaign->wave : left;
    const size_t size = !campaign->end && campaign->canary ? campaign->canary : wave;
    campaign->first = campaign->end;
    campaign->end += size < left ? size : left;
    campaign->outcome = OUTCOME_UNFINISHED;
    campaign->result.waves++;
    campaign->watched.count = campaign->fallen = 0;
    for (size_t part = campaign->first; part < campaign->end; part++)
        watch_trays(campaign, campaign->parts.items[part]);
    note(
        campaign,
        label_format("a wave of %s begins", label_plural((double)(campaign->end - campaign->first), "part").text).text);
    drain_parts(campaign);
}

static bool read(Campaign *campaign, Document *document, cJSON *section, uint32_t first_day) {
    const JobContext *context = campaign->context;
    if (!param_read(document, section, campaign_params, campaign) ||
        (campaign->disturbs_section &&
         !param_read(document, campaign->disturbs_section, campaign_disturbs_params, &campaign->disturbs)) ||
        !calendar_read(document, campaign->window_section, first_day, &campaign->window) ||
        !target_read(document, context->cluster, campaign->target, context->seed,
                     label_format("maintenance %s", campaign->name).text, &campaign->parts))
        return false;
    if (!campaign->parts.count)
        return document_reject(document, campaign->target, "this picks no part\npick at least one");
    if (campaign->breaks > 0 && !part_is_made_of_trays(campaign->parts.items[0].kind))
        return document_reject(document, json_get(section, "breaks"),
                               "only trays can be broken, and the target holds none\nname trays, racks or domains");
    if (campaign->disturbs_section && !part_is_made_of_trays(campaign->parts.items[0].kind))
        return document_reject(document, campaign->disturbs_section,
                               "only trays can be disturbed, and the target holds none\nname trays, racks or domains");
    schedule(campaign, clock_after(0, campaign->at_s), 0, on_wave);
    return true;
}

Maintenance *maintenance_create(Document *document, cJSON *section, const JobContext *context, Drains *drains,
                                uint32_t first_day) {
    Maintenance *maintenance = NEW(Maintenance, 1);
    maintenance->campaigns = NEW(Campaign, (size_t)cJSON_GetArraySize(section));
    cJSON *named;
    cJSON_ArrayForEach (named, section) {
        Campaign *campaign = &maintenance->campaigns[maintenance->count++];
        *campaign = (Campaign){.name = named->string,
                               .maintenance = maintenance,
                               .context = context,
                               .drains = drains,
                               .stream = random_stream(context->seed, "maintenance", named->string),
                               .result.finished_s = NAN};
        if (!read(campaign, document, named, first_day)) {
            maintenance_destroy(maintenance);
            return NULL;
        }
    }
    return maintenance;
}

void maintenance_destroy(Maintenance *maintenance) {
    if (!maintenance)
        return;
    for (Campaign *campaign = maintenance->campaigns; campaign < maintenance->campaigns + maintenance->count;
         campaign++) {
        free(campaign->parts.items);
        free(campaign->drained.items);
        free(campaign->broken.items);
        free(campaign->watched.items);
        free(campaign->doomed.items);
    }
    free(maintenance->campaigns);
    free(maintenance);
}

CampaignPlan maintenance_plan(const Maintenance *maintenance, uint32_t campaign) {
    const Campaign *own = &maintenance->campaigns[campaign];
    return (CampaignPlan){.name = own->name,
                          .parts = &own->parts,
                          .at_s = own->at_s,
                          .every_s = own->every_s,
                          .disturbs_section = own->disturbs_section,
                          .disturbs = own->disturbs};
}

void maintenance_set_retester(Maintenance *maintenance, Retester *retester, void *owner) {
    maintenance->retester = retester;
    maintenance->retest_owner = owner;
}

void maintenance_give_back(Maintenance *maintenance, uint32_t campaign) {
    Campaign *own = &maintenance->campaigns[campaign];
    own->retested--;
    own->soak_end = clock_after(now(own), own->soak_s);
    if (own->reverting && !own->retested)
        conclude(own, OUTCOME_ROLLED_BACK);
}

void maintenance_write(const Maintenance *maintenance, cJSON *section) {
    for (const Campaign *campaign = maintenance->campaigns; campaign < maintenance->campaigns + maintenance->count;
         campaign++) {
        CampaignResult result = campaign->result;
        result.outcome = label_format("%s", campaign_outcome_names[campaign->outcome]);
        metric_write(campaign_metrics, &result, json_section(section, campaign->name));
    }
}

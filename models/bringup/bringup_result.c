#include "models/bringup/bringup_result.h"

#include "models/bringup/bringup_metrics.h"
#include "models/bringup/critical_path.h"

#include <gsl/gsl_sort_double.h>

#define JOULES_PER_KWH 3.6e6

enum { MOST_DAY_MARKS = 60 };

static void add_ramp(const Bringup *bringup, BringupResult *result) {
    double *times_s = NEW(double, bringup->setup->cluster->racks);
    size_t admitted = 0;
    for (uint32_t rack = 0; rack < bringup->setup->cluster->racks; rack++) {
        result->racks += !bringup->arrivals[rack].in_service;
        result->trays_out += bringup->racks[rack].trays_aside;
        if (bringup->racks[rack].admitted != TIME_NEVER)
            times_s[admitted++] = clock_seconds(bringup->racks[rack].admitted);
    }
    gsl_sort(times_s, 1, admitted);
    for (uint32_t tenth = 0; tenth < TENTHS; tenth++) {
        const size_t wanted = divide_up((uint32_t)result->racks * (tenth + 1), TENTHS);
        result->ramp_s[tenth] = wanted && wanted <= admitted ? times_s[wanted - 1] : NAN;
    }
    result->admitted_racks = (double)admitted;
    result->first_s = admitted ? times_s[0] : NAN;
    result->ready_s = result->racks > 0 ? result->ramp_s[TENTHS - 1] : 0;
    free(times_s);
}

static void write_days(const Bringup *bringup, cJSON *section) {
    const double days = bringup->setup->duration_s / 86400;
    const double step = 7 * ceil(days / 7 / MOST_DAY_MARKS);
    for (uint32_t mark = 1; mark * step <= days; mark++) {
        double gpus = 0;
        for (const TrayState *tray = bringup->trays; tray < bringup->trays + bringup->setup->cluster->trays; tray++)
            gpus += tray->admitted <= clock_after(0, mark * step * 86400)
                        ? bringup->racks[tray->rack].pool->platform->gpus_per_tray
                        : 0;
        metric_write(bringup_day_metrics, &gpus, json_section(section, label_format("day%.0f", mark * step).text));
    }
}

static void write_stage(const Bringup *bringup, size_t index, double critical_s, BringupResult *total, cJSON *section) {
    StageResult result = {.first_s = NAN, .last_s = NAN, .critical_s = critical_s};
    double tested = 0, passed_at_once = 0;
    for (uint32_t at = bringup->lines[index].first; at < bringup->lines[index].end; at++) {
        const StageTask *task = &bringup->tasks.items[at];
        const bool done = task->phase == PHASE_DONE;
        if (!task->runs)
            continue;
        result.units++;
        result.finished += done;
        result.first_s = task->attempts ? fmin(result.first_s, clock_seconds(task->started)) : result.first_s;
        result.last_s = fmax(result.last_s, clock_seconds(task->since));
        result.failures += task->failures;
        result.false_alarms += task->false_alarms;
        result.probes += task->probes;
        result.found += task->found;
        tested += done || task->failures;
        passed_at_once += done && !task->failures;
        for (const TaskSpan *span = &bringup->spans.items[task->last_span]; span != bringup->spans.items;
             span = &bringup->spans.items[span->earlier])
            result.wait_s += !spent_is_work(span->outlay.on) && !spent_awaits_date(span->outlay.on)
                                 ? clock_seconds(span->to - span->from)
                                 : 0;
    }
    if (result.units == 0)
        return;
    result.last_s = result.finished == result.units ? result.last_s : NAN;
    result.wait_s /= result.units;
    result.yield = tested > 0 ? passed_at_once / tested : NAN;
    total->failures += result.failures;
    total->false_alarms += result.false_alarms;
    const Stage *stage = &bringup->plan->stages.items[index];
    metric_write(bringup_stage_metrics, &result, json_section(section, stage->name));
    for (const Metric *metric = &bringup_stage_metrics[FIRST_GATE_METRIC]; !stage->gate && metric->key; metric++)
        cJSON_DeleteItemFromObjectCaseSensitive(json_get(section, stage->name), metric->key);
}

static void write_resource(const Bringup *bringup, uint32_t index, double critical_s, BringupResult *total,
                           cJSON *section) {
    const Resource *resource = &bringup->plan->resources.items[index];
    const Usage usage = staffing_usage(bringup, index);
    const bool is_limited = usage.most_count != NO_INDEX;
    const double busy_share = usage.offered_s > 0 ? usage.busy_s / usage.offered_s : 0;
    ResourceResult result = {.count = is_limited ? (double)usage.most_count : NAN,
                             .most_busy = usage.most_busy,
                             .busy_s = usage.busy_s,
                             .paid_s = usage.paid_s,
                             .utilisation = is_limited ? busy_share : NAN,
                             .critical_s = critical_s};
    LIST_EACH (span, bringup->spans)
        if ((span->outlay.on == SPENT_CREW || span->outlay.on == SPENT_EQUIPMENT) && span->outlay.resource == index)
            result.wait_s += fmax(0, clock_seconds(span->to - span->from) - span->off_shift_s);
    total->crew_s += resource->is_crew ? result.busy_s : 0;
    *(resource->is_crew ? &total->paid_crew_s : &total->paid_equipment_s) += result.paid_s;
    metric_write(bringup_resource_metrics, &result,
                 json_section(json_section(section, resource->is_crew ? "crews" : "equipment"), resource->name));
}

static void write_defects(const Bringup *bringup, DefectResult *total, cJSON *section) {
    for (DefectKind kind = 0; kind < DEFECT_KINDS; kind++) {
        DefectResult result = {.lost_gpu_s = escapes_lost_gpu_s(bringup, kind)};
        LIST_EACH (defect, bringup->defects->all)
            if (defect->kind == kind) {
                result.arrived += defect->fate != FATE_GONE;
                result.found += defect->fate == FATE_FOUND;
                result.escaped += defect->fate == FATE_ESCAPED;
                result.waiting += defect->fate == FATE_WAITING;
            }
        *total = (DefectResult){.arrived = total->arrived + result.arrived,
                                .found = total->found + result.found,
                                .escaped = total->escaped + result.escaped,
                                .waiting = total->waiting + result.waiting,
                                .lost_gpu_s = total->lost_gpu_s + result.lost_gpu_s};
        metric_write(bringup_defect_metrics, &result, json_section(section, defects_params[kind].key));
    }
}

/* Spare trays are taken to be the largest of the site's. */
static void add_costs(const Bringup *bringup, BringupResult *result) {
    const BringupPlan *plan = bringup->plan;
    const double per_gpu_s = plan->gpu_hour / 3600;
    const double trays = plan->stock[REMEDY_SWAP] == NO_INDEX ? 0 : plan->stock[REMEDY_SWAP];
    const double held_s = isnan(result->ready_s) ? clock_seconds(bringup_now(bringup)) : result->ready_s;
    LIST_EACH (pool, bringup->setup->cluster->pools)
        result->stock_gpu_s = fmax(result->stock_gpu_s, trays * pool->platform->gpus_per_tray * held_s);
    result->crew_cost = result->paid_crew_s / 3600 * plan->crew_hour;
    result->equipment_cost = result->paid_equipment_s / 3600 * plan->equipment_hour;
    result->stock_cost = result->stock_gpu_s * per_gpu_s;
    result->energy_cost = result->energy_j / JOULES_PER_KWH * plan->kilowatt_hour;
    result->idle_cost = result->idle_gpu_s * per_gpu_s;
    result->escapes_cost = result->defects.lost_gpu_s * per_gpu_s;
    result->cost = result->crew_cost + result->equipment_cost + result->stock_cost + result->energy_cost +
                   result->idle_cost + result->escapes_cost;
    result->month = first_month_time(bringup);
    result->month_stragglers_cost = result->month.stragglers_gpu_s * per_gpu_s;
    result->month_stops_cost = result->month.stops_gpu_s * per_gpu_s;
}

void bringup_result_restate(cJSON *section) {
    static const char *const groups[] = {"crews", "equipment"};
    Label busiest = label_format("none");
    double most = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const cJSON *resource = json_get(section, groups[i])->child; resource; resource = resource->next)
            if (json_number(resource, "utilisation") > most) {
                most = json_number(resource, "utilisation");
                busiest = label_format("%s.%s", groups[i], resource->string);
            }
    cJSON_SetValuestring(json_get(section, "busiest"), busiest.text);
}

void bringup_result_write(const Bringup *bringup, cJSON *section) {
    const BringupPlan *plan = bringup->plan;
    BringupResult result = {.spares = {bringup->used[REMEDY_SWAP], bringup->used[REMEDY_CABLE]},
                            .retests = bringup->retests,
                            .energy_j = bringup->energy_j,
                            .idle_gpu_s = bringup_time(bringup).withheld_gpu_s};
    cJSON *details = memory_checked(cJSON_CreateObject());
    add_ramp(bringup, &result);
    const CriticalPath path = critical_path_find(bringup, cJSON_AddArrayToObject(details, "critical_path"));
    critical_path_list_stuck(bringup, cJSON_AddArrayToObject(details, "stuck"));
    for (Spent spent = 0; spent < SPENT_KINDS; spent++)
        result.critical_s[spent] = path.spent_s[spent];
    for (size_t stage = 0; stage + 1 < plan->stages.count; stage++)
        write_stage(bringup, stage, path.stage_s[stage], &result, json_section(details, "stages"));
    for (uint32_t resource = 0; resource < plan->resources.count; resource++)
        write_resource(bringup, resource, path.resource_s[resource], &result, details);
    write_defects(bringup, &result.defects, json_section(details, "defects"));
    write_days(bringup, json_section(details, "by"));
    json_section(details, "stages");
    add_costs(bringup, &result);
    metric_write(bringup_metrics, &result, section);
    while (details->child) {
        cJSON *member = cJSON_DetachItemViaPointer(details, details->child);
        cJSON_AddItemToObject(section, member->string, member);
    }
    bringup_result_restate(section);
    cJSON_Delete(details);
    free(path.resource_s);
}

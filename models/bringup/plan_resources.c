/* A plan's crews and equipment, and when they work. */
#include "models/bringup/plan.h"
#include "sim/base/integers.h"
#include "sim/input/moment.h"

#include <gsl/gsl_sort_uint.h>

enum { MOST_RESOURCES = 64, MOST_HOLIDAYS = 1000 };

static const char *const usual_names[][5] = {{"dock", "flush_cart", "test_slot"},
                                             {"install", "plumbing", "cabling", "test"}};

static const Param crew_params[] = {
    {.key = "count", COUNT(Resource, count, 1, 1e6), .word = "unlimited", .absent = "as bringup.resources says"},
    {.key = "shift", NESTED(PARAM_SECTION, Resource, shift_section, calendar_params), .absent = "the plan's"},
    {0},
};

static bool read_holidays(Document *document, PlanClock clock, BringupPlan *plan) {
    if (!cJSON_IsArray(plan->holidays) || cJSON_GetArraySize(plan->holidays) > MOST_HOLIDAYS)
        return document_reject(document, plan->holidays,
                               "this is not a list of up to %d days\nwrite one such as [\"2027-03-26\"]",
                               MOST_HOLIDAYS);
    for (const cJSON *node = plan->holidays->child; node; node = node->next) {
        double seconds;
        if (!moment_read(document, node, clock.start, &seconds))
            return false;
        bool wanted = seconds >= 0;
        LIST_EACH (day, plan->holiday_days)
            wanted = wanted && *day != floor(seconds / 86400);
        if (wanted)
            LIST_PUSH(plan->holiday_days, (uint32_t)(seconds / 86400));
    }
    gsl_sort_uint(plan->holiday_days.items, 1, plan->holiday_days.count);
    return true;
}

static bool read_given(Document *document, const BringupPlan *plan, cJSON *node, Resource *resource) {
    if (!resource->is_crew || !cJSON_IsObject(node))
        return param_read_value(document, node, crew_params, &resource->count);
    if (plan->left_out == LEFT_OUT_UNLIMITED && !json_get(node, "count"))
        document_choose(document, node, "count", "unlimited");
    return param_read(document, node, crew_params, resource);
}

static bool read_resource(Document *document, PlanClock clock, BringupPlan *plan, const char *name, bool is_crew) {
    cJSON *section = is_crew ? plan->crews : plan->equipment;
    cJSON *node = json_get(section, name);
    Resource resource = {
        .name = name, .is_crew = is_crew, .count = NO_INDEX, .shift_section = is_crew ? plan->shift : NULL};
    if (plan->resources.count == MOST_RESOURCES)
        return document_reject(document, param_place(section, name),
                               "a plan has at most %d trades and kinds of equipment\nmerge some", MOST_RESOURCES);
    if ((node && !read_given(document, plan, node, &resource)) ||
        !calendar_read(document, resource.shift_section, clock.first_day, &resource.shift))
        return false;
    if (is_crew && plan->holiday_days.count) {
        if (!resource.shift_section)
            resource.shift = (Calendar){.from_s = 0, .length_s = 86400, .days = 7, .first_day = clock.first_day};
        resource.shift.holidays = plan->holiday_days.items;
        resource.shift.holiday_count = plan->holiday_days.count;
    }
    LIST_PUSH(plan->resources, resource);
    return true;
}

static bool check_object(Document *document, const cJSON *section, bool is_crew) {
    return cJSON_IsObject(section) ||
           document_reject(document, section, "this cannot be %s\nwrite an object such as { \"%s\": 4 }%s",
                           json_kind(section), usual_names[is_crew][0],
                           text_equal(json_display(section).text, "unlimited")
                               ? ", or set bringup.resources to \"unlimited\""
                               : "");
}

bool plan_read_resources(Document *document, PlanClock clock, BringupPlan *plan) {
    bool good = !plan->holidays || read_holidays(document, clock, plan);
    for (int is_crew = 1; good && is_crew >= 0; is_crew--) {
        cJSON *section = is_crew ? plan->crews : plan->equipment;
        if (!check_object(document, section, is_crew))
            return false;
        for (const char *const *name = usual_names[is_crew]; *name; name++)
            if (plan->left_out == LEFT_OUT_UNLIMITED && !json_get(section, *name))
                document_choose(document, section, *name, "unlimited");
        for (const cJSON *node = section->child; good && node; node = node->next)
            good = read_resource(document, clock, plan, node->string, is_crew);
        for (const char *const *name = usual_names[is_crew]; good && *name; name++)
            good = json_get(section, *name) || read_resource(document, clock, plan, *name, is_crew);
    }
    return good;
}

/* A rejection points at `place`. */
static bool find_named(Document *document, const BringupPlan *plan, const char *name, const cJSON *place, bool is_crew,
                       uint32_t *index) {
    Suggestion suggestion = {.typed = name};
    for (*index = 0; *index < plan->resources.count; ++*index) {
        const Resource *resource = &plan->resources.items[*index];
        if (resource->is_crew != is_crew)
            continue;
        if (text_equal(resource->name, name))
            return true;
        suggestion_offer(&suggestion, resource->name);
    }
    return document_reject(document, place, "there is no %s \"%s\"\nadd it to bringup.%s, or %s",
                           is_crew ? "crew" : "equipment", name, is_crew ? "crews" : "equipment",
                           suggestion_remedy(&suggestion).text);
}

bool plan_find_resource(Document *document, const BringupPlan *plan, const cJSON *node, bool is_crew, uint32_t *index) {
    *index = NO_INDEX;
    return !node || text_equal(node->valuestring, "none") ||
           find_named(document, plan, node->valuestring, node, is_crew, index);
}

static bool read_counts(Document *document, const BringupPlan *plan, const cJSON *section, bool is_crew,
                        uint32_t *counts) {
    if (!check_object(document, section, is_crew))
        return false;
    for (cJSON *node = section->child; node; node = node->next) {
        uint32_t index;
        if (!find_named(document, plan, node->string, node, is_crew, &index) ||
            !param_read_value(document, node, crew_params, &counts[index]))
            return false;
    }
    return true;
}

bool plan_read_wave_counts(Document *document, const BringupPlan *plan, const RackWave *wave, uint32_t *counts) {
    return (!wave->crews || read_counts(document, plan, wave->crews, true, counts)) &&
           (!wave->equipment || read_counts(document, plan, wave->equipment, false, counts));
}

/* A mistyped name would otherwise leave the one that was meant at its default. */
static bool check_used(Document *document, const BringupPlan *plan, uint32_t index) {
    const Resource *resource = &plan->resources.items[index];
    const char *key = resource->is_crew ? "crew" : "equipment";
    Suggestion suggestion = {.typed = resource->name};
    bool used = index == plan->diagnose_crew || index == plan->repair_crew;
    for (const cJSON *stage = plan->stages_section->child; stage; stage = stage->next)
        used = used || text_equal(json_text(stage, key), resource->name);
    for (const char *const *name = usual_names[resource->is_crew]; *name; name++) {
        used = used || text_equal(*name, resource->name);
        suggestion_offer(&suggestion, *name);
    }
    return used ||
           document_reject(document, json_get(resource->is_crew ? plan->crews : plan->equipment, resource->name),
                           "no stage uses the %s \"%s\"\nname it in a stage, or %s", key, resource->name,
                           suggestion_remedy(&suggestion).text);
}

bool plan_check_resources_used(Document *document, const BringupPlan *plan) {
    for (uint32_t index = 0; index < plan->resources.count; index++)
        if (!check_used(document, plan, index))
            return false;
    return true;
}

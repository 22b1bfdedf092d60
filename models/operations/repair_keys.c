/* The scenario's keys for repair, which stand in `operations`. */
#include "models/operations/repair.h"
#include "sim/integers.h"

static const char *const drain_names[] = {"none", "tray", "rack", "switch", NULL};
const char *const repair_usual_times[WORK_CLASSES] = {"30 min", "2 h", "2 h", "2 h", "4 h"};

static const Param class_params[] = {
    {.key = "time",
     RANDOM_QUANTITY(WorkSpec, time, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "30 min for a cable, 4 h for the facility, and otherwise 2 h (assumed)",
     .help = "For how much of `repair` a crew is at work; at most all of it"},
    {.key = "drain",
     CHOICE(WorkSpec, drain, drain_names),
     .absent = "none, but for random faults the rack of a switch tray, and the switch of a co-packaged engine",
     .help = "What else is out of service during the work"},
    {.key = "stock", COUNT(WorkSpec, stock, 0, 1e9), .absent = "no limit", .help = "Spare parts on site at the start"},
    {.key = "lead_time",
     RANDOM_QUANTITY(WorkSpec, lead_time, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "14 d",
     .assumed = true,
     .help = "From ordering a part until it is in stock"},
    {0},
};

#define CLASS(name, class, text)                                                                                \
    {                                                                                                           \
        .key = (name), NESTED(PARAM_SECTION, RepairSpec, work_sections[class], class_params), .fallback = "{}", \
        .help = "Work on " text                                                                                 \
    }

const Param work_params[] = {
    CLASS("cable", WORK_CABLE, "a port, an uplink, a pluggable module or a laser"),
    CLASS("tray", WORK_TRAY, "a compute tray or anything in it"),
    CLASS("switch_tray", WORK_SWITCH_TRAY, "an NVLink switch tray or its optics, or a whole rack"),
    CLASS("switch", WORK_SWITCH, "a scale-out switch or its co-packaged engines"),
    CLASS("facility", WORK_FACILITY, "power and cooling"),
    {0},
};

const Param repair_params[] = {
    {.key = "repair",
     RANDOM_QUANTITY(RepairSpec, repair, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "20 h",
     .assumed = true,
     .help = "The whole time that a part is out of service, from its fault, if no crew or part is short; at least "
             "detect. The default is the median of the InfiniteHBD trace"},
    {.key = "crews",
     COUNT(RepairSpec, crews, 1, 1e6),
     .absent = "no limit",
     .help = "Repairs that can be worked on at once"},
    {.key = "shift",
     NESTED(PARAM_SECTION, RepairSpec, shift_section, calendar_params),
     .absent = "round the clock",
     .help = "When the crews work"},
    {.key = "work",
     NESTED(PARAM_SECTION, RepairSpec, work_section, work_params),
     .fallback = "{}",
     .help = "The classes of repair work"},
    {.key = "retest",
     QUANTITY(RepairSpec, retest_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "35 min",
     .help = "The last part of `repair`, which needs no crew. The default is DCGM's level 3"},
    {.key = "retest_catches",
     QUANTITY(RepairSpec, retest_catches, UNIT_SHARE, 0, 1),
     .fallback = "50%",
     .assumed = true,
     .conditional = true,
     .help = "The share of relapses that the retest finds, and sends for repair again"},
    {0},
};

bool repair_read(Document *document, uint32_t first_day, RepairSpec *spec) {
    if (!calendar_read(document, spec->shift_section, first_day, &spec->shift) ||
        !param_read(document, spec->work_section, work_params, spec))
        return false;
    for (WorkClass class = 0; class < WORK_CLASSES; class ++) {
        cJSON *section = spec->work_sections[class];
        spec->work[class] = (WorkSpec){.drain = DRAIN_USUAL, .stock = NO_INDEX};
        if (!json_get(section, "time"))
            document_choose(document, section, "time", repair_usual_times[class]);
        if (!param_read(document, section, class_params, &spec->work[class]))
            return false;
        if (spec->work[class].stock == NO_INDEX &&
            !text_equal(json_text(section, "lead_time"), param_find(class_params, "lead_time")->fallback))
            document_warn(document, json_get(section, "lead_time"),
                          "the stock is unlimited, so the lead time changes nothing\nadd \"stock\"");
    }
    return true;
}

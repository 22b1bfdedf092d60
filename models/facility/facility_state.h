/* The inside of `Facility`, shared by the files that implement facility.h. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/facility/facility.h"
#include "models/facility/grid.h"
#include "models/facility/heat.h"
#include "models/facility/load_steps.h"
#include "models/facility/ramps.h"
#include "models/facility/shedding.h"
#include "models/facility/site_swing.h"
#include "models/facility/switch_power.h"
#include "sim/base/extremes.h"
#include "sim/base/integers.h"

/* The facility's timers run after the instant's faults and repairs. */
enum { PRIORITY_FACILITY = 3 };

/* Why the facility has turned a GPU off. */
typedef enum {
    OFF_FOR_POWER = 1,
    OFF_FOR_TRAY_LEAK = 2,
    OFF_FOR_RACK_LEAK = 4,
    OFF_FOR_HEAT = 8,
    OFF_FOR_AIR = 16,
    OFF_FOR_SHEDDING = 32
} OffReason;

typedef struct {
    uint32_t holder;
    uint32_t cohort; /* among those of its loop's class; see heat.h */
    ConditionId off;
    ConditionId drained; /* held while its rack is shed */
    uint16_t off_reasons;
    PowerLevel withheld; /* the levels that an operator's cap takes away */
    uint8_t role;        /* it counts only if its holder has roles */
} Slot;

typedef struct {
    const Zone *zone;
    uint32_t loop;
    uint32_t shelves_up;
    PowerLevel limit;
    bool unpowered, dormant;
    bool shed;                   /* turned off to keep within a limit */
    double valve, ordered_valve; /* shares of its full flow; `ordered_valve` is NaN if nobody has set the valve */
} Rack;

/* The switches and pumps do no work for a rack that is off. */
static inline bool rack_is_off(const Rack *rack) {
    return rack->dormant || rack->shed;
}

/* Some of the CDUs on a header, a bit for each. */
typedef uint32_t CduSet;

typedef struct {
    LoopClass *class;
    uint32_t first_rack; /* of the site */
    uint32_t held;       /* how many of its GPUs are held */
    CduSet running, isolated;
    double ready_share; /* of the flow, until the fail-over */
    EventTicket failover;
    bool hands_over;    /* the next change of its CDUs is prepared, and costs no flow */
    uint64_t regrouped; /* the value of the facility's `regroupings` when this loop last regrouped */
} Loop;

typedef struct {
    uint32_t tested; /* GPUs that tests hold */
    uint32_t dormant_racks;
    uint32_t held; /* GPUs that tests or jobs hold */
} ZoneUse;

struct JobLoad {
    Activity activity;
    Activity work; /* its latest activity that was not a pause */
    bool has_roles;
    RoleWork roles;
    double staggered_w; /* what its roles take off its peak at the utility meter, by taking turns */
    LIST(Shape) shapes;
    Waveform waveform;  /* of the present one of its `shapes` */
    SwingSize swing;    /* of `waveform`, for one GPU */
    double swing_scale; /* turns `swing` into the job's present swing at the utility meter; 0 unless it runs */
    Ramp ramp;
    Activity before; /* its activity at the last settling pass */
    bool is_test;
    bool is_active; /* it is in the facility's `active_jobs` */
    uint32_t held_gpus;
    Stance stance;         /* no power is budgeted for one that is paused */
    bool is_saving;        /* it is saving its work before it gives up its racks */
    double gpus, wanted_w; /* its GPUs that are on, and what they would draw with no ramp under way */
    double draw_w;         /* of its GPUs, with their share of their racks */
    double energy_j;       /* its part of the site's energy so far */
};

/* What the GPUs of one role do, when the job as a whole does `whole`. */
static inline const Activity *job_load_activity(const JobLoad *job, uint32_t role, const Activity *whole) {
    return job->has_roles && whole->doing == DOING_STEPS ? &job->roles.activities[role] : whole;
}

/* What some of a job's GPUs draw, with their share of their racks. */
typedef struct {
    uint32_t job, role;
    double draw_w;
    double rise_w, excursion_w; /* if its roles take turns: from waiting to their peak, and their spikes above that */
} JobDraw;

/* Power and heat of some racks, in watts. */
typedef struct {
    double it, peak, excursion;  /* `excursion` is what brief spikes add to `peak` */
    double water, air;           /* the parts of `it` whose heat ends up in water and in air */
    double host_water, host_air; /* the parts of `water` and `air` that do not come from a GPU's junction */
    double floor, ramp, storage; /* the parts of `it` that are spent on smoothing */
    double pumps;
    double burnt_water; /* the part of `water` that ramping down adds outside the loops */
} RackLoad;

typedef enum { SOURCE_UTILITY, SOURCE_GENERATOR, SOURCE_NONE } Source;

typedef struct {
    bool live, has_ups;
    double share, input_w, recharge_w, battery_j;
} Feed;

typedef struct {
    const Zone *zone;
    uint32_t row, feed;
} Busway;

typedef struct {
    const HallDesign *design;
    Source source;
    Feed feeds[MOST_FEEDS];
    Breaker breaker;
    LIST(Busway) strained; /* the busways that full load would overload */
    double generator_w;    /* the capacity of the generators that are up */
    bool lit;              /* some feed is live */
    bool generators_run, chillers_wait, too_warm, needs_wiring;
    EventTicket generator_timer, chiller_timer, set_point_timer;
    PowerLevel level;
    double last_it_w;   /* load.it at the last settling pass */
    double burnt_share; /* the share of the power that the ramps wanted to burn which was burnt */
    double reserve_w;   /* what the hall's cap leaves for the plant, beyond the plant's draw at rest */
    RackLoad load;
    LIST(JobDraw) job_draws;      /* the parts of load.it that jobs draw */
    double input_w;               /* of its UPSs */
    double meter_w, meter_peak_w; /* from whichever source */
    double energy_j, peak_w, gpu_max_c;
    uint32_t racks_off;   /* dormant or shed */
    uint32_t rated_racks; /* the number of racks that the design's `fabric_w` is for */
    double fabric_w;      /* what its switches and optics draw while some feed is live */
} HallState;

typedef enum {
    FINDING_CURTAILED,
    FINDING_STORE_EMPTY,
    FINDING_GRID_CAP,
    FINDING_SITE_CAP,
    FINDING_HALL_CAP,
    FINDING_RACK_CAP,
    FINDING_TRIP,
    FINDING_SAG,
    FINDING_BATTERY,
    FINDING_GENERATOR,
    FINDING_UNPOWERED,
    FINDING_THROTTLE,
    FINDING_SHUTDOWN,
    FINDING_AIR,
    FINDING_LEAK,
    FINDING_PAUSED,
    FINDING_SHED,
    FINDING_SWITCHES,
    FINDING_SET_POINT,
    FINDINGS
} FindingKind;

/* Something that went wrong. It has the time of the first case of its kind, and the words of the worst case. */
typedef struct {
    bool found;
    double time_s, worst_s, severity;
    Label subject, detail;
} Finding;

/* Totals over the run. Each is summed on its own, and none is found as the remainder of the others. */
typedef struct {
    double generator_j, racks_j, fabric_j, pumps_j, plant_j, chillers_j, losses_j;
    double rejected_j, water_j, reusable_j;
    double floor_j, ramp_j, storage_j;
    double peak_w, excursion_w, supply_max_c;
    double first_stored_j;
    double retired_battery_j; /* drawn from batteries that a later phase took away */
    bool work_drained_racks;
} Totals;

/* The shortest time so far for which a loop could have lost its cooling before a GPU throttled. */
typedef struct {
    double least_s, at_s;
    double estimate_s; /* the quick estimate that was made for the same moment */
} RideThrough;

/* NOLINTBEGIN(bugprone-macro-parentheses): `job` is declared here */
#define EACH_ACTIVE_JOB(job, facility)                \
    LIST_EACH (job##_number, (facility)->active_jobs) \
        for (JobLoad *job = &(facility)->jobs.items[*job##_number]; job; job = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the job's load has just made one of the regular jumps that its waveform already accounts for. */
static inline bool job_load_spikes(const JobLoad *job) {
    return job->activity.doing == job->before.doing && job->activity.load != job->before.load &&
           job->swing.raw_range_w > 0;
}

struct Facility {
    const Design *design;
    Queue *queue;
    const Journal *journal;
    TimeNs now;
    Heat heat;
    Slot *slots; /* GPUs, racks and loops are numbered through the site */
    Rack *racks;
    Loop *loops;
    ZoneUse *zone_uses;
    HallState *halls;
    Breaker *breakers;        /* for each piece of equipment; the utility's is the site's */
    EventTicket *leak_timers; /* for each tray, and then each piece of equipment */
    LIST(JobLoad) jobs;
    LIST(uint32_t) active_jobs; /* those that hold GPUs or still draw power; the others add nothing to any sum */
    Worklist dirty_racks;
    uint64_t regroupings; /* how often a loop has changed its class, or its GPUs their cohorts */
    bool started, budget_changed;
    bool settles_again; /* it has found something that the next settling pass must act on, at the same time */
    /* The outside air that power is budgeted for: the warmer of this hour and the last, whose heat is still in the
     * water. */
    double budget_outside_c;
    double meter_w, meter_peak_w; /* from the utility */
    double excursion_w;           /* what brief spikes add to `meter_peak_w` */
    Finding findings[FINDINGS];
    Totals totals;
    RideThrough without_water, without_pumps;
    Grid grid;
    SiteSwing swing;
    LoadSteps steps;
    SwitchPower switches;
};

static inline double equipment_health(const Facility *facility, PartKind kind, uint32_t index) {
    return conditions_health(facility->design->cluster->site.conditions, kind, index);
}

static inline double condition_share(const Facility *facility, ConditionKind condition, uint32_t number) {
    return conditions_side_share(facility->design->cluster, condition, number);
}

/* The rack's first GPU, within its pool. */
static inline uint32_t rack_first_gpu(const Zone *zone, uint32_t rack) {
    return (rack - zone->pool->parts[PART_RACK].first_number) * zone_rack_gpus(zone);
}

static inline Slot *rack_slots(const Facility *facility, uint32_t rack) {
    const Zone *zone = facility->racks[rack].zone;
    return facility->slots + zone->pool->parts[PART_GPU].first_number + rack_first_gpu(zone, rack);
}

static inline EquipmentIndex busway_index(const HallState *hall, const Busway *busway) {
    return design_row_busway(hall->design, busway->zone, busway->row, busway->feed);
}

static inline PowerLevel cohort_cap(const Cohort *cohort, PowerLevel hall_level) {
    return (PowerLevel)smaller(cohort->key.limit, hall_level);
}

/* facility.c */
void facility_note(Facility *facility, FindingKind kind, double severity, const char *subject, const char *detail);
Label facility_equipment_name(const Facility *facility, EquipmentIndex index);
/* Sets or clears one reason for some GPUs of a rack to be off. `gpus.first` counts from the rack's first GPU. */
void facility_turn_off(Facility *facility, uint32_t rack, GpuRange gpus, OffReason reason, bool dark);
/* Starts the timer once while it is `wanted`, and drops it otherwise. */
void facility_keep_timer(Facility *facility, EventTicket *timer, bool wanted, double delay_s, Event event);
void facility_rewire(Facility *facility);
extern const char *const finding_events[FINDINGS];

/* loops.c: sorts loops into classes and GPUs into cohorts, which heat.h explains. */
void loops_create(Facility *facility);
void loops_destroy(Facility *facility);
/* After the zones have been laid out anew. */
void loops_lay_out_again(Facility *facility);
void loops_set_hydraulics(Facility *facility, Loop *loop, Hydraulics hydraulics, bool impaired);
/* Puts a GPU in the cohort for `key`. */
void loops_move(Facility *facility, uint32_t index, Slot *slot, CohortKey key);
/* Joins the classes, and the cohorts, that have become alike. True if there were any. */
bool loops_merge(Facility *facility);

/* cdu_groups.c */
/* Works out a loop's flow again, after its CDUs, pumps, water, valves or power may have changed. */
void groups_operate(Facility *facility, uint32_t index);
/* Calls `groups_operate` for every loop, after the loops have been laid out anew. */
void groups_begin(Facility *facility);
void groups_isolate(Facility *facility, EquipmentIndex cdu, bool isolated);
/* Calls `groups_operate` for the loop of a CDU or a pump. */
void groups_follow(Facility *facility, EquipmentIndex index);

/* controls.c */
void controls_begin(Facility *facility);
/* Call this before the rack's GPUs are sorted into cohorts. */
void controls_move_valve(Facility *facility, uint32_t index);

/* caps.c: the power levels that racks, halls and the site are capped to, and what is drawn at those levels. */
void caps_settle(Facility *facility);
/* The power limit that the caps keep a hall within; INFINITY if there is none. */
double caps_hall_limit_w(const Facility *facility, uint32_t hall);
double caps_site_limit_w(const Facility *facility);
/* Names a hall's limit, as in "the hall's capacity of 8 MW". With NO_INDEX it names the site's limit. */
Label caps_name_limit(const Facility *facility, uint32_t hall);
void caps_add(RackLoad *load, const Zone *zone, double count, Draw draw, bool working);

typedef struct {
    double meter_w, plant_w;
} PowerNeed;

double caps_excursion_w(const Zone *zone, double busy_w);
/* The power that a hall needs for a given load on its UPSs and a given heat to water. This puts `plant` in its steady
 * state under that load. */
PowerNeed caps_need_at(const Design *design, const HallDesign *hall, Plant *plant, double outside_c, double critical_w,
                       double water_w);
/* The power that a hall needs when its racks carry `load` and its plant is in its steady state. */
PowerNeed caps_need_at_rest(const Facility *facility, size_t index, RackLoad load, double outside_c);
/* Like `caps_need_at_rest` in the present weather, plus what the plant now draws beyond its steady state. */
PowerNeed caps_need(const Facility *facility, size_t index, RackLoad load);
/* After `meter_look`. True if the caps must be settled again, because the plant draws more or less than they allow for.
 */
bool caps_follow_plant(Facility *facility);

/* draws.c */
/* Sets what each cohort draws, and the halls' loads. True if anything changed. */
bool draws_price(Facility *facility);

/* throttle.c: what temperature does to GPUs. The heat must have been arranged. */
/* Throttles, releases or shuts down GPUs as their temperatures demand. Returns true if it changed anything. */
bool throttle_act(Facility *facility);
/* The time until `throttle_act` may next have something to do, or `wait_s` if that is sooner. */
double throttle_wait_s(const Facility *facility, double wait_s);
/* The time until a GPU of the class next passes a temperature threshold, or `wait_s` if that is sooner. */
double throttle_class_wait_s(const Heat *heat, const LoopClass *class, double wait_s);

/* ride_through.c */
/* Notes how long a loop could go without cooling before a GPU throttled, under the present load and temperatures. */
void ride_through_note(Facility *facility);

/* circuits.c: which feeds, shelves and racks have power. */
void circuits_settle(Facility *facility, uint32_t index);
/* The part of a rack's load that comes through one feed. */
double circuits_feed_share(const Facility *facility, uint32_t rack, uint32_t feed);
/* Whether the busway that brings a feed to a rack has power. */
bool circuits_busway_is_live(const Facility *facility, uint32_t rack, uint32_t feed);

/* meter.c: the flow of power from the sources, and its sums. */
/* Call `meter_load` after the halls' loads have changed, and `meter_look` after the plants' draw has changed too. */
void meter_load(Facility *facility);
void meter_look(Facility *facility);
/* The time until a breaker trips, or a battery is empty or full. */
double meter_wait_s(const Facility *facility);
/* Lets `seconds` pass. Returns true if a breaker tripped or a battery ran out. */
bool meter_accrue(Facility *facility, double seconds);

typedef struct {
    double full_j, missing_j;
} BatteryCharge;

/* The charge of all the site's batteries together. */
BatteryCharge meter_batteries(const Facility *facility);
/* What a hall's breaker allows from its present source. */
double meter_hall_limit_w(const HallState *hall);

/* trips.c: the breakers. */
/* The time until the first breaker trips. */
double trips_wait_s(const Facility *facility);
/* Lets `seconds` pass. Returns true if a breaker has tripped. */
bool trips_accrue(Facility *facility, double seconds);
/* Closes the breakers that were left open after tripping repeatedly, because the overload may now be gone. */
void trips_retry(Facility *facility);

/* leaks.c */
void leaks_follow(Facility *facility, ConditionKind leak, uint32_t index);

/* room.c */
void room_count_held(Facility *facility, const Pool *pool, GpuId gpu, uint32_t job, bool held);
void room_share_fabric(HallState *hall);
/* Sets whether a rack is dormant and whether it is shed. */
void room_switch_rack(Facility *facility, uint32_t index, bool dormant, bool shed);

/* The inside of `Facility`, shared by the files that implement facility.h. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/facility/facility.h"
#include "models/facility/heat.h"
#include "sim/integers.h"

/* The facility's timers run after the instant's faults and repairs. */
enum { PRIORITY_FACILITY = 3 };

/* Why the facility has turned a GPU off. */
typedef enum { DARK_POWER = 1, DARK_TRAY_LEAK = 2, DARK_RACK_LEAK = 4, DARK_HEAT = 8, DARK_AIR = 16 } Darkness;

typedef struct {
    uint32_t holder, cohort; /* the latter in its loop's class */
    ConditionId off;
    uint16_t darkness;
    PowerLevel withheld; /* by an operator's cap */
} Slot;

typedef struct {
    const Zone *zone;
    uint32_t loop;
    uint32_t shelves_up;
    PowerLevel limit;
    bool unpowered, dormant;
} Rack;

typedef struct {
    LoopClass *class;
    uint32_t first_rack; /* of the site */
    bool isolated;
    uint64_t regrouped;           /* the facility's count of regroupings, at its own latest */
    uint32_t held, dormant_racks; /* the former counts GPUs */
} Loop;

typedef struct {
    uint32_t tested, dormant_racks, held; /* GPUs that tests hold, and that tests or jobs do */
} ZoneUse;

/* How much a waveform moves. */
typedef struct {
    double range_w, raw_range_w, ramp_w_s;
    double oscillation_w, oscillation_hz; /* the strongest line in the utility's band */
    double shaved_w;                      /* what smoothing takes off its peak */
} SwingSize;

typedef struct {
    Activity activity;
    Activity work; /* its latest that was not a pause */
    Waveform waveform;
    SwingSize swing;    /* of that waveform, for one GPU */
    double swing_scale; /* from that to the utility meter, as it runs now; 0 if it does not */
    bool is_test;
    double draw_w;   /* of its GPUs, with their share of their racks */
    double energy_j; /* its part of the site's energy so far */
} JobLoad;

/* What some of a job's GPUs draw, with their share of their racks. */
typedef struct {
    uint32_t job;
    double draw_w;
} JobDraw;

/* Power and heat of some racks, in watts. */
typedef struct {
    double it, peak, excursion;  /* the last is what brief peaks add to the peak */
    double water, air;           /* where `it` ends up */
    double host_water, host_air; /* the parts of those that do not pass a junction */
    double floor, ramp, storage; /* the parts of `it` that are spent on smoothing */
    double pumps;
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
    LIST(Busway) strained; /* those that full load would overload */
    double generator_w;    /* of those that are up */
    bool lit;              /* some feed is live */
    bool generators_run, chillers_wait, too_warm, needs_wiring;
    EventTicket generator_timer, chiller_timer;
    PowerLevel level;
    double reserve_w; /* what its cap leaves for the plant, beyond its draw at rest */
    RackLoad load;
    LIST(JobDraw) job_draws;      /* the parts of load.it that jobs draw */
    double input_w;               /* of its UPSs */
    double meter_w, meter_peak_w; /* from whichever source */
    double energy_j, peak_w, gpu_max_c;
    uint32_t dormant_racks, rated_racks; /* the latter are those that its design's fabric_w is for */
    double fabric_w;                     /* while it is lit */
} HallState;

typedef enum {
    FINDING_SITE_CAP,
    FINDING_HALL_CAP,
    FINDING_RACK_CAP,
    FINDING_TRIP,
    FINDING_BATTERY,
    FINDING_GENERATOR,
    FINDING_UNPOWERED,
    FINDING_THROTTLE,
    FINDING_SHUTDOWN,
    FINDING_AIR,
    FINDING_LEAK,
    FINDINGS
} FindingKind;

/* The first time of its kind, with the words of the worst. */
typedef struct {
    bool found;
    double time_s, worst_s, severity;
    Label subject, detail;
} Finding;

/* Each is summed on its own. */
typedef struct {
    double generator_j, racks_j, fabric_j, pumps_j, plant_j, chillers_j, losses_j;
    double rejected_j, water_j, reusable_j;
    double floor_j, ramp_j, storage_j;
    double peak_w, excursion_w, largest_step_w, supply_max_c;
    double first_stored_j;
    double retired_battery_j; /* drawn from batteries that a later phase took away */
    double water_loss_s, pump_loss_s;
} Totals;

/* A job's part in the site's widest swing. */
typedef struct {
    uint32_t job;
    double scale;
    Waveform former; /* the one that the job had then, if it has another now */
} SwingPart;

/* The worst so far, among the sets of jobs that ran at the same time. */
typedef struct {
    SwingSize worst;
    LIST(SwingPart) widest;
} SiteSwing;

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
    Worklist dirty_racks;
    uint64_t regroupings; /* how often a loop has changed its class, or its GPUs their cohorts */
    bool started, budget_changed;
    double budget_outside_c;      /* the warmer of this hour and the last, whose heat is still in the water */
    double input_w;               /* of the UPSs on the utility, at the last settling */
    double meter_w, meter_peak_w; /* from the utility */
    double excursion_w;           /* what brief peaks add to that */
    Finding findings[FINDINGS];
    Totals totals;
    SiteSwing swing;
};

static inline double equipment_health(const Facility *facility, PartKind kind, uint32_t index) {
    return conditions_health(facility->design->cluster->site.conditions, kind, index);
}

/* The rack's first GPU, within its pool. */
static inline uint32_t rack_first_gpu(const Zone *zone, uint32_t rack) {
    return (rack - zone->pool->parts[PART_RACK].first_number) * zone_rack_gpus(zone);
}

static inline Slot *rack_slots(const Facility *facility, uint32_t rack) {
    const Zone *zone = facility->racks[rack].zone;
    return facility->slots + zone->pool->parts[PART_GPU].first_number + rack_first_gpu(zone, rack);
}

static inline PowerLevel cohort_cap(const Cohort *cohort, PowerLevel hall_level) {
    return (PowerLevel)smaller(cohort->key.limit, hall_level);
}

/* facility.c */
void facility_note(Facility *facility, FindingKind kind, double severity, const char *subject, const char *detail);
Label facility_equipment_name(const Facility *facility, EquipmentIndex index);
/* `first` counts from the rack's first GPU. */
void facility_darken(Facility *facility, uint32_t rack, GpuRange gpus, Darkness reason, bool dark);
/* Of a CDU or a pump. */
uint32_t facility_loop_of(const Facility *facility, EquipmentIndex index);
extern const char *const finding_events[FINDINGS];

/* loops.c: who is in which class and cohort. */
void loops_create(Facility *facility);
void loops_destroy(Facility *facility);
/* After the loop's pumps, water, valve or power may have changed. */
void loops_operate(Facility *facility, uint32_t index);
/* Puts a GPU in the cohort for `key`. */
void loops_move(Facility *facility, uint32_t index, Slot *slot, CohortKey key);
void loops_merge(Facility *facility);

/* caps.c: the levels of racks, halls and the site, and what is drawn at them. */
void caps_settle(Facility *facility);
void caps_add(RackLoad *load, const Zone *zone, double count, Draw draw, bool working);

typedef struct {
    double meter_w, plant_w;
} PowerNeed;

double caps_excursion_w(const Zone *zone, double busy_w);
/* With `plant`, which it puts at rest, under this load on its UPSs and this heat to water. */
PowerNeed caps_need_at(const Design *design, const HallDesign *hall, Plant *plant, double outside_c, double critical_w,
                       double water_w);
/* Of a hall whose racks carry this load, with its plant at rest. */
PowerNeed caps_need(const Facility *facility, size_t index, RackLoad load);
/* After `meter_look`. True if the caps must be settled again, because the plant draws more or less than they allow for.
 */
bool caps_follow_plant(Facility *facility);
/* Sets what each cohort draws, and the halls' loads. True if anything changed. */
bool caps_price(Facility *facility);

/* throttle.c: what temperature does to GPUs. */
/* True if it changed anything. */
bool throttle_act(Facility *facility);
/* Until it may next have to act. */
double throttle_wait_s(const Facility *facility);
double throttle_trend_s(const Facility *facility);
/* How long the first loop would take to throttle, were every loop's water lost or its pumps stopped now. */
double throttle_ride_through_s(const Facility *facility, bool pumps_stop);

/* circuits.c: which feeds, shelves and racks have power. */
void circuits_settle(Facility *facility, uint32_t index);
/* The part of a rack's load that comes through one feed. */
double circuits_feed_share(const Facility *facility, uint32_t rack, uint32_t feed);

/* meter.c: the flow of power from the sources, and its sums. */
/* After the halls' loads have changed; and after the plants' draw has too. */
void meter_load(Facility *facility);
void meter_look(Facility *facility);
/* Until a breaker trips, or a battery is empty or full. */
double meter_wait_s(const Facility *facility);
/* True if a breaker tripped or a battery ran out. */
bool meter_accrue(Facility *facility, double seconds);

typedef struct {
    double full_j, missing_j;
} BatteryCharge;

/* Of all the site's batteries. */
BatteryCharge meter_batteries(const Facility *facility);
/* What a hall's breaker allows from its present source. */
double meter_hall_limit_w(const HallState *hall);

/* site_swing.c */
/* The job takes over the waveform. */
void site_swing_set_waveform(Facility *facility, uint32_t index, Waveform waveform);
/* After time has passed under the present loads. */
void site_swing_note(Facility *facility);
void site_swing_destroy(SiteSwing *swing);

/* leaks.c */
void leaks_follow(Facility *facility, PartKind kind, uint32_t index);

/* room.c */
void room_count_held(Facility *facility, const Pool *pool, GpuId gpu, uint32_t job, bool held);
void room_share_fabric(HallState *hall);

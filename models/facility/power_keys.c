/* The scenario's keys for power. design.c reads them, and sizes what is left out. */
#include "models/catalog/platform.h"
#include "models/facility/specs.h"

#include <math.h>

#define WATTS(Type, field) QUANTITY(Type, field, UNIT_POWER, 1e3, 1e11)
#define GUESS(value) .fallback = (value), .assumed = true
#define IN_FAULTS(value) GUESS(value), .conditional = true

static const char *const redundancy_names[] = {"N", "N+1", "2N", "4-makes-3", NULL};

const Param hall_power_params[] = {
    {.key = "capacity",
     WATTS(PowerSpec, capacity_w),
     .absent = "for the site, all that it could draw; for a hall, no limit",
     .help =
         "The most that may pass the utility meter, with the plant and all losses. At the top level it is the site's"},
    {.key = "gpu_cap",
     QUANTITY(PowerSpec, gpu_cap_w, UNIT_POWER, 1, 1e5),
     .absent = "the GPU's limit",
     .help = "Power cap of every GPU. Jobs are credited at this cap"},
    {.key = "rack_cap",
     WATTS(PowerSpec, rack_cap_w),
     .absent = "what its live shelves carry",
     .help = "Power cap of every rack"},
    {.key = "redundancy",
     CHOICE(PowerSpec, redundancy, redundancy_names),
     .fallback = "2N",
     .help = "One feed; one more than the load needs; two that each carry it all; or four of which any three do"},
    {.key = "feeds",
     COUNT(PowerSpec, feeds, 1, MOST_FEEDS),
     .absent = "what the redundancy implies; 3 for N+1",
     .help = "Feeds of a hall, each with a UPS. A rack's shelves go to them in turn"},
    {.key = "feed_rating",
     WATTS(PowerSpec, feed_rating_w),
     .absent = "its load with one feed lost, over 80%",
     .help = "Rating of a feed's breaker and UPS"},
    {.key = "racks_per_busway",
     COUNT(PowerSpec, racks_per_busway, 1, 10000),
     .fallback = "8",
     .help = "Racks in a row, which has one busway from each feed"},
    {.key = "busway_rating",
     WATTS(PowerSpec, busway_rating_w),
     .absent = "its load with one feed lost, over 80%",
     .help = "Rating of a busway's breaker"},
    {.key = "shelves_per_rack",
     COUNT(PowerSpec, shelves_per_rack, 1, MOST_SHELVES),
     .absent = "the platform's, or more if the load needs them",
     .help = "Power shelves in a rack"},
    {.key = "busway_loss",
     QUANTITY(PowerSpec, busway_loss, UNIT_SHARE, 0, 0.2),
     GUESS("0.5%"),
     .help = "What busways and cables add to the load"},
    {.key = "ups_efficiency",
     QUANTITY(PowerSpec, ups_efficiency, UNIT_SHARE, 0.5, 1),
     GUESS("96.5%"),
     .help = "Efficiency of a UPS"},
    {.key = "ups_runtime",
     QUANTITY(PowerSpec, ups_runtime_s, UNIT_TIME, 0, 86400),
     IN_FAULTS("5 min"),
     .help = "How long the batteries of all feeds together carry the hall's racks, fabric and CDU pumps at full load"},
    {.key = "recharge",
     QUANTITY(PowerSpec, recharge_share, UNIT_SHARE, 0.001, 1),
     IN_FAULTS("10%"),
     .help = "The batteries' charging power, as a share of that load"},
    {.key = "generators", COUNT(PowerSpec, generators, 0, 1000), .fallback = "4", .help = "Generators of a hall"},
    {.key = "generator_rating",
     WATTS(PowerSpec, generator_rating_w),
     .absent = "enough with one of them down",
     .help = "Output of one"},
    {.key = "generator_start",
     QUANTITY(PowerSpec, generator_start_s, UNIT_TIME, 1e-3, 86400),
     IN_FAULTS("15 s"),
     .help = "From the loss of the utility until they take the load"},
    {0},
};

const Param smoothing_params[] = {
    {.key = "floor",
     QUANTITY(SmoothingSpec, floor_share, UNIT_SHARE, 0, 1),
     .fallback = "0",
     .help = "The least that a GPU draws while its job runs, as a share of its limit"},
    {.key = "ramp_up",
     QUANTITY(SmoothingSpec, ramp_up_w_s, UNIT_POWER_RATE, 1, 1e9),
     .absent = "no limit",
     .help = "How fast a GPU's power may rise within a step; its work waits"},
    {.key = "ramp_down",
     QUANTITY(SmoothingSpec, ramp_down_w_s, UNIT_POWER_RATE, 1, 1e9),
     .absent = "no limit",
     .help = "How fast it may fall; the rest is burnt"},
    {.key = "stored_energy",
     QUANTITY(SmoothingSpec, stored_j, UNIT_ENERGY, 0, 1e7),
     .absent = "the platform's",
     .help = "Energy in a rack's capacitors or batteries, for each GPU"},
    {.key = "storage_efficiency",
     QUANTITY(SmoothingSpec, storage_efficiency, UNIT_SHARE, 0.5, 1),
     GUESS("95%"),
     .help = "Round-trip efficiency of the stored energy"},
    {0},
};

static const Param limit_params[] = {
    {.key = "swing", WATTS(UtilityLimits, swing_w), .absent = "no limit", .help = "From trough to peak within a step"},
    {.key = "ramp",
     QUANTITY(UtilityLimits, ramp_w_s, UNIT_POWER_RATE, 1, 1e12),
     .absent = "no limit",
     .help = "The steepest rise or fall within a step"},
    {.key = "ramp_window",
     QUANTITY(UtilityLimits, ramp_window_s, UNIT_TIME, 1e-3, 3600),
     .fallback = "1 s",
     .help = "The time over which a ramp is measured"},
    {.key = "oscillation",
     QUANTITY(UtilityLimits, oscillation_w, UNIT_POWER, 1, 1e11),
     .absent = "no limit",
     .help = "The amplitude at any one frequency in the band"},
    {.key = "band_from",
     QUANTITY(UtilityLimits, lowest_hz, UNIT_FREQUENCY, 1e-3, 50),
     .fallback = "0.1 Hz",
     .help = "The band's lower end; the default band is that of arXiv:2508.14318"},
    {.key = "band_to",
     QUANTITY(UtilityLimits, highest_hz, UNIT_FREQUENCY, 1e-3, 50),
     .fallback = "20 Hz",
     .help = "Its upper end"},
    {0},
};

const Param power_params[] = {
    {.key = "capping",
     FLAG(SitePowerSpec, capping),
     .fallback = "true",
     .help = "Whether GPUs are capped to keep within the capacities and the generators. If not, an overload trips a "
             "breaker"},
    {.key = "transformer_efficiency",
     QUANTITY(SitePowerSpec, transformer_efficiency, UNIT_SHARE, 0.5, 1),
     GUESS("99%"),
     .help = "Efficiency from the meter to the halls"},
    {.key = "smoothing",
     NESTED(PARAM_SECTION, SitePowerSpec, smoothing_section, smoothing_params),
     .fallback = "{}",
     .help = "What evens out the swings of a step"},
    {.key = "limits",
     NESTED(PARAM_SECTION, SitePowerSpec, limits_section, limit_params),
     .fallback = "{}",
     .help = "What the utility allows at the meter"},
    {.key = "main_curve",
     NESTED(PARAM_LIST, SitePowerSpec, main_points, trip_point_params),
     IN_FAULTS("[{\"load\":\"115%\",\"time\":\"60 s\"},{\"load\":\"1000%\",\"time\":\"1 s\"}]"),
     .help = "Trip curve of the breakers of the site, a hall and a feed"},
    {.key = "busway_curve",
     NESTED(PARAM_LIST, SitePowerSpec, branch_points, trip_point_params),
     IN_FAULTS("[{\"load\":\"110%\",\"time\":\"17 min\"},{\"load\":\"140%\",\"time\":\"60 "
               "s\"},{\"load\":\"1000%\",\"time\":\"1 s\"}]"),
     .help = "Trip curve of a busway's breaker. The default's first point is from Facebook's Dynamo paper"},
    {.key = "breaker_cooling",
     QUANTITY(SitePowerSpec, breaker_cooling_s, UNIT_TIME, 1, 86400),
     IN_FAULTS("10 min"),
     .help = "Time within its rating after which a breaker has forgotten any overload"},
    {.key = "breaker_reset",
     QUANTITY(SitePowerSpec, breaker_reset_s, UNIT_TIME, 60, 3e9),
     IN_FAULTS("30 min"),
     .help = "From a trip until somebody closes the breaker again"},
    CONTINUE_WITH(hall_power_params),
};

bool specs_read_site_power(Document *document, cJSON *section, SitePowerSpec *spec) {
    *spec = (SitePowerSpec){.smoothing.stored_j = NAN};
    return param_read(document, section, power_params, spec) &&
           param_read(document, spec->smoothing_section, smoothing_params, &spec->smoothing) &&
           param_read(document, spec->limits_section, limit_params, &spec->limits) &&
           breaker_read_curve(document, spec->main_points, &spec->main_curve) &&
           breaker_read_curve(document, spec->branch_points, &spec->branch_curve) &&
           (spec->limits.lowest_hz < spec->limits.highest_hz ||
            document_reject(document, spec->limits_section, "the band is empty\nmake band_from lower than band_to"));
}

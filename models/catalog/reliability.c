#include "models/catalog/reliability.h"

#include "sim/engine/clock.h"

#define OPTIONAL .absent = "the catalog's with \"catalog\": true, and otherwise none", .conditional = true
#define SHAPE .absent = "the catalog's", .conditional = true
#define MTBF(name, cause, text)                                                                                   \
    {                                                                                                             \
        .key = name "_mtbf", QUANTITY(Reliability, mtbf_s[cause], UNIT_TIME, 1, 1e15), .word = "never", OPTIONAL, \
        .help = "Mean time between " text                                                                         \
    }

const Param reliability_params[] = {
    MTBF("gpu", CAUSE_GPU, "failures of a GPU, which stop its job. With \"catalog\" the whole tray goes for repair"),
    MTBF("hbm", CAUSE_HBM, "failures of a GPU's memory, which take its tray down"),
    MTBF("host", CAUSE_HOST, "failures of a tray's other parts, for each of its GPUs"),
    MTBF("nic", CAUSE_NIC, "failures of a GPU's NIC, which take its tray down"),
    MTBF("nvlink", CAUSE_NVLINK, "NVLink failures of a GPU in a rack-wide domain, which take its tray down"),
    MTBF("corruption", CAUSE_CORRUPTION, "onsets of silent corruption in a GPU"),
    MTBF("slow", CAUSE_SLOW, "passing slowdowns of a tray, for each of its GPUs"),
    MTBF("software", CAUSE_SOFTWARE, "crashes of a job, for each of its GPUs"),
    MTBF("hang", CAUSE_HANG, "hangs of a job, for each of its GPUs"),
    MTBF("leak", CAUSE_LEAK, "leaks of a liquid-cooled tray"),
    MTBF("switch_tray", CAUSE_SWITCH_TRAY, "failures of an NVLink switch tray"),
    MTBF("backplane", CAUSE_BACKPLANE, "failures of a rack's NVLink backplane, which take the rack down"),
    MTBF("optic", CAUSE_OPTIC,
         "failures of the optics at one end of 400 Gb/s; the catalog has it with each kind of optics"),
    MTBF("laser", CAUSE_LASER, "failures of a laser module of a co-packaged switch"),
    MTBF("flap", CAUSE_FLAP, "brief outages caused by one end of 400 Gb/s; likewise with the optics"),
    MTBF("switch", CAUSE_SWITCH, "failures of a scale-out switch"),
    MTBF("fibre_cut", CAUSE_FIBRE_CUT, "cuts of one kilometre of a route between buildings"),
    MTBF("storage", CAUSE_STORAGE, "outages of the storage"),
    MTBF("management", CAUSE_MANAGEMENT, "outages of the management plane"),
    MTBF("shelf", CAUSE_SHELF, "failures of a power shelf"),
    MTBF("feed", CAUSE_FEED, "failures of a feed"),
    MTBF("utility", CAUSE_UTILITY, "outages of the utility"),
    MTBF("pump", CAUSE_PUMP, "failures of a CDU's pump"),
    MTBF("cdu", CAUSE_CDU, "failures of a whole CDU"),
    MTBF("chiller", CAUSE_CHILLER, "failures of a chiller"),
    {.key = "lemons",
     QUANTITY(Reliability, lemons, UNIT_NONE, 0, 10),
     OPTIONAL,
     .help = "How much trays differ: the standard deviation of a gamma factor, of mean 1, on the rates of each one's "
             "hardware"},
    {.key = "relapse",
     QUANTITY(Reliability, relapse, UNIT_SHARE, 0, 0.9),
     OPTIONAL,
     .help = "The chance that a repaired tray fails again soon. The rates count these failures too"},
    {.key = "relapse_after",
     QUANTITY(Reliability, relapse_s, UNIT_TIME, 1, LONGEST_TIME_S),
     SHAPE,
     .help = "The mean time from its return until then"},
    {.key = "slow_speed",
     RANDOM_QUANTITY(Reliability, slow_speed, UNIT_SHARE, 0.001, 1),
     SHAPE,
     .help = "A tray's speed in a passing slowdown"},
    {.key = "slow_for",
     RANDOM_QUANTITY(Reliability, slow_time, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     SHAPE,
     .help = "How long that lasts"},
    {.key = "flap_outage",
     RANDOM_QUANTITY(Reliability, flap_outage, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     SHAPE,
     .help = "How long a flap lasts"},
    {.key = "outage",
     RANDOM_QUANTITY(Reliability, outage, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     SHAPE,
     .help = "How long the utility, the storage or the management plane is out"},
    {.key = "laser_engines",
     COUNT(Reliability, laser_engines, 1, 64),
     SHAPE,
     .help = "Co-packaged engines that one laser module lights"},
    {0},
};

const CatalogKind reliability_kind = {.name = "reliability",
                                      .help = "How often parts fail",
                                      .figures = reliability_params,
                                      .spec_size = sizeof(Reliability),
                                      .check = NULL};

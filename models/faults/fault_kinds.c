#include "models/faults/fault_kinds.h"

#include "sim/base/memory.h"

const char *const fault_kind_names[] = {"down",          "gpu_slow",
                                        "link_degraded", "link_flap",
                                        "swapped_cable", "firmware_mismatch",
                                        "power_order",   "hang",
                                        "crash",         "corruption",
                                        "storage_slow",  "curtailment",
                                        "voltage_sag",   "facility_water_loss",
                                        "valve_stuck",   "plate_blocked",
                                        "leak",          NULL};

const char *const fault_meanings[] = {"it has failed, or lost its power",
                                      "a GPU is slow, though not hot",
                                      "a link stays up, with errors or less bandwidth",
                                      "a link keeps going down and coming back",
                                      "a cable is in the wrong port",
                                      "a tray has other firmware than its rack",
                                      "compute trays came up before the switch trays",
                                      "a GPU stops its job without an error",
                                      "a process died on healthy hardware",
                                      "a GPU gives wrong results",
                                      "the storage answers, but slowly",
                                      "the utility limits the site's power",
                                      "the utility's voltage dips",
                                      "a CDU has lost its facility water",
                                      "the valve of a CDU or a rack does not move",
                                      "a GPU's cold plate does not cool it",
                                      "coolant is leaking"};
_Static_assert(COUNT_OF(fault_meanings) == COUNT_OF(fault_kind_names) - 1, "each kind of fault has its meaning");

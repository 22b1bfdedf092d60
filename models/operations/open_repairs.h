/* The repairs that a site in service has open when the run begins.
 *
 * Method:  each past fault is followed through its repairs and relapses, up to the start. If its part is out then, the
 *          fault begins at 0 s, and its repair takes only the time that is left.
 * Ignores: any backlog for want of crews or parts.
 * Checked: against the binomial chance of a rack's trays, in tests/models/sla/sla_test.c. */
#pragma once

#include "models/operations/operations.h"

/* Schedules those faults for the run's first instant. */
void open_repairs_schedule(Operations *operations);

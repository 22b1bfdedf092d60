/* Taking racks out of the site for good.
 *
 * A rack is drained, so its jobs checkpoint first. Its trays are then barred for good, and it is turned
 * off. One that is still in bring-up goes as soon as it has been admitted.
 *
 * Checked: in tests/models/expansion/retirement_test.c. */
#pragma once

#include "models/operations/operations.h"

Retirement *retirement_create(Operations *operations);
void retirement_destroy(Retirement *retirement);

/* Racks are numbered through the site. */
void retirement_order(Retirement *retirement, uint32_t rack);
/* Before the drains act. */
void retirement_act(Retirement *retirement);
/* Whether some rack that is to go is still on. */
bool retirement_is_under_way(const Retirement *retirement);
/* When the rack went; TIME_NEVER if it has not. */
TimeNs retirement_time(const Retirement *retirement, uint32_t rack);

/* What a job of the demand asks of the site. */
#pragma once

#include "models/allocation/tenants.h"
#include "models/queue/shape.h"
#include "models/queue/site_demand.h"

#define OTHER_TENANTS "others" /* stands for those beyond the most that are told apart */

static inline const char *arrivals_tenant_name(const Submission *asked) {
    return *asked->tenant ? asked->tenant : DEFAULT_TENANT;
}

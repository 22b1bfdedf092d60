/* A copy of a large job that is kept on a healthy pool, to price the job at one size after another.
 *
 * Method:  the copy changes size as the job itself does, so only the replicas that differ are routed and priced.
 * Checked: against `nominal_price`, in tests/models/jobs/training/resize_test.c. */
#pragma once

#include "models/jobs/training/nominal.h"

typedef struct HealthyCopy HealthyCopy;

/* For a job of which `nominal_resizes` holds. It serves until the fabric, its recabling or the GPUs' caps change. */
HealthyCopy *healthy_copy_create(const JobSpec *spec, const Fabric *design);
void healthy_copy_destroy(HealthyCopy *copy);
/* What `nominal_price` would give, without `slow_site_s`. False if the fabric does not serve so many GPUs. */
bool healthy_copy_price(HealthyCopy *copy, uint32_t gpus, Nominal *nominal);

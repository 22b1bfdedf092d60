/* The serving test: one replica of an inference job on some GPUs, under as many users as its target allows. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/workload/serving/serving.h"

/* The most users that it holds within the target on healthy hardware; 0 if it misses that with one. */
double serving_gate_users(const Serving *job, const Fabric *ideal, const GpuId *gpus);
/* The requests a second that it serves them. No job may use the fabric's traffic. `speed` is that of its slowest GPU.
 */
double serving_gate_per_s(const Serving *job, const Fabric *idle, const GpuId *gpus, double speed, double users);

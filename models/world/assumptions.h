/* The figures without a measurement behind them that a result rests on. */
#pragma once

#include "models/world/world.h"

void assumptions_add(const World *world, cJSON *summary);

/* The scenario's keys for latent defects. */
#pragma once

#include "models/faults/defects.h"

typedef struct {
    double share;
    Distribution leaves, after;
    cJSON *target;
} DefectSpec;

typedef struct {
    cJSON *sections[DEFECT_KINDS];
    double scale;
    DefectSpec kinds[DEFECT_KINDS];
} DefectsSpec;

bool defect_keys_read(Document *document, cJSON *node, DefectsSpec *spec);

/* How fast the kernels of unmeasured mixers are taken to be. */
#pragma once

#include "models/catalog/catalog.h"
#include "models/catalog/layers/mixer.h"

typedef struct {
    double speeds[MIXER_KINDS]; /* FLOPs a second, as a share of those of full attention */
} MixerKernels;

extern const CatalogKind mixer_kernels_kind;

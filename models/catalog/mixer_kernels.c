#include "models/catalog/mixer_kernels.h"

/* The key is the mixer's name, followed by "_speed". Without a kernel of its own, a mixer can be a hundred times slower
 * than the guess. */
#define SPEED(name, kind, noun)                                                                               \
    {                                                                                                         \
        .key = name "_speed", QUANTITY(MixerKernels, speeds[kind], UNIT_NONE, 1e-4, 10), PLAUSIBLE(0.002, 2), \
        .conditional = true, .help = "FLOPs a second of " noun ", as a share of those of full attention"      \
    }

static const Param figures[] = {
    SPEED("chunked", MIXER_CHUNKED, "chunked attention"),
    SPEED("sparse", MIXER_SPARSE, "sparse attention and its indexer"),
    SPEED("compressed", MIXER_COMPRESSED, "compressed attention and its indexer"),
    SPEED("linear", MIXER_LINEAR, "linear attention"),
    SPEED("state_space", MIXER_STATE_SPACE, "a state-space layer's scan"),
    {0},
};

const CatalogKind mixer_kernels_kind = {.name = "mixer_kernels",
                                        .help = "The speed of kinds of layer that have not been measured",
                                        .figures = figures,
                                        .spec_size = sizeof(MixerKernels)};

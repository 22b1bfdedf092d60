/* A kind of layer: a mixer and an MLP, either of which may be missing. */
#pragma once

#include "models/catalog/layers/mixer.h"
#include "models/catalog/layers/mlp.h"
#include "sim/input/param.h"

#define WIDEST_LAYER (1 << 20)

typedef enum { MLP_DENSE, MLP_EXPERTS, MLP_NONE } MlpKind;
extern const char *const mlp_names[];

/* As a scenario describes it. */
typedef struct {
    MixerKind mixer;
    MlpKind mlp;
    uint32_t ffn;
    MixerSizes sizes;
} LayerSpec;

typedef struct {
    LayerSpec spec;
    Mixer mixer;
    Mlp mlp;
    uint32_t count; /* of the model's layers that are of this kind, without those for multi-token prediction */
} Layer;

extern const Param layer_params[];

/* Lays the keys of `section` over `spec`, which starts with the sizes of the whole model, and checks the result. */
bool layer_read(Document *document, cJSON *section, LayerSpec *spec);

/* Letters and a pattern are how a scenario names kinds of layer. These two are for readers that go layer by layer:
 * `layer_kind_begin` adds an empty kind to `kinds` for the caller to fill, and `layer_kind_end` returns its letter. If
 * an earlier kind is the same, the new one is removed, and the letter is the earlier one's. It is 0 if the letters have
 * run out. */
cJSON *layer_kind_begin(Document *document, cJSON *kinds);
char layer_kind_end(cJSON *kinds, cJSON *kind);

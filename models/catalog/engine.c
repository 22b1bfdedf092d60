#include "models/catalog/engine.h"

#define SHARE(field) .key = #field, QUANTITY(Engine, field, UNIT_SHARE, 0.01, 1)
#define SECONDS(field) QUANTITY(Engine, field, UNIT_TIME, 0, 10)

static const Param engine_params[] = {
    {.key = "basis", TEXT(Engine, basis), .help = "The engines and dates of the measurements behind these figures"},
    {SHARE(weight_efficiency), .help = "Share of the memory's peak rate at which weights are read"},
    {SHARE(expert_weight_efficiency), .conditional = true, .help = "The same for routed experts"},
    {SHARE(cache_efficiency), .help = "The same for the KV cache"},
    {SHARE(matmul_efficiency), .help = "Share of the arithmetic peak that matrix products sustain"},
    {SHARE(fp4_efficiency), .conditional = true, .help = "The same in NVFP4"},
    {SHARE(expert_efficiency), .conditional = true, .help = "Share of that rate which routed experts reach"},
    {SHARE(attention_efficiency), .help = "Share of the BF16 peak that attention sustains in prefill"},
    {SHARE(decode_attention_efficiency),
     .help = "Share of the peak at the cache's precision that it sustains in decode"},
    {.key = "activation_traffic",
     QUANTITY(Engine, activation_traffic, UNIT_NONE, 0, 1000),
     .help = "Bytes that a layer's other kernels move, for each token and unit of width"},
    {SHARE(link_efficiency), .help = "Share of the line rate that transfers reach"},
    {.key = "layer_time", SECONDS(layer_s), .help = "What the kernels of a dense layer take however small the batch"},
    {.key = "expert_layer_time",
     SECONDS(expert_layer_s),
     .conditional = true,
     .help = "The same for a layer with experts"},
    {.key = "reduce_time", SECONDS(reduce_s), .help = "Latency of an all-reduce, for each doubling of its GPUs"},
    {.key = "exchange_time", SECONDS(exchange_s), .conditional = true, .help = "The same for a dispatch or a combine"},
    {.key = "frontend_time",
     SECONDS(frontend_s),
     .help = "What a request spends outside the engine: HTTP, tokenising and routing"},
    {.key = "reserved_memory",
     QUANTITY(Engine, reserved_bytes, UNIT_BYTES, 0, 1e13),
     .help = "What the engine keeps on each GPU for activations, graphs and buffers"},
    {SHARE(cache_share), .help = "Share of the memory left after that and the weights that holds the KV cache"},
    {SHARE(memory_power),
     .help = "A GPU's power while it is busy with anything but arithmetic, from idle at 0 to its cap at 100%"},
    {.key = "load_bandwidth",
     QUANTITY(Engine, load_Bps, UNIT_BYTE_RATE, 1e6, 1e15),
     .help = "The rate at which a GPU loads its weights, if storage keeps up"},
    {0},
};

const CatalogKind engine_kind = {.name = "engine",
                                 .help = "How the serving software performs",
                                 .figures = engine_params,
                                 .spec_size = sizeof(Engine),
                                 .check = NULL};

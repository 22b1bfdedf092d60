#include "models/workload/serving/formats.h"

typedef struct {
    double bits, scale_bytes; /* the scale is that of a block, over the block's values */
    Precision arithmetic;     /* that its kernels use, on a GPU that has it */
} WeightTraits;

static const WeightTraits traits[] = {
    [STORED_BF16] = {.bits = 16, .arithmetic = PRECISION_BF16},
    [STORED_FP8] = {.bits = 8, .arithmetic = PRECISION_FP8},
    [STORED_MXFP8] = {.bits = 8, .scale_bytes = 1.0 / 32, .arithmetic = PRECISION_MXFP8},
    [STORED_INT8] = {.bits = 8, .arithmetic = PRECISION_FP8},
    [STORED_NVFP4] = {.bits = 4, .scale_bytes = 1.0 / 16, .arithmetic = PRECISION_NVFP4},
    [STORED_MXFP4] = {.bits = 4, .scale_bytes = 1.0 / 32, .arithmetic = PRECISION_MXFP8},
    [STORED_INT4] = {.bits = 4, .scale_bytes = 2.5 / 128, .arithmetic = PRECISION_BF16},
};

static const Stored operands[] = {[PRECISION_BF16] = STORED_BF16,
                                  [PRECISION_FP8] = STORED_FP8,
                                  [PRECISION_MXFP8] = STORED_MXFP8,
                                  [PRECISION_NVFP4] = STORED_NVFP4};

double formats_weight_bytes(Stored weights) {
    return traits[weights].bits / 8 + traits[weights].scale_bytes;
}

double formats_operand_bytes(Precision arithmetic) {
    return formats_weight_bytes(operands[arithmetic]);
}

double formats_cache_bytes(CachePrecision cache) {
    static const Stored values[] = {[CACHE_BF16] = STORED_BF16, [CACHE_FP8] = STORED_FP8, [CACHE_NVFP4] = STORED_NVFP4};
    return formats_weight_bytes(values[cache]);
}

bool formats_widen(MatrixFormat format) {
    return format.arithmetic == PRECISION_BF16 && format.weights != STORED_BF16;
}

static bool has_arithmetic(Catalog *catalog, const Pool *pool, Precision precision) {
    const Generation *generation = catalog_find(catalog, &generation_kind, pool->platform->generation, NULL)->spec;
    const bool scales_blocks = precision == PRECISION_MXFP8 || precision == PRECISION_NVFP4;
    return precision_peak_flop_s(pool->platform, precision) > 0 && (!scales_blocks || generation->block_scaling);
}

static MatrixFormat on_this_gpu(Catalog *catalog, const Pool *pool, Stored weights, Precision wanted) {
    if (!has_arithmetic(catalog, pool, wanted))
        wanted =
            traits[weights].bits == 8 && has_arithmetic(catalog, pool, PRECISION_FP8) ? PRECISION_FP8 : PRECISION_BF16;
    if (wanted != PRECISION_BF16)
        catalog_rely_on(pool->platform_entry, wanted == PRECISION_NVFP4 ? "fp4_flops" : "fp8_flops");
    return (MatrixFormat){.weights = weights, .arithmetic = wanted};
}

/* A precision quantizes weights that are wider. Only bf16 widens those that are narrower. */
static Stored weights_at(Precision precision, Stored stored) {
    const Stored operand = operands[precision];
    return precision == PRECISION_BF16 || traits[operand].bits < traits[stored].bits ? operand : stored;
}

/* In a mixture of experts, usually only the routed experts are cut to 4 bits. */
static Stored common_weights(const Llm *llm, Stored weights) {
    if (!llm->experts || traits[weights].bits > 4)
        return weights;
    return llm->stored_common == STORED_BF16 && traits[llm->stored].bits == 8 ? llm->stored : llm->stored_common;
}

bool formats_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, FormatKeys keys,
                     const Llm *llm, Formats *formats) {
    const bool has_precision = json_get(section, "precision"), has_weights = json_get(section, "weight_precision");
    if (!has_weights)
        keys.weights = has_precision ? weights_at(keys.precision, llm->stored) : llm->stored;
    if (!has_precision) {
        keys.precision = traits[keys.weights].arithmetic;
        document_choose(document, section, "precision", precision_names[keys.precision]);
    }
    if (!has_weights && keys.weights != weights_at(keys.precision, llm->stored))
        document_choose(document, section, "weight_precision", stored_names[keys.weights]);
    if (traits[keys.weights].bits > traits[operands[keys.precision]].bits)
        return document_reject(document, json_get(section, "weight_precision"),
                               "weights in %s are too wide for arithmetic in %s\nremove one of the two keys",
                               stored_names[keys.weights], precision_names[keys.precision]);
    const Stored common = common_weights(llm, keys.weights);
    formats->experts = on_this_gpu(catalog, pool, keys.weights, keys.precision);
    formats->common =
        common == keys.weights ? formats->experts : on_this_gpu(catalog, pool, common, traits[common].arithmetic);
    if (json_get(section, "kv_precision"))
        formats->cache = keys.cache;
    else
        formats->cache = formats->experts.arithmetic == PRECISION_BF16 ? CACHE_BF16 : CACHE_FP8;
    return true;
}

Label formats_describe(const Formats *formats) {
    const MatrixFormat most = formats->experts;
    if (most.weights == operands[most.arithmetic])
        return label_format("%s", precision_names[most.arithmetic]);
    return label_format("%s weights in %s", stored_names[most.weights], precision_names[most.arithmetic]);
}

/* The number formats of a service: those of its weights, of its arithmetic and of its KV cache.
 *
 * Checked: in tests/models/workload/serving/formats_test.c. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/workload/training.h"

typedef enum { CACHE_BF16, CACHE_FP8, CACHE_NVFP4 } CachePrecision;

/* Weights that the GPU cannot multiply as they are stored are widened to BF16 inside each product. */
typedef struct {
    Stored weights;
    Precision arithmetic;
} MatrixFormat;

typedef struct {
    MatrixFormat experts, common; /* the routed experts, and all other layers */
    CachePrecision cache;
} Formats;

/* As the job's keys give them. */
typedef struct {
    Precision precision;
    Stored weights;
    CachePrecision cache;
} FormatKeys;

/* Chooses what `section` leaves out, and writes that into it. */
bool formats_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, FormatKeys keys,
                     const Llm *llm, Formats *formats);

/* Of one value, with its share of the scales. */
double formats_weight_bytes(Stored weights);
double formats_operand_bytes(Precision arithmetic);
double formats_cache_bytes(CachePrecision cache);
/* Whether the weights are widened before they are multiplied. */
bool formats_widen(MatrixFormat format);
/* "nvfp4", or "mxfp4 weights in bf16". */
Label formats_describe(const Formats *formats);

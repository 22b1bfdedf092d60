#include "models/catalog/tuning.h"

#include <string.h>

static const Param generation_params[] = {
    {.key = "matmul_efficiency",
     QUANTITY(Generation, matmul_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .help = "Share of the BF16 peak that a large matrix product sustains"},
    {.key = "attention_efficiency",
     QUANTITY(Generation, attention_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .help = "Fused attention's rate, as a share of a matrix product's"},
    {.key = "softmax_width",
     QUANTITY(Generation, softmax_width, UNIT_NONE, 0, 10000),
     .help = "Cost of the softmax, as extra head width"},
    {.key = "fp4_efficiency",
     QUANTITY(Generation, fp4_efficiency, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .absent = "no NVFP4",
     .conditional = true,
     .help = "Share of FP4's gain in peak that survives scaling and casts"},
    {.key = "block_scaling",
     FLAG(Generation, block_scaling),
     .conditional = true,
     .help = "Whether it has block-scaled formats such as MXFP8"},
    {.key = "fused_expert_share",
     QUANTITY(Generation, fused_expert_share, UNIT_SHARE, 0.01, 1),
     PLAUSIBLE(0.3, 1),
     .conditional = true,
     .help = "Share of the experts' overhead that is left with fused 8-bit kernels"},
    {0},
};

#define RELEASE(field) TEXT(Framework, field), .form = "a month in quotes, such as \"2025.04\""
#define FACTOR(field) QUANTITY(Framework, field, UNIT_NONE, 0, 100)
#define SHARE(field, lowest) QUANTITY(Framework, field, UNIT_SHARE, lowest, 1)

static const Param framework_params[] = {
    {.key = "oldest_release", RELEASE(oldest_release), .help = "Earlier releases are priced as this one"},
    {.key = "reference_release", RELEASE(reference_release), .help = "The release at which elementwise_traffic holds"},
    {.key = "newest_release",
     RELEASE(newest_release),
     .help = "The default release; later ones are priced as this one"},
    {.key = "fused_expert_release",
     RELEASE(fused_expert_release),
     .conditional = true,
     .help = "The first release with fused 8-bit expert kernels"},
    {.key = "fused_attention_release",
     RELEASE(fused_attention_release),
     .conditional = true,
     .help = "Before it, attention writes out its scores and no transfer is overlapped"},
    {.key = "expert_kernel",
     TEXT(Framework, expert_kernel),
     .conditional = true,
     .help = "The entry with its dispatch and combine kernels"},
    {.key = "yearly_gain",
     QUANTITY(Framework, yearly_gain, UNIT_NONE, 0, 5),
     PLAUSIBLE(0.001, 100),
     .help = "Elementwise time falls by exp(-this) a year"},
    {.key = "fp8_efficiency",
     SHARE(fp8_efficiency, 0.01),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "Share of FP8's gain in peak that survives scaling and casts"},
    {.key = "mxfp8_efficiency",
     SHARE(mxfp8_efficiency, 0.01),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "The same for MXFP8"},
    {.key = "matmul_traffic",
     FACTOR(matmul_traffic),
     PLAUSIBLE(0.001, 100),
     .help = "Share of a matrix product's memory traffic that arithmetic does not hide"},
    {.key = "elementwise_traffic",
     FACTOR(elementwise_traffic),
     PLAUSIBLE(0.001, 100),
     .help = "Time of norms, activations and residuals, over their bytes at the memory's peak rate"},
    {.key = "optimizer_traffic",
     FACTOR(optimizer_traffic),
     PLAUSIBLE(0.001, 100),
     .help = "Time of the optimiser, over its bytes at the memory's peak rate"},
    {.key = "expert_traffic",
     FACTOR(expert_traffic),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "Overhead of the experts' many small kernels, as a multiple of their activations' bytes"},
    {.key = "score_traffic",
     FACTOR(score_traffic),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "Bytes that unfused attention moves for each score"},
    {.key = "fsdp_exposed",
     SHARE(fsdp_exposed, 0),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "Share of FSDP's gathers and scatters that compute does not hide"},
    {.key = "dp_exposed", SHARE(dp_exposed, 0), PLAUSIBLE(0.001, 100), .help = "The same for the data-parallel sync"},
    {.key = "tp_exposed",
     SHARE(tp_exposed, 0),
     PLAUSIBLE(0.001, 100),
     .help = "Share of tensor-parallel transfers that compute does not hide"},
    {.key = "cp_exposed",
     SHARE(cp_exposed, 0),
     PLAUSIBLE(0.001, 100),
     .help = "The same for context-parallel transfers"},
    {.key = "ep_exposed",
     SHARE(ep_exposed, 0),
     PLAUSIBLE(0.001, 100),
     .conditional = true,
     .help = "The same for dispatch and combine, if the schedule is interleaved; otherwise none is hidden"},
    {.key = "pp_exposed",
     SHARE(pp_exposed, 0),
     PLAUSIBLE(0.001, 100),
     .help = "Share of a pipeline transfer for which the sender stalls"},
    {.key = "jitter_per_doubling",
     SHARE(jitter_per_doubling, 0),
     PLAUSIBLE(0.001, 100),
     .help = "Time lost waiting for the slowest rank, for each doubling beyond 8 GPUs"},
    {0},
};

int32_t release_month(const char *release) {
    return (int32_t)(12 * strtol(release, NULL, 10) + strtol(release + strlen("2025."), NULL, 10) - 1);
}

bool release_parse(Document *document, const cJSON *node, int32_t *month) {
    const char *text = node->valuestring;
    const bool shaped = strlen(text) == strlen("2025.04") && strspn(text, "0123456789") == 4 && strchr(".-", text[4]) &&
                        strcmp(text + 5, "01") >= 0 && strcmp(text + 5, "12") <= 0 &&
                        strspn(text + 5, "0123456789") == 2;
    if (!shaped)
        return document_reject(document, node,
                               "\"%s\" is not a release month\nwrite the year and a two-digit month, as in \"2025.04\"",
                               text);
    *month = release_month(text);
    return true;
}

static bool check_framework(Document *document, const cJSON *values, void *spec) {
    (void)spec;
    int32_t oldest = 0, reference = 0, newest = 0, fused = 0;
    return release_parse(document, json_get(values, "fused_expert_release"), &fused) &&
           release_parse(document, json_get(values, "fused_attention_release"), &fused) &&
           release_parse(document, json_get(values, "oldest_release"), &oldest) &&
           release_parse(document, json_get(values, "reference_release"), &reference) &&
           release_parse(document, json_get(values, "newest_release"), &newest) &&
           ((oldest <= reference && reference <= newest && newest - oldest <= 240) ||
            document_reject(
                document, values,
                "the releases are out of order or over 20 years apart\nkeep oldest <= reference <= newest"));
}

const CatalogKind generation_kind = {.name = "generation",
                                     .help = "How kernels perform on a GPU generation",
                                     .figures = generation_params,
                                     .spec_size = sizeof(Generation),
                                     .check = NULL};
const CatalogKind framework_kind = {.name = "framework",
                                    .help = "How the training software performs",
                                    .figures = framework_params,
                                    .spec_size = sizeof(Framework),
                                    .check = check_framework};

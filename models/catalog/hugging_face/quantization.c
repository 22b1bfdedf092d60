/* The number format of published weights, from the descriptions that quantizing tools leave. */
#include "models/catalog/hugging_face/config.h"

#include <string.h>

static const char *format_named(const char *name) {
    static const struct {
        const char *mark, *format;
    } marks[] = {{.mark = "mxfp4", .format = "mxfp4"}, {.mark = "fp4", .format = "nvfp4"},
                 {.mark = "int4", .format = "int4"},   {.mark = "w4a", .format = "int4"},
                 {.mark = "mxfp8", .format = "mxfp8"}, {.mark = "fp8", .format = "fp8"},
                 {.mark = "int8", .format = "int8"},   {.mark = "w8a", .format = "int8"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(name, marks[i].mark))
            return marks[i].format;
    return NULL;
}

/* A group of compressed-tensors. Blocks of 32 floats share a scale in the MX formats. */
static const char *format_of_group(const cJSON *group) {
    const double bits = json_number(group, "weights.num_bits");
    const bool mx = json_number(group, "weights.group_size") == 32;
    if (bits != 4 && bits != 8)
        return NULL;
    if (!text_equal(json_text(group, "weights.type"), "float"))
        return bits == 4 ? "int4" : "int8";
    if (bits == 4)
        return mx ? "mxfp4" : "nvfp4";
    return mx ? "mxfp8" : "fp8";
}

/* Where the parts of a model differ, the narrowest format is that of the experts, which are most of it. */
static const char *narrowest_format(const cJSON *parts) {
    const char *narrowest = NULL;
    for (const cJSON *part = parts ? parts->child : NULL; part; part = part->next) {
        const char *format =
            json_get(part, "weights") ? format_of_group(part) : format_named(json_text(part, "quant_algo"));
        if (format && (!narrowest || text_ends_with(format, "4")))
            narrowest = format;
    }
    return narrowest;
}

const char *config_stored_precision(const cJSON *quantization) {
    const double bits = json_number(quantization, "bits");
    const char *const readings[] = {
        format_named(json_text(quantization, "quant_algo")),
        format_named(json_text(quantization, "quant_method")),
        format_named(json_text(quantization, "global_quant_config.weight.dtype")),
        narrowest_format(json_get(quantization, "quantized_layers")),
        narrowest_format(json_get(quantization, "config_groups")),
        bits == 4 || cJSON_IsTrue(json_get(quantization, "load_in_4bit")) ? "int4" : NULL,
        bits == 8 || cJSON_IsTrue(json_get(quantization, "load_in_8bit")) ? "int8" : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        if (readings[i])
            return readings[i];
    return NULL;
}

bool config_spares_attention(const cJSON *quantization) {
    static const char *const lists[] = {"ignore", "exclude", "exclude_modules", "modules_to_not_convert",
                                        "ignored_layers"};
    const cJSON *module;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        cJSON_ArrayForEach (module, json_get(quantization, lists[i]))
            if (cJSON_IsString(module) && strstr(module->valuestring, "self_attn"))
                return true;
    return false;
}

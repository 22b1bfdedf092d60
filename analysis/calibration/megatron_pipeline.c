/* How the job of a Megatron or NeMo log cut its layers into the chunks of a pipeline. */
#include "analysis/calibration/training_log.h"

#include <string.h>

enum { MOST_CHUNKS = 256 * 64, LONGEST_LAYOUT = 4 * MOST_CHUNKS };

typedef LIST(char) Letters;

/* Repeats the letters from `from` on, if a count such as "*3" comes next. Returns what follows it. */
static const char *repeat(const char *at, Letters *letters, size_t from) {
    if (*at != '*')
        return at;
    char *end;
    const size_t length = letters->count - from;
    for (unsigned long times = strtoul(at + 1, &end, 10); times > 1 && length && letters->count < LONGEST_LAYOUT;
         times--)
        for (size_t i = 0; i < length; i++) {
            const char letter = letters->items[from + i];
            LIST_PUSH(*letters, letter);
        }
    return end;
}

/* In a layout such as "Et*4|(t*4|)*14tmL", a t is a layer and a bar ends a chunk. Brackets do not nest. */
static size_t read_layout(const char *layout, double *layers) {
    Letters letters = {0};
    size_t group = 0, chunks = 1;
    for (const char *at = layout; *at;) {
        const char letter = *at++;
        if (letter == '(')
            group = letters.count;
        else if (letter != ')')
            LIST_PUSH(letters, letter);
        at = repeat(at, &letters, letter == ')' || letter == '(' ? group : letters.count - 1);
    }
    LIST_EACH (letter, letters) {
        layers[chunks - 1] += *letter == 't';
        chunks += *letter == '|' && chunks < MOST_CHUNKS;
    }
    free(letters.items);
    return chunks;
}

/* The first and last stages have the layers that are given for them, and the others share the rest. */
static void share_between_ends(const cJSON *arguments, size_t stages, size_t chunks, double *layers) {
    const double first = argument_number(arguments, "decoder_first_pipeline_num_layers");
    const double last = argument_number(arguments, "decoder_last_pipeline_num_layers");
    const double other =
        (argument_number(arguments, "num_layers") - first - last) / fmax(1, (double)stages - (first > 0) - (last > 0));
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        const double given = chunk % stages == 0 ? first : chunk % stages == stages - 1 ? last : 0;
        layers[chunk] = (given > 0 ? given : other) * (double)stages / (double)chunks;
    }
}

static double chunks_per_stage(const cJSON *arguments, double stages) {
    const double chunk_layers = argument_number(arguments, "num_layers_per_virtual_pipeline_stage");
    if (json_get(arguments, "virtual_pipeline_model_parallel_size"))
        return argument_number(arguments, "virtual_pipeline_model_parallel_size");
    return chunk_layers > 0 ? ceil(argument_number(arguments, "num_layers") / chunk_layers / stages) : 1;
}

bool megatron_describe_pipeline(const cJSON *arguments, Recipe *recipe, Error *error) {
    const double stages = fmax(1, argument_number(arguments, "pipeline_model_parallel_size"));
    const char *layout = json_text(arguments, "pipeline_model_parallel_layout");
    if (*layout == '[')
        return error_set(
            error,
            "the run's pipeline layout is a list, which cannot be read from a log\nleave it out, or put it in a table");
    double *layers = arena_adopt(recipe->arena, NEW(double, MOST_CHUNKS));
    const double chunks = *layout ? (double)read_layout(layout, layers) : stages * chunks_per_stage(arguments, stages);
    const bool has_ends = json_get(arguments, "decoder_first_pipeline_num_layers") ||
                          json_get(arguments, "decoder_last_pipeline_num_layers");
    recipe_set_estimate(recipe, "jobs.j.vp", chunks / stages);
    if ((!*layout && !has_ends) || !(chunks >= stages && chunks <= MOST_CHUNKS))
        return true;
    if (!*layout)
        share_between_ends(arguments, (size_t)stages, (size_t)chunks, layers);
    cJSON *list = memory_checked(cJSON_CreateDoubleArray(layers, (int)chunks));
    recipe_set_written(recipe, "jobs.j.layers_per_chunk",
                       arena_adopt(recipe->arena, memory_checked(cJSON_PrintUnformatted(list))));
    cJSON_Delete(list);
    return true;
}

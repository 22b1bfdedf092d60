/* How the job of a Megatron or NeMo log ran: its number formats, what it recomputed, offloaded and overlapped, and how
 * tokens reached its experts. */
#include "analysis/calibration/training_log.h"

#include <string.h>

/* A list of words as Python prints it, as JSON. "" if the argument is not set. */
static char *list_of(Arena *arena, const cJSON *arguments, const char *name) {
    char *list = arena_format(arena, "%s", json_text(arguments, name));
    for (char *quote = list; (quote = strchr(quote, '\''));)
        *quote = '"';
    return list;
}

static const char *recompute_of(Arena *arena, const cJSON *arguments) {
    const char *granularity = arena_format(arena, "%s", json_text(arguments, "recompute_granularity"));
    const char *modules = list_of(arena, arguments, "recompute_modules");
    if (!*granularity)
        return argument_is_true(arguments, "checkpoint_activations") ? "full" : "none";
    return text_equal(granularity, "selective") && *modules ? modules : granularity;
}

static const char *precision_of(const cJSON *arguments) {
    if (json_get(arguments, "fp4"))
        return "nvfp4";
    if (!json_get(arguments, "fp8") && !argument_is_true(arguments, "fp8_hybrid") &&
        !argument_is_true(arguments, "fp8_e4m3"))
        return "bf16";
    return text_equal(json_text(arguments, "fp8_recipe"), "mxfp8") ? "mxfp8" : "fp8";
}

static void describe_offload(const cJSON *arguments, Recipe *recipe) {
    const double layers = argument_number(arguments, "cpu_offloading_num_layers");
    const char *modules = list_of(recipe->arena, arguments, "offload_modules");
    Label words = {.text = {0}};
    if (layers > 0) {
        label_list(&words, "\"activations\"");
        recipe_set_estimate(recipe, "jobs.j.offload_layers", layers);
    }
    if (argument_is_true(arguments, "fine_grained_activation_offloading") && strlen(modules) > strlen("[]"))
        label_list(&words, label_format("%.*s", (int)(strlen(modules) - strlen("[]")), modules + 1).text);
    if (argument_is_true(arguments, "optimizer_cpu_offload"))
        label_list(&words, "\"optimizer\"");
    recipe_set_written(recipe, "jobs.j.offload", arena_format(recipe->arena, "[%s]", words.text));
}

/* Padding every expert's input to its capacity evens the load, as forced routing does. */
static void describe_routing(const cJSON *arguments, Recipe *recipe) {
    const bool flex = text_equal(json_text(arguments, "moe_token_dispatcher_type"), "flex");
    recipe_set_text(recipe, "jobs.j.dispatcher", flex ? "flex" : "alltoall");
    recipe_set_flag(recipe, "jobs.j.expert_overlap", argument_is_true(arguments, "overlap_moe_expert_parallel_comm"));
    if (argument_is_true(arguments, "moe_router_force_load_balancing") ||
        argument_is_true(arguments, "moe_pad_expert_input_to_capacity"))
        recipe_set_number(recipe, "jobs.j.expert_imbalance", 1);
}

static bool is_false(const cJSON *arguments, const char *name) {
    return text_equal(json_text(arguments, name), "False");
}

static void describe_overlap(const cJSON *arguments, Recipe *recipe) {
    static const struct {
        const char *argument, *transfer;
    } switches[] = {{.argument = "tp_comm_overlap", .transfer = "\"tp\""},
                    {.argument = "overlap_p2p_comm", .transfer = "\"pp\""},
                    {.argument = "overlap_grad_reduce", .transfer = "\"dp\""}};
    Label exposed = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (is_false(arguments, switches[i].argument))
            label_list(&exposed, switches[i].transfer);
    recipe_set_written(recipe, "jobs.j.overlap_except", arena_format(recipe->arena, "[%s]", exposed.text));
}

/* Transformer Engine fuses attention whatever use_flash_attn says. */
bool megatron_has_unfused_attention(const cJSON *arguments) {
    const char *backend = json_text(arguments, "attention_backend");
    bool flash = false;
    for (const cJSON *argument = arguments->child; argument; argument = argument->next)
        flash = flash ||
                (text_starts_with(argument->string, "use_flash_attn") && argument_is_true(arguments, argument->string));
    return text_ends_with(backend, "unfused") || text_ends_with(backend, "local") ||
           (text_equal(json_text(arguments, "transformer_impl"), "local") && !flash);
}

bool megatron_describe_techniques(const cJSON *arguments, Recipe *recipe, Error *error) {
    if (text_equal(json_text(arguments, "recompute_granularity"), "full") &&
        text_equal(json_text(arguments, "recompute_method"), "block"))
        return error_set(error, "the run had recompute of only some layers, which cannot be read from a log\n"
                                "leave it out, or put it in a table");
    if (is_false(arguments, "bf16") && is_false(arguments, "fp16"))
        return error_set(error, "the run was in fp32, which rackcast does not model\nleave it out");
    const char *precision = precision_of(arguments);
    recipe_set_text(recipe, "jobs.j.precision", precision);
    if (!text_equal(precision, "bf16") && argument_is_true(arguments, "fp8_dot_product_attention"))
        recipe_set_text(recipe, "jobs.j.attention_precision", "fp8");
    recipe_set_written(recipe, "jobs.j.recompute", recompute_of(recipe->arena, arguments));
    describe_offload(arguments, recipe);
    describe_overlap(arguments, recipe);
    if (megatron_experts(arguments) > 0)
        describe_routing(arguments, recipe);
    return true;
}

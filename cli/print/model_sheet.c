#include "cli/print/model_sheet.h"

#include "cli/terminal/terminal.h"

enum { INDENT = 16, BF16_SIZE = 2, FP32_SIZE = 4 };

static Label describe_mlp(const Mlp *mlp) {
    if (!mlp->experts)
        return mlp->width ? label_format("a dense MLP of width %s", label_count(mlp->width).text)
                          : label_format("no MLP");
    const Label shared = label_format(", and shared ones of width %s", label_count(mlp->shared_width).text);
    return label_format("%u of %u experts of width %s%s", mlp->top_k, mlp->experts, label_count(mlp->width).text,
                        mlp->shared_width ? shared.text : "");
}

static void add_kinds(const Llm *llm, cJSON *sheet) {
    double token_elements = 0, state_elements = 0;
    cJSON *list = cJSON_AddArrayToObject(sheet, "layers");
    LLM_EACH_KIND (kind, llm) {
        if (!kind->count)
            continue;
        cJSON *item = json_append_object(list);
        const cJSON *section = cJSON_GetArrayItem(llm->kind_sections, (int)(kind - llm->kinds));
        cJSON_AddStringToObject(item, "kind", section ? section->string : "");
        cJSON_AddNumberToObject(item, "count", kind->count);
        cJSON_AddStringToObject(item, "mixer", mixer_names[kind->spec.mixer]);
        cJSON_AddStringToObject(item, "mlp", mlp_names[kind->spec.mlp]);
        cJSON_AddStringToObject(
            item, "description",
            label_format("%s; %s", mixer_types[kind->spec.mixer]->noun, describe_mlp(&kind->mlp).text).text);
        for (const Span *span = kind->mixer.spans; span < kind->mixer.spans + kind->mixer.span_count; span++)
            if (!span->forgets && !span->borrowed)
                token_elements += kind->count * span->cache_heads * span->cache_width / span->entry_tokens;
        state_elements += kind->count * kind->mixer.recurrence.state_elements;
    }
    cJSON_AddNumberToObject(sheet, "cache_token_bytes", BF16_SIZE * token_elements);
    cJSON_AddNumberToObject(sheet, "state_bytes", FP32_SIZE * state_elements);
}

cJSON *model_sheet_create(const char *path, const cJSON *keys, const Llm *llm) {
    cJSON *sheet = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(sheet, "file", text_tidy(path).text);
    cJSON_AddNumberToObject(json_section(sheet, "parameters"), "total", llm_parameters(llm));
    cJSON_AddNumberToObject(json_section(sheet, "parameters"), "active", llm_active_parameters(llm));
    add_kinds(llm, sheet);
    cJSON_AddStringToObject(sheet, "unmeasured_layers", llm_unmeasured_mixers(llm).text);
    cJSON_AddItemToObject(sheet, "model", memory_checked(cJSON_Duplicate(keys, true)));
    return sheet;
}

static Label describe_keys(const cJSON *object) {
    Label keys = {.text = {0}};
    for (const cJSON *member = object->child; member; member = member->next)
        label_list(&keys, label_format("%s %s", member->string, json_display(member).text).text);
    return keys;
}

static void print_keys(const cJSON *model) {
    printf("\n  %-18s%s\n", "Key", "Value");
    for (const cJSON *member = model->child; member; member = member->next) {
        if (!member->child)
            printf("  %-18s%s\n", member->string,
                   cJSON_IsString(member) ? member->valuestring : json_display(member).text);
        for (const cJSON *kind = member->child; kind; kind = kind->next)
            terminal_paragraph(label_format("  %s.%s", member->string, kind->string).text, 20,
                               describe_keys(kind).text);
    }
}

void model_sheet_print(const cJSON *sheet) {
    const cJSON *layers = json_get(sheet, "layers"), *kind;
    const double state_bytes = json_number(sheet, "state_bytes");
    printf("%s%s%s (model)\n", terminal_style(stdout, STYLE_BOLD), json_text(sheet, "file"),
           terminal_style(stdout, STYLE_PLAIN));
    terminal_paragraph("  Parameters", INDENT,
                       label_format("%.2f B, of which %.2f B are active", json_number(sheet, "parameters.total") / 1e9,
                                    json_number(sheet, "parameters.active") / 1e9)
                           .text);
    cJSON_ArrayForEach (kind, layers)
        terminal_paragraph(
            label_format("  %s %s", label_plural(json_number(kind, "count"), "layer").text, json_text(kind, "kind"))
                .text,
            INDENT, json_text(kind, "description"));
    const Label state = label_format(", and %s of state a request", units_format(state_bytes, UNIT_BYTES).text);
    terminal_paragraph("  Cache", INDENT,
                       label_format("%s a token in bf16, beyond any window%s",
                                    units_format(json_number(sheet, "cache_token_bytes"), UNIT_BYTES).text,
                                    state_bytes > 0 ? state.text : "")
                           .text);
    if (*json_text(sheet, "unmeasured_layers"))
        terminal_paragraph("  Caution", INDENT,
                           label_format("no measurement backs: %s", json_text(sheet, "unmeasured_layers")).text);
    print_keys(json_get(sheet, "model"));
}

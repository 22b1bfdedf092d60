/* rackcast catalog: lists the built-in entries, shows one with the status and source of each figure, or shows what
 * is read from a model's config.json. */
#include "models/catalog/catalog.h"
#include "cli/commands/commands.h"
#include "cli/print/model_sheet.h"
#include "cli/terminal/terminal.h"
#include "models/catalog/hugging_face.h"
#include "models/catalog/model_source.h"

static void print_entry(const CatalogEntry *entry) {
    LIST(const char *) sources = {0};
    printf("%s%s%s (%s%s)\n", terminal_style(stdout, STYLE_BOLD), entry->name, terminal_style(stdout, STYLE_PLAIN),
           entry->kind->name, entry->projection ? ", a projection" : "");
    terminal_paragraph("", 0, entry->description);
    if (entry->projection && entry->projected)
        terminal_paragraph("", 0, label_format("Projection: %s", entry->projected).text);
    printf("\n  %-26s %-18s %-10s %s\n", "Figure", "Value", "Status", "Source");
    LIST_EACH (figure, entry->figures) {
        size_t number = 0;
        while (number < sources.count && !text_equal(sources.items[number], figure->source))
            number++;
        if (number == sources.count)
            LIST_PUSH(sources, figure->source);
        printf("  %-26s %-18s %-10s [%zu]%s\n", figure->param->key, json_display(figure->value).text,
               figure_status_names[figure->status], number + 1, figure->param->reference ? " for reference" : "");
    }
    putchar('\n');
    for (size_t number = 0; number < sources.count; number++)
        terminal_paragraph(label_format("  [%zu]", number + 1).text, 7, sources.items[number]);
    free(sources.items);
}

static void print_list(CatalogEntry *const *entries, size_t count, const CatalogKind *only) {
    for (const CatalogKind *const *kind = catalog_kinds; *kind; kind++) {
        if (only && *kind != only)
            continue;
        printf("%s%s%s: %s\n", terminal_style(stdout, STYLE_BOLD), (*kind)->name, terminal_style(stdout, STYLE_PLAIN),
               (*kind)->help);
        for (size_t i = 0; i < count; i++)
            if (entries[i]->kind == *kind)
                terminal_paragraph(label_format("  %s", entries[i]->name).text, 24, entries[i]->description);
        putchar('\n');
    }
    puts("\"rackcast catalog NAME\" shows an entry's figures and their sources.");
}

/* In the form of a catalog file, so that it can be edited into a new entry. */
static void describe(const CatalogEntry *entry, cJSON *object) {
    cJSON_AddNumberToObject(object, "format", CATALOG_FORMAT);
    cJSON_AddStringToObject(object, "kind", entry->kind->name);
    cJSON_AddStringToObject(object, "description", entry->description);
    cJSON_AddBoolToObject(object, "projection", entry->projection);
    LIST_EACH (figure, entry->figures) {
        cJSON *item = json_section(object, figure->param->key);
        cJSON_AddItemToObject(item, "value", cJSON_Duplicate(figure->value, true));
        cJSON_AddStringToObject(item, "status", figure_status_names[figure->status]);
        cJSON_AddStringToObject(item, "source", figure->source);
    }
}

static void print_json(CatalogEntry *const *entries, size_t count, const CatalogKind *kind, const CatalogEntry *entry) {
    cJSON *root = memory_checked(cJSON_CreateObject());
    if (entry)
        describe(entry, root);
    for (size_t i = 0; !entry && i < count; i++)
        if (!kind || entries[i]->kind == kind)
            describe(entries[i], json_section(root, entries[i]->name));
    terminal_json(root);
    cJSON_Delete(root);
}

static ExitStatus show_file(const char *path, bool json) {
    Document *document = document_create();
    cJSON *name = memory_checked(cJSON_CreateString(path)), *keys = document_import(document, name);
    Llm llm;
    const bool good = hugging_face_import(document, keys) && model_read(document, keys, &llm);
    terminal_diagnostics(document);
    cJSON *sheet = good ? model_sheet_create(path, keys, &llm) : NULL;
    if (sheet)
        (json ? terminal_json : model_sheet_print)(sheet);
    cJSON_Delete(sheet);
    cJSON_Delete(name);
    document_destroy(document);
    return good ? EXIT_DONE : EXIT_BAD_INPUT;
}

static ExitStatus run(const Arguments *arguments) {
    if (arguments->operand && hugging_face_is_path(arguments->operand))
        return show_file(arguments->operand, arguments->values[OPTION_JSON] != NULL);
    Document *document = document_create();
    Catalog *catalog = catalog_create(document, NULL, true);
    REQUIRE(catalog);
    const char *name = arguments->operand;
    const CatalogKind *only = NULL;
    for (const CatalogKind *const *kind = catalog_kinds; name && *kind; kind++)
        if (text_equal((*kind)->name, name) || text_equal(label_format("%ss", (*kind)->name).text, name))
            only = *kind;
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count);
    const CatalogEntry *entry = name && !only ? catalog_find(catalog, NULL, name, NULL) : NULL;
    const bool good = !document_error(document);
    if (!good)
        terminal_diagnostics(document);
    else if (arguments->values[OPTION_JSON])
        print_json(entries, count, only, entry);
    else if (entry)
        print_entry(entry);
    else
        print_list(entries, count, only);
    catalog_destroy(catalog);
    document_destroy(document);
    return good ? EXIT_DONE : EXIT_BAD_INPUT;
}

const Command catalog_command = {
    .name = "catalog",
    .operand = "[NAME|FILE]",
    .offer = OFFER_CATALOG,
    .summary = "List platforms and models, or show one with its sources",
    .examples = "  rackcast catalog\n"
                "  rackcast catalog platform          One kind of entry\n"
                "  rackcast catalog gb300-nvl72\n"
                "  rackcast catalog qwen/config.json  What is read from a Hugging Face model\n",
    .options = TAKES(OPTION_JSON),
    .run = run,
};

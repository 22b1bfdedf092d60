#include "cli/help/completion.h"

#include "analysis/reference/reference.h"
#include "models/fabric/benchmark.h"
#include "sim/base/assets.h"
#include "teaching/drill/loading.h"

#include <string.h>

#define READY "scenarios/"
#define OF_KIND(kind) (1u << (kind))

static const char *const *const choices[OPTIONS] = {
    [OPTION_OP] = collective_op_names,
    [OPTION_ALGORITHM] = algorithm_names,
    [OPTION_NVLINK] = (const char *const[]){"on", "tray", "off", NULL},
    [OPTION_SOLVER] = solver_names,
};

static void offer(const char *typed, const char *word, const char *meaning) {
    if (text_starts_with(word, typed))
        printf("%s\t%s\n", word, meaning);
}

static void offer_drills(const char *typed) {
    cJSON *drills = loading_list(), *drill;
    cJSON_ArrayForEach (drill, drills)
        offer(typed, drill->string, json_text(drill, "topic"));
    offer(typed, ANY_DRILL, "One of them, unseen");
    cJSON_Delete(drills);
}

static void offer_scenarios(const char *typed) {
    for (const Asset *asset = assets; asset->path; asset++)
        if (text_starts_with(asset->path, READY)) {
            const char *name = asset->path + strlen(READY);
            offer(typed, label_format("%.*s", (int)(strlen(name) - strlen(".json")), name).text, "");
        }
}

static void offer_catalog(const char *typed) {
    Document *document = document_create();
    Catalog *catalog = catalog_create(document, NULL, true);
    REQUIRE(catalog);
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count);
    for (size_t i = 0; i < count; i++)
        offer(typed, entries[i]->name, entries[i]->kind->name);
    catalog_destroy(catalog);
    document_destroy(document);
}

static bool is_placeholder(const char *path) {
    return text_starts_with(path, "NAME.") || text_starts_with(path, "N.") || *path == '<';
}

/* `typed` up to the end of its last key: "jobs.big.ch" and "jobs.NAME.checkpoint.stall" give "jobs.big.checkpoint.".
 * Empty if `path` lies elsewhere, or if the user's own name comes next. */
static Label next_key(const char *typed, const char *path, const char *ending) {
    const char *at = typed;
    for (; strchr(at, '.'); at = strchr(at, '.') + 1, path = strchr(path, '.') + 1)
        if (!strchr(path, '.') || (!is_placeholder(path) && strncmp(at, path, strcspn(at, ".") + 1) != 0))
            return (Label){.text = {0}};
    if (is_placeholder(path))
        return (Label){.text = {0}};
    return label_format("%.*s%.*s%s", (int)(at - typed), typed, (int)strcspn(path, "."), path,
                        strchr(path, '.') ? "." : ending);
}

static void offer_keys(const char *typed, unsigned kinds, const char *ending) {
    Reference reference = reference_create();
    cJSON *offered = memory_checked(cJSON_CreateObject());
    const Topic *last = reference.topics.items + reference.topics.count - 1;
    LIST_EACH (topic, reference.topics) {
        const bool is_section = topic < last && reference_is_inside(topic + 1, topic);
        const Label key = next_key(typed, topic->path, is_section ? "." : ending);
        if (!(kinds & OF_KIND(topic->kind)) || !*key.text || json_get(offered, key.text))
            continue;
        cJSON_AddNullToObject(offered, key.text);
        offer(typed, key.text, is_section || !text_ends_with(key.text, ".") ? topic->help : "");
    }
    cJSON_Delete(offered);
    reference_destroy(&reference);
}

static void complete_value(Option option, const char *typed) {
    const char *value = option_info(option)->value;
    if (text_equal(value, "FILE"))
        puts("files");
    else
        puts(text_equal(value, "DIR") ? "folders" : "words");
    for (const char *const *choice = choices[option]; choice && *choice; choice++)
        offer(typed, *choice, "");
    if (option == OPTION_FROM)
        offer_scenarios(typed);
    else if (text_starts_with(value, "PATH="))
        offer_keys(typed, OF_KIND(TOPIC_SCENARIO), "=");
    else if (text_starts_with(value, "PATH"))
        offer_keys(typed, OF_KIND(TOPIC_SUMMARY), "");
}

static void complete_operand(const Command *command, const char *typed) {
    if (!*command->operand || command->offer == OFFER_CATALOG || command->offer == OFFER_KEYS)
        puts("words");
    else
        puts(text_starts_with(command->operand, "DIR") ? "folders" : "files");
    if (command->offer == OFFER_DRILLS)
        offer_drills(typed);
    else if (command->offer == OFFER_CATALOG)
        offer_catalog(typed);
    else if (command->offer == OFFER_KEYS)
        offer_keys(typed, OF_KIND(TOPIC_SCENARIO) | OF_KIND(TOPIC_SUMMARY) | OF_KIND(TOPIC_SERIES), "");
}

static void complete_argument(const Command *command, const char *before, const char *typed) {
    for (Option option = 0; option < OPTIONS; option++) {
        const OptionInfo *info = option_info(option);
        if (command_takes(command, option) && info->value &&
            (text_equal(before, info->name) ||
             (info->letter && text_equal(before, label_format("-%c", info->letter).text)))) {
            complete_value(option, typed);
            return;
        }
    }
    if (*typed != '-') {
        complete_operand(command, typed);
        return;
    }
    puts("words");
    for (Option option = 0; option < OPTIONS; option++)
        if (command_takes(command, option))
            offer(typed, option_info(option)->name, option_info(option)->help);
}

void completion_print(const Program *program, char *const *words, size_t count) {
    const char *typed = count ? words[count - 1] : "";
    for (const Command *const *command = program->commands; count > 1 && *command; command++)
        if (text_equal((*command)->name, words[0])) {
            complete_argument(*command, words[count - 2], typed);
            return;
        }
    puts("words");
    if (count <= 1 && *typed == '-') {
        offer(typed, "--help", option_info(OPTION_HELP)->help);
        offer(typed, "--version", "Print the version");
    } else if (count <= 1 || (count == 2 && text_equal(words[0], "help"))) {
        for (const Command *const *command = program->commands; *command; command++)
            offer(typed, (*command)->name, (*command)->summary);
    }
}

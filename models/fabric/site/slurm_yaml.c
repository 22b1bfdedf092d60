/* Slurm's topology.yaml(5): a list of named topologies, of which one is the cluster's default.
 *
 * Unless the user names one, the tree gives the switches, and the blocks give the groups. */
#include "models/fabric/site/slurm_entries.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

enum { DEEPEST = 32 };

/* In `tree: {switches: [{switch: s1, nodes: ...}]}` these are "tree", "switches" and "switch". */
typedef struct {
    const char *type, *list, *title;
    bool has_switches;
} TopologyType;

static const TopologyType types[] = {{.type = "tree", .list = "switches", .title = "switch", .has_switches = true},
                                     {.type = "block", .list = "blocks", .title = "block"},
                                     {.type = "ring", .list = "rings", .title = "ring"},
                                     {.type = "torus3d", .list = "toruses", .title = "name"}};

typedef struct {
    SlurmEntries entries;
    yaml_document_t document;
} Yaml;

/* Each of these takes NULL for a node that is absent. */
static size_t count_of(const yaml_node_t *list) {
    return list && list->type == YAML_SEQUENCE_NODE
               ? (size_t)(list->data.sequence.items.top - list->data.sequence.items.start)
               : 0;
}

static const yaml_node_t *item_of(Yaml *yaml, const yaml_node_t *list, size_t index) {
    return yaml_document_get_node(&yaml->document, list->data.sequence.items.start[index]);
}

static const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static const yaml_node_t *member_of(Yaml *yaml, const yaml_node_t *object, const char *key) {
    if (!object || object->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = object->data.mapping.pairs.start; pair < object->data.mapping.pairs.top; pair++)
        if (text_equal(text_of(yaml_document_get_node(&yaml->document, pair->key)), key))
            return yaml_document_get_node(&yaml->document, pair->value);
    return NULL;
}

static bool check_keys(Yaml *yaml, const TopologyType *type, const yaml_node_t *entry) {
    Error *error = yaml->entries.reader->error;
    if (!*text_of(member_of(yaml, entry, type->title)))
        return error_set(error, "this entry has no name\ngive it one, as in \"%s: s1\"", type->title);
    for (const yaml_node_pair_t *pair = entry->data.mapping.pairs.start; pair < entry->data.mapping.pairs.top; pair++) {
        const char *key = text_of(yaml_document_get_node(&yaml->document, pair->key));
        const bool is_list = text_equal(key, "nodes") || (type->has_switches && text_equal(key, "children"));
        if (is_list && yaml_document_get_node(&yaml->document, pair->value)->type != YAML_SCALAR_NODE)
            return error_set(error, "\"%s\" is not one text\nwrite a list such as \"n[01-18],n20\", in quotes", key);
        if (!is_list && !text_equal(key, type->title) && !text_has_word("dims regions placements", key))
            return error_set(error, "\"%s\" is not a key of a %s\nwrite nodes%s", text_tidy(key).text, type->title,
                             type->has_switches ? " or children" : "");
    }
    return true;
}

static bool read_entry(Yaml *yaml, const TopologyType *type, const yaml_node_t *entry) {
    yaml->entries.reader->line = entry->start_mark.line + 1;
    if (!check_keys(yaml, type, entry))
        return false;
    const char *name = text_of(member_of(yaml, entry, type->title)), *nodes = text_of(member_of(yaml, entry, "nodes"));
    if (type->has_switches)
        return slurm_entries_add_switch(&yaml->entries, name, text_of(member_of(yaml, entry, "children")), nodes);
    const yaml_node_t *regions = member_of(yaml, entry, "regions");
    bool good = slurm_entries_add_block(&yaml->entries, name, nodes);
    for (size_t at = 0; good && at < count_of(regions); at++)
        good = slurm_entries_add_block(&yaml->entries, name,
                                       text_of(member_of(yaml, item_of(yaml, regions, at), "nodes")));
    return good;
}

/* The entries of the named topology; or else of the default if it is of this type, or of the first that is. */
static const yaml_node_t *choose(Yaml *yaml, const yaml_node_t *all, const TopologyType *type) {
    const char *wanted = yaml->entries.reader->options->topology;
    const yaml_node_t *first = NULL;
    for (size_t at = 0; at < count_of(all); at++) {
        const yaml_node_t *topology = item_of(yaml, all, at);
        const yaml_node_t *list = member_of(yaml, member_of(yaml, topology, type->type), type->list);
        if (!list || (wanted && !text_equal(wanted, text_of(member_of(yaml, topology, "topology")))))
            continue;
        if (strcasecmp(text_of(member_of(yaml, topology, "cluster_default")), "true") == 0)
            return list;
        first = first ? first : list;
    }
    return first;
}

static bool reject_choice(Yaml *yaml, const yaml_node_t *all) {
    SiteReader *reader = yaml->entries.reader;
    Suggestion suggestion = {.typed = reader->options->topology};
    bool exists = !suggestion.typed;
    for (size_t at = 0; !exists && at < count_of(all); at++) {
        const char *name = text_of(member_of(yaml, item_of(yaml, all, at), "topology"));
        exists = text_equal(name, suggestion.typed);
        suggestion_offer(&suggestion, text_tidy(name).text);
    }
    reader->line = 0;
    return exists ? error_set(reader->error, "the topology lists no nodes\ngive one with a tree or with blocks")
                  : error_set(reader->error, "no topology is called \"%s\"\n%s", text_tidy(suggestion.typed).text,
                              suggestion_remedy(&suggestion).text);
}

static bool read_topologies(Yaml *yaml) {
    const yaml_node_t *all = yaml_document_get_root_node(&yaml->document);
    bool good = true, has_groups = false;
    for (const TopologyType *type = types; good && !has_groups && type < types + COUNT_OF(types); type++) {
        const yaml_node_t *list = choose(yaml, all, type);
        has_groups = list && !type->has_switches;
        for (size_t at = 0; good && at < count_of(list); at++)
            good = read_entry(yaml, type, item_of(yaml, list, at));
    }
    return good && (yaml->entries.reader->listed || reject_choice(yaml, all));
}

static yaml_parser_t *parser_create(const char *text) {
    yaml_parser_t *parser = NEW(yaml_parser_t, 1);
    if (!yaml_parser_initialize(parser))
        memory_exhausted();
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
    return parser;
}

/* Frees the parser, and reports its error if it has one. */
static bool parser_finish(yaml_parser_t *parser, const char *text, SiteReader *reader) {
    if (parser->error == YAML_MEMORY_ERROR)
        memory_exhausted();
    const bool good = parser->error == YAML_NO_ERROR;
    if (!good) {
        reader->line = parser->problem_mark.line + 1;
        for (size_t at = 0; parser->error == YAML_READER_ERROR && at < parser->problem_offset; at++)
            reader->line += text[at] == '\n';
        error_set(reader->error, "this is not valid YAML: %s\ncorrect it, and put lists of nodes in quotes",
                  parser->problem);
    }
    yaml_parser_delete(parser);
    free(parser);
    return good;
}

/* libyaml's time grows with the square of the depth. */
static bool check_depth(const char *text, SiteReader *reader) {
    yaml_parser_t *parser = parser_create(text);
    int depth = 0;
    yaml_event_t event;
    for (bool ended = false; !ended && depth <= DEEPEST && yaml_parser_parse(parser, &event);) {
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        ended = event.type == YAML_STREAM_END_EVENT;
        reader->line = event.start_mark.line + 1;
        yaml_event_delete(&event);
    }
    return parser_finish(parser, text, reader) &&
           (depth <= DEEPEST || error_set(reader->error, "this is nested too deeply\ncheck that it is the right file"));
}

static bool read_yaml(SiteReader *reader) {
    char *text = site_reader_text(reader);
    Yaml yaml = {.entries.reader = reader};
    bool good = text && check_depth(text, reader);
    if (good) {
        yaml_parser_t *parser = parser_create(text);
        yaml_parser_load(parser, &yaml.document);
        good = parser_finish(parser, text, reader) && read_topologies(&yaml);
        yaml_document_delete(&yaml.document);
    }
    free(text);
    return slurm_entries_finish(&yaml.entries, good);
}

static bool recognises(const SiteReader *reader) {
    LIST_EACH (line, *reader->preview) {
        const char *key = *line + strspn(*line, " \t-[{\"'");
        if (text_starts_with(key, "topology") &&
            key[strlen("topology") + strspn(key + strlen("topology"), "\"' ")] == ':')
            return true;
    }
    return false;
}

const SiteFormat slurm_yaml_format = {.recognises = recognises, .read = read_yaml};

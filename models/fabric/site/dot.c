/* A Graphviz graph, as NVIDIA Air, Cumulus's PTM and the Cable Validation Tool take it:
 *
 *     graph site {
 *       "leaf01" [function="leaf"]
 *       "leaf01":"swp1" -- "host1":"eth1" [speed="400G"]
 *     } */
#include "models/fabric/site/cable_figures.h"
#include "models/fabric/site/device_kinds.h"
#include "models/fabric/site/dot_tokens.h"
#include "models/fabric/site/formats.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 32 };

/* Those that say something of a fabric. A graph's own are the defaults for what follows in it. */
typedef struct {
    KindClue clue;
    const char *rack, *ports[2];
    double rate_Bps, length_m;
} Attributes;

typedef struct {
    SiteReader *reader;
    DotTokens tokens;
    LIST(CableEnd) mentions; /* the nodes of the statement, and of the subgraphs round it */
    size_t depth;
} Graph;

static bool expected(Graph *graph, const char *what) {
    const DotTokens *tokens = &graph->tokens;
    graph->reader->line = tokens->token_line;
    if (tokens->kind == DOT_UNCLOSED)
        return error_set(graph->reader->error, "a quote that starts on this line never ends\nclose it");
    return error_set(graph->reader->error,
                     "expected %s, but found %s\nwrite each cable as \"leaf1\":\"swp1\" -- \"host1\":\"eth1\", inside "
                     "graph { ... }",
                     what,
                     tokens->kind == DOT_END ? "the end of the file"
                                             : label_format("\"%s\"", text_tidy(tokens->text.text).text).text);
}

static bool take_name(Graph *graph, Label *name) {
    if (graph->tokens.kind != DOT_WORD && graph->tokens.kind != DOT_QUOTED)
        return expected(graph, "a name");
    *name = graph->tokens.text;
    graph->reader->line = graph->tokens.token_line;
    dot_tokens_next(&graph->tokens);
    return true;
}

static bool set_attribute(Graph *graph, const char *key, const char *value, Attributes *attributes) {
    CableMap *map = graph->reader->map;
    if (text_has_word("function role type", key) && device_kinds_clue(value, "").evidence != KIND_UNKNOWN)
        attributes->clue = device_kinds_clue(value, "");
    else if (text_equal(key, "rack"))
        attributes->rack = cable_map_text(map, text_tidy(value).text);
    else if (text_has_word("tailport headport", key))
        attributes->ports[text_equal(key, "headport")] = cable_map_text(map, value);
    else if (text_has_word("speed rate bandwidth", key))
        attributes->rate_Bps = cable_figures_rate_Bps(value, "");
    else if (text_equal(key, "length"))
        attributes->length_m = cable_figures_length_m(value, "");
    return !isnan(attributes->rate_Bps + attributes->length_m) ||
           error_set(graph->reader->error,
                     "\"%s\" is not a cable's %s\nwrite a rate such as 400G, or a length such as 30m",
                     text_tidy(value).text, key);
}

static bool read_attributes(Graph *graph, Attributes *attributes) {
    DotTokens *tokens = &graph->tokens;
    while (dot_tokens_take(tokens, "["))
        while (!dot_tokens_take(tokens, "]")) {
            Label key, value;
            if (!take_name(graph, &key) ||
                (dot_tokens_take(tokens, "=") &&
                 !(take_name(graph, &value) && set_attribute(graph, key.text, value.text, attributes))))
                return false;
            if (!dot_tokens_take(tokens, ","))
                dot_tokens_take(tokens, ";");
        }
    return true;
}

static void describe(Graph *graph, uint32_t index, const Attributes *attributes) {
    Device *device = &graph->reader->map->devices.items[index];
    if (attributes->clue.evidence != KIND_UNKNOWN) {
        device->kind = attributes->clue.kind;
        device->evidence = attributes->clue.evidence;
    }
    device->group = attributes->rack ? attributes->rack : device->group;
}

/* The rest of `name:port:compass`. */
static bool read_node(Graph *graph, const char *name, const Attributes *defaults) {
    SiteReader *reader = graph->reader;
    Label port, compass;
    *port.text = '\0';
    if (dot_tokens_take(&graph->tokens, ":") &&
        !(take_name(graph, &port) && (!dot_tokens_take(&graph->tokens, ":") || take_name(graph, &compass))))
        return false;
    const size_t known = reader->map->devices.count;
    const KindClue clue = device_kinds_clue("", port.text);
    const uint32_t device = site_reader_device(reader, name, clue.kind, clue.evidence);
    if (device == NO_INDEX)
        return false;
    if (device == known)
        describe(graph, device, defaults);
    LIST_PUSH(graph->mentions, (CableEnd){.device = device, .port = cable_map_text(reader->map, port.text)});
    return true;
}

static bool read_body(Graph *graph, Attributes defaults);

/* A subgraph, or nodes with commas between them. A setting such as `rankdir = LR` mentions no node. */
static bool read_operand(Graph *graph, const Attributes *defaults) {
    DotTokens *tokens = &graph->tokens;
    if (dot_tokens_take(tokens, "subgraph") || (tokens->kind == DOT_MARK && *tokens->text.text == '{'))
        return read_body(graph, *defaults);
    Label name;
    do {
        if (!take_name(graph, &name))
            return false;
        if (dot_tokens_take(tokens, "="))
            return take_name(graph, &name);
        if (!read_node(graph, name.text, defaults))
            return false;
    } while (dot_tokens_take(tokens, ","));
    return true;
}

/* Joins each node of one operand to each of the next. They are the mentions between three bounds. */
static bool join_operands(Graph *graph, const size_t bounds[3], const Attributes *attributes) {
    bool good = true;
    for (size_t tail = bounds[0]; good && tail < bounds[1]; tail++)
        for (size_t head = bounds[1]; good && head < bounds[2]; head++) {
            SiteCable cable = {.ends = {graph->mentions.items[tail], graph->mentions.items[head]},
                               .rate_Bps = attributes->rate_Bps,
                               .length_m = attributes->length_m};
            for (size_t end = 0; end < COUNT_OF(cable.ends); end++)
                if (!*cable.ends[end].port && attributes->ports[end])
                    cable.ends[end].port = attributes->ports[end];
            good = site_reader_join(graph->reader, cable);
        }
    return good;
}

static bool read_nodes_or_edges(Graph *graph, const Attributes *defaults) {
    LIST(size_t) bounds = {0};
    LIST_PUSH(bounds, graph->mentions.count);
    bool good = true;
    for (bool goes_on = true; good && goes_on;) {
        good = read_operand(graph, defaults);
        LIST_PUSH(bounds, graph->mentions.count);
        if ((goes_on = graph->tokens.kind == DOT_EDGE))
            dot_tokens_next(&graph->tokens);
    }
    const bool has_edges = bounds.count > 2;
    Attributes attributes = has_edges ? *defaults : (Attributes){0};
    good = good && read_attributes(graph, &attributes);
    for (size_t at = bounds.items[0]; good && !has_edges && at < graph->mentions.count; at++)
        describe(graph, graph->mentions.items[at].device, &attributes);
    for (size_t at = 0; good && at + 2 < bounds.count; at++)
        good = join_operands(graph, bounds.items + at, &attributes);
    free(bounds.items);
    return good;
}

/* Keeps one mention of each node of a subgraph, from `first` on, without its port. */
static void drop_repeats(Graph *graph, size_t first) {
    Lookup seen = {0};
    size_t kept = first;
    for (size_t at = first; at < graph->mentions.count; at++) {
        CableEnd mention = graph->mentions.items[at];
        Probe probe = lookup_probe(&seen, mention.device);
        if (lookup_next(&probe))
            continue;
        lookup_add(&seen, mention.device, 0);
        graph->mentions.items[kept++] = (CableEnd){.device = mention.device, .port = ""};
    }
    graph->mentions.count = kept;
    free(seen.slots);
}

/* The optional name of a graph or subgraph, and its statements in braces. */
static bool read_body(Graph *graph, Attributes defaults) {
    DotTokens *tokens = &graph->tokens;
    if (tokens->kind == DOT_WORD || tokens->kind == DOT_QUOTED)
        dot_tokens_next(tokens);
    if (!dot_tokens_take(tokens, "{"))
        return expected(graph, "{");
    if (++graph->depth > DEEPEST)
        return expected(graph, "fewer levels of subgraphs");
    const size_t first = graph->mentions.count;
    bool good = true;
    while (good && !dot_tokens_take(tokens, "}")) {
        if (tokens->kind == DOT_END)
            good = expected(graph, "}");
        else if (dot_tokens_take(tokens, "node") || dot_tokens_take(tokens, "edge"))
            good = read_attributes(graph, &defaults);
        else if (dot_tokens_take(tokens, "graph"))
            good = read_attributes(graph, &(Attributes){0});
        else if (!dot_tokens_take(tokens, ";"))
            good = read_nodes_or_edges(graph, &defaults);
        if (graph->depth == 1)
            graph->mentions.count = 0;
    }
    drop_repeats(graph, first);
    graph->depth--;
    return good;
}

static bool take_graph_word(DotTokens *tokens) {
    dot_tokens_take(tokens, "strict");
    return dot_tokens_take(tokens, "graph") || dot_tokens_take(tokens, "digraph");
}

static bool read_dot(SiteReader *reader) {
    char *text = site_reader_text(reader);
    if (!text)
        return false;
    Graph graph = {.reader = reader, .tokens = {.at = text, .line = 1}};
    bool good = true;
    for (dot_tokens_next(&graph.tokens); good && graph.tokens.kind != DOT_END;)
        good = take_graph_word(&graph.tokens) ? read_body(&graph, (Attributes){0}) : expected(&graph, "\"graph\"");
    free(graph.mentions.items);
    free(text);
    return good;
}

/* A line such as `graph site {`. It may follow the end of a comment, and its brace may be on a later line. */
static bool recognises(const SiteReader *reader) {
    LIST_EACH (line, *reader->preview) {
        const char *close = strstr(*line, "*/"), *open = strstr(*line, "/*");
        DotTokens tokens = {.at = close && (!open || close < open) ? close + strlen("*/") : *line};
        dot_tokens_next(&tokens);
        if (!take_graph_word(&tokens))
            continue;
        if (tokens.kind == DOT_WORD || tokens.kind == DOT_QUOTED)
            dot_tokens_next(&tokens);
        if (tokens.kind == DOT_END || dot_tokens_take(&tokens, "{"))
            return true;
    }
    return false;
}

const SiteFormat dot_format = {.recognises = recognises, .read = read_dot};

/* The output of ibnetdiscover(8): a record for each node, or with -p a line for each port.
 *
 *     Switch 65 "S-<guid>"  # "MF0;leaf1:MQM9701/U1" enhanced port 0 lid 73 lmc 0
 *     [1] "H-<guid>"[1](<port guid>)  # "host1 mlx5_5" lid 647 4xNDR
 *
 *     CA 134 1 0x<guid> 4x EDR - SW 1719 10 0x<guid> ( 'host1 HCA-1' - 'leaf1' )
 *
 * A node is known by its GUID. Each adapter is a node, and the first word of its description is its host. */
#include "models/fabric/site/cable_figures.h"
#include "models/fabric/site/formats.h"
#include "sim/base/hash.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A node as one line gives it. */
typedef struct {
    bool is_adapter;
    uint64_t guid, port;
    char *description;
} Mention;

typedef struct {
    uint64_t guid;
    bool is_adapter;
    uint32_t device;     /* NO_INDEX for the aggregation node inside a switch */
    const char *adapter; /* "" for a switch */
} Node;

typedef struct {
    SiteReader *reader;
    LIST(Node) nodes;
    Lookup node_lookup;
    LIST(bool) taken; /* for each device: whether a switch in this file has its name */
    Node record;
    bool in_record, has_begun;
    size_t stray_line; /* the first since the last good one. It is a shell's prompt if no good line follows */
    Label stray_text;
} Dump;

/* Each of these moves `*at` past what it reads, and past any space before that. */
static bool take_mark(char **at, const char *mark) {
    *at += strspn(*at, " \t");
    const bool found = text_starts_with(*at, mark);
    *at += found ? strlen(mark) : 0;
    return found;
}

static bool take_number(char **at, int base, uint64_t *value) {
    char *start = *at + strspn(*at, " \t");
    *value = strtoull(start, at, base);
    return isxdigit((unsigned char)*start) && *at > start;
}

/* "S-<guid>", with its quotes. */
static bool take_node(char **at, Mention *node) {
    node->is_adapter = take_mark(at, "\"H-");
    return (node->is_adapter || take_mark(at, "\"S-") || take_mark(at, "\"R-")) && take_number(at, 16, &node->guid) &&
           take_mark(at, "\"");
}

static bool take_port(char **at, Mention *node) {
    return take_mark(at, "[") && take_number(at, 10, &node->port) && take_mark(at, "]");
}

/* From the next quote to the last, since a description may hold quotes. */
static bool take_description(char **at, Mention *node) {
    char *open = strchr(*at, '"'), *close = strrchr(*at, '"');
    if (open == close)
        return false;
    *close = '\0';
    node->description = open + 1;
    *at = close + 1;
    return true;
}

/* "SW 1719 10 0x<guid>". */
static bool take_listed_port(char **at, Mention *node) {
    uint64_t lid;
    node->is_adapter = take_mark(at, "CA");
    return (node->is_adapter || take_mark(at, "SW") || take_mark(at, "RT")) && take_number(at, 10, &lid) &&
           take_number(at, 10, &node->port) && take_number(at, 16, &node->guid);
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool is_factory_name(const char *description) {
    static const char *const marks[] = {"Mellanox Technologies", "ConnectX",       "BlueField",
                                        "Infiniscale",           "Infiniband HCA", "InfiniPath"};
    bool found = !*description || text_starts_with(description, "HCA-") || text_starts_with(description, "mlx5_");
    for (size_t at = 0; !found && strchr(description, ' ') && at < COUNT_OF(marks); at++)
        found = strstr(description, marks[at]) != NULL;
    return found;
}

static bool is_default_host_name(const char *name) {
    return text_has_word("localhost localhost.localdomain ubuntu ubuntu-server debian (none)", name);
}

static bool name_adapter(SiteReader *reader, Mention mention, Node *node) {
    char *host = mention.description, *adapter = host + strcspn(host, " \t");
    const bool is_lone = is_factory_name(host);
    if (*adapter)
        *adapter++ = '\0';
    node->device = site_reader_device(reader, is_lone ? label_format("H-%016" PRIx64, mention.guid).text : host,
                                      DEVICE_HOST, KIND_STATED);
    if (node->device == NO_INDEX)
        return false;
    reader->map->devices.items[node->device].is_unnamed = is_lone || is_default_host_name(host);
    node->adapter = cable_map_text(reader->map, is_lone ? "" : trimmed(adapter));
    return true;
}

/* "MF0;leaf1:MQM9701/U1" is leaf1, and "MF0;ib1:MCS8500/L16/U2" is the chip ib1/L16/U2 of the chassis ib1. */
static Label switch_name(const char *description, Label *chassis) {
    const char *start = strchr(description, ';'), *model = strrchr(description, ':');
    if (!text_starts_with(description, "MF") || !start || !model || model < start)
        return label_format("%s", description);
    const Label box = label_format("%.*s", (int)(model - start - 1), start + 1);
    const char *chip = strchr(model, '/');
    if (!chip || text_equal(chip, "/U1"))
        return box;
    *chassis = box;
    return label_format("%s%s", box.text, chip);
}

static bool name_switch(Dump *dump, Mention mention, Node *node) {
    CableMap *map = dump->reader->map;
    const bool is_unnamed = is_factory_name(mention.description);
    const Label guid = label_format("S-%016" PRIx64, mention.guid);
    Label chassis = {.text = ""};
    Label name = is_unnamed ? guid : switch_name(mention.description, &chassis);
    const uint32_t namesake = cable_map_find(map, name.text);
    if (namesake < dump->taken.count && dump->taken.items[namesake])
        name = label_format("%s/%s", name.text, guid.text);
    node->device = site_reader_device(dump->reader, name.text, DEVICE_SWITCH, KIND_STATED);
    if (node->device == NO_INDEX)
        return false;
    while (dump->taken.count <= node->device)
        LIST_PUSH(dump->taken, false);
    dump->taken.items[node->device] = true;
    map->devices.items[node->device].is_unnamed = is_unnamed;
    map->devices.items[node->device].chassis = *chassis.text ? cable_map_text(map, chassis.text) : NULL;
    return true;
}

static bool find_node(Dump *dump, Mention mention, Node *node) {
    const uint64_t hash = hash_mix(mention.is_adapter, mention.guid);
    for (Probe probe = lookup_probe(&dump->node_lookup, hash); lookup_next(&probe);) {
        *node = dump->nodes.items[probe.index];
        if (node->guid == mention.guid && node->is_adapter == mention.is_adapter)
            return true;
    }
    *node = (Node){.guid = mention.guid, .is_adapter = mention.is_adapter, .device = NO_INDEX, .adapter = ""};
    mention.description = trimmed(mention.description);
    if (!strstr(mention.description, "Aggregation Node") &&
        !(mention.is_adapter ? name_adapter(dump->reader, mention, node) : name_switch(dump, mention, node)))
        return false;
    lookup_add(&dump->node_lookup, hash, dump->nodes.count);
    LIST_PUSH(dump->nodes, *node);
    return true;
}

/* An adapter's second port is "mlx4_0/2". */
static Label port_name(Node node, uint64_t port) {
    if (node.is_adapter && port == 1)
        return label_format("%s", node.adapter);
    return label_format("%s%s%" PRIu64, node.adapter, *node.adapter ? "/" : "", port);
}

static bool add_link(Dump *dump, Node near, uint64_t near_port, Mention mention, const char *speed) {
    const double rate_Bps = cable_figures_infiniband_Bps(speed);
    if (isnan(rate_Bps) && !strchr(speed, '?'))
        return error_set(dump->reader->error, "\"%s\" is not a width and a speed\nwrite one such as 4xNDR",
                         text_tidy(speed).text);
    Node far;
    if (!find_node(dump, mention, &far))
        return false;
    if (near.device == NO_INDEX || far.device == NO_INDEX)
        return true;
    const Label ports[] = {port_name(near, near_port), port_name(far, mention.port)};
    return site_reader_join(dump->reader, (SiteCable){.ends = {{.device = near.device, .port = ports[0].text},
                                                               {.device = far.device, .port = ports[1].text}},
                                                      .rate_Bps = isnan(rate_Bps) ? 0 : rate_Bps});
}

static bool reject_line(Dump *dump, const char *text) {
    return error_set(dump->reader->error,
                     "ibnetdiscover prints no line such as \"%s\"\nif it is cut short or wrapped, save the output "
                     "again with \"ibnetdiscover > FILE\"; otherwise remove it",
                     text);
}

/* The line's number of ports, if it opens a record; otherwise NULL. */
static char *after_head_word(char *line) {
    if (!take_mark(&line, "Switch") && !take_mark(&line, "Ca") && !take_mark(&line, "Rt"))
        return NULL;
    return isdigit((unsigned char)line[strspn(line, " \t")]) ? line : NULL;
}

static bool read_head(Dump *dump, char *line) {
    char *at = after_head_word(line);
    Mention node;
    uint64_t ports;
    if (!take_number(&at, 10, &ports) || !take_node(&at, &node))
        return reject_line(dump, text_tidy(line).text);
    if (!take_description(&at, &node))
        node.description = at + strlen(at);
    dump->in_record = true;
    return find_node(dump, node, &dump->record);
}

static bool read_record_port(Dump *dump, char *line) {
    char *at = line;
    Mention near, far;
    uint64_t lid;
    if (!dump->in_record)
        return error_set(dump->reader->error, "this port has no Switch or Ca line above it\ngive the whole record");
    if (!take_port(&at, &near) || !(at = strchr(at, '"')) || !take_node(&at, &far) || !take_port(&at, &far) ||
        !take_description(&at, &far))
        return reject_line(dump, text_tidy(line).text);
    if (take_mark(&at, "lid"))
        take_number(&at, 10, &lid);
    return add_link(dump, dump->record, near.port, far, trimmed(at));
}

static bool read_listed_port(Dump *dump, char *line) {
    char *at = line;
    Mention near, far;
    Node node;
    char *open = strchr(line, '\''), *close = strrchr(line, '\'');
    if (!take_listed_port(&at, &near) || open == close)
        return reject_line(dump, text_tidy(line).text);
    char *speed = at, *dash = memchr(at, '-', (size_t)(open - at)), *between = strstr(open + 1, "' - '");
    near.description = open + 1;
    if (!dash) { /* nothing is plugged in */
        *close = '\0';
        return find_node(dump, near, &node);
    }
    at = dash + 1;
    if (!take_listed_port(&at, &far) || !between || between + strlen("' - '") > close)
        return reject_line(dump, text_tidy(line).text);
    *dash = *between = *close = '\0';
    far.description = between + strlen("' - '");
    return find_node(dump, near, &node) && add_link(dump, node, near.port, far, trimmed(speed));
}

static bool is_listed_port(char *line) {
    return (take_mark(&line, "CA") || take_mark(&line, "SW") || take_mark(&line, "RT")) &&
           isblank((unsigned char)*line) && isdigit((unsigned char)line[strspn(line, " \t")]);
}

/* Comments, a record's ids, the headings of --grouping, progress and warnings. */
static bool holds_no_link(const char *line) {
    static const char *const starts[] = {
        "#",       "vendid=",     "devid=",    "sysimgguid=", "switchguid=", "caguid=", "rtguid=",
        "Chassis", "Non-Chassis", "Hostname:", "DR path",     "ibwarn:",     "src/"};
    bool found = !*line;
    for (size_t at = 0; !found && at < COUNT_OF(starts); at++)
        found = text_starts_with(line, starts[at]);
    return found || strstr(line, "query_smp.c") != NULL;
}

static bool read_line(void *state, char *line) {
    Dump *dump = state;
    bool (*read)(Dump *, char *) = *line == '[' && isdigit((unsigned char)line[1]) ? read_record_port
                                   : after_head_word(line)                         ? read_head
                                   : is_listed_port(line)                          ? read_listed_port
                                                                                   : NULL;
    if (read && dump->stray_line) {
        dump->reader->line = dump->stray_line;
        return reject_line(dump, dump->stray_text.text);
    }
    if (read) {
        dump->has_begun = true;
        return read(dump, line);
    }
    if (text_starts_with(line, "# Topology file")) { /* another dump follows */
        dump->stray_line = 0;
        dump->has_begun = dump->in_record = false;
    } else if (text_starts_with(line, "vendid=")) {
        dump->in_record = false;
    } else if ((dump->has_begun || strstr(line, "' - '")) && !dump->stray_line && !holds_no_link(line)) {
        dump->stray_line = dump->reader->line;
        dump->stray_text = text_tidy(line);
    }
    return true;
}

static bool recognises(const SiteReader *reader) {
    LIST_EACH (line, *reader->preview) {
        char *head = after_head_word(*line), *port = *line;
        uint64_t ports;
        Mention node;
        if ((head && take_number(&head, 10, &ports) && take_node(&head, &node)) ||
            (take_listed_port(&port, &node) && strstr(*line, " 0x")) || text_starts_with(*line, "DR path slid"))
            return true;
    }
    return false;
}

static bool read_dump(SiteReader *reader) {
    Dump dump = {.reader = reader};
    const bool good = site_reader_lines(reader, read_line, &dump);
    free(dump.nodes.items);
    free(dump.node_lookup.slots);
    free(dump.taken.items);
    return good;
}

const SiteFormat ibnetdiscover_format = {.recognises = recognises, .read = read_dump};

/* From the text of one name, such as `a/rack[0-3]/tray*`, to its levels. */
#include "models/cluster/name_list.h"
#include "models/cluster/names_query.h"
#include "models/cluster/site_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static void skip_spaces(const char **at) {
    *at += text_space_length(*at);
}

bool names_take(const char **at, char wanted) {
    skip_spaces(at);
    if (**at != wanted)
        return false;
    ++*at;
    return true;
}

static bool take_number(const char **at, uint32_t *number) {
    skip_spaces(at);
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    const unsigned long value = strtoul(*at, &end, 10);
    *number = value < INT32_MAX ? (uint32_t)value : INT32_MAX;
    *at = end;
    return true;
}

/* Feeds and their UPSs go by letters, and what the site or a rack has one of needs no number. */
static bool is_whole_word(Level *level) {
    const size_t stem = strlen(level->word.text) - 1;
    const bool lettered = (stem == strlen("feed") && !strncasecmp(level->word.text, "feed", stem)) ||
                          (stem == strlen("ups") && !strncasecmp(level->word.text, "ups", stem));
    for (size_t i = 0; i < SINGLE_KINDS; i++)
        if (strcasecmp(level->word.text, part_kind_name(cluster_single_kinds[i])) == 0)
            return true;
    if (!lettered)
        return strcasecmp(level->word.text, part_kind_name(PART_RACK_VALVE)) == 0;
    const uint32_t number = (uint32_t)(toupper((unsigned char)level->word.text[stem]) - 'A');
    level->word.text[stem] = '\0';
    LIST_PUSH(level->spans, (Span){.first = number, .last = number});
    return true;
}

static bool parse_level(const char **at, Level *level) {
    skip_spaces(at);
    int letters = 0;
    while (isalpha((unsigned char)(*at)[letters]))
        letters++;
    level->word = label_format("%.*s", letters, *at);
    *at += letters;
    if (is_whole_word(level))
        return true;
    if (names_take(at, '*'))
        return letters > 0;
    const bool bracketed = names_take(at, '[');
    do {
        Span span;
        if (!take_number(at, &span.first))
            return false;
        span.last = span.first;
        if (bracketed && names_take(at, '-') && (!take_number(at, &span.last) || span.last < span.first))
            return false;
        LIST_PUSH(level->spans, span);
    } while (bracketed && names_take(at, ','));
    return letters > 0 && (!bracketed || names_take(at, ']'));
}

/* Whether one of rackcast's own names can start with a part of this kind. */
static bool leads_names(PartKind kind) {
    if (part_is_fabric(kind))
        return part_is_in_plane(kind) && !part_is_switch(kind) && !part_is_link(kind);
    return kind != PART_TRAY && kind != PART_GPU && kind != PART_PUMP && kind != PART_RACK_VALVE;
}

bool names_read_as_own(const char *name) {
    Level level = {0};
    skip_spaces(&name);
    const bool is_level = isalpha((unsigned char)*name) && parse_level(&name, &level);
    free(level.spans.items);
    skip_spaces(&name);
    for (PartKind kind = 0; is_level && strchr("/,", *name) && kind < PART_KINDS; kind++)
        if (leads_names(kind) && strcasecmp(level.word.text, part_kind_name(kind)) == 0)
            return true;
    return false;
}

/* Whether it starts with racks by number, at a site that has numbers of its own for them. */
static bool may_be_sites_racks(const Cluster *cluster, const char *name) {
    skip_spaces(&name);
    if (!site_names_number_racks(cluster) || strncasecmp(name, "rack", strlen("rack")) != 0)
        return false;
    name += strlen("rack");
    return !names_take(&name, '*');
}

static bool parse_first_level(const char **at, Query *query) {
    query->depth = 1;
    if (!site_names_count(query->cluster) || (names_read_as_own(*at) && !may_be_sites_racks(query->cluster, *at)))
        return parse_level(at, &query->levels[0]);
    skip_spaces(at);
    const size_t length = name_list_item_length(*at);
    query->site_name = memory_checked(strndup(*at, length));
    *at += length;
    return length > 0;
}

static bool take_leader(const char **at, const char *name) {
    if (!text_starts_with(*at, name) || !strchr("/,", (*at)[strlen(name)]))
        return false;
    *at += strlen(name);
    return true;
}

bool names_parse(const char **at, Query *query) {
    skip_spaces(at);
    LIST_EACH (hall, query->cluster->halls)
        if (!query->hall && take_leader(at, hall->name))
            query->hall = hall;
    LIST_EACH (pool, query->cluster->pools)
        if (!query->hall && !query->pool && take_leader(at, pool->name))
            query->pool = pool;
    if ((query->hall || query->pool) && !names_take(at, '/')) {
        query->levels[query->depth++].word = label_format("%s", part_kind_name(PART_RACK));
        return true;
    }
    if (!parse_first_level(at, query))
        return false;
    while (names_take(at, '/'))
        if (query->depth == DEEPEST_NAME || !parse_level(at, &query->levels[query->depth++]))
            return false;
    skip_spaces(at);
    return !**at || **at == ',';
}

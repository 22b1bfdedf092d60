#include "models/cluster/names_query.h"

#include "models/cluster/name_list.h"
#include "models/cluster/site_names.h"
#include "sim/base/integers.h"

#include <string.h>
#include <strings.h>

/* The kind that `word` names under `parent`, or PART_KINDS; `suggestion` collects the alternatives. */
static PartKind kind_under(const Pool *pool, PartKind parent, const char *word, Suggestion *suggestion) {
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        if (pool->parts[kind].parent != parent || !pool->parts[kind].count)
            continue;
        if (strcasecmp(part_kind_name(kind), word) == 0)
            return kind;
        if (suggestion)
            suggestion_offer(suggestion, part_kind_name(kind));
    }
    return PART_KINDS;
}

static bool reject_word(const Query *query, const Pool *pool, PartKind parent, const char *word) {
    Suggestion suggestion = {.typed = word};
    kind_under(pool, parent, word, &suggestion);
    uint64_t offered = 0;
    LIST_EACH (item, query->cluster->equipment)
        if (item->parent == parent && !(offered >> item->kind & 1)) {
            suggestion_offer(&suggestion, part_kind_name(item->kind));
            offered |= 1ULL << item->kind;
        }
    return error_set(query->error, "%s has no part called \"%s\"\n%s",
                     parent == PART_SITE ? "the site" : label_format("a %s", part_kind_name(parent)).text, word,
                     suggestion_remedy(&suggestion).text);
}

static bool check_count(const Query *query) {
    return query->parts->count <= MOST_PARTS ||
           error_set(query->error, "this names more than %s parts\nname fewer", label_count(MOST_PARTS).text);
}

static bool descend(const Query *query, size_t depth, Part part) {
    if (depth == query->depth) {
        LIST_PUSH(*query->parts, part);
        return check_count(query);
    }
    const Pool *pool = &query->cluster->pools.items[part.pool];
    const Level *level = &query->levels[depth];
    const PartKind kind = kind_under(pool, part.kind, level->word.text, NULL);
    if (kind == PART_KINDS)
        return reject_word(query, pool, part.kind, level->word.text);
    const uint32_t each = pool->parts[kind].per_parent;
    for (size_t i = 0; i < level->spans.count || i == 0; i++) {
        const Span span = level->spans.count ? level->spans.items[i] : (Span){.first = 0, .last = each - 1};
        if (span.last >= each)
            return error_set(query->error, "%s has no %s%u\nit has %s[0-%u]",
                             pool_part_name(pool, part.kind, part.index).text, part_kind_name(kind), span.last,
                             part_kind_name(kind), each - 1);
        for (uint32_t number = span.first; number <= span.last; number++)
            if (!descend(query, depth + 1,
                         (Part){.pool = part.pool, .kind = kind, .index = part.index * each + number}))
                return false;
    }
    return true;
}

bool names_in_scope(const Query *query, const Pool *pool, PartKind kind, uint32_t index) {
    if (query->pool && query->pool != pool)
        return false;
    if (!query->hall)
        return true;
    const uint32_t hall = (uint32_t)(query->hall - query->cluster->halls.items);
    if (!part_is_in_plane(kind))
        return cluster_hall_of(query->cluster, (Part){.pool = pool->index, .kind = kind, .index = index}) == hall;
    LIST_EACH (rack_hall, pool->rack_halls)
        if (*rack_hall == hall)
            return true;
    return false;
}

/* Each pool numbers its planes from 0, so a plane's number needs a single pool. */
static bool check_planes_are_unambiguous(const Query *query) {
    Label pools = {.text = {0}};
    size_t count = 0;
    LIST_EACH (pool, query->cluster->pools)
        if (pool_racks(pool) && names_in_scope(query, pool, PART_PLANE, 0)) {
            label_list(&pools, label_format("%s/", pool->name).text);
            count++;
        }
    return count <= 1 ||
           error_set(query->error, "several pools have planes\nlead the name with one of: %s", pools.text);
}

/* Visits the top-level parts in scope whose numbers lie in `span`. */
static bool visit_span(const Query *query, Span span, uint32_t *visited) {
    LIST_EACH (pool, query->cluster->pools) {
        const PartKind kind = kind_under(pool, PART_SITE, query->levels[0].word.text, NULL);
        if (kind == PART_KINDS)
            continue;
        const uint32_t first = pool->parts[kind].first_number;
        const uint32_t end = smaller(span.last + 1, first + pool->parts[kind].count);
        for (uint32_t number = larger(span.first, first); number < end; number++) {
            if (!names_in_scope(query, pool, kind, number - first))
                continue;
            ++*visited;
            if (!descend(query, 1, (Part){.pool = pool->index, .kind = kind, .index = number - first}))
                return false;
        }
    }
    return true;
}

Label names_scope(const Query *query) {
    if (query->hall)
        return label_format("hall \"%s\"", query->hall->name);
    return query->pool ? label_format("pool \"%s\"", query->pool->name) : label_format("the site");
}

static bool reject_span(const Query *query, Span span) {
    const char *word = query->levels[0].word.text;
    Span range = {.first = UINT32_MAX, .last = 0};
    LIST_EACH (pool, query->cluster->pools) {
        const PartKind kind = kind_under(pool, PART_SITE, word, NULL);
        for (uint32_t index = 0; kind != PART_KINDS && index < pool->parts[kind].count; index++)
            if (names_in_scope(query, pool, kind, index))
                range = (Span){.first = smaller(range.first, pool->parts[kind].first_number + index),
                               .last = larger(range.last, pool->parts[kind].first_number + index)};
    }
    const Label scope = names_scope(query);
    if (range.first == UINT32_MAX)
        return error_set(query->error, "%s has no %s\nname a part that is installed", scope.text, word);
    return error_set(query->error, "%s has no %s%u\nits %s numbers run from %u to %u", scope.text, word,
                     span.first < range.first ? span.first : span.last, word, range.first, range.last);
}

static bool run(const Query *query) {
    const Level *top = &query->levels[0];
    const char *word = top->word.text;
    const Pool *populated = query->cluster->pools.items;
    while (!pool_racks(populated))
        populated++;
    const PartKind kind = kind_under(populated, PART_SITE, word, NULL);
    const PartKind equipment = equipment_kind_named(word);
    if (kind == PART_KINDS && query->depth > 1 && equipment != PART_KINDS)
        return reject_word(query, populated, equipment, query->levels[1].word.text);
    if (kind == PART_KINDS)
        return reject_word(query, populated, PART_SITE, word);
    if (kind == PART_PLANE && top->spans.count && !check_planes_are_unambiguous(query))
        return false;
    for (size_t i = 0; i < top->spans.count || i == 0; i++) {
        const Span span = top->spans.count ? top->spans.items[i] : (Span){.first = 0, .last = INT32_MAX};
        uint32_t visited = 0;
        if (!visit_span(query, span, &visited))
            return false;
        if (!visited || (top->spans.count && visited <= span.last - span.first))
            return reject_span(query, span);
    }
    return true;
}

bool names_can_descend(const Query *query, Part part) {
    const char *word = query->levels[1].word.text;
    return kind_under(&query->cluster->pools.items[part.pool], part.kind, word, NULL) != PART_KINDS ||
           (part.kind == PART_RACK && equipment_kind_named(word) == PART_RACK_VALVE);
}

/* The facility knows racks only by number, so this puts their numbers in the first level, as if they had been typed. */
static bool find_equipment_of(Query *query, const PartList *racks) {
    Level *top = &query->levels[0];
    top->word = label_format("%s", part_kind_name(PART_RACK));
    LIST_EACH (rack, *racks) {
        const Pool *pool = &query->cluster->pools.items[rack->pool];
        if (rack->kind != PART_RACK)
            return reject_word(query, pool, rack->kind, query->levels[1].word.text);
        const uint32_t number = pool->parts[PART_RACK].first_number + rack->index;
        LIST_PUSH(top->spans, (Span){.first = number, .last = number});
    }
    return equipment_find(query);
}

static bool find_by_site_name(Query *query) {
    PartList named = {0};
    bool good = site_names_match(query, &named);
    if (good && equipment_is_asked_for(query))
        good = find_equipment_of(query, &named);
    else
        LIST_EACH (part, named)
            good = good && descend(query, 1, *part);
    free(named.items);
    return good;
}

static bool find(Query *query) {
    if (query->site_name)
        return find_by_site_name(query) && check_count(query);
    const bool found = equipment_is_asked_for(query) ? equipment_find(query) : run(query);
    return found && check_count(query);
}

/* Appends the parts of one item of `pattern`, and moves `at` past it. */
static bool expand_item(const Cluster *cluster, const char *pattern, const char **at, PartList *parts, Error *error) {
    Query query = {.cluster = cluster, .parts = parts, .error = error};
    const bool good =
        names_parse(at, &query)
            ? find(&query)
            : error_set(error,
                        "\"%.200s\" is not the name of a part, a hall or a pool\n"
                        "write names like rack3/tray2/gpu1, rack[0-3,8], rack*/tray0, cdu0/pump1 or feedA",
                        pattern);
    for (size_t i = 0; i < query.depth; i++)
        free(query.levels[i].spans.items);
    free(query.site_name);
    return good;
}

bool names_expand_parts(const Cluster *cluster, const char *item, PartList *parts) {
    return expand_item(cluster, item, &item, parts, &(Error){.text = {0}}) && parts->count;
}

bool names_expand(const Cluster *cluster, const char *pattern, PartList *parts, Error *error) {
    const char *at = pattern;
    bool good;
    do {
        const char *const item = at;
        good = expand_item(cluster, pattern, &at, parts, error);
        if (!good) {
            at = item;
            good = adapter_names_find(cluster, &at, parts, error);
        }
    } while (good && names_take(&at, ','));
    return good;
}

static int compare_parts(const void *first, const void *second) {
    const Part *a = first, *b = second;
    if (a->pool != b->pool)
        return a->pool < b->pool ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void names_sort_unique(PartList *parts) {
    if (!parts->count)
        return;
    qsort(parts->items, parts->count, sizeof(Part), compare_parts);
    size_t kept = 1;
    for (size_t i = 1; i < parts->count; i++)
        if (compare_parts(&parts->items[kept - 1], &parts->items[i]) != 0)
            parts->items[kept++] = parts->items[i];
    parts->count = kept;
}

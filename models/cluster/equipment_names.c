/* Finding the facility's parts by name. They form no regular tree, so the list of them is searched. */
#include "models/cluster/names_query.h"

#include "sim/base/integers.h"

#include <strings.h>

PartKind equipment_kind_named(const char *word) {
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        if (part_is_facility(kind) && strcasecmp(part_kind_name(kind), word) == 0)
            return kind;
    return PART_KINDS;
}

bool equipment_is_asked_for(const Query *query) {
    return equipment_kind_named(query->levels[query->depth - 1].word.text) != PART_KINDS;
}

static bool in_scope(const Query *query, const Equipment *item) {
    return (!query->hall || item->hall == NO_INDEX || query->hall == &query->cluster->halls.items[item->hall]) &&
           (!query->pool || query->pool->index == item->pool);
}

static bool holds(const Level *level, uint32_t number) {
    LIST_EACH (span, level->spans)
        if (number >= span->first && number <= span->last)
            return true;
    return !level->spans.count;
}

static void widen(Span *range, uint32_t number) {
    *range = (Span){.first = smaller(range->first, number), .last = larger(range->last, number)};
}

static bool check_range(const Query *query, const Level *level, PartKind kind, Span range) {
    LIST_EACH (span, level->spans)
        if (span->first < range.first || span->last > range.last)
            return error_set(query->error, "there is no %s here\nthe names run from %s to %s",
                             cluster_numbered(kind, span->first < range.first ? span->first : span->last).text,
                             cluster_numbered(kind, range.first).text, cluster_numbered(kind, range.last).text);
    return true;
}

static bool check_form(const Query *query, const Equipment *sample) {
    const bool nested = sample->parent != PART_SITE;
    const PartKind top = nested ? sample->parent : sample->kind;
    if (query->depth != 1U + nested || strcasecmp(query->levels[0].word.text, part_kind_name(top)) != 0)
        return error_set(query->error, "a %s is not named like that\nwrite a name such as %s",
                         part_kind_name(sample->kind), cluster_equipment_name(query->cluster, sample).text);
    return query->hall || query->cluster->halls.count == 1 || !query->levels[0].spans.count ||
           !cluster_numbers_by_hall(top) ||
           error_set(query->error, "each hall has its own %s\nlead the name with the hall's, as in %s",
                     part_kind_name(top), cluster_equipment_name(query->cluster, sample).text);
}

bool equipment_find(const Query *query) {
    const Cluster *cluster = query->cluster;
    const Level *own = &query->levels[query->depth - 1];
    const Level *top = &query->levels[0];
    const PartKind kind = equipment_kind_named(own->word.text);
    const Equipment *sample = NULL;
    Span numbers = {.first = UINT32_MAX, .last = 0}, parents = numbers;
    LIST_EACH (item, cluster->equipment) {
        if (item->kind != kind || !in_scope(query, item))
            continue;
        sample = sample ? sample : item;
        widen(&parents, item->parent_number);
        if (item->parent != PART_SITE && !holds(top, item->parent_number))
            continue;
        widen(&numbers, item->number);
        if (holds(own, item->number))
            LIST_PUSH(*query->parts, (Part){.pool = cluster->site.index,
                                            .kind = kind,
                                            .index = (uint32_t)(item - cluster->equipment.items)});
    }
    if (!sample)
        return error_set(query->error, "no %s is installed there\n%s", part_kind_name(kind),
                         part_is_liquid_cooling(kind) ? "air-cooled racks have no CDUs, valves or dry coolers"
                                                      : "name a part that is");
    return check_form(query, sample) &&
           (sample->parent == PART_SITE || check_range(query, top, sample->parent, parents)) &&
           check_range(query, own, kind, numbers);
}

#include "models/cluster/target.h"

#include "sim/engine/random.h"

#include <gsl/gsl_sort.h>
#include <math.h>

typedef struct {
    const char *pattern;
    double share;
    uint32_t count;
} Pick;

const Param pick_params[] = {
    {.key = "pick", TEXT(Pick, pattern), .help = "The parts to choose among"},
    {.key = "share",
     QUANTITY(Pick, share, UNIT_SHARE, 0, 1),
     .absent = "give count instead",
     .help = "Share of them to take, rounded to the nearest part"},
    {.key = "count", COUNT(Pick, count, 0, 1e9), .absent = "give share instead", .help = "Number of them to take"},
    {0},
};

static bool expand(Document *document, const Cluster *cluster, const cJSON *name, PartList *parts) {
    Error error;
    if (cJSON_IsArray(name) && !name->child)
        return document_reject(document, name, "the list is empty\nname at least one part");
    if (!cJSON_IsString(name))
        return document_reject(document, name, "a target cannot be %s\nwrite a name such as \"rack3/tray2\"",
                               json_kind(name));
    return names_expand(cluster, name->valuestring, parts, &error) || document_reject(document, name, "%s", error.text);
}

static void keep_luckiest(const Cluster *cluster, uint64_t seed, const char *purpose, size_t count, PartList *parts) {
    double *draws = NEW(double, parts->count);
    size_t *order = NEW(size_t, parts->count);
    Part *candidates = memory_copy(parts->items, parts->count, sizeof(Part));
    for (size_t i = 0; i < parts->count; i++) {
        RandomStream stream = random_stream(seed, purpose, cluster_own_name(cluster, candidates[i]).text);
        draws[i] = random_uniform(&stream);
    }
    gsl_sort_index(order, draws, 1, parts->count);
    for (parts->count = 0; parts->count < count; parts->count++)
        parts->items[parts->count] = candidates[order[parts->count]];
    free(draws);
    free(order);
    free(candidates);
}

static bool read_pick(Document *document, const Cluster *cluster, cJSON *node, uint64_t seed, const char *purpose,
                      PartList *parts) {
    Pick pick = {0};
    if (!param_read(document, node, pick_params, &pick) || !expand(document, cluster, json_get(node, "pick"), parts))
        return false;
    if (!json_get(node, "share") == !json_get(node, "count"))
        return document_reject(document, node, "a pick needs either \"share\" or \"count\"\ngive exactly one of them");
    names_sort_unique(parts);
    const size_t count = pick.count + (size_t)llround(pick.share * (double)parts->count);
    if (count > parts->count)
        return document_reject(document, json_get(node, "count"), "\"%s\" names only %s\npick at most that many",
                               pick.pattern, label_plural((double)parts->count, "part").text);
    if (!count && pick.share > 0)
        document_warn(document, json_get(node, "share"),
                      "this share of %s rounds to none\nuse \"count\": 1 for one part",
                      label_plural((double)parts->count, "part").text);
    keep_luckiest(cluster, seed, purpose, count, parts);
    return true;
}

bool target_read(Document *document, const Cluster *cluster, cJSON *node, uint64_t seed, const char *purpose,
                 PartList *parts) {
    bool good = true;
    if (cJSON_IsObject(node))
        good = read_pick(document, cluster, node, seed, purpose, parts);
    else if (cJSON_IsArray(node) && node->child)
        for (const cJSON *name = node->child; good && name; name = name->next)
            good = expand(document, cluster, name, parts);
    else
        good = expand(document, cluster, node, parts);
    names_sort_unique(parts);
    /* A list may have been far longer before its pick, and a script keeps one for each event. */
    Part *kept = memory_copy(parts->items, parts->count, sizeof(Part));
    free(parts->items);
    *parts = (PartList){.items = kept, .count = parts->count, .capacity = parts->count};
    return good;
}

/* Changes one value of a JSON text and keeps its syntax, which changing bytes at random seldom does. */
#include "tests/fuzz/fuzz.h"

typedef struct {
    cJSON *parent, *node;
} Place;

typedef LIST(Place) Places;

static void list_places(cJSON *parent, Places *places) {
    for (cJSON *node = parent->child; node; node = node->next) {
        LIST_PUSH(*places, (Place){.parent = parent, .node = node});
        list_places(node, places);
    }
}

/* A value at some edge, or a copy of another part of the text. */
static cJSON *pick_value(RandomStream *stream, const Places *places) {
    static const char *const edges[] = {"0",     "1",    "-1",    "2",    "0.5", "3",  "101", "65536", "4294967296",
                                        "1e300", "null", "false", "true", "[]",  "{}", "[0]", "\"\"",  "\"x\""};
    if (trial_pick(stream, 3))
        return cJSON_Parse(edges[trial_pick(stream, COUNT_OF(edges))]);
    return cJSON_Duplicate(places->items[trial_pick(stream, (uint32_t)places->count)].node, true);
}

static void change(RandomStream *stream, const Places *places) {
    const Place place = places->items[trial_pick(stream, (uint32_t)places->count)];
    const uint32_t choice = trial_pick(stream, 6);
    if (choice == 0)
        cJSON_Delete(cJSON_DetachItemViaPointer(place.parent, place.node));
    else if (choice == 1)
        cJSON_AddItemToArray(place.parent, cJSON_Duplicate(place.node, true));
    else if (cJSON_IsObject(place.parent))
        cJSON_ReplaceItemInObjectCaseSensitive(place.parent, place.node->string, pick_value(stream, places));
    else
        cJSON_ReplaceItemViaPointer(place.parent, place.node, pick_value(stream, places));
}

char *fuzz_mutate_json(const char *text, unsigned seed) {
    RandomStream stream = random_stream(seed, "fuzz", "json");
    cJSON *root = cJSON_Parse(text);
    Places places = {0};
    if (root)
        list_places(root, &places);
    if (places.count)
        change(&stream, &places);
    char *changed = places.count ? json_print(root, false) : NULL;
    free(places.items);
    cJSON_Delete(root);
    return changed;
}

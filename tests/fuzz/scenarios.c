/* Targets that take a scenario: its syntax alone, and the world that it makes. */
#include "analysis/study/study.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { MOST_RACKS_BUILT = 100 };

/* What is read prints as JSON that reads to the same. The last line is also tried as a --set. */
void fuzz_json(FuzzInput input) {
    Document *document = document_create();
    const cJSON *root = document_load(document, input.path, NULL);
    REQUIRE(!root == (document_error(document) != NULL));
    if (root) {
        char *printed = json_print(root, true);
        const cJSON *again = document_parse(document, "again.json", printed);
        REQUIRE(again && text_equal(printed, arena_adopt(document_arena(document), json_print(again, true))));
        free(printed);
    }
    const char *last = strrchr(input.text, '\n');
    const Override override = override_parse(document_arena(document), "--set", last ? last + 1 : input.text);
    override_apply(document, document_parse(document, "base.json", "{\"a\": {\"b.c\": [1, {\"d\": null}]}}"),
                   &override);
    document_destroy(document);
}

/* Whether it names a file outside the current folder, or a site that would take seconds to build. */
static bool is_out_of_bounds(const cJSON *node) {
    const bool counts_racks = node->string && strstr(node->string, "racks");
    bool out = cJSON_IsString(node) && (*node->valuestring == '/' || strstr(node->valuestring, "../"));
    for (const cJSON *child = node->child; child; child = child->next)
        out = out || is_out_of_bounds(child) || (counts_racks && child->valuedouble > MOST_RACKS_BUILT);
    return out || (counts_racks && node->valuedouble > MOST_RACKS_BUILT);
}

/* A scenario that is taken resolves to one that is taken too. */
void fuzz_scenario(FuzzInput input) {
    Document *document = document_create();
    const cJSON *root = document_load(document, input.path, NULL);
    if (root && !is_out_of_bounds(root)) {
        Study study = study_create((StudyRequest){.path = input.path});
        REQUIRE(!study.world == (document_error(study.document) != NULL));
        if (study.world) {
            const char *text = arena_adopt(document_arena(document), json_print(study.world->scenario.root, false));
            cJSON *resolved = document_parse(document, "resolved.json", text);
            World *again = resolved ? world_create(document, resolved, (WorldOptions){.idle = true}) : NULL;
            REQUIRE(again);
            world_destroy(again);
        }
        study_destroy(&study);
    }
    document_destroy(document);
}

/* The scores and debriefs of earlier rounds. Nobody plays those any more, so they give nothing away. */
#include "analysis/results/folder.h"
#include "sim/input/input_file.h"
#include "teaching/classroom/classroom_state.h"

enum { LARGEST_DEBRIEF = 1 << 28 };

uint32_t rounds_asked_for(const Visit *visit) {
    const unsigned long round = strtoul(visit_parameter(visit, "round"), NULL, 10);
    return round < visit->state.round ? (uint32_t)round : 0;
}

HttpStatus rounds_debrief(Visit *visit, uint32_t round, const Desk *desk) {
    Arena arena = {0};
    size_t length;
    char *page =
        input_file_read(arena_format(&arena, "%s/debrief.html", room_desk_path(visit->room, round, desk, &arena)),
                        LARGEST_DEBRIEF, &length, &visit->error);
    arena_clear(&arena);
    if (!page)
        return visit_refuse(visit, HTTP_NOT_FOUND, "That world was not played in round %u.", round);
    visit->type = HTML_TYPE;
    fputs(page, visit->out);
    free(page);
    return HTTP_OK;
}

static void add_result(Visit *visit, uint32_t round, const Desk *desk, cJSON *list) {
    Arena arena = {0};
    cJSON *summary = folder_read_json(room_desk_path(visit->room, round, desk, &arena), RESULT_SUMMARY, &visit->error);
    if (summary) {
        cJSON *item = json_append_object(list);
        cJSON_AddNumberToObject(item, "round", round);
        cJSON_AddNumberToObject(item, "world", (double)(desk - visit->room->desks + 1));
        cJSON_AddStringToObject(item, "name", desk->name);
        cJSON_AddNumberToObject(item, "score", json_number(summary, "drill.score"));
    }
    cJSON_Delete(summary);
    arena_clear(&arena);
}

/* The latest round comes first. */
HttpStatus rounds_results(Visit *visit) {
    const Desk *desks = visit->room->desks;
    cJSON *list = memory_checked(cJSON_CreateArray());
    for (uint32_t round = visit->state.round; round-- > 1;)
        for (const Desk *desk = desks; desk < desks + visit->state.desks; desk++)
            if (!visit->desk || desk == visit->desk)
                add_result(visit, round, desk, list);
    return visit_json(visit, list);
}

/* The debriefs of a round in one page, to keep or to print. They are read from the disk, so no world is held up. */
#include "analysis/results/folder.h"
#include "sim/input/input_file.h"
#include "teaching/classroom/classroom_state.h"

enum { LARGEST_TRANSCRIPT = 1 << 28 };

/* That of a team is followed by those of its members. */
static const char *full_name(const Visit *visit, const Desk *desk, Arena *arena) {
    const Classroom *room = visit->room;
    const char *name = desk->name, *separator = ": ";
    for (const Trainee *trainee = room->trainees; trainee < room->trainees + visit->state.trainees; trainee++)
        if (desk->team.text[0] && &room->desks[trainee->desk] == desk) {
            name = arena_format(arena, "%s%s%s", name, separator, trainee->name);
            separator = ", ";
        }
    return name;
}

/* Only a world that is over has a summary. */
static void add_debrief(Visit *visit, uint32_t round, const Desk *desk, cJSON *list) {
    Arena arena = {0};
    size_t length;
    const char *path = room_desk_path(visit->room, round, desk, &arena);
    cJSON *summary = folder_read_json(path, RESULT_SUMMARY, &visit->error);
    if (summary) {
        char *transcript = input_file_read(arena_format(&arena, "%s/transcript.txt", path), LARGEST_TRANSCRIPT, &length,
                                           &visit->error);
        cJSON_AddStringToObject(summary, "transcript", transcript ? transcript : "");
        cJSON_DeleteItemFromObjectCaseSensitive(summary, "trainee");
        cJSON_AddStringToObject(summary, "trainee", full_name(visit, desk, &arena));
        cJSON_AddItemToArray(list, summary);
        free(transcript);
    }
    arena_clear(&arena);
}

HttpStatus handout_page(Visit *visit) {
    const uint32_t round = rounds_asked_for(visit) ? rounds_asked_for(visit) : visit->state.round;
    cJSON *data = memory_checked(cJSON_CreateObject()), *list = cJSON_AddArrayToObject(data, "debriefs");
    cJSON_AddNumberToObject(data, "round", round);
    for (const Desk *desk = visit->room->desks; desk < visit->room->desks + visit->state.desks; desk++)
        add_debrief(visit, round, desk, list);
    if (list->child)
        return visit_page(visit, "teaching/web/handout/handout.html", data);
    cJSON_Delete(data);
    return visit_refuse(visit, HTTP_CONFLICT, "Nobody has handed over in round %u.", round);
}

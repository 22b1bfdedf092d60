/* What came of each world in each round, as the disk has it. The pages' lists, the handout and the export all start
 * from `rounds_outcome` and the seating, so they agree. Nobody plays an earlier round, so it gives nothing away. */
#include "analysis/results/folder.h"
#include "analysis/results/table_file.h"
#include "sim/input/input_file.h"
#include "teaching/classroom/classroom_state.h"
#include "teaching/classroom/score_sheet.h"

enum { LARGEST_DEBRIEF = 1 << 28 };

WorldOutcome rounds_outcome(const Classroom *room, uint32_t round, const Desk *desk) {
    Arena arena = {0};
    Saved saved;
    Error error; /* a world that was never opened has no files */
    const char *path = room_desk_path(room, round, desk, &arena);
    WorldOutcome outcome = {.summary = folder_read_json(path, RESULT_SUMMARY, &error)};
    if (!cJSON_IsTrue(json_find(outcome.summary, "drill.finished"))) {
        cJSON_Delete(outcome.summary);
        outcome.summary = NULL;
    }
    if (saved_open(&saved, path, false, &error)) {
        outcome.played = desk_was_played(&saved.moves);
        outcome.injected = injections_count(&saved.moves);
    }
    saved_close(&saved);
    arena_clear(&arena);
    return outcome;
}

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

static void add_result(const Visit *visit, uint32_t round, uint32_t desk, cJSON *list) {
    Arena arena = {0};
    const WorldOutcome outcome = rounds_outcome(visit->room, round, &visit->room->desks[desk]);
    if (outcome.summary) {
        cJSON *item = json_append_object(list);
        cJSON_AddNumberToObject(item, "round", round);
        cJSON_AddNumberToObject(item, "world", desk + 1);
        cJSON_AddStringToObject(item, "name", seating_name(visit->room, &visit->state, desk, round, &arena));
        cJSON_AddNumberToObject(item, "score", outcome.played ? json_number(outcome.summary, "drill.score") : NAN);
    }
    cJSON_Delete(outcome.summary);
    arena_clear(&arena);
}

/* The latest round comes first. */
HttpStatus rounds_results(Visit *visit) {
    const RoomState *state = &visit->state;
    cJSON *list = memory_checked(cJSON_CreateArray());
    for (uint32_t round = state->round; round-- > 1;)
        for (uint32_t desk = 0; desk < state->desks; desk++)
            if (visit->trainee ? seating_find(state, trainee_index(visit), round).desk == desk
                               : seating_members(state, desk, round) > 0)
                add_result(visit, round, desk, list);
    return visit_json(visit, list);
}

static const TableField score_fields[] = {
    FORMAT_FIELD,
    FIELD("round", INTEGER, NULL, "The round, from 1"),
    FIELD("drill", TEXT, NULL, "The drill's topic, or its title"),
    FIELD("seed", INTEGER, NULL, "The seed that chose its faults"),
    FIELD("trainee", TEXT, NULL, "The trainee's name"),
    FIELD("team", TEXT, NULL, "Their team; empty if they played alone"),
    FIELD("finished", YES_NO, NULL, "Whether their world was played and scored"),
    FIELD("joined_after_debrief", YES_NO, NULL,
          "Whether they came to it, or its first command was typed, after the debriefs were out"),
    FIELD("injected_faults", INTEGER, NULL,
          "Faults that the instructor added. Scores compare only among worlds with the same faults"),
    FIELD("score", INTEGER, NULL, "From 0 to 100"),
    FIELD("detect_s", INTEGER, "s", "Until the console named the faulty part"),
    FIELD("diagnose_s", INTEGER, "s", "Until the right diagnosis"),
    FIELD("recover_s", INTEGER, "s", "Until every job was back at speed"),
    FIELD("lost_gpu_s", INTEGER, "GPU s", "Useful GPU time lost, against a run without the faults"),
    FIELD("commands", INTEGER, NULL, "Commands that took time"),
    FIELD("unsafe", INTEGER, NULL, "Orders that were unsafe"),
    FIELD("needless", INTEGER, NULL, "Orders that were needless"),
    FIELD("hints", INTEGER, NULL, "Hints taken"),
    FIELD("rewinds", INTEGER, NULL, "Times that it was rewound"),
    FIELD("played", YES_NO, NULL, "Whether a trainee typed anything in that world"),
    {0},
};

const TableSchema score_table = {.name = "scores.csv",
                                 .about = "From the instructor's page of a class. A row for each trainee in each "
                                          "round. The figures are empty until finished.",
                                 .fields = score_fields};

/* The columns between these are figures of the summary, by the same names. */
enum { FIRST_FIGURE = 9, SCORE_COLUMNS = COUNT_OF(score_fields) - 1, PLAYED_COLUMN = SCORE_COLUMNS - 1 };

static const char *yes_or_no(bool value) {
    return value ? "yes" : "no";
}

static void write_score(const Visit *visit, const char *trainee, ClassSeat seat, const WorldOutcome *outcome) {
    Arena arena = {0};
    const Desk *desk = &visit->room->desks[seat.desk];
    const cJSON *summary = outcome->summary, *drill = json_get(summary, "drill"), *overview = visit->room->overview;
    const char *topic = json_text(summary ? drill : overview, "topic");
    const char *title = summary ? json_text(summary, "name") : json_text(overview, "title");
    const char *cells[SCORE_COLUMNS] = {arena_format(&arena, "%d", CLASS_FORMAT),
                                        arena_format(&arena, "%u", seat.round),
                                        *topic ? topic : title,
                                        arena_format(&arena, "%.0f", json_number(summary ? summary : overview, "seed")),
                                        trainee,
                                        desk_is_team(desk) ? desk->name : "",
                                        yes_or_no(summary && outcome->played),
                                        yes_or_no(seat.late),
                                        arena_format(&arena, "%u", outcome->injected)};
    for (size_t at = FIRST_FIGURE; at < PLAYED_COLUMN; at++) {
        const double value = outcome->played ? json_number(drill, score_fields[at].name) : NAN;
        cells[at] = isnan(value) ? "" : arena_format(&arena, "%.0f", fmax(0, value));
    }
    cells[PLAYED_COLUMN] = yes_or_no(outcome->played);
    table_file_write_row(visit->out, &score_table, cells, COUNT_OF(cells));
    arena_clear(&arena);
}

/* A row for each trainee in each round that was held while they were in the class. The mark at its start tells
 * spreadsheets that it is UTF-8. */
HttpStatus rounds_scores(Visit *visit) {
    const Classroom *room = visit->room;
    visit->type = "text/csv; charset=utf-8";
    fputs("\ufeff", visit->out);
    table_file_write_header(visit->out, &score_table);
    for (uint32_t round = 1; round <= visit->state.round; round++)
        for (uint32_t trainee = 0; trainee < visit->state.trainees; trainee++) {
            const ClassSeat seat = seating_find(&visit->state, trainee, round);
            if (seat.desk == NO_INDEX)
                continue;
            const WorldOutcome outcome = rounds_outcome(room, round, &room->desks[seat.desk]);
            if (outcome.summary || round == visit->state.round)
                write_score(visit, room->trainees[trainee].name, seat, &outcome);
            cJSON_Delete(outcome.summary);
        }
    return HTTP_OK;
}

#include "tests/support/diary.h"

static void remember(void *sink, const JournalEntry *entry) {
    Diary *diary = sink;
    LIST_PUSH(diary->lines, (DiaryLine){.at_s = clock_seconds(entry->time),
                                        .event = arena_format(&diary->arena, "%s", entry->event),
                                        .subject = arena_format(&diary->arena, "%s", entry->subject),
                                        .detail = arena_format(&diary->arena, "%s", entry->detail)});
}

Diary *diary_run(const char *scenario, const char *overrides) {
    Diary *diary = NEW(Diary, 1);
    diary->trial = trial_create(scenario, (WorldOptions){0}, "%s", overrides);
    if (diary->trial.world)
        diary->trial.world->journal = (Journal){.write = remember, .sink = diary};
    diary->summary = trial_run(&diary->trial);
    return diary;
}

void diary_destroy(Diary *diary) {
    trial_destroy(&diary->trial);
    arena_clear(&diary->arena);
    free(diary->lines.items);
    free(diary);
}

double diary_value(const Diary *diary, const char *path) {
    return json_number(diary->summary, path);
}

static bool matches(const DiaryLine *line, const char *event, const char *subject) {
    return text_equal(line->event, event) && text_starts_with(line->subject, subject);
}

double diary_time_s(const Diary *diary, const char *event, const char *subject, double from_s) {
    LIST_EACH (line, diary->lines)
        if (line->at_s >= from_s && matches(line, event, subject))
            return line->at_s;
    return NAN;
}

uint32_t diary_count(const Diary *diary, const char *event, const char *subject, double from_s, double until_s) {
    uint32_t count = 0;
    LIST_EACH (line, diary->lines)
        count += line->at_s >= from_s && line->at_s < until_s && matches(line, event, subject);
    return count;
}

#include "cli/print/advice_answer.h"

#include "analysis/sweep/slurm.h"
#include "analysis/words/advice_brief.h"
#include "cli/print/first_screen.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIED = 6, WIDTH = 80, INDENT = 3 };

/* The lines can be pasted after a command. */
static void print_settings(const cJSON *item) {
    const cJSON *settings = json_get(item, "set"), *setting;
    Arena arena = {0};
    size_t column = INDENT - 1;
    printf("%*s", INDENT - 1, "");
    cJSON_ArrayForEach (setting, settings) {
        const size_t length = strlen(" --set '' \\") + strlen(setting->valuestring);
        if (column > INDENT && column + length > WIDTH) {
            printf(" \\\n%*s", INDENT - 1, "");
            column = INDENT - 1;
        }
        printf(" --set %s", slurm_quote(&arena, setting->valuestring));
        column += length - strlen(" \\");
    }
    putchar('\n');
    arena_clear(&arena);
}

static void print_advice(const cJSON *summary, const cJSON *item, int number) {
    const char *needs = json_text(item, "needs");
    putchar('\n');
    terminal_paragraph(label_format("%d.", number).text, INDENT, json_text(item, "what"));
    terminal_paragraph("", INDENT,
                       label_format("%s.%s%s%s", advice_words_gain(summary, item).text, *needs ? " Not priced: " : "",
                                    needs, *needs ? "." : "")
                           .text);
    if (*json_text(item, "fails_check"))
        terminal_paragraph("", INDENT,
                           label_format("It would fail the check %s.", json_text(item, "fails_check")).text);
    print_settings(item);
}

/* Of several values for one lever, the best says enough. */
static bool has_better_value(const cJSON *tried, const cJSON *item) {
    const char *setting = json_text(item, "set.0");
    for (const cJSON *better = tried->child; better != item; better = better->next)
        if (strncmp(json_text(better, "set.0"), setting, strcspn(setting, "=") + 1) == 0)
            return true;
    return text_equal(json_text(item, "verdict"), "outdone");
}

static void print_tried(const cJSON *tried) {
    int count = 0;
    for (const cJSON *item = tried->child; item && count < MOST_TRIED; item = item->next) {
        if (has_better_value(tried, item))
            continue;
        const double percent = round(1000 * json_number(item, "gain")) / 10;
        if (count++ == 0)
            puts("\nAlso tried; --json lists every trial");
        terminal_paragraph(isfinite(percent) ? label_format(percent == 0 ? "%7.1f%%" : "%+7.1f%%", percent + 0.0).text
                                             : "",
                           10, label_format("%s: %s", json_text(item, "what"), advice_words_refusal(item)).text);
    }
}

void advice_answer_print(const cJSON *summary, const char *folder, bool all) {
    const cJSON *advice = json_get(summary, "advice"), *item;
    Screen *screen = first_screen_open(summary, NULL, all);
    int number = 0;
    cJSON_ArrayForEach (item, advice) {
        screen_part(screen, NEED_HIGH, "every change");
        print_advice(summary, item, ++number);
    }
    screen_part(screen, NEED_LOW, "what else was tried");
    print_tried(json_get(summary, "tried"));
    screen_part(screen, NEED_ALWAYS, "");
    if (number > 1)
        puts("\nEach gain is that of the change alone.");
    first_screen_close(screen, folder);
}

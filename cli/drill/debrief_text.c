/* The debrief in the terminal. */
#include "cli/drill/session.h"
#include "cli/terminal/terminal.h"

enum { MOST_ROWS = 20, INDENT = 12 };

static void heading(FILE *out, const char *text) {
    fprintf(out, "\n%s%s%s\n", terminal_style(out, STYLE_BOLD), text, terminal_style(out, STYLE_PLAIN));
}

static Label moment(const cJSON *item) {
    return label_format("  %s", monitor_timestamp(clock_after(0, json_number(item, "at_s"))).text);
}

static Label span(const cJSON *drill, const char *path) {
    const double seconds = json_number(drill, path);
    return isnan(seconds) ? label_format("never") : units_format(seconds, UNIT_TIME);
}

static Label gpu_hours(const cJSON *drill, const char *path) {
    return label_count(round(json_number(drill, path) / 3600) + 0.0);
}

static void print_truth(FILE *out, const cJSON *drill) {
    const cJSON *faults = json_get(drill, "faults"), *timeline = json_get(drill, "timeline"), *item;
    Arena arena = {0};
    heading(out, "What was wrong");
    cJSON_ArrayForEach (item, faults)
        paragraph_write(
            out, moment(item).text, INDENT,
            arena_format(&arena, "%s%s: %s. %s", cJSON_IsTrue(json_get(item, "false_lead")) ? "A false lead, " : "",
                         json_text(item, "part"), json_text(item, "cause"), json_text(item, "explanation")));
    heading(out, "Timeline");
    int rows = 0;
    cJSON_ArrayForEach (item, timeline) {
        const double times = json_number(item, "times");
        rows++;
        if (rows <= MOST_ROWS)
            paragraph_write(out, moment(item).text, INDENT,
                            arena_format(&arena, "%s%s%s", text_equal(json_text(item, "who"), "you") ? "$ " : "",
                                         json_text(item, "text"),
                                         times > 1 ? label_format(" (and %.0f more like it)", times - 1).text : ""));
    }
    if (rows > MOST_ROWS)
        fprintf(out, "  and %d more, in debrief.html or with --json\n", rows - MOST_ROWS);
    arena_clear(&arena);
}

void session_print_debrief(FILE *out, const cJSON *summary) {
    const cJSON *drill = json_get(summary, "drill"), *marks = json_get(drill, "marks"), *mark;
    heading(out, label_format("Debrief: %s",
                              *json_text(drill, "topic") ? json_text(drill, "topic") : json_text(summary, "name"))
                     .text);
    print_truth(out, drill);
    heading(out, label_format("%-20s %12s %14s %15s", "From the page", "You", "Model answer", "Doing nothing").text);
    fprintf(out, "  %-18s %12s %14s\n", "Detected", span(drill, "detect_s").text, span(drill, "model.detect_s").text);
    fprintf(out, "  %-18s %12s %14s\n", "Diagnosed", span(drill, "diagnose_s").text,
            span(drill, "model.diagnose_s").text);
    fprintf(out, "  %-18s %12s %14s\n", "Recovered", span(drill, "recover_s").text,
            span(drill, "model.recover_s").text);
    fprintf(out, "  %-18s %12s %14s %15s\n", "GPU-hours lost", gpu_hours(drill, "lost_gpu_s").text,
            gpu_hours(drill, "model.lost_gpu_s").text, gpu_hours(drill, "nothing.lost_gpu_s").text);
    heading(out, label_format("Score: %.0f of 100", json_number(drill, "score")).text);
    cJSON_ArrayForEach (mark, marks) {
        const double points = json_number(mark, "points"), most = json_number(mark, "most");
        paragraph_write(out,
                        label_format("  %-11s %3.0f%s", json_text(mark, "item"), points,
                                     most > 0 ? label_format("/%.0f", most).text : "")
                            .text,
                        22, json_text(mark, "reason"));
    }
    fputc('\n', out);
    if (*json_text(drill, "lesson"))
        paragraph_write(out, "", 0, json_text(drill, "lesson"));
    fprintf(out, "The seed was %.0f. It rests on %s: see debrief.html or --json.\n", json_number(summary, "seed"),
            label_plural(cJSON_GetArraySize(json_get(summary, "assumptions")), "assumed figure").text);
}

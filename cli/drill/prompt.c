/* The live console: libedit on a terminal, and plain lines from anything else. */
#include "cli/drill/session.h"
#include "cli/terminal/terminal.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000, MOST_OFFERED = 80 };

typedef struct {
    const Session *session;
    Label prompt;
} Editor;

static volatile sig_atomic_t caught; /* a signal handler has no other place to write */

static void on_signal(int number) {
    caught = number;
}

static Editor *editor_of(EditLine *line) {
    Editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *prompt(EditLine *line) {
    return editor_of(line)->prompt.text;
}

static void offer(FILE *screen, Completions words) {
    Arena arena = {0};
    const char *all = "";
    for (size_t at = 0; at < words.count && at <= MOST_OFFERED; at++) {
        const char *slash = strrchr(words.items[at], '/');
        const char *last_part = slash ? slash + 1 : words.items[at];
        all = arena_format(&arena, "%s%s ", all, at == MOST_OFFERED ? "..." : last_part);
    }
    fputc('\n', screen);
    paragraph_write(screen, "", 0, all);
    arena_clear(&arena);
}

/* A part may go on with a slash, so only other words get their space. */
static unsigned char complete(EditLine *line, int key) {
    const Session *session = editor_of(line)->session;
    const LineInfo *info = el_line(line);
    Arena arena = {0};
    const char *text = arena_format(&arena, "%.*s", (int)(info->cursor - info->buffer), info->buffer);
    size_t typed = 0;
    while (typed < strlen(text) && !strchr(" |", text[strlen(text) - typed - 1]))
        typed++;
    const Completions words = console_complete(session->drill->console, text, &arena);
    size_t shared = words.count ? strlen(words.items[0]) : typed;
    LIST_EACH (word, words)
        while (strncmp(*word, words.items[0], shared) != 0)
            shared--;
    if (shared > typed || words.count == 1)
        el_insertstr(line, arena_format(&arena, "%.*s%s", (int)(shared - typed), words.items[0] + typed,
                                        words.count == 1 && !strpbrk(words.items[0], "0123456789") ? " " : ""));
    else if (words.count)
        offer(session->screen, words);
    free(words.items);
    arena_clear(&arena);
    (void)key;
    if (!words.count)
        return CC_ERROR;
    return shared > typed || words.count == 1 ? CC_REFRESH : CC_REDISPLAY;
}

static bool goes_on(const Session *session) {
    return !caught && !session->failed && !session->drill->left && !drill_is_over(session->drill);
}

static void edit(Session *session) {
    setlocale(LC_CTYPE, ""); /* for libedit, which reads wide characters */
    Editor editor = {.session = session};
    HistEvent event;
    History *past = memory_checked(history_init());
    EditLine *line = memory_checked(el_init("rackcast", stdin, session->screen, stderr));
    history(past, &event, H_SETSIZE, HISTORY_LINES);
    history(past, &event, H_SETUNIQUE, 1);
    LIST_EACH (move, session->drill->moves)
        if (move->kind == MOVE_COMMAND)
            history(past, &event, H_ENTER, move->line);
    el_set(line, EL_CLIENTDATA, &editor);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_HIST, history, past);
    el_set(line, EL_SIGNAL, 1);
    el_wset(line, EL_ADDFN, L"complete", L"Complete a word", complete); /* el_set would leak its copies of both */
    el_set(line, EL_BIND, "^I", "complete", NULL);
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    while (goes_on(session)) {
        int count;
        editor.prompt = drill_prompt(drill_now(session->drill));
        const char *text = el_gets(line, &count);
        if (!text) { /* Ctrl-C clears a line that has been begun, and on an empty one leaves */
            const bool clears = caught == SIGINT && el_line(line)->lastchar > el_line(line)->buffer;
            fputc('\n', session->screen);
            if (!clears && (caught || count >= 0 || errno != EINTR))
                break;
            caught = 0;
        } else if (text[strspn(text, " \t\n")]) {
            history(past, &event, H_ENTER, drill_type(session->drill, text).line);
            session_flush(session, false);
        }
    }
    el_end(line);
    history_end(past);
}

void session_prompt(Session *session) {
    const struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    session->drill->left = false;
    if (isatty(STDIN_FILENO) && isatty(fileno(session->screen))) {
        edit(session);
        return;
    }
    for (char text[1 << 16]; goes_on(session) && fgets(text, sizeof text, stdin) && !caught;)
        if (!strchr(text, '\n') && !feof(stdin)) {
            session->failed = !terminal_error("the input is not lines of text\ngive a command to a line, in UTF-8");
        } else if (text[strspn(text, " \t\r\n")]) {
            drill_type(session->drill, text);
            session_flush(session, true);
        }
}

bool session_flush(Session *session, bool echo) {
    const Moves *moves = &session->drill->moves;
    for (Error error; !session->failed && session->stored < moves->count; session->stored++) {
        const Move *move = &moves->items[session->stored];
        if (session->saved.path && !saved_append(&session->saved, move, &error)) {
            session->failed = true;
            return terminal_error("that command was not taken: %s", error.text);
        }
        if (session->screen && echo)
            drill_print_move(session->screen, move);
        else if (session->screen)
            fputs(move->output, session->screen);
    }
    if (session->screen)
        fflush(session->screen);
    return !session->failed;
}

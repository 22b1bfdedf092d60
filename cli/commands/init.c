/* rackcast init: starts a scenario from one of those built in. */
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"
#include "sim/base/assets.h"
#include "sim/base/files.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "scenarios/"
#define DEFAULT_SCENARIO "tray-failure"

static Label name_of(const Asset *asset) {
    return label_format("%.*s", (int)(strlen(asset->path) - strlen(FOLDER ".json")), asset->path + strlen(FOLDER));
}

static void list(void) {
    Document *document = document_create();
    for (const Asset *asset = assets; asset->path; asset++)
        if (text_starts_with(asset->path, FOLDER))
            terminal_paragraph(name_of(asset).text, 28,
                               json_text(document_parse(document, asset->path, asset->text), "name"));
    document_destroy(document);
}

static const Asset *find(const char *name) {
    Suggestion suggestion = {.typed = name};
    for (const Asset *asset = assets; asset->path; asset++) {
        if (!text_starts_with(asset->path, FOLDER))
            continue;
        if (text_equal(name_of(asset).text, name))
            return asset;
        suggestion_offer(&suggestion, name_of(asset).text);
    }
    terminal_error("there is no ready scenario \"%s\"\n%s", name, suggestion_remedy(&suggestion).text);
    return NULL;
}

/* Returns false, with errno set, unless the path names nothing yet and its folder can be written to. */
static bool is_free(const char *path) {
    struct stat there;
    if (lstat(path, &there) == 0)
        errno = EEXIST;
    if (errno != ENOENT)
        return false;
    Arena arena = {0};
    const bool can_write = access(dirname(arena_format(&arena, "%s", path)), W_OK) == 0;
    arena_clear(&arena);
    return can_write;
}

static ExitStatus write_new(const char *path, const char *text) {
    if (!is_free(path)) {
        terminal_error("cannot create %s: %s\nname a new file in a folder that exists", path, files_cause());
        return EXIT_BAD_INPUT;
    }
    Error error;
    if (!files_write(path, text, &error)) {
        terminal_error("%s", error.text);
        return EXIT_FAILED;
    }
    printf("Wrote %s. Next: rackcast %s %s\n", path, strstr(text, "\"drill\":") ? "check" : "run", path);
    return EXIT_DONE;
}

static ExitStatus run(const Arguments *arguments) {
    if (arguments->values[OPTION_LIST]) {
        list();
        return EXIT_DONE;
    }
    const Asset *asset = find(arguments->values[OPTION_FROM] ? arguments->values[OPTION_FROM] : DEFAULT_SCENARIO);
    if (!asset)
        return EXIT_BAD_INPUT;
    if (arguments->operand)
        return write_new(arguments->operand, asset->text);
    fputs(asset->text, stdout);
    return EXIT_DONE;
}

const Command init_command = {
    .name = "init",
    .operand = "[FILE]",
    .summary = "Start a scenario from a ready one",
    .examples = "  rackcast init my.json                     Write it; never overwrites\n"
                "  rackcast init --list\n"
                "  rackcast init --from full-size            Print it\n",
    .options = TAKES(OPTION_FROM) | TAKES(OPTION_LIST),
    .run = run,
};

#include "cli/print/fit_file.h"

#include "cli/terminal/terminal.h"
#include "sim/base/files.h"

#include <unistd.h>

bool fit_file_may_replace(const char *path, const char *what, bool (*is_earlier)(const cJSON *old)) {
    if (access(path, F_OK) != 0)
        return true;
    Document *document = document_create();
    const cJSON *old = document_load(document, path, NULL);
    const bool may = old && is_earlier(old);
    document_destroy(document);
    return may || terminal_error("%s exists, and is not a %s\nname a new file, such as site.json", path, what);
}

bool fit_file_save(const cJSON *override, const char *path) {
    Arena arena = {0};
    Error error;
    const bool saved = files_write(path, arena_adopt(&arena, json_print(override, true)), &error);
    arena_clear(&arena);
    return saved || terminal_error("%s", error.text);
}

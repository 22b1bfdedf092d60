#include "sim/input/extends.h"

#include <sys/stat.h>

enum { MOST_FILES = 100 };

/* The files being loaded, innermost first. */
typedef struct Chain {
    const struct Chain *outer;
    const char *path;
    struct stat identity;
} Chain;

typedef struct {
    Document *document;
    cJSON *merged;
    int files;
} Loader;

static bool apply_file(Loader *loader, const char *path, const cJSON *asked_by, const Chain *outer);

static bool apply_base(Loader *loader, const cJSON *name, const Chain *chain) {
    if (!cJSON_IsString(name))
        return document_reject(loader->document, name,
                               "expected a file name, not %s\n"
                               "write \"base.json\", or a list of such names",
                               json_kind(name));
    return apply_file(loader, document_file_named(loader->document, name), name, chain);
}

static const char *trail(Arena *arena, const Chain *chain) {
    return chain->outer ? arena_format(arena, "%s -> %s", trail(arena, chain->outer), chain->path) : chain->path;
}

static bool apply_file(Loader *loader, const char *path, const cJSON *asked_by, const Chain *outer) {
    Document *document = loader->document;
    Chain chain = {.outer = outer, .path = path};
    if (stat(path, &chain.identity) == 0)
        for (const Chain *link = outer; link; link = link->outer)
            if (link->identity.st_dev == chain.identity.st_dev && link->identity.st_ino == chain.identity.st_ino)
                return document_reject(document, asked_by,
                                       "the files extend each other in a cycle: %s\nremove one of these links",
                                       trail(document_arena(document), &chain));
    loader->files++;
    if (loader->files > MOST_FILES)
        return document_reject(document, asked_by, "more than %d files are extended\nmerge some of them", MOST_FILES);
    cJSON *file = document_load(document, path, asked_by);
    if (!file)
        return false;
    if (!cJSON_IsObject(file))
        return document_reject(document, file, "the file holds %s, not an object\nput its keys between { and }",
                               json_kind(file));
    const cJSON *bases = json_get(file, "extends");
    if (cJSON_IsArray(bases)) {
        for (const cJSON *base = bases->child; base; base = base->next)
            if (!apply_base(loader, base, &chain))
                return false;
    } else if (bases && !cJSON_IsNull(bases) && !apply_base(loader, bases, &chain)) {
        return false;
    }
    /* A file of an older format does not hide that it extends a newer one. */
    if (json_number(file, "format") < json_number(loader->merged, "format"))
        cJSON_DeleteItemFromObjectCaseSensitive(file, "format");
    document_merge(loader->merged, file);
    return true;
}

cJSON *extends_load(Document *document, const char *path) {
    Loader loader = {.document = document, .merged = document_parse(document, path, "{}")};
    if (!apply_file(&loader, path, NULL, NULL))
        return NULL;
    cJSON_DeleteItemFromObjectCaseSensitive(loader.merged, "extends");
    return loader.merged;
}

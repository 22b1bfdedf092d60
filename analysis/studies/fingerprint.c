#include "analysis/studies/fingerprint.h"

#include "models/world/version.h"
#include "sim/base/assets.h"
#include "sim/input/extends.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static uint64_t add_bytes(uint64_t print, const char *bytes, size_t length) {
    return hash_mix(hash_mix(print, length), crc32_z(0, (const Bytef *)bytes, length));
}

uint64_t fingerprint_text(uint64_t print, const char *text) {
    return add_bytes(print, text, strlen(text));
}

uint64_t fingerprint_file(uint64_t print, const char *path) {
    struct stat status;
    char block[1 << 14];
    if (!strpbrk(path, "./") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return print;
    FILE *file = fopen(path, "rb");
    if (!file) {
        memory_check_errno();
        return print;
    }
    for (size_t length; (length = fread(block, 1, sizeof block, file));)
        print = add_bytes(print, block, length);
    fclose(file);
    return print;
}

/* No table says which keys name files, so every text is tried as a path. */
static uint64_t add_named_files(Document *document, const cJSON *node, uint64_t print) {
    if (cJSON_IsString(node))
        return fingerprint_file(print, document_file_named(document, node));
    for (const cJSON *child = node->child; child; child = child->next)
        print = add_named_files(document, child, print);
    return print;
}

const cJSON *fingerprint_scenario(Document *document, const StudyRequest *request, uint64_t *print) {
    cJSON *root = extends_load(document, request->path);
    if (!root)
        return NULL;
    for (size_t i = 0; i < request->override_count; i++)
        if (!document_assign(document, root, request->overrides[i].option, request->overrides[i].assignment))
            return NULL;
    const WorldOptions *options = &request->options;
    *print = fingerprint_text(0, label_format(RACKCAST_VERSION " %d %d %d %d", request->plans, options->exact,
                                              options->solves, (int)options->solver)
                                     .text);
    for (const Asset *asset = assets; asset->path; asset++)
        if (text_starts_with(asset->path, "models/"))
            *print = fingerprint_text(*print, asset->text);
    char *text = json_print(root, false);
    *print = add_named_files(document, root, fingerprint_text(*print, text));
    free(text);
    return root;
}

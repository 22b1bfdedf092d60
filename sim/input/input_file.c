#include "sim/input/input_file.h"

#include "sim/base/files.h"
#include "sim/input/units.h"

char *input_file_read(const char *path, size_t limit, size_t *length, Error *error) {
    char *text = NULL, block[BUFSIZ];
    FILE *copy = memory_stream(&text, length), *file = fopen(path, "rb");
    while (file && (size_t)ftell(copy) <= limit) {
        const size_t count = fread(block, 1, sizeof block, file);
        if (!count)
            break;
        fwrite(block, 1, count, copy);
    }
    bool good = (file && !ferror(file)) || error_set(error, "cannot read %s: %s\ncheck the path", path, files_cause());
    fclose(copy);
    if (good && *length > limit)
        good = error_set(error, "%s is larger than the limit of %s\ncheck that it is the right file", path,
                         units_format((double)limit, UNIT_BYTES).text);
    if (file)
        fclose(file);
    if (good)
        return text;
    free(text);
    return NULL;
}

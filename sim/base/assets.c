#include "sim/base/assets.h"

#include "sim/base/text.h"

const Asset *assets_find(const char *path) {
    for (const Asset *asset = assets; asset->path; asset++)
        if (text_equal(asset->path, path))
            return asset;
    return NULL;
}

/* Loads a file together with the files that it `extends`. */
#pragma once

#include "sim/input/document.h"

/* Each file's bases are applied in order, then the file itself, as RFC 7386 patches. The result has no `extends`
 * key, and the document owns it. NULL after rejecting the input. */
cJSON *extends_load(Document *document, const char *path);

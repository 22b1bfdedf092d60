#include "sim/base/libraries.h"

#include "sim/base/memory.h"

#include <cJSON.h>
#include <gsl/gsl_errno.h>

static void *allocate(size_t bytes) {
    return memory_resize(NULL, bytes);
}

static void on_gsl_error(const char *reason, const char *file, int line, int status) {
    (void)reason;
    (void)file;
    (void)line;
    if (status == GSL_ENOMEM)
        memory_exhausted();
}

void libraries_prepare(void) {
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate, .free_fn = free});
    gsl_set_error_handler(on_gsl_error);
}

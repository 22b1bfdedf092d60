#include "sim/base/libraries.h"

#include "sim/base/memory.h"

#include <cJSON.h>
#include <gsl/gsl_errno.h>
#include <malloc.h>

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

/* A study builds one world after another. If freed memory went back to the kernel, each would fault it in again. */
static void keep_freed_memory(void) {
#ifdef __GLIBC__
    enum { GROWTH_BYTES = 16 << 20, OWN_MAPPING_FROM_BYTES = 32 << 20, MOST_KEPT_BYTES = 1 << 30 };
    mallopt(M_TOP_PAD, GROWTH_BYTES); /* room for whole huge pages; see memory.c */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM_BYTES);
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES);
#endif
}

void libraries_prepare(void) {
    keep_freed_memory();
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate, .free_fn = free});
    gsl_set_error_handler(on_gsl_error);
}

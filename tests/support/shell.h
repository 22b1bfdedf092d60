/* Runs the built program as a user would, from a shell in a scratch folder.
 *
 * In a command, `rackcast` is the program that $RACKCAST names, and $ROOT is the source tree. */
#pragma once

#include "sim/base/text.h"

typedef struct {
    Arena arena;
    const char *folder;
} Shell;

/* The shell keeps the texts. */
typedef struct {
    int status;
    const char *out, *err;
    double wall_s, peak_bytes;
} Outcome;

Shell shell_create(void);
/* Removes the folder. */
void shell_destroy(Shell *shell);
/* In `text`, ' stands for ". */
void shell_write(Shell *shell, const char *name, const char *text);
Outcome shell_run(Shell *shell, const char *format, ...) PRINTF_LIKE(2);
/* Wall time from some fixed point. */
double shell_now_s(void);

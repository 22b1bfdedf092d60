/* One sitting at a drill in the terminal: live, from a script, or of the model answer. */
#pragma once

#include "analysis/drill/loading.h"
#include "analysis/drill/saved.h"
#include "cli/command.h"

typedef struct {
    Drill *drill;
    Saved saved;   /* its path is NULL if nothing is saved */
    FILE *screen;  /* NULL if only the summary is wanted */
    size_t stored; /* moves */
    bool failed;   /* to save one */
} Sitting;

/* Saves the moves that are new, and then shows them; without `echo`, only their answers. False if it cannot go on. */
bool sitting_flush(Sitting *sitting, bool echo);
/* Reads commands until the drill is over, the trainee leaves, or input ends. */
void sitting_prompt(Sitting *sitting);
/* Of a drill that is over. */
void sitting_print_debrief(FILE *out, const cJSON *summary);
/* A name under drills/ that gives nothing away. */
Label sitting_new_folder(void);

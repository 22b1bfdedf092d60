/* What may be typed next, for the shell scripts in packaging/completion. The scripts ask this for everything, so they
 * never go out of date. */
#pragma once

#include "cli/arguments/command.h"

/* `words` follow "rackcast" on the line, and the last is being typed. The first line printed is "files" or "folders" if
 * the shell should offer those too, and otherwise "words". Each further line is a word that fits, a tab, and the word's
 * meaning. */
void completion_print(const Program *program, char *const *words, size_t count);

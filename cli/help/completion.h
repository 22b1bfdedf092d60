/* What may be typed next, for the shell scripts in packaging/completion. They know no command, option or name. */
#pragma once

#include "cli/arguments/command.h"

/* `words` follow "rackcast" on the line, and the last is being typed. It prints "files" or "folders" if the shell
 * should offer those too, and otherwise "words"; then a line for each word that fits, with a tab before its meaning. */
void completion_print(const Program *program, char *const *words, size_t count);

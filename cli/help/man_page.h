/* The man page, written from the tables of commands and options. */
#pragma once

#include "cli/arguments/command.h"

/* As roff, on standard output. */
void man_page_print(const Program *program);

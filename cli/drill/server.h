/* rackcast drill --serve: a classroom on libmicrohttpd. */
#pragma once

#include "cli/arguments/command.h"

/* Serves until it is interrupted. */
ExitStatus server_run(const Arguments *arguments);

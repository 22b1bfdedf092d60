/* Where this program is, for finding its helper and for writing scripts that call it. */
#pragma once

#include "sim/base/memory.h"

/* The absolute path that starts this program again, with no symbolic link in it. In the binary tarball that is the
 * launcher, which names itself in RACKCAST_LAUNCHER, because the file that Linux runs there is the bundled loader.
 * NULL, with errno set, if it cannot be found. */
const char *own_path(Arena *arena);

#include "sim/base/own_path.h"

const char *own_path(Arena *arena) {
    const char *launcher = getenv("RACKCAST_LAUNCHER");
    char *whole = realpath(launcher && *launcher ? launcher : "/proc/self/exe", NULL);
    return whole ? arena_adopt(arena, whole) : NULL;
}

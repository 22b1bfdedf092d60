/* libFuzzer's entry points. */
#include "sim/base/libraries.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define INPUT_FILE "./input.json"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

typedef struct {
    const char *name;
    FuzzTarget *run;
    char *(*mutate)(const char *text, unsigned seed); /* NULL if changing bytes is enough */
} Target;

static const Target targets[] = {
    {.name = "units", .run = fuzz_units},
    {.name = "names", .run = fuzz_names},
    {.name = "checks", .run = fuzz_checks},
    {.name = "axis", .run = fuzz_axis},
    {.name = "console", .run = fuzz_console},
    {.name = "json", .run = fuzz_json},
    {.name = "scenario", .run = fuzz_scenario, .mutate = fuzz_mutate_scenario},
    {.name = "fault_log", .run = fuzz_fault_log},
    {.name = "hosts", .run = fuzz_hosts},
    {.name = "trace", .run = fuzz_trace},
    {.name = "weather", .run = fuzz_weather},
    {.name = "tracker", .run = fuzz_tracker},
    {.name = "site", .run = fuzz_site},
    {.name = "survey", .run = fuzz_survey},
    {.name = "calibration", .run = fuzz_calibration},
    {.name = "history", .run = fuzz_history},
    {.name = "chakra", .run = fuzz_chakra},
    {.name = "model", .run = fuzz_model, .mutate = fuzz_mutate_json},
    {.name = "events", .run = fuzz_events, .mutate = fuzz_mutate_json},
    {.name = "site_names", .run = fuzz_site_names, .mutate = fuzz_mutate_json},
    {.name = "summary", .run = fuzz_summary, .mutate = fuzz_mutate_json},
    {.name = "shards", .run = fuzz_shards, .mutate = fuzz_mutate_json},
    {.name = "saved_drill", .run = fuzz_saved_drill, .mutate = fuzz_mutate_json},
    {.name = "class", .run = fuzz_class, .mutate = fuzz_mutate_json},
};

static const Target *chosen(void) {
    const char *name = getenv("FUZZ_TARGET");
    size_t at = 0;
    while (name && at < COUNT_OF(targets) && !text_equal(targets[at].name, name))
        at++;
    REQUIRE(name && at < COUNT_OF(targets));
    return &targets[at];
}

void fuzz_write(const char *path, const void *bytes, size_t size) {
    unlink(path); /* some file systems flush a file that is written over */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    libraries_prepare();
    fuzz_write(INPUT_FILE, bytes, size);
    char *text = memory_checked(strndup((const char *)bytes, size));
    chosen()->run((FuzzInput){.text = text, .path = INPUT_FILE});
    free(text);
    return 0;
}

/* Changing bytes at random seldom leaves JSON that gets past its syntax, so most changes are made by value. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    char *text = memory_checked(strndup((const char *)bytes, size));
    char *changed = chosen()->mutate && seed % 4 ? chosen()->mutate(text, seed) : NULL;
    const size_t length = changed ? strlen(changed) : 0;
    const bool fits = length && length <= room;
    if (fits)
        memcpy(bytes, changed, length); // NOLINT(bugprone-not-null-terminated-result)
    free(changed);
    free(text);
    return fits ? length : LLVMFuzzerMutate(bytes, size, room);
}

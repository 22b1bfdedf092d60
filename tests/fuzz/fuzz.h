/* libFuzzer targets for the parsers. They share one program, and $FUZZ_TARGET names the one to run.
 *
 * A target fails by a sanitizer or by REQUIRE. Whatever the input, it is taken or is refused with a message. */
#pragma once

#include "tests/support/trial.h"

/* Two halls, a pool of racks and one of nodes. */
#define FUZZ_SITE                                                                                                     \
    "{'halls': {'a': {}, 'b': {}}, 'cluster': {'pools': {'old': {'platform': 'hgx-h100', 'racks': {'a': 1, 'b': 1}}," \
    "'new': {'platform': 'gb300-nvl72', 'racks': {'b': 2}}}}}"

#define FUZZ_JOB "'jobs': {'pretrain': {'model': 'llama3-8b', 'gpus': 64, 'global_batch': 64, 'sequence': 1024}}"
#define FUZZ_RACKS "'cluster': {'platform': 'gb300-nvl72', 'racks': 2}"
#define FUZZ_DRILL                                                                                       \
    "{" FUZZ_RACKS ", " FUZZ_JOB ", 'duration': '20 min', 'faults': {'events': [{'at': '20 s', 'kind': " \
    "'leak', 'target': 'rack0/tray1'}]}, 'drill': {'briefing': 'A leak', 'paged': '1 min', "             \
    "'faults': {'tray': {'explanation': 'It drips'}}, 'hints': ['See {tray}'], 'solution': "             \
    "['isolate {tray.rack}'], 'lesson': 'Isolate first', 'topic': 'Leaks'}}"

typedef struct {
    const char *text; /* up to the first NUL */
    const char *path; /* of a file that holds every byte */
} FuzzInput;

typedef void FuzzTarget(FuzzInput input);

/* texts.c */
FuzzTarget fuzz_units, fuzz_names, fuzz_checks, fuzz_axis, fuzz_console;
/* scenarios.c */
FuzzTarget fuzz_json, fuzz_scenario;
/* files.c */
FuzzTarget fuzz_fault_log, fuzz_hosts, fuzz_trace, fuzz_weather, fuzz_tracker, fuzz_model, fuzz_calibration, fuzz_site;
/* graphs.c */
FuzzTarget fuzz_chakra, fuzz_events;
/* sites.c */
FuzzTarget fuzz_survey, fuzz_site_names;
/* folders.c */
FuzzTarget fuzz_summary, fuzz_shards, fuzz_saved_drill, fuzz_class;
/* history.c */
FuzzTarget fuzz_history;

void fuzz_write(const char *path, const void *bytes, size_t size);

/* Sets one key of a scenario to a value at the edge of its table. For the caller to free; NULL unless it is JSON. */
char *fuzz_mutate_scenario(const char *text, unsigned seed);
/* Replaces, repeats or removes one value of any JSON. For the caller to free; NULL unless it is JSON. */
char *fuzz_mutate_json(const char *text, unsigned seed);

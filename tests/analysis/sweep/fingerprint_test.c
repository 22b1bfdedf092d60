#include "analysis/sweep/fingerprint.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

static uint64_t print_of(const Shell *shell, const char *key, const char *file, bool as_axis) {
    if (as_axis)
        return fingerprint_value(0, key, file);
    Document *document = document_create();
    Override override = override_written("--set", key, file);
    const Label scenario = label_format("%s/s.json", shell->folder);
    const StudyRequest request = {.path = scenario.text, .overrides = {.items = &override, .count = 1}};
    uint64_t print = 0;
    EXPECT(fingerprint_scenario(document, &request, &print));
    document_destroy(document);
    return print;
}

TEST(the_bytes_of_a_file_count_only_where_a_key_names_one) {
    const char *const keys[] = {"cluster.platform",        "cluster.pools.p.platform",
                                "cooling.weather",         "expansion.q.cooling.weather",
                                "faults.replay.file",      "faults.replay.hosts",
                                "bringup.progress",        "jobs.v1.5.model",
                                "jobs.v1.5.traffic.trace", "name"};
    Shell shell = shell_create();
    shell_write(&shell, "s.json", "{'jobs': {'v1.5': {}}}");
    const Label file = label_format("%s/data.txt", shell.folder);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (int as_axis = 0; as_axis <= 1; as_axis++) {
            shell_write(&shell, "data.txt", "one");
            const uint64_t before = print_of(&shell, keys[i], file.text, as_axis);
            shell_write(&shell, "data.txt", "two");
            const bool changed = print_of(&shell, keys[i], file.text, as_axis) != before;
            EXPECT_THAT(changed == !text_equal(keys[i], "name"), "%s", keys[i]);
        }
    shell_destroy(&shell);
}

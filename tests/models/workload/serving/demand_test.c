/* Rates, and traces as people save them. */
#include "models/workload/serving/demand.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"
#include "tests/support/shell.h"

TEST(as_many_users_come_as_the_rate_adds_up_to) {
    static const char slow[] = "duration=12 h;" TRAFFIC "rate=2 /s;" TRAFFIC "output_tokens=2;";
    /* From the trough to the peak the swing cancels; and the six hours each side of the peak have 2/pi of it. */
    EXPECT_NEAR(trial_value(SERVICE,
                            label_format("%s" TRAFFIC "daily_swing=50%%;" TRAFFIC "daily_peak=12 h", slow).text,
                            "jobs.j.requests.arrived"),
                86400, 0.01);
    EXPECT_NEAR(trial_value(SERVICE, label_format("%s" TRAFFIC "daily_swing=50%%;" TRAFFIC "daily_peak=6 h", slow).text,
                            "jobs.j.requests.arrived"),
                86400 * (1 + 1 / M_PI), 0.01);
    EXPECT_NEAR(
        trial_value(
            SERVICE,
            label_format("%s" TRAFFIC
                         "spikes=[{'at': '1 h', 'for': '2 h', 'factor': 4}, {'at': '6 h', 'for': '1 h', 'factor': 0}]",
                         slow)
                .text,
            "jobs.j.requests.arrived"),
        7200 * (12 + 2 * 3 - 1), 0.01);
}

/* Returns the error, or "". */
static Label read_trace(Shell *shell, const char *command, RequestTrace *trace) {
    Error error = {.text = {0}};
    *trace = (RequestTrace){0};
    REQUIRE(shell_run(shell, "%s >trace", command).status == 0);
    return label_format(
        "%s", request_trace_read(label_format("%s/trace", shell->folder).text, 0, &shell->arena, trace, &error)
                  ? ""
                  : error.text);
}

#define AZURE                                                                                            \
    "printf 'TIMESTAMP,ContextTokens,GeneratedTokens\\n2023-11-16 23:59:59.7500000,374,44\\n2023-11-17 " \
    "00:00:01.2500000,1396,109\\n'"
#define MOONCAKE                                                                                                 \
    "printf '{\"timestamp\": 0, \"input_length\": 374, \"output_length\": 44, \"hash_ids\": [9000000000000]}\\n" \
    "{\"timestamp\": 1500, \"input_length\": 1396, \"output_length\": 109, \"hash_ids\": [9000000000000, 5, 6]}\\n'"

TEST(a_trace_reads_the_same_however_it_is_saved) {
    static const char *const forms[] = {
        AZURE,
        AZURE "| gzip",
        AZURE "| sed 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/'",
        AZURE "| tr ,. ';,'",
        AZURE "| sed '1iRequests, by hour\\n'",
        AZURE "| sed '2{h;d};3G'",
        AZURE "| sed '$aTotal,1770,153'",
        MOONCAKE,
        MOONCAKE "| gzip",
        MOONCAKE "| sed '1i# Exported on Monday'",
        MOONCAKE "| sed 's/$/,/; 1i[ \\n// first' | sed '$a]'",
        MOONCAKE "| sed '1s/.*/{\"requests\": [&,/; 2s/$/]}/'",
        MOONCAKE "| sed '1s/.*/[&,/; 2s/$/]/'",
        "printf 'Output tokens\\tArrival (s)\\tInput tokens\\n44\\t10\\t374\\n109\\t11.5\\t1396\\n'"};
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        RequestTrace trace;
        const Label error = read_trace(&shell, forms[i], &trace);
        const TracedRequest *two = trace.requests.items;
        EXPECT_THAT(!*error.text && trace.requests.count == 2 && two[0].at_s == 0 && two[0].input == 374 &&
                        two[1].at_s == 1.5 && two[1].output == 109,
                    "%s: %s", forms[i], error.text);
    }
    shell_destroy(&shell);
}

TEST(a_bad_trace_names_its_line_and_the_cause) {
    static const char *const cases[][2] = {
        {AZURE "| sed 's/1396/\"1,396\"/'", "trace:3: \"ContextTokens\" has \"1,396\""},
        {AZURE "| sed 's/1396/1.396/'", "nothing between thousands"},
        {AZURE "| sed 's/,44/,-44/'", "trace:2:"},
        {AZURE "| sed 1d", "no header"},
        {AZURE "| sed 1q", "no requests"},
        {AZURE "| iconv -t UTF-16", "UTF-16"},
        {AZURE "| gzip | head -c 50", "damaged"},
        {"printf 'time,input,output\\n1,2,3\\n'", "no unit"},
        {MOONCAKE "| sed '2s/output_length/x/'", "record 2: this record lacks"},
        {MOONCAKE "| sed -E '1s/(timestamp\": ?)[0-9]+/\\1null/'", "record 1: \"timestamp\" is empty"},
        {MOONCAKE "| sed '1s/.*/[&,/'", "ends too early"},
        {MOONCAKE "| head -c 130", "not valid JSON"}};
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RequestTrace trace;
        EXPECT_CONTAINS(read_trace(&shell, cases[i][0], &trace).text, cases[i][1]);
    }
    shell_destroy(&shell);
}

TEST(a_trace_is_served_with_its_blocks_reused_and_its_result_folder_runs_again) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", SERVICE);
    shell_run(&shell, MOONCAKE "| sed 's/374/512/' >t.jsonl");
    const Outcome first = shell_run(
        &shell,
        "rackcast run s.json --json --out a/b --set jobs.j.replicas=1 --set 'jobs.j.traffic={\"trace\": \"t.jsonl\"}'");
    cJSON *summary = cJSON_Parse(first.out);
    EXPECT_EQUAL(json_number(summary, "jobs.j.tokens"), 44 + 109);
    EXPECT_NEAR(json_number(summary, "jobs.j.cache.prefix_hits"), 512.0 / (512 + 1396), 1e-12);
    EXPECT(text_equal(shell_run(&shell, "cd a && rackcast run b/scenario.json --json").out, first.out));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

/* rackcast collective: prints the table that nccl-tests would. */
#include "analysis/collectives/collective_study.h"
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "cli/print/conclusion.h"
#include "cli/terminal/terminal.h"
#include "models/cluster/cluster.h"

#include <ctype.h>
#include <string.h>

#define DEFAULT_MIN_BYTES 8.0
#define DEFAULT_MAX_BYTES 0x1p33
#define LARGEST_BYTES 0x1p50

static const char *const scope_names[] = {"on", "tray", "off", NULL};

/* all_reduce, all-reduce, AllReduce and all_reduce_perf are one name. */
static Label letters_of(const char *name) {
    Label letters = {.text = {0}};
    const size_t length = strlen(name) - (text_ends_with(name, "_perf") ? strlen("_perf") : 0);
    for (size_t i = 0, kept = 0; i < length && kept + 1 < sizeof letters.text; i++)
        if (isalnum((unsigned char)name[i]))
            letters.text[kept++] = (char)tolower((unsigned char)name[i]);
    return text_equal(letters.text, "sendreceive") ? label_format("sendrecv") : letters;
}

static bool read_op(const Arguments *arguments, CollectiveOp *op) {
    const char *typed = arguments->values[OPTION_OP];
    const Param choices = {.type = PARAM_CHOICE, .choices = collective_op_names};
    if (!typed)
        return terminal_error("collective needs --op\nadd it, with %s", param_expectation(&choices).text);
    for (*op = 0; collective_op_names[*op]; ++*op)
        if (text_equal(letters_of(collective_op_names[*op]).text, letters_of(typed).text))
            return true;
    return arguments_read(arguments, OPTION_OP, &choices, op);
}

/* As in nccl-tests, a bare number is bytes, and K, M and G are powers of 1,024. */
static bool read_size(const Arguments *arguments, Option option, double *bytes) {
    const char *typed = arguments->values[option];
    const size_t length = typed ? strlen(typed) : 0;
    const int last = length ? toupper((unsigned char)typed[length - 1]) : 0;
    const Label spelt = last && strchr("KMGT", last)
                            ? label_format("%.*s%ciB", (int)length - 1, typed, last)
                            : label_format("%s%s", length ? typed : "", isdigit(last) ? " B" : "");
    Arguments respelt = *arguments;
    respelt.values[option] = typed ? spelt.text : NULL;
    return arguments_read(&respelt, option,
                          &(Param){.type = PARAM_QUANTITY, .unit = UNIT_BYTES, .min = 1, .max = LARGEST_BYTES}, bytes);
}

static bool read_request(const Arguments *arguments, CollectiveRequest *request) {
    const Param count = {.type = PARAM_COUNT, .min = 1, .max = MOST_GPUS};
    *request = (CollectiveRequest){.algorithm = ALGORITHM_FASTEST, .pool = arguments->values[OPTION_POOL], .factor = 2};
    if (!read_op(arguments, &request->op) || !read_size(arguments, OPTION_MIN_BYTES, &request->min_bytes) ||
        !read_size(arguments, OPTION_MAX_BYTES, &request->max_bytes))
        return false;
    request->max_bytes = request->max_bytes > 0 ? request->max_bytes : fmax(DEFAULT_MAX_BYTES, request->min_bytes);
    request->min_bytes = request->min_bytes > 0 ? request->min_bytes : fmin(DEFAULT_MIN_BYTES, request->max_bytes);
    return arguments_read(arguments, OPTION_GPUS, &count, &request->gpus) &&
           arguments_read(arguments, OPTION_PER_DOMAIN, &count, &request->per_domain) &&
           arguments_read(arguments, OPTION_ALGORITHM, &(Param){.type = PARAM_CHOICE, .choices = algorithm_names},
                          &request->algorithm) &&
           arguments_read(arguments, OPTION_NVLINK, &(Param){.type = PARAM_CHOICE, .choices = scope_names},
                          &request->scope) &&
           arguments_read(arguments, OPTION_STEP_FACTOR, &(Param){.type = PARAM_QUANTITY, .min = 1.001, .max = 1024},
                          &request->factor);
}

/* The algorithm, and then the range of bus bandwidths between sites. */
static Label describe_choice(const cJSON *row, bool has_range) {
    if (!has_range)
        return label_format("%s", json_text(row, "algorithm"));
    return label_format("%-9s  %.1f to %.1f", json_text(row, "algorithm"),
                        json_number(json_get(row, "slow_site"), "busbw_Bps") / 1e9,
                        json_number(json_get(row, "fast_site"), "busbw_Bps") / 1e9);
}

static void print_table(const cJSON *summary, const CollectiveRequest *request) {
    const CollectiveOp op = request->op;
    const bool has_range = json_number(summary, "domains") > 1;
    const double gpus = json_number(summary, "gpus");
    const cJSON *rows = json_get(summary, "rows"), *row, *last = NULL;
    double busbw_sum = 0;
    Label reach = label_format(" in %s", label_plural(json_number(summary, "domains"), "NVLink domain").text);
    if (request->scope == NVLINK_OFF)
        reach = label_format(", with NVLink off");
    else if (request->scope == NVLINK_TRAY)
        reach = label_format(", with NVLink only within trays");
    printf("# %s\n# %s on %s%s\n", json_text(summary, "name"), collective_op_names[op], label_plural(gpus, "GPU").text,
           reach.text);
    printf("# %s\n#\n", cJSON_IsTrue(json_get(summary, "projection"))
                            ? "Projection: nobody has published collectives of this hardware."
                            : "Simulated.");
    printf("#%11s %12s %6s %6s %5s %9s %8s %8s  %s\n", "size", "count", "type", "redop", "root", "time", "algbw",
           "busbw", has_range ? "algorithm  busbw by site" : "algorithm");
    printf("#%11s %12s %29s %8s %8s\n", "(B)", "(elements)", "(us)", "(GB/s)", "(GB/s)");
    cJSON_ArrayForEach (row, rows) {
        const double size = json_number(row, "size_bytes");
        const double time_us = 1e6 * json_number(row, "time_s");
        printf("%12.0f %12.0f %6s %6s %5d %9.*f %8.2f %8.2f  %s\n", size,
               floor(size / sizeof(float) / (op_traits[op].sharded ? gpus : 1)), "float",
               op_traits[op].reduces ? "sum" : "none", op_traits[op].has_root ? 0 : -1,
               time_us < 100 ? 2 : time_us < 10000, time_us, json_number(row, "algbw_Bps") / 1e9,
               json_number(row, "busbw_Bps") / 1e9, describe_choice(row, has_range).text);
        busbw_sum += json_number(row, "busbw_Bps");
        last = row;
    }
    printf("# Avg bus bandwidth    : %g\n", busbw_sum / 1e9 / cJSON_GetArraySize(rows));
    if (*json_text(last, "slowest_link"))
        printf("# Slowest link         : %s\n", json_text(last, "slowest_link"));
    if (has_range)
        puts("# Healthy sites with this hardware differ by their software and its settings. \"rackcast calibrate\" "
             "fits yours.");
}

static ExitStatus tabulate(Study *study, const CollectiveRequest *request, const Arguments *arguments) {
    Error error;
    const RunOutcome outcome = collective_study_run(study, request, &error);
    if (outcome_is_complete(outcome)) {
        if (arguments->values[OPTION_JSON])
            terminal_json(study->summary);
        else if (!arguments->values[OPTION_QUIET])
            print_table(study->summary, request);
    }
    return conclusion_print(study, outcome, &error);
}

static ExitStatus run(const Arguments *arguments) {
    CollectiveRequest request;
    if (!read_request(arguments, &request))
        return EXIT_BAD_INPUT;
    ExitStatus status;
    Study study = load_idle_study(arguments, &status);
    if (study.world)
        status = tabulate(&study, &request, arguments);
    study_destroy(&study);
    return status;
}

const Command collective_command = {
    .name = "collective",
    .operand = "SCENARIO",
    .summary = "Print the nccl-tests table of a collective on the idle fabric",
    .examples = "  rackcast collective my.json --op all_reduce\n"
                "  rackcast collective my.json --op alltoall --gpus 128 --per-domain 64 -b 1M -e 1G\n"
                "  rackcast collective my.json --op all_reduce --nvlink off -b 16G\n",
    .options = TAKES_SCENARIO_OPTIONS | TAKES(OPTION_OP) | TAKES(OPTION_GPUS) | TAKES(OPTION_PER_DOMAIN) |
               TAKES(OPTION_ALGORITHM) | TAKES(OPTION_NVLINK) | TAKES(OPTION_MIN_BYTES) | TAKES(OPTION_MAX_BYTES) |
               TAKES(OPTION_STEP_FACTOR) | TAKES(OPTION_POOL),
    .run = run,
};

#include "models/workload/serving/demand.h"

#define DAY_S 86400.0
#define STEP_NS 60000000000 /* the daily cycle moves once a minute */

enum { DRAWS_FOR_MEANS = 20000, MOST_SURGES = 1000 };

static const Param surge_params[] = {
    {.key = "at", QUANTITY(Surge, at_s, UNIT_TIME, 0, LONGEST_TIME_S), .help = "When it begins"},
    {.key = "for", QUANTITY(Surge, length_s, UNIT_TIME, 1e-3, LONGEST_TIME_S), .help = "How long it lasts"},
    {.key = "factor", QUANTITY(Surge, factor, UNIT_NONE, 0, 1e6), .help = "What the rate is multiplied by meanwhile"},
    {0},
};

#define TOKENS(field) \
    RANDOM_QUANTITY(Demand, field, UNIT_NONE, 1, MOST_REQUEST_TOKENS), .absent = "give a trace instead"

const Param demand_params[] = {
    {.key = "input_tokens", TOKENS(input), .help = "Tokens in a prompt; in a chained call, those that it adds"},
    {.key = "output_tokens", TOKENS(output), .help = "Tokens in an answer"},
    {.key = "concurrency",
     COUNT(Demand, concurrency, 1, 1e9),
     .absent = "give a rate or a trace instead",
     .help = "Users in all, each of whom asks again as soon as answered"},
    {.key = "rounds",
     COUNT(Demand, rounds, 1, 1e6),
     .absent = "the users start part of the way through their answers, and never stop",
     .help =
         "Makes a concurrency a benchmark: all users start together, each asks this many times, and the job then ends"},
    {.key = "rate",
     QUANTITY(Demand, rate, UNIT_RATE, 1e-9, 1e9),
     .absent = "give a concurrency or a trace instead",
     .help = "Users who come, at random, on average over a day"},
    {.key = "daily_swing",
     QUANTITY(Demand, swing, UNIT_SHARE, 0, 1),
     .absent = "none",
     .help = "How far the rate rises above its mean each day, and falls below it twelve hours later"},
    {.key = "daily_peak",
     QUANTITY(Demand, peak_s, UNIT_TIME, 0, DAY_S),
     .absent = "14 h",
     .help = "When it is highest; the run begins at midnight"},
    {.key = "spikes",
     NESTED(PARAM_LIST, Demand, surge_list, surge_params),
     .absent = "none",
     .help = "Spells of another rate"},
    {.key = "calls",
     RANDOM_QUANTITY(Demand, calls, UNIT_NONE, 1, 1000),
     .absent = "1",
     .help = "Calls that a user chains. Each prompt begins with the last one and its answer"},
    {.key = "think",
     RANDOM_QUANTITY(Demand, think, UNIT_TIME, 0, 3600),
     .absent = "0 s",
     .help = "The pause between chained calls"},
    {.key = "shared_prefix",
     COUNT(Demand, shared_prefix, 0, MOST_REQUEST_TOKENS),
     .absent = "none",
     .help = "Tokens with which every prompt begins, such as a system prompt; part of input_tokens"},
    {.key = "trace",
     FILE_NAME(Demand, file),
     .absent = "give a concurrency or a rate instead",
     .help = "A file of requests, such as Azure's, Mooncake's or BurstGPT's: CSV or JSON, plain or gzipped"},
    {.key = "time_unit",
     QUANTITY(Demand, playing.unit_s, UNIT_TIME, 1e-9, DAY_S),
     .absent = "that at the end of the heading, or that of a published format",
     .help = "What 1 means in a trace's time that is a plain number"},
    {.key = "block_tokens",
     COUNT(Demand, playing.block_tokens, 1, MOST_REQUEST_TOKENS),
     .absent = "the size that fits the trace's lengths",
     .help = "Tokens in each block that a trace's hash_ids name"},
    {.key = "speedup",
     QUANTITY(Demand, playing.speedup, UNIT_NONE, 1e-3, 1e6),
     .absent = "1",
     .help = "How much faster than recorded the trace is played"},
    {.key = "skip",
     QUANTITY(Demand, playing.skip_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "0 s",
     .help = "How much of the trace, as it is played, has passed when the job starts"},
    {.key = "timeout",
     QUANTITY(Demand, timeout_s, UNIT_TIME, 1e-3, 3600),
     .absent = "2 min",
     .help = "The wait in a queue after which a request is refused. A concurrency waits for as long as it takes"},
    {0},
};

typedef enum { BY_CONCURRENCY = 1, BY_RATE = 2, BY_TRACE = 4 } Source;

static Source source_of(const Demand *demand) {
    if (demand->file)
        return BY_TRACE;
    return demand->concurrency ? BY_CONCURRENCY : BY_RATE;
}

static const char *source_name(Source source) {
    if (source == BY_TRACE)
        return "trace";
    return source == BY_CONCURRENCY ? "concurrency" : "rate";
}

static bool check_keys(Document *document, const cJSON *section, const Demand *demand) {
    static const struct {
        const char *key;
        unsigned sources;
    } keys[] = {{.key = "input_tokens", .sources = BY_CONCURRENCY | BY_RATE},
                {.key = "output_tokens", .sources = BY_CONCURRENCY | BY_RATE},
                {.key = "calls", .sources = BY_CONCURRENCY | BY_RATE},
                {.key = "think", .sources = BY_CONCURRENCY | BY_RATE},
                {.key = "shared_prefix", .sources = BY_CONCURRENCY | BY_RATE},
                {.key = "rounds", .sources = BY_CONCURRENCY},
                {.key = "daily_swing", .sources = BY_RATE},
                {.key = "daily_peak", .sources = BY_RATE},
                {.key = "spikes", .sources = BY_RATE},
                {.key = "timeout", .sources = BY_RATE | BY_TRACE},
                {.key = "time_unit", .sources = BY_TRACE},
                {.key = "block_tokens", .sources = BY_TRACE},
                {.key = "speedup", .sources = BY_TRACE},
                {.key = "skip", .sources = BY_TRACE}};
    if ((demand->concurrency > 0) + (demand->rate > 0) + (demand->file != NULL) != 1)
        return document_reject(document, section,
                               "traffic needs a \"concurrency\", a \"rate\" or a \"trace\"\ngive exactly one; null "
                               "removes an inherited key");
    const Source source = source_of(demand);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_get(section, keys[i].key) && !(keys[i].sources & source))
            return document_reject(document, json_get(section, keys[i].key),
                                   "traffic with a %s has no use for this\nremove it", source_name(source));
    if (json_get(section, "think") && !json_get(section, "calls"))
        return document_reject(
            document, json_get(section, "think"),
            "this is the pause between chained calls, and there are none\nadd \"calls\", or remove it");
    return demand->file || (json_get(section, "input_tokens") && json_get(section, "output_tokens")) ||
           document_reject(document, section,
                           "the requests have no lengths\nadd \"input_tokens\" and \"output_tokens\"");
}

static bool read_surges(Document *document, Demand *demand) {
    bool good =
        cJSON_GetArraySize(demand->surge_list) <= MOST_SURGES ||
        document_reject(document, demand->surge_list, "there are more than %d spikes\nuse a trace", MOST_SURGES);
    for (cJSON *item = demand->surge_list ? demand->surge_list->child : NULL; good && item; item = item->next) {
        Surge surge;
        good = param_read(document, item, surge_params, &surge);
        if (good)
            LIST_PUSH(demand->surges, surge);
    }
    if (demand->surges.items)
        arena_adopt(document_arena(document), demand->surges.items);
    return good;
}

/* The resolved scenario names the file by its whole path, so that it runs from any folder. */
static bool read_trace(Document *document, cJSON *node, Demand *demand) {
    const char *path = document_file_named(document, node);
    Error error;
    if (!request_trace_read(path, demand->playing, document_arena(document), &demand->trace, &error))
        return document_reject(document, node, "%s", error.text);
    char *whole = realpath(path, NULL); /* a pipe has none */
    if (!whole)
        memory_check_errno();
    demand->file =
        whole ? arena_adopt(document_arena(document), whole) : arena_format(document_arena(document), "%s", path);
    memory_checked(cJSON_SetValuestring(node, demand->file));
    const RequestTrace *trace = &demand->trace;
    demand->mean = (Lengths){.input = trace->mean_input, .output = trace->mean_output};
    if (trace->blocks.is_size_assumed)
        document_warn(document, node,
                      "the number of hash_ids does not follow the length of the prompts, so blocks of %u tokens are "
                      "assumed\nset \"block_tokens\" to confirm that, or to give another",
                      trace->blocks.tokens);
    return true;
}

uint32_t demand_draw(RandomStream *stream, const Distribution *distribution) {
    return (uint32_t)fmax(1, 0.5 + random_draw(stream, distribution));
}

bool demand_goes_on(const Demand *demand, RandomStream *stream) {
    return demand->quit_share == 0 || random_uniform(stream) >= demand->quit_share;
}

/* Draws are clamped and rounded, so their means are found by drawing. */
static void find_means(Demand *demand) {
    RandomStream stream = random_stream(0, "means", "");
    const bool fixed = !(demand->input.kind || demand->output.kind || demand->calls.kind || demand->think.kind) &&
                       demand->quit_share == 0;
    Lengths sum = {0};
    double users = 0, requests = 0, think_s = 0;
    while (requests < (fixed ? 1 : DRAWS_FOR_MEANS)) {
        double context = 0;
        users++;
        for (uint32_t calls = demand_draw(&stream, &demand->calls); calls > 0; calls--) {
            requests++;
            const double input = context + demand_draw(&stream, &demand->input);
            const double output = demand_draw(&stream, &demand->output);
            sum = (Lengths){.input = sum.input + input,
                            .output = sum.output + output,
                            .reused = sum.reused + fmin(input - 1, fmax(context, demand->shared_prefix))};
            think_s += calls > 1 ? random_draw(&stream, &demand->think) : 0;
            context = input + output;
            if (!demand_goes_on(demand, &stream))
                break;
        }
    }
    demand->mean =
        (Lengths){.input = sum.input / requests, .output = sum.output / requests, .reused = sum.reused / requests};
    demand->mean_calls = requests / users;
    demand->mean_think_s = think_s / requests;
    demand->uniform = fixed && requests == 1;
}

void demand_cut_chains(Demand *demand, double quit_share) {
    demand->quit_share = quit_share;
    find_means(demand);
}

bool demand_read(Document *document, cJSON *section, Demand *demand) {
    *demand = (Demand){.calls = {.first = 1, .lowest = 1, .highest = 1},
                       .peak_s = USUAL_PEAK_S,
                       .timeout_s = 120,
                       .playing = {.speedup = 1},
                       .mean_calls = 1};
    if (!param_read(document, section, demand_params, demand) || !check_keys(document, section, demand) ||
        !read_surges(document, demand))
        return false;
    if (demand->file)
        return read_trace(document, json_get(section, "trace"), demand);
    find_means(demand);
    return demand->input.kind || demand->shared_prefix <= demand->input.first ||
           document_reject(document, json_get(section, "shared_prefix"),
                           "the prefix is longer than the prompts that it is part of\nraise \"input_tokens\"");
}

double demand_rate(const Demand *demand, TimeNs now, TimeNs *until) {
    double rate = demand->rate;
    *until = TIME_NEVER;
    if (demand->swing > 0) {
        *until = (now / STEP_NS + 1) * STEP_NS;
        rate *= 1 + demand->swing * cos(2 * M_PI * (clock_seconds(*until - STEP_NS / 2) - demand->peak_s) / DAY_S);
    }
    LIST_EACH (surge, demand->surges) {
        const TimeNs from = clock_after(0, surge->at_s);
        const TimeNs to = clock_after(from, surge->length_s);
        const TimeNs edge = now < from ? from : to;
        rate *= now >= from && now < to ? surge->factor : 1;
        *until = edge > now && edge < *until ? edge : *until;
    }
    return fmin(rate, 1e12);
}

double demand_traced_per_s(const Demand *demand, double seconds) {
    const RequestTrace *trace = &demand->trace;
    return (double)request_trace_count_within(trace, seconds) / fmax(1, fmin(seconds, trace->length_s));
}

double demand_peak_per_s(const Demand *demand, TimeNs from, TimeNs until) {
    if (demand->file)
        return (double)demand->trace.count / fmax(1, demand->trace.length_s);
    double peak = 0, last_s = clock_seconds(from);
    LIST_EACH (surge, demand->surges)
        last_s = fmax(last_s, surge->at_s + surge->length_s);
    for (TimeNs now = from; now < until && clock_seconds(now) < last_s + DAY_S;)
        peak = fmax(peak, demand_rate(demand, now, &now));
    return peak * demand->mean_calls;
}

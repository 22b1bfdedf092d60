#include "models/workload/serving/balance.h"

#include "sim/base/roots.h"

typedef struct {
    const Serving *serving;
    const Speed *speeds;
    Iteration decode;
    Lengths mean;
    double replicas, users;
    double away_s, most_per_s; /* of a request before it decodes, if nothing queues; and what prefill can feed */
} Problem;

static Batch decoding(const Problem *problem, double sequences) {
    return (Batch){.sequences = sequences,
                   .lookback =
                       iteration_lookback(&problem->decode, sequences, problem->mean.input + problem->mean.output / 2)};
}

/* All the passes that take some prompts in, side by side, on top of a batch. */
static double prefill_s(const Problem *problem, const Iteration *iteration, const Speed *speed, Batch batch,
                        double prompts) {
    const double tokens = problem->mean.input - problem->mean.reused;
    const double passes = ceil(tokens / problem->serving->chunk);
    batch.prompts = prompts;
    batch.tokens = prompts * tokens / passes;
    batch.attention_s = prompts * iteration_attention_s(iteration, problem->mean.reused, tokens) / passes;
    return passes * iteration_price(iteration, speed, &batch).time_s;
}

typedef struct {
    double prompts;       /* that share a pass */
    double waited_passes; /* by the mean one */
} Gathering;

/* The first prompt is held back until enough have come, and at least until the engine next looks. */
static Gathering gather(const Problem *problem, double arrivals_per_pass) {
    const Serving *serving = problem->serving;
    const double tokens = problem->mean.input - problem->mean.reused, poll = serving->engine->poll_passes;
    const double ranks = serving->engine->rank_hold_passes > 0 ? problem->decode.shape.attention_dp : 1;
    const double enough = fmax(1, ranks * serving->chunk / tokens);
    const double held =
        fmin(iteration_hold_passes(&problem->decode, serving, 1, tokens), (enough - 1) / arrivals_per_pass);
    const double passes = held < poll ? (poll + held * held / poll) / 2 : held,
                 prompts = 1 + arrivals_per_pass * passes;
    return (Gathering){.prompts = fmin(prompts, fmax(enough, problem->decode.shape.attention_dp)),
                       .waited_passes = passes * (1 + 1 / prompts) / 2};
}

static Balance together(const Problem *problem, double sequences) {
    const Lengths mean = problem->mean;
    const Batch batch = decoding(problem, sequences);
    const PassTime pass = iteration_price(&problem->decode, problem->speeds, &batch);
    const double passes = ceil((mean.input - mean.reused) / problem->serving->chunk);
    const double others = fmax(0, sequences - 1), arrivals_per_pass = fmax(1e-9, others) * pass.gain / mean.output;
    const Gathering gathering = gather(problem, arrivals_per_pass);
    const double prompts = fmax(gathering.prompts, arrivals_per_pass * passes);
    const double first_s = prefill_s(problem, &problem->decode, problem->speeds, batch, prompts);
    const double itl_s = pass_token_s(pass) + others * (first_s - passes * pass.time_s) / prompts / mean.output;
    const double ttft_s = first_s + fmin(1, others) * pass.time_s * (0.5 + gathering.waited_passes);
    return (Balance){.ttft_s = ttft_s,
                     .itl_s = itl_s,
                     .requests_per_s = problem->replicas * sequences / (ttft_s + (mean.output - 1) * itl_s),
                     .running = problem->replicas * sequences};
}

static Balance apart(const Problem *problem, double sequences) {
    const Batch batch = decoding(problem, fmax(1, sequences));
    const double itl_s = pass_token_s(iteration_price(&problem->decode, problem->speeds, &batch));
    return (Balance){.ttft_s = 0,
                     .itl_s = itl_s,
                     .requests_per_s = problem->replicas * sequences / (fmax(1, problem->mean.output - 1) * itl_s),
                     .running = problem->replicas * sequences};
}

static Balance at(const Problem *problem, double sequences) {
    return serving_is_split(problem->serving) ? apart(problem, sequences) : together(problem, sequences);
}

/* Above 0 if such a batch needs more users than there are, or more prefill. */
static double excess(double sequences, void *context) {
    const Problem *problem = context;
    const Balance balance = at(problem, sequences);
    return fmax((balance.running + balance.requests_per_s * problem->away_s) / problem->users,
                balance.requests_per_s / problem->most_per_s) -
           1;
}

static void add_prefill(Problem *problem, Duty duty) {
    const Serving *serving = problem->serving;
    const Iteration prefill = iteration_create(serving, duty);
    const Speed *speed = &problem->speeds[duty];
    const double ranks = prefill.shape.attention_dp;
    const double send_s = iteration_send_s(&prefill, speed, problem->mean.input);
    const double prompts =
        fmin(iteration_slots(&prefill, serving, problem->mean.input),
             ranks * prefill.shape.pp * fmax(1, serving->chunk / (problem->mean.input - problem->mean.reused)));
    problem->away_s +=
        prefill_s(problem, &prefill, speed, (Batch){0}, 1) + ranks * send_s + serving->engine->handover_s;
    problem->most_per_s =
        prefill.shape.replicas / fmax(send_s, prefill_s(problem, &prefill, speed, (Batch){0}, prompts) / prompts);
}

double balance_slots(const Serving *serving) {
    const Iteration decode = iteration_create(serving, DUTY_DECODE);
    return decode.shape.replicas *
           iteration_slots(&decode, serving, serving->demand.mean.input + serving->demand.mean.output);
}

double balance_prompts_per_s(const Serving *serving, const Speed *speeds) {
    Problem problem = {.serving = serving, .speeds = speeds, .mean = serving->demand.mean};
    add_prefill(&problem, serving_is_split(serving) ? DUTY_PREFILL : DUTY_DECODE);
    return problem.most_per_s;
}

Balance balance_find(const Serving *serving, const Speed *speeds, double users) {
    const Demand *demand = &serving->demand;
    Problem problem = {.serving = serving,
                       .speeds = speeds,
                       .decode = iteration_create(serving, DUTY_DECODE),
                       .mean = demand->mean,
                       .replicas = serving->shapes[DUTY_DECODE].replicas,
                       .users = users,
                       .away_s = serving_frontend_s(serving, demand->mean.input) + demand->mean_think_s,
                       .most_per_s = INFINITY};
    problem.mean.reused *= serving->prefix_cache;
    if (serving_is_split(serving))
        add_prefill(&problem, DUTY_PREFILL);
    const double slots = balance_slots(serving) / problem.replicas;
    Balance balance = at(&problem, excess(slots, &problem) <= 0 ? slots : roots_find(excess, &problem, 0, slots));
    const double queue_s = users / balance.requests_per_s - balance.running / balance.requests_per_s;
    balance.ttft_s += queue_s - demand->mean_think_s;
    return balance;
}

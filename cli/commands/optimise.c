/* rackcast optimise: searches several keys for the best design, here or as shards. */
#include "analysis/optimise/optimisation_run.h"
#include "analysis/optimise/optimisation_summary.h"
#include "analysis/sweep/slurm.h"
#include "cli/arguments/load.h"
#include "cli/arguments/split.h"
#include "cli/commands/commands.h"
#include "cli/print/optimise_answer.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"

#include <string.h>
#include <unistd.h>

enum { MOST_EVALUATIONS = 20000 };

static bool read_option(const GivenOption *given, Optimisation *optimisation) {
    Sweep *sweep = &optimisation->sweep;
    Error error;
    if (given->option == OPTION_MINIMISE || given->option == OPTION_MAXIMISE)
        LIST_PUSH(
            optimisation->wishes,
            (Column){.path = given->value, .goal = given->option == OPTION_MINIMISE ? GOAL_MINIMISE : GOAL_MAXIMISE});
    if (given->option == OPTION_SHOW)
        for (char *rest = arena_format(&sweep->arena, "%s", given->value); rest;) {
            const char *path = strsep(&rest, ",");
            columns_add(&sweep->columns, (Column){.path = path + strspn(path, " ")});
        }
    if (given->option != OPTION_VARY)
        return true;
    LIST_PUSH(sweep->axes, (Axis){0});
    return axis_parse(&sweep->arena, given->value, AXIS_REAL, &sweep->axes.items[sweep->axes.count - 1], &error) ||
           terminal_error("%s: %s", given->name, error.text);
}

static bool read_count(const Arguments *arguments, Option option, size_t *count) {
    uint32_t given = 0;
    const bool good =
        arguments_read(arguments, option, &(Param){.type = PARAM_COUNT, .min = 1, .max = MOST_EVALUATIONS}, &given);
    *count = given;
    return good;
}

static bool read_arguments(const Arguments *arguments, Optimisation *optimisation, Shard *shard) {
    LIST_EACH (given, arguments->given)
        if (!read_option(given, optimisation))
            return false;
    if (!optimisation->sweep.axes.count)
        return terminal_error(
            "optimise needs a key to vary\nfor example --vary \"jobs.pretrain.checkpoint.interval=5 min..4 h\"");
    if (!optimisation->wishes.count)
        return terminal_error(
            "optimise needs an aim\nfor example --maximise cluster.goodput, or --minimise power.energy_j");
    optimisation->source.headlines = !arguments->values[OPTION_SHOW];
    return read_count(arguments, OPTION_BUDGET, &optimisation->searcher.budget) &&
           read_count(arguments, OPTION_BATCH, &optimisation->searcher.round_size) &&
           split_read_shard(arguments, shard);
}

static ExitStatus give_up(RunOutcome outcome, const Error *error) {
    terminal_error("%s", error->text);
    return command_exit_status(outcome);
}

/* The scripts go on until there is a summary, so that of an earlier search must go. */
static ExitStatus write_array(Optimisation *optimisation, uint32_t shards, const Arguments *arguments) {
    const char *folder = arguments->values[OPTION_OUT];
    const size_t round_size = optimisation->searcher.round_size;
    Arena *arena = &optimisation->sweep.arena;
    const SlurmArray array = {.arguments = split_arguments(arena, arguments),
                              .in_rounds = true,
                              .shards = shards < round_size ? shards : (uint32_t)round_size,
                              .cpus = arguments->values[OPTION_JOBS] ? optimisation->source.request.workers : 1};
    Error error;
    unlink(arena_format(arena, "%s/summary.json", folder));
    if (!slurm_write(&array, folder, &error))
        return give_up(RUN_FAILED, &error);
    split_say_next(
        OPTIMISE_COMMAND, &optimisation->sweep, arguments,
        label_format("Wrote a job array of %s, which submits itself again for each round of %s%s. Submit it with",
                     label_plural(array.shards, "shard").text, label_plural((double)round_size, "design").text,
                     shards > round_size ? "; a larger --batch would use more shards" : "")
            .text,
        arena_format(arena, "sh %s", slurm_quote(arena, arena_format(arena, "%s/" SLURM_SUBMIT, folder))));
    return EXIT_DONE;
}

static ExitStatus conclude_shard(Optimisation *optimisation, Shard shard, const Arguments *arguments) {
    split_say_next(OPTIMISE_COMMAND, &optimisation->sweep, arguments,
                   label_format("Shard %u/%u has done its share of this round. Once all have, repeat each with",
                                shard.number, shard.count)
                       .text,
                   label_format("--shard K/%u", shard.count).text);
    return EXIT_DONE;
}

static void show_leader(void *listener, const Optimisation *optimisation) {
    ProgressLine *line = listener;
    if (line->visible)
        line->note = optimise_answer_so_far(optimisation);
}

static WorkShare share_of(const Arguments *arguments) {
    if (arguments->values[OPTION_SLURM])
        return SHARE_NONE;
    return arguments->values[OPTION_SHARD] ? SHARE_ROUND : SHARE_ALL;
}

static ExitStatus search(Optimisation *optimisation, Shard shard, const Arguments *arguments) {
    const bool quiet = arguments->values[OPTION_QUIET];
    ProgressLine line;
    Error error;
    OptimisationRun run = {.folder = arguments->values[OPTION_OUT],
                           .share = share_of(arguments),
                           .shard = shard,
                           .progress = progress_begin(&line, quiet, true),
                           .after_round = show_leader};
    line.may_end_early = true;
    const RunOutcome outcome = optimisation_run(optimisation, &run, &error);
    progress_end(&line);
    if (outcome != RUN_DONE && (outcome != RUN_CUT_SHORT || run.share != SHARE_ALL))
        return give_up(outcome, &error);
    if (!run.finished && run.share == SHARE_NONE)
        return write_array(optimisation, shard.count, arguments);
    if (!run.finished && run.share == SHARE_ROUND)
        return conclude_shard(optimisation, shard, arguments);
    if (run.resumed && !quiet && run.share == SHARE_ALL)
        fprintf(stderr, "Resumed: the folder already held %s.\n", label_plural((double)run.resumed, "evaluation").text);
    return optimise_answer(optimisation, run.finished, arguments);
}

static ExitStatus start(Optimisation *optimisation, Shard shard, const Arguments *arguments) {
    const RunOutcome prepared = optimisation_prepare(optimisation);
    terminal_diagnostics(optimisation->source.refusal);
    if (optimisation->source.none_valid)
        fputs(" note: that is the error of one design, and no other that was tried is valid either\n", stderr);
    return prepared == RUN_DONE ? search(optimisation, shard, arguments) : command_exit_status(prepared);
}

static ExitStatus run(const Arguments *arguments) {
    Optimisation optimisation = {.source = {.request = load_request(arguments)}};
    Shard shard = {0};
    const ExitStatus status =
        read_arguments(arguments, &optimisation, &shard) ? start(&optimisation, shard, arguments) : EXIT_BAD_INPUT;
    optimisation_destroy(&optimisation);
    return status;
}

const Command optimise_command = {
    .name = OPTIMISE_COMMAND,
    .operand = "SCENARIO",
    .summary = "Search several keys for the best design that passes the checks",
    .examples = "  rackcast optimise my.json --maximise jobs.pretrain.goodput \\\n"
                "      --vary \"jobs.pretrain.checkpoint.interval=5 min..4 h\"\n"
                "  rackcast optimise my.json --vary bringup.crews.cabling=1..24 \\\n"
                "      --vary \"bringup.stages.soak.duration=1 h..7 d\" --out best \\\n"
                "      --minimise \"bringup.cost.total + 50000 * bringup.ready_s / 1 d\"\n"
                "  rackcast optimise my.json --vary \"power.gpu_cap=600..1200 W\" \\\n"
                "      --minimise power.mean_w --maximise jobs.pretrain.tokens_per_s\n",
    .options = TAKES_SCENARIO_OPTIONS | TAKES(OPTION_OUT) | TAKES(OPTION_ALL) | TAKES(OPTION_VARY) |
               TAKES(OPTION_PLAN) | TAKES(OPTION_SHOW) | TAKES(OPTION_MINIMISE) | TAKES(OPTION_MAXIMISE) |
               TAKES(OPTION_BUDGET) | TAKES(OPTION_BATCH) | TAKES(OPTION_SHARD) | TAKES(OPTION_SLURM),
    .run = run,
};

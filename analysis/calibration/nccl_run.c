/* Works out what an nccl-tests run measured, and holds that against the bandwidths that it printed. */
#include "analysis/calibration/nccl_run.h"

#include <string.h>

#define PRINTED_Bps 1e7  /* the last digit of a printed bandwidth */
#define CLEAR_Bps 1e9    /* a smaller bandwidth has too few digits to tell operations apart */
#define TIME_DIGITS 0.02 /* a long time is printed with few digits */
#define BUSBW_DIGITS 0.002

/* In letters only. A longer name comes before any that it contains, and OPS stands for a test that is not modelled. */
static const struct {
    const char *letters;
    CollectiveOp op;
} spellings[] = {
    {.letters = "allreduce", .op = OP_ALL_REDUCE},
    {.letters = "allgatherv", .op = OPS},
    {.letters = "allgather", .op = OP_ALL_GATHER},
    {.letters = "reducescatter", .op = OP_REDUCE_SCATTER},
    {.letters = "alltoallvperf", .op = OPS},
    {.letters = "alltoall", .op = OP_ALL_TO_ALL},
    {.letters = "broadcast", .op = OP_BROADCAST},
    {.letters = "bcast", .op = OP_BROADCAST},
    {.letters = "sendrecv", .op = OP_SEND_RECEIVE},
    {.letters = "sendreceive", .op = OP_SEND_RECEIVE},
    {.letters = "reduce", .op = OP_REDUCE},
    {.letters = "gather", .op = OPS},
    {.letters = "scatter", .op = OPS},
    {.letters = "hypercube", .op = OPS},
};

/* False unless the text names exactly one test. */
static bool op_named_in(const char *text, CollectiveOp *op) {
    Label letters = text_letters(text);
    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (!strstr(letters.text, spellings[i].letters))
            continue;
        for (char *at; (at = strstr(letters.text, spellings[i].letters));)
            memset(at, ' ', strlen(spellings[i].letters));
        found += !found || *op != spellings[i].op || *op == OPS;
        *op = spellings[i].op;
    }
    return found == 1;
}

/* The row whose bandwidths say most, or NULL if none says enough. */
static const NcclRow *clearest_row(const NcclRun *run) {
    const NcclRow *clearest = NULL;
    LIST_EACH (row, run->rows)
        if (row->algbw_Bps >= (clearest ? clearest->algbw_Bps : CLEAR_Bps) &&
            fabs(row->bytes / row->time_s / row->algbw_Bps - 1) < TIME_DIGITS)
            clearest = row;
    return clearest;
}

/* The ratio of the two bandwidths follows from the operation and the number of ranks. */
static bool bandwidths_suit(const NcclRow *row, CollectiveOp op, uint32_t ranks) {
    return fabs(row->busbw_Bps - row->algbw_Bps * benchmark_bus_factor(op, ranks)) <=
           2 * PRINTED_Bps + BUSBW_DIGITS * row->busbw_Bps;
}

/* False unless exactly one operation would print such a row. Send-receive prints a reduction that it does not do. */
static bool op_shown_by(const NcclRow *row, uint32_t ranks, CollectiveOp *op) {
    size_t found = 0;
    for (CollectiveOp each = 0; row && each < OPS; each++)
        if (bandwidths_suit(row, each, ranks) && row->has_root == op_traits[each].has_root &&
            (row->reduces == op_traits[each].reduces || each == OP_SEND_RECEIVE)) {
            *op = each;
            found++;
        }
    return found == 1;
}

/* The run's own word comes first, so that --op serves a file in which only some runs lack one. */
static bool find_named_op(const NcclFile *file, const NcclRun *run, CollectiveOp *op) {
    const char *const sources[] = {run->program, file->set->options.op, run->command, file->name};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i] && op_named_in(sources[i], op))
            return true;
    return false;
}

static bool check_op_option(const NcclFile *file) {
    const char *typed = file->set->options.op;
    CollectiveOp op = OPS;
    return !typed || (op_named_in(typed, &op) && op != OPS) ||
           error_set(file->error, "--op %s is not an operation that rackcast models\nuse %s", text_tidy(typed).text,
                     param_expectation(&(Param){.type = PARAM_CHOICE, .choices = collective_op_names}).text);
}

static bool check_gpus(const NcclFile *file, const NcclRun *run, const Pool *pool) {
    LIST_EACH (rank, run->ranks)
        if (!measurements_check_gpu(pool, rank->gpu, file->error)) {
            *file->line = rank->line;
            return false;
        }
    return true;
}

static bool check_bandwidths(const NcclFile *file, const NcclRow *row, CollectiveOp op, uint32_t ranks) {
    if (!row || bandwidths_suit(row, op, ranks))
        return true;
    *file->line = row->line;
    return error_set(file->error,
                     "busbw is %.3f times algbw here, and %s on %s would make it %.3f\ngive the operation with --op, "
                     "or the ranks with --gpus if the log lists only some",
                     row->busbw_Bps / row->algbw_Bps, collective_op_names[op], label_plural(ranks, "rank").text,
                     benchmark_bus_factor(op, ranks));
}

static bool add_rows(NcclFile *file, const NcclRun *run, const Recipe *recipe, CollectiveRun collective) {
    LIST_EACH (row, run->rows) {
        const Measurement measurement = {.series = file->name, .measured_s = row->time_s, .bytes = row->bytes};
        *file->line = row->line;
        if (!measurements_add_collective(file->set, measurement, recipe, collective, file->error))
            return false;
        file->measured++;
    }
    return true;
}

static bool add_placed(NcclFile *file, const NcclRun *run, const Recipe *recipe, Ranks ranks) {
    const NcclRow *clearest = clearest_row(run);
    CollectiveRun collective = {.algorithm = ALGORITHM_FASTEST, .placed = ranks};
    if (ranks.size == 1) {
        error_set(&file->passed_over, "this test ran on one GPU, and so crossed no link\ngive a log of two or more");
        return true;
    }
    if (!find_named_op(file, run, &collective.op) && !op_shown_by(clearest, ranks.size, &collective.op))
        return error_set(file->error, "the log does not name an operation that rackcast models\nadd --op, such as --op "
                                      "all_reduce");
    if (collective.op == OPS) {
        error_set(&file->passed_over, "rackcast does not model the operation of this test\ngive a log of %s",
                  param_expectation(&(Param){.type = PARAM_CHOICE, .choices = collective_op_names}).text);
        return true;
    }
    return check_bandwidths(file, clearest, collective.op, ranks.size) && add_rows(file, run, recipe, collective);
}

static bool add_run(NcclFile *file, NcclRun *run, const Recipe *recipe) {
    *file->line = run->rows.items[0].line;
    const Pool *pool = check_op_option(file) ? measurements_pool(file->set, recipe, file->error) : NULL;
    Ranks ranks;
    GpuId *gpus = pool && check_gpus(file, run, pool) ? nccl_place(file, run, pool, &ranks) : NULL;
    const bool added = gpus && add_placed(file, run, recipe, ranks);
    free(gpus);
    return added;
}

bool nccl_file_add(NcclFile *file, NcclRun *run) {
    Recipe recipe = {.arena = &file->set->arena};
    recipe_remove(&recipe, "jobs");
    const bool added = !run->rows.count || add_run(file, run, &recipe);
    free(recipe.overrides.items);
    nccl_run_clear(run);
    return added;
}

bool nccl_file_finish(const NcclFile *file) {
    if (file->measured)
        return true;
    if (*file->passed_over.text)
        return error_set(file->error, "%s", file->passed_over.text);
    *file->line = 0;
    return error_set(file->error, "this nccl-tests log has no results\ngive one of a test that finished");
}

void nccl_run_clear(NcclRun *run) {
    free(run->ranks.items);
    free(run->rows.items);
    *run = (NcclRun){0};
}

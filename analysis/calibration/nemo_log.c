/* Raw NeMo logs: the experiment's configuration, if it is printed, and the times of the steps. */
#include "analysis/calibration/training_log.h"

#include <string.h>

#define CONFIGURATION "************** Experiment configuration"
#define BATCH_FIELD "global_batch_size:"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The keys of NeMo's `model` that Megatron has under another name. The others keep theirs. */
static const struct {
    const char *nemo, *megatron;
} renamed[] = {
    {.nemo = "encoder_seq_length", .megatron = "seq_length"},
    {.nemo = "ub_tp_comm_overlap", .megatron = "tp_comm_overlap"},
    {.nemo = "num_moe_experts", .megatron = "num_experts"},
    {.nemo = "override_vocab_size", .megatron = "vocab_size"},
    {.nemo = "activations_checkpoint_granularity", .megatron = "recompute_granularity"},
    {.nemo = "activations_checkpoint_method", .megatron = "recompute_method"},
};

static void set_model_key(TrainingLog *log, const char *key, const char *value) {
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        key = text_equal(key, renamed[i].nemo) ? renamed[i].megatron : key;
    if (text_equal(key, "activation"))
        training_log_set(log, "swiglu", text_ends_with(value, "glu") ? "True" : "False");
    else if (text_equal(key, "share_embeddings_and_output_weights"))
        training_log_set(log, "untie_embeddings_and_output_weights", text_equal(value, "true") ? "False" : "True");
    else if (text_has_word("tp_comm_overlap overlap_p2p_comm", key))
        training_log_set(log, key, text_equal(value, "true") ? "True" : "False");
    else if (*value && !text_has_word("null false", value))
        training_log_set(log, key, value);
    if (text_equal(key, "num_query_groups"))
        training_log_set(log, "group_query_attention", "True");
}

/* The YAML key that starts at `column`, or "". */
static Label key_at(const char *text, size_t column) {
    const size_t length = strlen(text) > column && column >= 2 && text_starts_with(text + column - 2, "  ")
                              ? strspn(text + column, KEY_LETTERS)
                              : 0;
    return length && text[column + length] == ':' ? label_format("%.*s", (int)length, text + column)
                                                  : (Label){.text = {0}};
}

/* The YAML that follows the heading at line `heading`. Its sections start in the heading's column, and their keys two
 * further in. It ends at NeMo's next message. */
static void read_configuration(const Lines *lines, size_t heading, TrainingLog *log) {
    const size_t column = (size_t)(strstr(lines->items[heading], CONFIGURATION) - lines->items[heading]);
    Label section = {.text = {0}};
    double gpus = 1;
    for (size_t next = heading + 1; next < lines->count && !(*section.text && strstr(lines->items[next], "[NeMo "));
         next++) {
        const char *text = lines->items[next];
        const Label top = key_at(text, column), key = key_at(text, column + 2);
        section = *top.text ? top : section;
        if (!*key.text)
            continue;
        const char *value = text + column + 2 + strlen(key.text) + strlen(":");
        value += strspn(value, " '");
        const Label word = label_format("%.*s", (int)strcspn(value, *value == '[' ? "\t" : " '"), value);
        if (text_equal(section.text, "model"))
            set_model_key(log, key.text, word.text);
        else if (text_equal(section.text, "trainer") && text_has_word("devices num_nodes", key.text))
            gpus *= strtod(value, NULL);
    }
    training_log_set(log, "world_size", label_format("%g", gpus).text);
}

/* Sets an argument to the number that follows `mark`, if the line has it. */
static void read_announcement(const char *text, const char *mark, const char *argument, TrainingLog *log) {
    const char *found = strstr(text, mark);
    if (found)
        training_log_set(log, argument, label_format("%.0f", strtod(found + strlen(mark), NULL)).text);
}

static bool read_arguments(const Lines *lines, TrainingLog *log, size_t *line, Error *error) {
    cJSON *first = NULL;
    bool same = true;
    for (size_t next = 0; same && next < lines->count; next++) {
        if (!strstr(lines->items[next], CONFIGURATION))
            continue;
        read_configuration(lines, next, log);
        first = first ? first : memory_checked(cJSON_Duplicate(log->arguments, true));
        for (const cJSON *argument = log->arguments->child; same && argument; argument = argument->next)
            if (megatron_shapes_the_job(argument->string) &&
                !text_equal(argument->valuestring, json_text(first, argument->string))) {
                *line = next;
                same = error_set(error, "a run with another %s starts here\ngive each run a file of its own",
                                 argument->string);
            }
    }
    cJSON_Delete(first);
    if (!argument_is_true(log->arguments, "cpu_offloading")) /* without it, NeMo ignores the number of layers */
        cJSON_DeleteItemFromObjectCaseSensitive(log->arguments, "cpu_offloading_num_layers");
    LIST_EACH (text, *lines) {
        read_announcement(*text, "Padded vocab_size: ", "padded_vocab_size", log);
        read_announcement(*text, "processes registered. Starting with ", "world_size", log);
    }
    if (json_get(log->arguments, "vocab_size")) /* it overrides the tokenizer's */
        cJSON_DeleteItemFromObjectCaseSensitive(log->arguments, "padded_vocab_size");
    return same;
}

/* Reads one time, or a list of them such as [9.1, 4.6]. False if they are cut short or garbled. */
static bool read_times(const char *at, TrainingLog *log) {
    const bool list = *at == '[';
    for (at += list;; at += strspn(at, ", ")) {
        char *end;
        const double time_s = strtod(at, &end);
        if (!(time_s > 0 && isfinite(time_s)) || !(list ? *end == ',' || *end == ']' : strchr(" ,]|", *end) != NULL))
            return false;
        LIST_PUSH(log->times_s, time_s);
        if (!list || *end == ']')
            return true;
        at = end;
    }
}

/* While the batch ramps up, only the steps at its last size count. */
static void read_batch(const char *text, TrainingLog *log) {
    const char *field = strstr(text, BATCH_FIELD);
    const double batch = field ? strtod(field + strlen(BATCH_FIELD), NULL) : log->batch;
    log->times_s.count = batch == log->batch ? log->times_s.count : 0;
    log->batch = batch;
}

/* A run that ends lists all its steps. Until then each has a line, or a state of the progress bar, to itself. */
static bool read_steps(const Lines *lines, TrainingLog *log, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++) {
        const char *field = strstr(lines->items[next], NEMO_STEP_TIME);
        const char *value = field ? field + strlen(NEMO_STEP_TIME) : "";
        value += strspn(value, " ");
        if (*value != ':' && *value != '=')
            continue;
        value += 1 + strspn(value + 1, " ");
        *line = next;
        read_batch(lines->items[next], log);
        log->times_s.count = *value == '[' ? 0 : log->times_s.count;
        if (!read_times(value, log))
            return error_set(error, "the step's time is cut short or garbled\ncorrect it, or remove the line");
    }
    return true;
}

bool nemo_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    TrainingLog log = {.arguments = memory_checked(cJSON_CreateObject())};
    const bool good = read_steps(lines, &log, line, error) && read_arguments(lines, &log, line, error) &&
                      training_log_add(set, name, lines, &log, line, error);
    training_log_destroy(&log);
    return good;
}

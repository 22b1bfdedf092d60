#include "models/workload/traces/request_trace.h"

#include "models/workload/traces/trace_times.h"
#include "sim/base/integers.h"
#include "sim/input/records.h"
#include "sim/input/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_REQUESTS = 1000000000 };

typedef struct {
    RequestTrace *trace;
    TraceColumns columns;
    const TraceFormat *format; /* of the first request */
    TraceTimes times;
    BlockReader *blocks;
    uint32_t stated_block_tokens; /* in a column of the file; 0 if there is none */
    double inputs, outputs;
} Reader;

static bool read_length(const Reader *reader, const Sheet *sheet, TraceColumn column, uint32_t *tokens, Error *error) {
    const char *typed = sheet_cell(sheet, reader->columns.at[column]), *mark = strpbrk(typed, ".,");
    const double number = sheet_number(sheet, typed);
    if (!(number >= 0 && number <= MOST_REQUEST_TOKENS && number == floor(number)) ||
        (mark && strlen(mark) == strlen(".000")))
        return error_set(error,
                         "\"%.40s\" has \"%.40s\" where a count of tokens belongs\nwrite a whole number up to %d, with "
                         "nothing between thousands",
                         sheet->header.items[reader->columns.at[column]], typed, MOST_REQUEST_TOKENS);
    *tokens = (uint32_t)fmax(1, number);
    return true;
}

static bool read_blocks(Reader *reader, const Sheet *sheet, StoredRequest *request, Error *error) {
    if (!block_reader_add(reader->blocks, sheet_cell(sheet, reader->columns.at[COLUMN_BLOCKS]), request->input,
                          request->output, &request->last_block, error))
        return false;
    if (request->last_block == NO_BLOCK || !*sheet_cell(sheet, reader->columns.at[COLUMN_BLOCK_SIZE]))
        return true;
    const uint32_t earlier = reader->stated_block_tokens;
    return read_length(reader, sheet, COLUMN_BLOCK_SIZE, &reader->stated_block_tokens, error) &&
           (!earlier || earlier == reader->stated_block_tokens ||
            error_set(error, "this request's blocks have %u tokens, and earlier ones have %u\nuse one size throughout",
                      reader->stated_block_tokens, earlier));
}

static bool is_total(const Sheet *sheet) {
    const char *first = sheet_cell(sheet, 0);
    return !isdigit((unsigned char)*first) && text_starts_with(text_letters(first).text, "total");
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    RequestTrace *trace = reader->trace;
    if (sheet->is_new_header && !trace_columns_find(sheet, &reader->columns, error))
        return false;
    reader->format = reader->format ? reader->format : reader->columns.format;
    if (is_total(sheet))
        return true;
    if (trace->store.count == MOST_REQUESTS)
        return error_set(error, "the trace has more than %s requests\ngive a part of it",
                         label_count(MOST_REQUESTS).text);
    StoredRequest request = {0};
    if (!trace_times_read(&reader->times, sheet, &reader->columns, &request.at, error) ||
        !read_length(reader, sheet, COLUMN_INPUT, &request.input, error) ||
        !read_length(reader, sheet, COLUMN_OUTPUT, &request.output, error) ||
        !read_blocks(reader, sheet, &request, error))
        return false;
    reader->inputs += request.input;
    reader->outputs += request.output;
    trace->most_tokens = larger(trace->most_tokens, request.input + request.output);
    return request_store_add(&trace->store, request, error);
}

static bool read_rows(Reader *reader, const char *path, Error *error) {
    Arena texts = {0};
    Lines top = {0};
    TextStream *stream = text_stream_open(path);
    text_stream_preview(stream, &texts, &top);
    reader->times = (TraceTimes){.path = path, .order = dates_guess_order(&top)};
    const bool is_json = records_json(&texts, &top) != NULL;
    size_t line = is_json ? 0 : sheet_find_header(&top, trace_columns_is_header);
    bool good = is_json || line < top.count ||
                error_set(error,
                          "%s has no header that names a time and two lengths\nstart it with a line such as "
                          "\"time_s,input_tokens,output_tokens\"",
                          path);
    Error cause;
    if (good && !(is_json ? records_stream(stream, &line, take_row, reader, &cause)
                          : sheet_stream_rows((Sheet){.arena = &texts}, stream, &line, take_row, reader, &cause)))
        good = error_set(error, is_json ? "%s, record %zu: %s" : "%s:%zu: %s", path, line + 1, cause.text);
    free(top.items);
    arena_clear(&texts);
    return text_stream_close(stream, error) && good;
}

/* Settles what only the whole file can tell. */
static bool find_scales(const Reader *reader, const char *path, Error *error) {
    RequestTrace *trace = reader->trace;
    TraceBlocks *blocks = &trace->blocks;
    const TraceFormat *format = reader->format;
    blocks->tokens = trace->options.block_tokens ? trace->options.block_tokens : reader->stated_block_tokens;
    if (!blocks->tokens)
        block_reader_find_size(reader->blocks, format->block_tokens);
    const bool is_imitation = format->is_imitated && blocks->tree.count && blocks->tokens != format->block_tokens;
    Error cause;
    return trace_times_find_unit(&reader->times, is_imitation ? NULL : format, &trace->options.unit_s, &cause) ||
           error_set(error, "%s: %s", path, cause.text);
}

/* Before anything is skipped. */
static double played_at_s(const RequestTrace *trace, StoredRequest request) {
    return (request.at - trace->earliest) * trace->options.unit_s / trace->options.speedup;
}

TracedRequest request_trace_get(const RequestTrace *trace, RequestPage *page, size_t index) {
    const StoredRequest request = request_store_get(&trace->store, page, trace->store.count - trace->count + index);
    const double at_s = played_at_s(trace, request) - trace->options.skip_s;
    return (TracedRequest){.at_s = at_s < 0 ? LONGEST_TIME_S : at_s,
                           .input = request.input,
                           .output = request.output,
                           .last_block = request.last_block};
}

/* Of all in the file, whether skipped or not. */
static size_t count_before(const RequestTrace *trace, double played_s) {
    RequestPage page = {0};
    size_t first = 0, end = trace->store.count;
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (played_at_s(trace, request_store_get(&trace->store, &page, middle)) < played_s)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

size_t request_trace_count_within(const RequestTrace *trace, double seconds) {
    return count_before(trace, trace->options.skip_s + seconds) - count_before(trace, trace->options.skip_s);
}

static void skip_requests(RequestTrace *trace) {
    const size_t left = trace->store.count - count_before(trace, trace->options.skip_s);
    trace->count = left ? left : 1;
    trace->length_s = request_trace_get(trace, &(RequestPage){0}, trace->count - 1).at_s;
}

bool request_trace_read(const char *path, TraceOptions options, Arena *arena, RequestTrace *trace, Error *error) {
    *trace = (RequestTrace){.store = {.batch_requests = STORE_BATCH_REQUESTS}, .options = options};
    Reader reader = {.trace = trace, .blocks = block_reader_create(&trace->blocks)};
    const bool good = read_rows(&reader, path, error) &&
                      (trace->store.count || error_set(error, "%s has no requests\nadd a row for each", path)) &&
                      find_scales(&reader, path, error) && request_store_sort(&trace->store, error);
    block_reader_destroy(reader.blocks);
    request_store_hand_over(&trace->store, arena);
    if (trace->blocks.tree.items)
        arena_adopt(arena, trace->blocks.tree.items);
    if (!good)
        return false;
    trace->earliest = reader.times.earliest;
    trace->mean_input = reader.inputs / (double)trace->store.count;
    trace->mean_output = reader.outputs / (double)trace->store.count;
    skip_requests(trace);
    return true;
}

#include "sim/base/memory.h"
#include "tests/support/expect.h"

TEST(a_memory_stream_keeps_all_that_is_written_and_tells_how_much) {
    char *text;
    size_t length;
    FILE *stream = memory_stream(&text, &length);
    EXPECT(ftell(stream) == 0 && text_equal(text, ""));
    for (int line = 0; line < 10000; line++)
        fprintf(stream, "%04d\n", line);
    EXPECT_EQUAL(ftell(stream), 50000);
    fclose(stream);
    EXPECT(length == 50000 && strlen(text) == length);
    EXPECT(text_starts_with(text, "0000\n0001\n") && text_ends_with(text, "9998\n9999\n"));
    free(text);
}

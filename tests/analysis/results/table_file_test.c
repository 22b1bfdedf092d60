#include "analysis/results/table_file.h"
#include "tests/support/expect.h"

TEST(only_texts_are_guarded_so_a_negative_number_stays_a_number) {
    static const TableField fields[] = {FIELD("name", TEXT, NULL, "A name"), FIELD("at_s", NUMBER, "s", "A time"), {0}};
    char *text;
    size_t length;
    FILE *file = memory_stream(&text, &length);
    table_file_write_row(file, &(TableSchema){.fields = fields}, (const char *const[]){"-a\nb", "-60"}, 2);
    fclose(file);
    EXPECT(text_equal(text, "\"'-a\nb\",-60\n"));
    free(text);
}

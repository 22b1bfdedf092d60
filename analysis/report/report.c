#include "analysis/report/report.h"

#include "analysis/report/report_data.h"
#include "sim/assets.h"
#include "sim/files.h"

#include <string.h>

#define WEB "analysis/report/web/"

/* In JSON a "<" can stand only inside a string, where this escape keeps it from ending the script element. */
static void write_data(FILE *file, const cJSON *data) {
    char *text = json_print(data, false);
    for (const char *at = text; *at; at++)
        if (*at == '<')
            fputs("\\u003c", file);
        else
            fputc(*at, file);
    free(text);
}

/* In the page, {{data}} stands for the JSON, and {{PATH}} for an asset. */
static void write_page(FILE *file, const cJSON *data) {
    const char *page = assets_find(WEB "page.html")->text;
    for (const char *open; (open = strstr(page, "{{"));) {
        const char *close = strstr(open, "}}");
        REQUIRE(close);
        const Label name = label_format("%.*s", (int)(close - open - 2), open + 2);
        fwrite(page, 1, (size_t)(open - page), file);
        if (text_equal(name.text, "data"))
            write_data(file, data);
        else
            fputs(assets_find(strchr(name.text, '/') ? name.text : label_format(WEB "%s", name.text).text)->text, file);
        page = close + 2;
    }
    fputs(page, file);
}

bool report_write(const char *folder, const char *path, Error *error) {
    cJSON *data = report_data_read(folder, error);
    FILE *file = data ? files_create(path, error) : NULL;
    if (file)
        write_page(file, data);
    cJSON_Delete(data);
    return file && files_close(file, path, error);
}
